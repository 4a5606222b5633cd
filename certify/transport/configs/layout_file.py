"""Our own layout files, as in `schemas/layout-v2.json`. One may also add to a framework's file."""

from __future__ import annotations

import json
import math
from dataclasses import MISSING, fields, replace
from typing import Any

from certify import files
from certify.errors import CertifyError, UnknownNameError
from certify.files import Json
from certify.transport import base_terms, terms
from certify.transport.configs.context import Context
from certify.transport.configs.documents import Entry
from certify.transport.policy_layout import MAGNITUDES, POSES, RANGES, PolicyLayout
from certify.transport.simulation.parts import keyframe
from certify.transport.terms import JointTerm, Term

FORMAT = "certify.layout/2"

_KINDS: tuple[type[Term], ...] = (
    terms.JointPositions,
    terms.JointVelocities,
    terms.JointTorques,
    terms.Controls,
    terms.Sensor,
    terms.PreviousAction,
    terms.Untouched,
    terms.Constant,
    terms.History,
    terms.Reference,
    base_terms.Gravity,
    base_terms.LinearVelocity,
    base_terms.AngularVelocity,
    base_terms.RootQuaternion,
    base_terms.RootVector,
    base_terms.WorldVector,
    base_terms.Height,
    base_terms.Command,
    base_terms.GaitClock,
)
TERMS = {kind.__name__: kind for kind in _KINDS}

_PLAIN = ("period", "timestep", "forward", "up", "command", "input", "output", "defaults")
_KEYS = {"format", "terms", *(field.name for field in fields(PolicyLayout) if field.compare)}

#: JSON has no infinity.
_ENDLESS = 1e30


def fits(document: Entry) -> bool:
    return isinstance(document.value, dict) and bool(_KEYS & document.value.keys())


def states_the_interface(document: Entry) -> bool:
    """Whether it is a layout with terms or a pose, and does not only add a gain or the like."""
    return bool(document["observation"] or document["action"] or document["default_pose"])


def stated_in(document: Entry, context: Context) -> Context:
    """With what this file tells the reader of a framework's configuration."""
    files.validate(document.value, document.path, "layout-v2")
    order, joints = context.stated_order, document["joints"]
    if isinstance(joints.value, str):
        order = context.order(joints.value)
    elif joints:
        order = context.known(joints.texts(), joints)
    named = document["terms"].items() if document["terms"] else ()
    return replace(
        context,
        stated_order=order,
        stated_terms={**context.stated_terms, **{name: _terms(entry) for name, entry in named}},
        stated_keys=context.stated_keys | set(document.value),
    )


def laid_over(layout: PolicyLayout, document: Entry, context: Context) -> PolicyLayout:
    """Each value in the file takes the place of the layout's. Tables do so joint by joint."""
    changes: dict[str, Any] = {}
    for key in _PLAIN:
        if document[key]:
            changes[key] = _frozen(document[key].value)
    for key in ("observation", "action"):
        if document[key]:
            changes[key] = _terms(document[key])
    if document["ports"]:
        ports = {name: _terms(entry) for name, entry in document["ports"].items()}
        changes["ports"] = {**layout.ports, **ports}
    layout = replace(layout, **changes)
    if context.stated_order:
        layout = layout.with_terms(lambda term: _with_joints(term, layout.joints))
    tables: dict[str, Any] = {}
    for key in (*POSES, *MAGNITUDES, *RANGES):
        if document[key]:
            tables[key] = {**getattr(layout, key), **_table(key, document[key], layout, context)}
    return replace(layout, **tables)


def _with_joints(term: Term, joints: tuple[str, ...]) -> Term:
    is_open = isinstance(term, JointTerm) and term.joints is None
    return replace(term, joints=joints) if is_open else term  # type: ignore[call-arg]


def _table(key: str, entry: Entry, layout: PolicyLayout, context: Context) -> dict[str, Any]:
    if key in POSES and isinstance(entry.value, str):
        return keyframe(context.robot(f"the keyframe {entry.value}").model, entry.value)
    joints = context.joints if isinstance(entry.value, dict) else layout.joints
    if key in RANGES:
        return context.intervals(entry, joints)
    has_two_orders = layout.driven not in ((), layout.joints)
    if isinstance(entry.value, list) and has_two_orders and not context.stated_order:
        raise entry.fault(
            "is a list, and its order could be the action's or the robot's. Give the order as"
            " `joints`, or write a table by joint name."
        )
    return context.table(entry, joints)


def _terms(entries: Entry) -> tuple[Term, ...]:
    return tuple(_term(entry) for entry in entries.entries())


def _term(entry: Entry) -> Term:
    arguments = {key: _frozen(value) for key, value in entry.value.items()}
    name = arguments.pop("term")
    if name not in TERMS:
        raise UnknownNameError("term", name, list(TERMS))
    known = {field.name: field for field in fields(TERMS[name])}
    for key in arguments:
        if key not in known:
            raise entry.fault(f"is a {name}, which has no {key}. It has: {', '.join(known)}.")
    for key, field in known.items():
        if field.default is MISSING and key not in arguments:
            raise entry.fault(f"is a {name}, which needs its {key}.")
    if "terms" in arguments:
        arguments["terms"] = _terms(entry["terms"])
    try:
        return TERMS[name](**arguments)
    except CertifyError as error:
        raise entry.fault(f"cannot be used. {error}") from error


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def to_json(layout: PolicyLayout) -> Json:
    """Leaves out every value that is the default."""
    document: Json = {"format": FORMAT}
    blank = PolicyLayout(observation=(), action=())
    for field in fields(PolicyLayout):
        value = getattr(layout, field.name)
        if field.compare and value != getattr(blank, field.name):
            document[field.name] = _plain(value, layout.joints)
    return document


def to_text(layout: PolicyLayout) -> str:
    """JSON with a line for each term, and for each table."""
    lines = []
    for key, value in to_json(layout).items():
        text = json.dumps(value)
        if key in ("observation", "action"):
            text = "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"
        lines.append(f' "{key}": {text}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _plain(value: Any, joints: tuple[str, ...]) -> Any:
    if isinstance(value, Term):
        entry: Json = {"term": type(value).__name__}
        for field in fields(value):
            argument = getattr(value, field.name)
            if argument != field.default and not (field.name == "joints" and argument == joints):
                entry[field.name] = _plain(argument, joints)
        return entry
    if isinstance(value, dict):
        return {key: _plain(entry, joints) for key, entry in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(entry, joints) for entry in value]
    if isinstance(value, float):
        return math.copysign(_ENDLESS, value) if math.isinf(value) else float(value) + 0.0
    return value

"""How a deployment's configuration differs from the training one, under the map."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from certify.bench.walking import Trained, trained
from certify.bench.why.hybrids import Checked
from certify.bench.why.pieces import CONFIGURATION, Mix, Piece, Suspect, Value
from certify.core.gauge.map import JointMap
from certify.errors import CertifyError
from certify.numerals import shown
from certify.report.wording import some
from certify.transport.configs import layout_file
from certify.transport.configs.context import Context
from certify.transport.configs.reading import LAYOUT, Config, documents_of, kind_of
from certify.transport.orders import joint_order
from certify.transport.policy_layout import MAGNITUDES, POSES, RANGES, PolicyLayout
from certify.transport.simulation.actions import targets_of
from certify.transport.simulation.runnable import runnable
from certify.transport.terms import History, JointTerm, Term

Change = Callable[[PolicyLayout], PolicyLayout]

#: The places of a term in the observation, and in each `History` around it. Each is its kind with
#: the count of earlier terms of that kind, so that another order leaves it the same.
_Address = tuple[Hashable, ...]

_NAMES = {
    "stiffness": "servo stiffness",
    "damping": "servo damping",
    "period": "control period",
    "forward": "forward direction",
    "up": "upward direction",
}
_SINGLE_VALUES = ("period", "timestep", "forward", "up", "action", "input", "output", "ports")
_UNSTATED = "not stated"


def deployed(made: Trained, configs: Sequence[Config], checked: Checked) -> PolicyLayout:
    """The deployment's layout, in B's names. Layouts that state only some values amend A's."""
    documents = documents_of(configs)
    if not all(kind_of(x) == LAYOUT and not x["observation"] for x in documents):
        return trained(made.policy, configs, checked.b).layout
    layout = _renamed(made.layout, {joint.a: joint for joint in checked.alignment.joints})
    layout, context = _with_open_orders(layout), Context.of(checked.b)
    for document in documents:
        context = layout_file.stated_in(document, context)
        if document["joints"]:
            layout = replace(layout, joints=context.stated_order or layout.joints)
        layout = layout_file.laid_over(layout, document, context)
    return runnable(layout, checked.b)


def _with_open_orders(layout: PolicyLayout) -> PolicyLayout:
    """Terms that have the layout's own order follow it again, should that be amended."""

    def change(term: Term) -> Term:
        if isinstance(term, JointTerm) and term.joints == layout.joints:
            return replace(term, joints=None)
        return term

    return layout.with_terms(change)


def _renamed(layout: PolicyLayout, joints: Mapping[str, JointMap]) -> PolicyLayout:
    """With the names, signs and zeros that these joints lead to. Every order stays as it is."""
    if lost := [name for name in layout.driven if name not in joints]:
        raise CertifyError(
            f"The two configurations cannot be compared: only one robot has {some(lost)}."
        )
    positions = {name for name, (kind, _) in targets_of(layout).items() if kind == "position"}

    def carried(key: str, name: str, value: Any) -> Any:
        joint = joints[name]
        offset = joint.offset if key == "default_pose" or name in positions else 0.0
        if key in POSES:
            return joint.sign * value + offset
        if key == "target_clip":
            return tuple(sorted(joint.sign * end + offset for end in value))
        return value

    tables: dict[str, Any] = {}
    for key in (*POSES, *MAGNITUDES, *RANGES):
        entries = getattr(layout, key).items()
        tables[key] = {joints[x].b: carried(key, x, value) for x, value in entries if x in joints}
    return replace(_reordered(layout, {a: joint.b for a, joint in joints.items()}), **tables)


def _reordered(layout: PolicyLayout, names: Mapping[str, str]) -> PolicyLayout:
    """Each term holds these other joints in place of its own."""

    def swapped(joints: Sequence[str]) -> tuple[str, ...]:
        return tuple(names.get(name, name) for name in joints)

    def change(term: Term) -> Term:
        if isinstance(term, JointTerm):
            return replace(term, joints=swapped(layout.joints_of(term)))
        return term

    return replace(layout.with_terms(change), joints=swapped(layout.joints))


class Deployment:
    """The differences as suspects, and the layout of any mix of them, in A's names."""

    def __init__(
        self,
        training: PolicyLayout,
        layout_b: PolicyLayout,
        checked: Checked,
        configs: tuple[Sequence[Config], Sequence[Config]],
    ) -> None:
        back = {
            joint.b: JointMap(joint.b, joint.a, joint.sign, -joint.sign * joint.offset)
            for joint in checked.alignment.joints
        }
        self._training, self._sources = training, [_files_in(side) for side in configs]
        self._changes: dict[Piece, Change] = {}
        self._names_in_b = {joint.a: joint.b for joint in checked.alignment.joints}
        in_a_names = _renamed(layout_b, back)
        order = dict(zip(in_a_names.driven, training.driven, strict=False))
        if set(order) != set(training.driven) or len(in_a_names.driven) != len(order):
            raise CertifyError("The two configurations drive different joints.")
        in_order = _reordered(in_a_names, order)
        self.suspects = [
            *self._of_tables(in_order),
            *self._of_single_values(in_order),
            *self._of_terms(training.observation, in_order.observation, ()),
        ]
        # Code that takes each file's joints as they come is what the map puts right.
        goes_by_position = _places(training, checked, "a") == _places(layout_b, checked, "b")
        if in_a_names.driven != training.driven and not goes_by_position:
            moved = [(a, b) for b, a in order.items() if a != b]
            in_a, in_b = (some([pair[side] for pair in moved], 3) for side in (0, 1))
            piece = self._piece("", in_a, in_b, partial(_reordered, names=dict(moved)))
            self.suspects.append(Suspect(CONFIGURATION, "order of joints", (piece,)))

    def layout(self, mix: Mix) -> PolicyLayout:
        layout = self._training
        for piece, change in self._changes.items():
            if piece not in mix:
                layout = change(layout)
        return layout

    def _piece(self, label: str, in_a: str, in_b: str, change: Change, name: str = "") -> Piece:
        values = Value(in_a, self._sources[0]), Value(in_b, self._sources[1])
        piece = Piece(label, (name or label,) if label else (), *values)
        self._changes[piece] = change
        return piece

    def _of_tables(self, layout_b: PolicyLayout) -> Iterator[Suspect]:
        for key in (*MAGNITUDES, *POSES, *RANGES):
            in_a, in_b = getattr(self._training, key), getattr(layout_b, key)
            names = [x for x in in_a | in_b if x in layout_b.default_pose]
            pieces = tuple(
                self._piece(
                    name,
                    _words(in_a.get(name)),
                    _words(in_b.get(name)),
                    partial(_with_entry, key=key, name=name, value=in_b.get(name)),
                    self._names_in_b.get(name, name),
                )
                for name in names
                if _differ(in_a.get(name), in_b.get(name))
            )
            if pieces:
                yield Suspect(CONFIGURATION, _name_of(key), pieces)

    def _of_single_values(self, layout_b: PolicyLayout) -> Iterator[Suspect]:
        for key in _SINGLE_VALUES:
            in_a, in_b = getattr(self._training, key), getattr(layout_b, key)
            if _differ(in_a, in_b):
                change = partial(replace, **{key: in_b})
                piece = self._piece("", _words(in_a), _words(in_b), change)
                yield Suspect(CONFIGURATION, _name_of(key), (piece,))

    def _of_terms(
        self, terms_a: Sequence[Term], terms_b: Sequence[Term], address: _Address
    ) -> Iterator[Suspect]:
        in_a, in_b = _by_key(terms_a), _by_key(terms_b)
        words_a, words_b = [", ".join(term.title for term in terms) for terms in (terms_a, terms_b)]
        if in_a.keys() != in_b.keys():
            change = partial(_with_terms, address=address, edit=lambda _: terms_b)
            yield Suspect(
                CONFIGURATION, "observation", (self._piece("", words_a, words_b, change),)
            )
            return
        if list(in_a) != list(in_b):
            change = partial(_with_terms, address=address, edit=partial(_sorted, order=list(in_b)))
            yield Suspect(
                CONFIGURATION, "order of terms", (self._piece("", words_a, words_b, change),)
            )
        for key, term_a in in_a.items():
            yield from self._of_term(term_a, in_b[key], (*address, key))

    def _of_term(self, term_a: Term, term_b: Term, address: _Address) -> Iterator[Suspect]:
        for field in dataclasses.fields(term_a):
            in_a, in_b = getattr(term_a, field.name), getattr(term_b, field.name)
            if field.name == "terms":
                yield from self._of_terms(in_a, in_b, address)
            elif field.compare and _differ(in_a, in_b):
                edit = partial(_with_field, key=address[-1], values={field.name: in_b})
                change = partial(_with_terms, address=address[:-1], edit=edit)
                piece = self._piece(term_a.title, _words(in_a), _words(in_b), change)
                yield Suspect(CONFIGURATION, f"observation {field.name}", (piece,))


def _places(layout: PolicyLayout, checked: Checked, side: str) -> list[int]:
    order = joint_order(getattr(checked, side).mechanism, "file")
    return [order.index(name) for name in layout.driven]


def _files_in(configs: Sequence[Config]) -> str | None:
    return ", ".join(Path(x).name for x in configs if not isinstance(x, dict)) or None


def _name_of(key: str) -> str:
    return _NAMES.get(key, key.replace("_", " "))


def _numbers(value: Any) -> Any:
    """None if it is not made of numbers."""
    if value is None or isinstance(value, bool):
        return None
    try:
        return np.array(value, dtype=float)
    except (TypeError, ValueError):
        return None


def _differ(in_a: Any, in_b: Any) -> bool:
    """One scale for a whole term is the same as that scale for each entry."""
    numbers_a, numbers_b = _numbers(in_a), _numbers(in_b)
    if numbers_a is None or numbers_b is None:
        return bool(in_a != in_b)
    try:
        return not np.allclose(numbers_a, numbers_b, rtol=1e-4, atol=1e-6)
    except ValueError:
        return True


def _words(value: Any) -> str:
    if value is None:
        return _UNSTATED
    if (numbers := _numbers(value)) is not None:
        return shown(numbers.tolist(), digits=4)
    if isinstance(value, tuple):
        return some([x.title if isinstance(x, Term) else str(x) for x in value])
    return str(value)


def _with_entry(layout: PolicyLayout, key: str, name: str, value: Any) -> PolicyLayout:
    table = {**getattr(layout, key), name: value}
    changes: dict[str, Any] = {key: {x: entry for x, entry in table.items() if entry is not None}}
    return replace(layout, **changes)


def _by_key(terms: Sequence[Term]) -> dict[Hashable, Term]:
    seen, keyed = Counter[Hashable](), dict[Hashable, Term]()
    for term in terms:
        inner = term.terms if isinstance(term, History) else ()
        kind = type(term).__name__, frozenset(type(x).__name__ for x in inner)
        keyed[kind, seen[kind]] = term
        seen[kind] += 1
    return keyed


def _sorted(terms: Sequence[Term], order: list[Hashable]) -> list[Term]:
    keyed = _by_key(terms)
    return [keyed[key] for key in order]


def _with_field(terms: Sequence[Term], key: Hashable, values: dict[str, Any]) -> list[Term]:
    return [replace(term, **values) if x == key else term for x, term in _by_key(terms).items()]


def _with_terms(
    layout: PolicyLayout, address: _Address, edit: Callable[[Sequence[Term]], Sequence[Term]]
) -> PolicyLayout:
    """Edit the observation's terms, or those of the `History` at this address."""

    def edited(terms: Sequence[Term], rest: _Address) -> tuple[Term, ...]:
        if not rest:
            return tuple(edit(terms))
        history = _by_key(terms)[rest[0]]
        assert isinstance(history, History)
        return tuple(_with_field(terms, rest[0], {"terms": edited(history.terms, rest[1:])}))

    return replace(layout, observation=edited(layout.observation, address))

"""Give meaning to the numbers that `--columns` describes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from certify.report.wording import some
from certify.transport.recordings import terms
from certify.transport.recordings.claims import Claims, matches
from certify.transport.recordings.fields import WHOLE_ROW, Field, Slot
from certify.transport.recordings.motions import Space, Stated
from certify.transport.recordings.refusal import Refusal
from certify.transport.recordings.terms import JOINT_TERMS, SPATIAL_TERMS, Statement, Term
from certify.transport.recordings.vocabulary import Role, role_of_array


class _Piece(NamedTuple):
    """The slots of one term."""

    term: str
    slots: Sequence[Slot]


def apply(claims: Claims) -> None:
    options, side = claims.joints.options, claims.joints.a
    runs = []
    for text in options.columns:
        statement = terms.parse(text, claims.joint_count, len(side.actuators))
        runs += [_pieces(statement.terms, slots) for slots in _targets(statement, claims)]
    runs += _qvel_beside_qpos(runs, claims)
    for run in runs:
        for term, slots in run:
            if term in JOINT_TERMS:
                claims.put_joints(slots, JOINT_TERMS[term])
            elif term == _QVEL_JOINTS:
                claims.put_joints(slots, Role.ANY_VELOCITY)
            elif term == "controls":
                claims.put(slots, claims.joints.controls(slots))
            elif term == "keep":
                claims.copy(slots)
    _claim_spatial(runs, claims)


_QVEL_JOINTS = "joints of qvel"


def _claim_spatial(runs: list[list[_Piece]], claims: Claims) -> None:
    pieces = [piece for run in runs for piece in run if piece.term in SPATIAL_TERMS]
    if not pieces:
        return
    counts = Counter(piece.term for piece in pieces)
    stated_once = {term: slots for term, slots in pieces if counts[term] == 1}
    has_root_pose = any(term.startswith("root") and term not in _IN_ROOT for term in counts)
    space = Space(claims.joints.map, has_root_pose)
    for run in runs:
        stated: Stated = {**stated_once, **dict(run)}
        for term, slots in run:
            if term not in SPATIAL_TERMS:
                continue
            claims.put(slots, space.outputs(term, slots, stated))
            if check := space.check(term, slots):
                claims.checks.append(check)


#: These make sense for a fixed robot too.
_IN_ROOT = ("root_point", "root_vector")


def _pieces(stated: Sequence[Term], slots: Sequence[Slot]) -> list[_Piece]:
    pieces, at = [], 0
    for term in stated:
        if term.width:
            pieces.append(_Piece(term.name, slots[at : at + term.width]))
        at += term.width
    return pieces


def _qvel_beside_qpos(runs: list[list[_Piece]], claims: Claims) -> list[list[_Piece]]:
    """Where `qpos` is a free root and then the joints, MuJoCo defines what `qvel` is."""
    of_qpos = [piece.term for run in runs for piece in run if piece.slots[0].field == "qpos"]
    described = {slot.field for run in runs for piece in run for slot in piece.slots}
    if of_qpos != ["root_xyz", "root_wxyz", "joints"] or "qvel" in described:
        return []
    count = claims.joint_count
    layout = [Term("root_lin_vel_w", 3), Term("root_ang_vel_b", 3), Term(_QVEL_JOINTS, count)]
    fields = (field for field in claims.fields if field.name == "qvel")
    return [_pieces(layout, field.slots) for field in fields if field.width == 6 + count]


def _targets(statement: Statement, claims: Claims) -> list[list[Slot]]:
    """Each run of slots that a statement is about."""
    numbers = [field for field in claims.fields if field.holds_numbers]
    if statement.names:
        runs = list(_named(statement.names, numbers))
        if not runs:
            raise Refusal(f"nothing in it holds numbers named {', '.join(statement.names)}.")
    else:
        runs = _unnamed(statement, claims, numbers)
    for slots in runs:
        if len(slots) != statement.width:
            names = some(list(dict.fromkeys(slot.field for slot in slots)))
            sizes = " + ".join(f"{term.width} ({term.name})" for term in statement.terms)
            raise Refusal(
                f"--columns {statement.text} describes {sizes} = {statement.width} numbers, and"
                f" there are {len(slots)} in {names}."
            )
    return runs


def _named(names: list[str], fields: list[Field]) -> Iterator[list[Slot]]:
    """Columns or whole arrays side by side, or else labels within each array that has them all."""
    found = [[field for field in fields if matches(field.name, name)] for name in names]
    if all(found):
        yield [slot for group in found for field in group for slot in field.slots]
        return
    for field in fields:
        labelled = [[x for x in field.slots if matches(x.label, name)] for name in names]
        if all(labelled):
            yield [slot for group in labelled for slot in group]


def _unnamed(statement: Statement, claims: Claims, numbers: list[Field]) -> list[list[Slot]]:
    arrays = [field for field in numbers if not field.is_column]
    if not arrays:
        return [[slot for field in claims.fields for slot in field.slots]]
    fitting = [field for field in arrays if field.width == statement.width]
    stated = claims.joints.options.positions
    positions = [
        field
        for field in arrays
        if field.name in (WHOLE_ROW, *stated) or role_of_array(field.name, False) == Role.POSITION
    ]
    chosen = [field for field in positions if field in fitting]
    if not chosen and len(fitting) > 1:
        raise Refusal(
            f"--columns fits {some([field.name for field in fitting])}. Say which it describes, as"
            f" in --columns {fitting[0].name}={statement.text}."
        )
    return [field.slots for field in chosen or fitting or (positions or arrays)[:1]]

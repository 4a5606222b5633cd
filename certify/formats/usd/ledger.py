"""Notes which properties and schemas of a stage the reader takes, and gives the rest."""

from __future__ import annotations

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Sdf, UsdGeom

from certify.core.model.part import Source
from certify.core.model.unread import WORLD, Anchor, Effect
from certify.formats.account.leftover import Leftover, remark
from certify.formats.usd.catalogue import HOLDERS, LOOKS, PHYSICS

Prim = Any

#: Longer arrays stand in the text of content as their digests.
_LONGEST_ARRAY = 32


class Ledger:
    """A prim that was opened is accounted for piece by piece; one of another type, as a whole."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._taken: dict[Prim, set[str]] = defaultdict(set)
        self._owners: dict[Prim, list[Anchor]] = {}
        self._dismissed: set[Prim] = set()
        self._remarks: list[tuple[Prim, Leftover]] = []
        self._reasons: dict[tuple[Prim, str], str] = {}

    def source(self, prim: Prim) -> Source:
        return Source(str(self._path), 0, str(prim.GetPath()))

    def open(self, prim: Prim, owner: Anchor | None = None) -> None:
        """The prim has reached the mechanism. A material has an owner for each of its uses."""
        owners = self._owners.setdefault(prim, [])
        if owner is not None:
            owners.append(owner)

    def take(self, prim: Prim, *names: str) -> None:
        """These properties or schemas reach the mechanism, or cannot matter where they stand."""
        self._taken[prim].update(names)

    def give_back(self, prim: Prim, name: str, why: str) -> None:
        """A property that was looked at has not reached the mechanism."""
        self._taken[prim].discard(name)
        self._reasons[prim, name] = why

    def dismiss(self, prim: Prim) -> None:
        """Nothing in the prim can matter."""
        self._dismissed.add(prim)

    def give_up(self, prim: Prim, why: str) -> None:
        """Nothing in the prim reaches the mechanism, whatever was taken from it."""
        self._owners.pop(prim, None)
        self._reasons[prim, ""] = why

    def remark(
        self, prim: Prim, kind: str, text: str, effect: Effect, why: str, owner: Anchor | None
    ) -> None:
        """Without an owner, it belongs to what the prim belongs to."""
        made = remark(kind, text, effect, owner or WORLD, self.source(prim), why)
        self._remarks.append((prim, made if owner else replace(made, owners=())))

    def leftovers(self, prims: Iterable[Prim]) -> Iterator[Leftover]:
        for prim, made in self._remarks:
            yield replace(made, owners=made.owners or tuple(self._owners_of(prim)[:1]))
        for prim in prims:
            if prim in self._dismissed:
                continue
            owners = self._owners_of(prim)
            if prim in self._owners or _is_passive(prim):
                for piece in self._pieces(prim):
                    yield from (replace(piece, owners=(owner,)) for owner in owners)
            else:
                why = self._reasons.get((prim, ""), "")
                yield replace(self._whole(prim), owners=tuple(owners[:1]), why=why)

    def _owners_of(self, prim: Prim) -> list[Anchor]:
        """Its own, or else those of the nearest prim above it that has any."""
        while prim and not self._owners.get(prim):
            prim = prim.GetParent()
        return self._owners[prim] if prim else [WORLD]

    def _whole(self, prim: Prim) -> Leftover:
        type_ = str(prim.GetTypeName())
        values = [(f"type/{type_}", type_)]
        values += [(_schema_path(schema), schema) for schema in sorted(authored_schemas(prim))]
        values += statements(prim)
        if prim.IsA(UsdGeom.Xformable):
            values.append(("place", words_of(UsdGeom.Xformable(prim).GetLocalTransformation())))
        values += [(f"members {name}", text) for name, text in statements(prim) if _is_set(name)]
        return self._leftover(prim, type_, f"type/{type_}", *values)

    def _pieces(self, prim: Prim) -> Iterator[Leftover]:
        taken = self._taken[prim]
        for schema in authored_schemas(prim):
            if schema not in taken:
                path = _schema_path(schema)
                yield self._leftover(prim, schema.partition(":")[0], path, (path, schema))
        for name in prim.GetAuthoredPropertyNames():
            if name in taken or not self._can_be_physics(prim, name):
                continue
            if (text := text_of(prim, name)) is not None:
                piece = self._leftover(prim, kind_of(name), kind_of(name), (name, text))
                yield replace(piece, why=self._reasons.get((prim, name), ""))

    def _can_be_physics(self, prim: Prim, name: str) -> bool:
        """The size and the surface of a shape that does not collide are only its looks."""
        if PHYSICS.fullmatch(name):
            return True
        if LOOKS.fullmatch(str(prim.GetTypeName())):
            return False
        return not (
            prim.IsA(UsdGeom.Gprim) and prim.GetPrimDefinition().GetPropertyDefinition(name)
        )

    def _leftover(self, prim: Prim, kind: str, path: str, *values: tuple[str, str]) -> Leftover:
        return Leftover(kind=kind, path=path, values=values, owners=(), source=self.source(prim))


def _is_set(name: str) -> bool:
    """Collections are bookkeeping, but on a prim that is not read they may be its subject."""
    return name.startswith(("collection:", "inputs:"))


def _is_passive(prim: Prim) -> bool:
    """Whether its type alone adds nothing to the physics."""
    type_ = str(prim.GetTypeName())
    return type_ in HOLDERS or bool(LOOKS.fullmatch(type_)) or prim.IsA(UsdGeom.Gprim)


def authored_schemas(prim: Prim) -> list[str]:
    """Those of other makers too, which `GetAppliedSchemas` hides."""
    return list(prim.GetPrimTypeInfo().GetAppliedAPISchemas())


def _schema_path(schema: str) -> str:
    return f"schema/{schema.partition(':')[0]}"


def kind_of(name: str) -> str:
    """A property's name, without the axis that it is for."""
    return re.sub(r":(rot|trans)?[XYZ]:|:(angular|linear):", ":", name)


def statements(prim: Prim) -> Iterator[tuple[str, str]]:
    """Each property that says something, with its text."""
    for name in prim.GetAuthoredPropertyNames():
        if (text := text_of(prim, name)) is not None:
            yield name, text


def text_of(prim: Prim, name: str) -> str | None:
    """All that a property says. None if that is nothing, or is its schema's fallback."""
    if relationship := prim.GetRelationship(name):
        return " ".join(map(str, relationship.GetTargets())) or None
    attribute = prim.GetAttribute(name)
    value, fallback = attribute.Get(), prim.GetPrimDefinition().GetAttributeFallbackValue(name)
    words = [] if value is None or value == fallback else [words_of(value)]
    words += [f"at {t} {words_of(attribute.Get(t))}" for t in attribute.GetTimeSamples()]
    words += map(str, attribute.GetConnections())
    return " ".join(words) if words else None


def words_of(value: Any) -> str:
    """Numbers have the digits of single precision, in which most of them are stored."""
    if hasattr(value, "GetImaginary"):
        value = value.GetReal(), *value.GetImaginary()
    if isinstance(value, str | bool | int | Sdf.AssetPath):
        return str(value)
    array = np.array(value)
    if array.dtype.kind not in "fiub":
        return " ".join(map(str, array.ravel()))
    if array.size > _LONGEST_ARRAY:
        return f"sha256:{hashlib.sha256(array.tobytes()).hexdigest()}"
    return " ".join(f"{number:.7g}" for number in array.ravel().tolist())

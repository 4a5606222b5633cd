"""The values that a published file authors, each with a way to change it."""

import hashlib
import re
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from lxml import etree

from certify.formats import xml
from certify.formats.load import load
from hunter import cosmetic

#: Where the published files of each format are, in the shared folder.
PATTERNS = {
    "mjcf": ("robots/*/*.xml", "real_pairs/**/*.xml", "policies/g*/*.xml", "formats/**/*.xml"),
    "urdf": ("robots/**/*.urdf", "real_pairs/**/*.urdf", "formats/**/*.urdf", "**/llwwll.urdf"),
    "sdf": ("formats/**/*.sdf",),
    "usd": (
        "formats/usd/generated/*/*.usda",
        "formats/usd/isaac/*/*.usd",
        "formats/usd/isaac/*/*.usda",
        "formats/usd/isaac/*/*/*.usd",
        "formats/probe/usd/*.usda",
    ),
}

#: Words with another that may stand in their place.
_PAIRS = "true false, revolute prismatic, hinge slide, enable disable, X Y, force acceleration"
_OTHER_WORDS = {"continuous": "prismatic", "fixed": "continuous", "Z": "X", "auto": "false"}
for _pair in _PAIRS.split(", "):
    _OTHER_WORDS |= dict([_pair.split(), _pair.split()[::-1]])


def published(shared, format_):
    """Each different file once."""
    paths = sorted(path for pattern in PATTERNS[format_] for path in shared.glob(pattern))
    wanted = [path for path in paths if path.name != "package.xml" and path.parent.name != "common"]
    return list({hashlib.sha256(path.read_bytes()).digest(): path for path in wanted}.values())


def changes_of(value):
    """A gentle change, and for numbers then a bold one, in case the first is within tolerance."""
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [value + 1, value + 3]
    if isinstance(value, str):
        return [_OTHER_WORDS.get(value, f"{value}x")]
    numbers = np.nan_to_num(np.array(value, dtype=float), posinf=1.0, neginf=-1.0)
    numbers = np.where(np.abs(numbers) > 1e15, np.sign(numbers), numbers)
    steps = 1 + np.arange(numbers.size).reshape(numbers.shape) % 7
    gentle = np.where(numbers, numbers * (1 + 0.01 * steps), 0.01 * steps)
    return [gentle, numbers + 0.3 * steps]


class XmlValue(NamedTuple):
    """An attribute of an element, or without `name` its text."""

    path: object
    element: object
    name: str
    excuse: str | None

    @property
    def kind(self):
        tags = [etree.QName(x).localname for x in (self.element, *self.element.iterancestors())]
        return "/".join(reversed(tags[:3])) + (f"@{self.name}" if self.name else "")

    @property
    def place(self):
        return f"{self.path.name}:{self.element.sourceline}"

    def _write(self, text):
        if self.name:
            self.element.set(self.name, text)
        else:
            self.element.text = text

    def variants(self):
        old = self.element.get(self.name) if self.name else self.element.text
        for text in _changed_texts(old.strip()):
            self._write(text)
            document = etree.tostring(self.element.getroottree())
            self._write(old)
            yield lambda document=document: load(self.path, text=document)


def _changed_texts(text):
    if text in ("0", "1"):
        return ["1" if text == "0" else "0", "2"]
    if re.fullmatch(r"-?\d+", text):
        return list(map(str, changes_of(int(text))))
    try:
        numbers = [float(word) for word in text.split()]
    except ValueError:
        numbers = []
    if not numbers:
        return changes_of(text)
    return [" ".join(map(repr, changed.tolist())) for changed in changes_of(numbers)]


def of_xml(path, format_):
    """Those of the main file. An included file is among the published ones if it loads alone."""
    root = xml.parse(path.read_bytes(), path)
    excuses = cosmetic.in_xml(root, format_)
    for element in root.iter(etree.Element):
        for name in [*element.attrib, *([""] if (element.text or "").strip() else [])]:
            yield XmlValue(path, element, name, excuses.get((element, name)))


class UsdValue(NamedTuple):
    """An attribute, a relationship, or with `schema` an applied schema, in one layer of a stage."""

    path: object
    spec: object
    excuse: str | None
    schema: str = ""

    @property
    def kind(self):
        return self.schema or self.spec.name

    @property
    def place(self):
        return f"{self.path.name}:{self.spec.path}"

    def variants(self):
        for key, value in self._changes():
            yield lambda key=key, value=value: self._loaded_with(key, value)

    def _loaded_with(self, key, value):
        """USD opens a stage from the layers that it has in memory, so no file changes."""
        with _changed_info(self.spec, key, value):
            return load(self.path)

    def _changes(self):
        from pxr import Sdf

        if self.schema:
            applied = self.spec.GetInfo("apiSchemas").GetAddedOrExplicitItems()
            rest = [name for name in applied if name != self.schema]
            return [("apiSchemas", Sdf.TokenListOp.Create(prependedItems=rest))]
        if isinstance(self.spec, Sdf.RelationshipSpec):
            return [("targetPaths", None)]
        return [("default", value) for value in _changed_usd_values(self.spec.default)]


@contextmanager
def _changed_info(spec, key, value):
    if value is None:
        targets = list(spec.targetPathList.GetAddedOrExplicitItems())
        spec.targetPathList.ClearEdits()
    else:
        old = spec.GetInfo(key)
        spec.SetInfo(key, value)
    try:
        yield
    finally:
        if value is None:
            spec.targetPathList.explicitItems = targets
        else:
            spec.SetInfo(key, old)


def _changed_usd_values(old):
    type_ = type(old)
    if isinstance(old, bool | int | str):
        return changes_of(old)
    if hasattr(old, "imaginary"):
        turns = changes_of([old.real, *old.imaginary])
        return [type_(*(turn / np.linalg.norm(turn)).tolist()) for turn in turns]
    if type_.__name__ in ("TokenArray", "StringArray", "AssetPath"):
        return [type_()]
    if type_.__name__ == "IntArray":
        return [type_([number + 1 for number in old])]
    return [type_(changed.tolist()) for changed in changes_of(old)]


def of_usd(path, stage):
    """Those that take effect in the stage, which must stay open while they are changed."""
    from pxr import Usd

    seen = set()
    for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
        found = [
            UsdValue(path, entry.GetPropertyStack(0.0)[0], cosmetic.in_usd(prim, entry.GetName()))
            for entry in prim.GetAuthoredProperties()
            if entry.IsAuthored() and _has_value(entry)
        ]
        for spec in prim.GetPrimStack():
            for schema in spec.GetInfo("apiSchemas").GetAddedOrExplicitItems():
                found.append(UsdValue(path, spec, cosmetic.in_usd(prim, schema), schema))
        for value in found:
            key = value.spec.layer.identifier, value.spec.path, value.schema, value.excuse
            if key not in seen:
                seen.add(key)
                yield value


def _has_value(entry):
    if hasattr(entry, "GetTargets"):
        return bool(entry.GetTargets())
    return entry.GetPropertyStack(0.0)[0].HasDefaultValue() and entry.Get() is not None

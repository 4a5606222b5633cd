"""A finding as a title and blocks, which the terminal and the page each lay out in their way."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from certify.numerals import DIGITS, digits_apart, shown
from certify.report.model import Difference, Gloss, Report, Subject
from certify.report.wording import abridged, angle, distance, some

#: A shortened table has this many parts, and a shortened list this many names.
_ROWS, _NAMES = 6, 3

#: Tables hold several values side by side, so they give fewer digits where those are enough.
_TABLE_DIGITS = 4

_LONG_QUOTE = 60

_UNSTATED = "not stated"

#: Aspects that are too wide for a short table of consequences, or that others imply.
_NOT_BRIEF = ("axes", "vectors", "points", "least", "about axis")

#: The aspects and fields whose values are in a frame.
_IN_A_FRAME = ("axes", "vectors", "points", "point", "com", "axis", "parent_from_link")

_SOURCE = re.compile(r"(.*):(\d+|/.*)", re.DOTALL)

#: Kinds of part that no file has a word for.
_KINDS = {"load": "the force on", "target": "the rangefinders' target", "pair": "contact pair"}


class Statement(NamedTuple):
    """What one file has: its letter, the value, and where and how that is written."""

    letter: str
    value: str
    source: str
    quote: str


class Table(NamedTuple):
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


Block = str | Statement | Table


class _Half(NamedTuple):
    """One side of a difference."""

    letter: str
    value: Any
    gloss: Gloss
    source: str | None
    quote: str | None


def _halves(difference: Difference) -> tuple[_Half, _Half]:
    in_a = difference.value_a, difference.gloss_a, difference.source_a, difference.quote_a
    in_b = difference.value_b, difference.gloss_b, difference.source_b, difference.quote_b
    return _Half("A", *in_a), _Half("B", *in_b)


def names(difference: Difference) -> str:
    """The names that the files give the part. If neither gives one, words for it."""
    sides = (difference.a, difference.gloss_a), (difference.b, difference.gloss_b)
    given = [name for name, gloss in sides if name and not gloss.name]
    return (
        " / ".join(dict.fromkeys(given)) or difference.gloss_b.name or difference.gloss_a.name or ""
    )


def _part(difference: Difference) -> str:
    words = names(difference)
    if words in (difference.gloss_a.name, difference.gloss_b.name):
        return words
    return f"{_KINDS.get(difference.kind, difference.kind)} {words}"


def title(difference: Difference, others: int = 0) -> str:
    """`others` counts the further parts that it stands for."""
    if difference.heading:
        return difference.heading
    part = _part(difference) + (f" and {others} more" if others else "")
    if difference.a is None or difference.b is None:
        return f"{part} {'are' if others else 'is'} only in {'B' if difference.a is None else 'A'}"
    if difference.kind == "options":
        return f"option {difference.quantity}"
    return f"{_quantity(difference)} of {part}"


def title_of(finding: Sequence[Difference]) -> str:
    return title(finding[0], 0 if _are_alike(finding) else len(finding) - 1)


def _quantity(difference: Difference) -> str:
    return difference.quantity.removeprefix(f"{difference.kind} ")


def brief(difference: Difference) -> tuple[str, str]:
    """A's and B's value, with the unit."""
    in_a, in_b, unit = _in_a_row(difference)

    def with_unit(text: str, value: Any) -> str:
        return text if isinstance(value, str) or _UNSTATED in text else f"{text} {unit}".strip()

    return with_unit(in_a, difference.value_a), with_unit(in_b, difference.value_b)


def file_names(report: Report) -> tuple[str, str]:
    """The shortest endings of the two paths that tell them apart."""
    parts_a, parts_b = PurePath(report.a.path).parts, PurePath(report.b.path).parts
    count = 1
    while parts_a[-count:] == parts_b[-count:] and count < max(len(parts_a), len(parts_b)):
        count += 1
    return str(PurePath(*parts_a[-count:])), str(PurePath(*parts_b[-count:]))


def short(source: str | None, subject: Subject) -> str:
    """A file and line, with as little of the path as tells it from the other files."""
    found = _SOURCE.fullmatch(source or "")
    if found is None:
        return source or ""
    file = PurePath(found[1])
    namesakes = [name for name in subject.files if PurePath(name).name == file.name]
    if len(namesakes) < 2:
        return f"{file.name}:{found[2]}"
    endings = [name for name in namesakes if file.as_posix().endswith(name)]
    return f"{max(endings, key=len, default=file)}:{found[2]}"


def _value(difference: Difference, half: _Half, digits: int = DIGITS) -> str:
    """Without its unit. It has as many digits as tell it from the other side's."""
    if half.gloss.words:
        return half.gloss.words
    digits = digits_apart(difference.value_a, difference.value_b, digits)
    return shown(half.value, digits=digits)


def _values(difference: Difference) -> list[Difference]:
    """Its own value and the others of its part, but for those that the rest imply."""
    has_tensor = any(value.aspect == "axes" for value in (difference, *difference.others))
    implied = ("moments", "least", "about axis") if has_tensor else ()
    others = [other for other in difference.others if other.aspect not in implied]
    return [difference, *(other for other in others if other.apart != 0)]


def _label(value: Difference) -> str:
    return "inertia tensor" if value.aspect == "axes" else _quantity(value)


def _apart(value: Difference) -> str:
    if not value.apart:
        return ""
    text = distance(value.apart) if value.unit == "m" else angle(value.apart)
    return f"about {text}" if value.aspect == "points" else text


def _about(value: Difference) -> str:
    return "; ".join(filter(None, (_apart(value) and f"{_apart(value)} apart", value.caption)))


def _text_of(difference: Difference) -> tuple[tuple[str, ...], ...]:
    """All that a row shows of a part. Parts for which this is equal may share a row."""
    return tuple(
        (value.quantity, value.unit, _apart(value), *(_value(value, x) for x in _halves(value)))
        for value in _values(difference)
    )


def _are_alike(finding: Sequence[Difference]) -> bool:
    return len(set(map(_text_of, finding))) == 1


class Details:
    """The blocks under the titles of one report's findings."""

    def __init__(self, report: Report, in_full: bool = False) -> None:
        self.subjects, self.in_full = {"A": report.a, "B": report.b}, in_full

    def of(self, finding: Sequence[Difference]) -> Iterator[Block]:
        first, *others = finding
        if _are_alike(finding):
            yield from self._of_one(first)
            if others and self.in_full:
                yield Table(
                    ("the same at", "in A", "in B"), [(names(x), *self._sources(x)) for x in others]
                )
            elif others:
                yield f"The same at {some([names(other) for other in others], _NAMES)}."
        else:
            yield from self._of_several(finding)
        yield from self._consequences(finding if self.in_full else finding[:1])
        yield from self._hints(finding)

    def _listing(self, text: str) -> str:
        return text if self.in_full else abridged(text, 2 * _ROWS)

    def _sources(self, difference: Difference) -> list[str]:
        return [short(half.source, self.subjects[half.letter]) for half in _halves(difference)]

    def _of_one(self, difference: Difference) -> Iterator[Block]:
        first, *others = _values(difference)
        yield from self._statements(first, is_first=True)
        if first.caption and _apart(first):
            yield f"Both are {first.caption}, and {_apart(first)} apart."
        elif first.caption or _apart(first):
            yield f"Both are {first.caption}." if first.caption else f"They are {_about(first)}."
        for value in others:
            yield f"{_label(value)} ({_about(value)}):" if _about(value) else f"{_label(value)}:"
            yield from self._statements(value, is_first=False)

    def _statements(self, value: Difference, is_first: bool) -> Iterator[Statement]:
        """A part's further values give a line only with a quotation, and skip a long one."""
        for half, source in zip(_halves(value), self._sources(value), strict=True):
            words, quote = self._listing(self._in_words(value, half)), half.quote or ""
            if is_first and half.gloss.remark:
                words += f" ({half.gloss.remark})"
            if not (is_first or quote):
                source = ""
            if not (is_first or self.in_full) and len(quote) > _LONG_QUOTE:
                quote = ""
            yield Statement(half.letter, words, source, quote)

    def _in_words(self, difference: Difference, half: _Half) -> str:
        text = _value(difference, half)
        if difference.unit and not isinstance(half.value, str):
            text += f" {difference.unit}"
        if half.letter == "A" and difference.written_a is not None:
            text += f" in B's terms, written {shown(difference.written_a)}"
        if difference.unstated == half.letter.lower() and half.value != _UNSTATED:
            text += f", {_UNSTATED}"
        return text

    def _of_several(self, finding: Sequence[Difference]) -> Iterator[Block]:
        groups = [[difference] for difference in finding]
        if len(groups) > _ROWS and not self.in_full:
            alike: dict[object, list[Difference]] = {}
            for difference in finding:
                alike.setdefault(_text_of(difference), []).append(difference)
            groups = list(alike.values())
        most = _ROWS if len(_values(finding[0])) < 3 else _NAMES + 1
        listed = groups if self.in_full else groups[:most]
        rows = [row for group in listed for row in self._rows(group)]
        yield _without_empty_columns(Table(("", "A", "B", "unit", "apart", "in A", "in B"), rows))
        if rest := sum(map(len, groups[len(listed) :])):
            yield f"and {rest} more (--all shows them)"
        first = finding[0]
        if any(_is_carried(value) for difference in finding for value in _values(difference)):
            yield "The table gives A's values in B's frames and conventions."
        if first.quote_a or first.quote_b:
            yield f"{names(first)} as written:"
            for half, source in zip(_halves(first), self._sources(first), strict=True):
                if half.quote:
                    yield Statement(half.letter, "", source, half.quote)

    def _rows(self, group: list[Difference]) -> Iterator[tuple[str, ...]]:
        first = group[0]
        for value in _values(first):
            in_a, in_b, unit = _in_a_row(value)
            if value.aspect in ("axes", "vectors") and value is not first and not self.in_full:
                in_a, in_b, unit = _narrow(first, value)
            if value is first:
                label = some([names(difference) for difference in group], 1)
                yield label, in_a, in_b, unit, _apart(value), *self._sources(first)
            else:
                yield f"  {_label(value)}", in_a, in_b, unit, _apart(value), "", ""

    def _consequences(self, differences: Sequence[Difference]) -> Iterator[Block]:
        """In short, only numbers get a row: a missing range plainly has no softness."""
        following = [
            consequence
            for difference in differences
            for consequence in difference.consequences
            if consequence.gap is not None or (self.in_full and consequence.aspect != "outline")
        ]
        if not self.in_full:
            following = [x for x in following if x.aspect not in _NOT_BRIEF]
        listed = following if self.in_full else following[:_NAMES]
        rows = [
            (title(x), *(_value(x, half, _TABLE_DIGITS) for half in _halves(x)), x.unit)
            for x in listed
        ]
        if rows:
            yield _without_empty_columns(Table(("with it", "A", "B", "unit"), rows))
        if len(following) > len(listed):
            yield f"and {len(following) - len(listed)} more (--all shows them)"

    def _hints(self, finding: Sequence[Difference]) -> Iterator[str]:
        """A cause that holds for only some of the parts says for which."""
        parts: dict[str, list[str]] = {}
        for difference in finding:
            if difference.hint:
                parts.setdefault(difference.hint, []).append(names(difference))
        for hint in list(parts)[: None if self.in_full else _NAMES]:
            where = f" at {some(parts[hint], _NAMES)}" if len(parts[hint]) < len(finding) else ""
            yield f"Likely cause{where}: {hint if self.in_full else abridged(hint, _NAMES)}."


def _is_carried(value: Difference) -> bool:
    return value.written_a is not None or (value.caption is not None and _is_in_a_frame(value))


def _is_in_a_frame(value: Difference) -> bool:
    gap = value.failures[0].gap
    return gap.aspect in _IN_A_FRAME or gap.field in _IN_A_FRAME


def _extent(corners: list[list[float]]) -> str:
    return " x ".join(
        shown(1000 * (high - low), digits=4) for low, high in zip(*corners, strict=True)
    )


def _in_a_row(value: Difference) -> tuple[str, str, str]:
    """A's value, B's value and the unit. A mesh is given by its extent, if that differs."""
    if value.aspect == "points" and _extent(value.value_a) != _extent(value.value_b):
        return _extent(value.value_a), _extent(value.value_b), "mm"
    texts = []
    for half in _halves(value):
        text = _value(value, half, _TABLE_DIGITS)
        is_silent = value.unstated == half.letter.lower() and text != _UNSTATED
        texts.append(f"{text} ({_UNSTATED})" if is_silent else text)
    return texts[0], texts[1], value.unit


def _narrow(difference: Difference, value: Difference) -> tuple[str, str, str]:
    """A tensor or a frame is too wide for a short table. A tensor's moments stand for it."""
    moments = next((other for other in difference.others if other.aspect == "moments"), None)
    if value.aspect == "axes" and moments:
        in_a, in_b = (_value(moments, half, _TABLE_DIGITS) for half in _halves(moments))
        return in_a, in_b, f"{moments.unit}, principal"
    return "", "turned", ""


def _without_empty_columns(table: Table) -> Table:
    kept = [n for n in range(len(table.header)) if any(row[n] for row in table.rows)]
    rows = [tuple(row[n] for n in kept) for row in (table.header, *table.rows)]
    return Table(rows[0], rows[1:])

"""Notes which parts of an XML file a reader takes, and gives the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from lxml import etree

from certify.core.model.part import Source
from certify.core.model.unread import UNKNOWN, WORLD, Anchor, Effect
from certify.formats.account.leftover import Leftover
from certify.formats.xml import Element, tag_of

#: Stands for an element's text among the names of its attributes.
TEXT = ""

#: Extensions whose name is part of the kind of what they hold.
_WRAPPERS = ("gazebo", "mujoco")


@dataclass(frozen=True)
class Context:
    """What holds for all that is left over in an element. `Leftover` explains the fields."""

    path: str
    owners: tuple[Anchor, ...] = (WORLD,)
    fallback: Effect = UNKNOWN
    scope: str = ""


class Ledger:
    """An element that was opened is accounted for piece by piece; any other, as a whole."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self._opened = {root}
        self._taken: set[tuple[Element, str]] = set()
        self._dismissed: set[Element] = set()
        self._whole: set[Element] = set()
        self._contexts: dict[Element, Context] = {}

    def open(self, element: Element, context: Context | None = None) -> None:
        """That the element is there has reached the mechanism."""
        if context:
            self._contexts[element] = context
        while element is not None and element not in self._opened:
            self._opened.add(element)
            element = element.getparent()

    def take(self, element: Element, *attributes: str) -> None:
        """These attributes, or its `TEXT`, reach the mechanism."""
        self.open(element)
        self._taken.update((element, attribute) for attribute in attributes)

    def dismiss(self, *elements: Element) -> None:
        """Where they stand, these elements cannot matter."""
        self._dismissed.update(elements)

    def keep_whole(self, element: Element, context: Context) -> None:
        """Whatever is taken from the element, the rest of it is one piece of content."""
        self._whole.add(element)
        self._contexts[element] = context

    def leftovers(self, context: Context, source: Callable[[Element], Source]) -> list[Leftover]:
        return list(self._left_in(self._root, context, source))

    def _left_in(
        self, element: Element, context: Context, source: Callable[[Element], Source]
    ) -> Iterator[Leftover]:
        def leftover(kind: str, path: str, *values: tuple[str, str]) -> Leftover:
            return Leftover(
                kind=kind,
                path=path,
                values=values,
                owners=context.owners,
                source=source(element),
                fallback=context.fallback,
                scope=context.scope,
            )

        if element in self._dismissed:
            return
        context = self._contexts.get(element, context)
        if element not in self._opened or element in self._whole:
            yield leftover(kind_of(element), context.path, *self._values(element, context.path))
            return
        for step, value in self._untaken(element):
            yield leftover(
                kind_of(element) + step, context.path + step, (context.path + step, value)
            )
        for child in element.iterchildren(etree.Element):
            below = replace(context, path=f"{context.path}/{tag_of(child)}")
            yield from self._left_in(child, below, source)

    def _values(self, element: Element, path: str) -> Iterator[tuple[str, str]]:
        if element in self._dismissed:
            return
        if element not in self._opened and not _text(element):
            yield path, ""
        for step, value in self._untaken(element):
            yield path + step, value
        for child in element.iterchildren(etree.Element):
            yield from self._values(child, f"{path}/{tag_of(child)}")

    def _untaken(self, element: Element) -> Iterator[tuple[str, str]]:
        """Its own text and attributes, each with the step that leads from its path to them."""
        if _text(element) and (element, TEXT) not in self._taken:
            yield "", _text(element)
        for name, value in sorted(element.items()):
            if (element, name) not in self._taken:
                yield f"@{_written_name(element, name)}", value


def _text(element: Element) -> str:
    """No parser reads characters that have strayed between elements."""
    return "" if len(element) else (element.text or "").strip()


def kind_of(element: Element) -> str:
    """The name of an element in reports."""
    parent = element.getparent()
    if parent is not None and parent.tag in _WRAPPERS:
        return f"{parent.tag}/{tag_of(element)}"
    return tag_of(element)


def _written_name(element: Element, attribute: str) -> str:
    name = etree.QName(attribute)
    for prefix, namespace in element.nsmap.items():
        if prefix and namespace == name.namespace:
            return f"{prefix}:{name.localname}"
    return str(name.localname)

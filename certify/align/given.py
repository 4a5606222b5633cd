"""What the user has fixed about the map, by a file or by asking for names."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from certify.core.model.mechanism import Mechanism
from certify.errors import CertifyError, UnknownNameError


@dataclass(frozen=True)
class Given:
    """Joints are known by name, so that this holds for a rearranged mechanism too.

    Attributes:
        partners: For a joint of A, its name in B.
        signs, offsets: For some of those, the sign and the offset.
        lone: The joints of A, and of B, that have no partner.
        use_names: Whether other names may break ties.
    """

    partners: dict[str, str] = field(default_factory=dict)
    signs: dict[str, int] = field(default_factory=dict)
    offsets: dict[str, float] = field(default_factory=dict)
    lone: tuple[frozenset[str], frozenset[str]] = (frozenset(), frozenset())
    use_names: bool = True

    def allows(self, a: str, b: str) -> bool:
        """Whether these two joints may be paired."""
        if a in self.partners:
            return self.partners[a] == b
        return not (b in self._taken or a in self.lone[0] or b in self.lone[1])

    @cached_property
    def _taken(self) -> frozenset[str]:
        return frozenset(self.partners.values())

    @property
    def binds(self) -> bool:
        return bool(self.partners or self.lone[0] or self.lone[1])


def by_names(a: Mechanism, b: Mechanism) -> Given:
    """Namesakes are partners. A joint without a name goes by its body's."""
    names_a, names_b = _labels(a), _labels(b)
    partners = {names_a[label]: names_b[label] for label in names_a if label in names_b}
    lone_a = frozenset(names_a.values()) - partners.keys()
    return Given(partners, lone=(lone_a, frozenset(names_b.values()) - set(partners.values())))


def _labels(mechanism: Mechanism) -> dict[str, str]:
    """The joints by what they are called. Free joints are seldom named, so they are left out."""
    labels = {}
    for link in mechanism.links:
        label = link.name if link.joint.name.startswith("joint#") else link.joint.name
        if link.moves and link.type != "free" and not label.startswith("body#"):
            labels[label] = link.joint.name
    return labels


def by_entries(
    a: Mechanism,
    b: Mechanism,
    entries: Iterable[tuple[str, str, int | None, float | None]],
    use_names: bool,
) -> Given:
    """Each entry is a joint of A, its name in B, and the sign and offset if those are fixed too."""
    given = Given(use_names=use_names)
    known = [[link.joint.name for link in side.links if link.is_scalar] for side in (a, b)]
    for name_a, name_b, sign, offset in entries:
        for side, name, names in zip("AB", (name_a, name_b), known, strict=True):
            if name not in names:
                raise UnknownNameError(f"hinge or slide in {side} named", name, names)
        if name_a in given.partners or name_b in given.partners.values():
            twice = name_a if name_a in given.partners else name_b
            raise CertifyError(f"The map names joint {twice!r} twice. Keep one entry.")
        given.partners[name_a] = name_b
        if sign is not None:
            given.signs[name_a] = sign
        if offset is not None:
            given.offsets[name_a] = offset
    return given

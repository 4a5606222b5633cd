"""Joints that are paired only because each is all that the other tree has in that place."""

from __future__ import annotations

from statistics import median

from certify.align import likeness
from certify.align.nearest import Nearest
from certify.core.kernel.comparison import relative
from certify.core.model.layers import Layer

#: Two links may be strangers if their masses differ by this share more than those of most links do,
#: or their joints lie this many radians or lengths farther apart than most do.
_OTHER_MASS, _OTHER_PLACE = 0.25, 0.2

#: Names with this share of their words in common speak for a pair.
_NAMED_ALIKE = 0.5


def strangers(found: Nearest) -> set[int]:
    """The links of A that are unlike their counterparts in name and in mass, and that are out of
    place too, or hang on links of unlike mass.
    """
    problem, partners = found.rough.problem, found.pairing.partners
    links_a, links_b = problem.a.links, problem.b.links
    masses = {
        a: relative(links_a[a].inertia.mass, links_b[b].inertia.mass)
        for a, b in partners.items()
        if links_a[a].moves
    }
    places = dict.fromkeys(masses, 0.0)
    for failure in found.failures:
        if failure.gap.layer == Layer.KINEMATICS and failure.a and failure.a.number in places:
            places[failure.a.number] = max(places[failure.a.number], min(failure.gap.size, 1.0))
    if not masses or problem.given.binds:
        return set()
    usual_mass, usual_place = _usual(masses), _usual(places)
    unlike = set()
    for a in masses:
        link = links_a[a]
        if not link.is_scalar or likeness.of_names(problem, a, partners[a]) >= _NAMED_ALIKE:
            continue
        is_misplaced = places[a] > usual_place + _OTHER_PLACE
        parent_is_off = masses.get(link.parent, 0.0) > usual_mass + _OTHER_MASS / 2
        if masses[a] > usual_mass + _OTHER_MASS and (is_misplaced or parent_is_off):
            unlike.add(a)
    return unlike


def _usual(gaps: dict[int, float]) -> float:
    """A stranger spoils its parent's mass too, so a very small robot shows no usual gap."""
    return median(gaps.values()) if len(gaps) > 4 else 0.0

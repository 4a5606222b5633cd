"""The lemmas behind the theorem in README.md, as identities in free symbols.

Each function returns expressions that are zero if the lemma holds. With `wrong=True` it makes one
plausible mistake, so that the check can be seen to fail.
"""

from __future__ import annotations

from collections.abc import Callable

import sympy
from sympy import Matrix, eye, symbols

Lemma = Callable[..., list[Matrix]]
LEMMAS: dict[str, Lemma] = {}


def lemma(function: Lemma) -> Lemma:
    LEMMAS[function.__name__] = function
    return function


def holds(expressions: list[Matrix]) -> bool:
    """Whether every entry is zero, given that each quaternion, axis and (cos, sin) is a unit."""
    entries = [sympy.expand(entry) for matrix in expressions for entry in matrix]
    names = sorted({symbol for entry in entries for symbol in entry.free_symbols}, key=str)
    if not names:
        return not any(entries)
    ring, *generators = sympy.ring(names, sympy.QQ)
    units: dict[str, list[object]] = {}
    for name, generator in zip(names, generators, strict=True):
        if str(name).startswith("unit_"):
            units.setdefault(str(name)[:-1], []).append(generator)
    # Their leading terms are in different variables, so these relations are a Groebner basis.
    relations = [sum(x**2 for x in group) - 1 for group in units.values()]
    return not any(ring(entry).rem(relations) if relations else entry for entry in entries)


def vector(name: str, size: int = 3) -> Matrix:
    return Matrix(symbols(f"{name}:{size}"))


def unit(name: str, size: int = 3) -> Matrix:
    return vector(f"unit_{name}", size)


def skew(v: Matrix) -> Matrix:
    return Matrix([[0, -v[2], v[1]], [v[2], 0, -v[0]], [-v[1], v[0], 0]])


def rotation(name: str) -> Matrix:
    """Any rotation, from a unit quaternion."""
    w, *axis = unit(name, 4)
    return eye(3) + 2 * w * skew(Matrix(axis)) + 2 * skew(Matrix(axis)) ** 2


def pose(turn: Matrix, shift: Matrix) -> Matrix:
    return turn.row_join(shift).col_join(Matrix([[0, 0, 0, 1]]))


def rigid(name: str) -> Matrix:
    return pose(rotation(name), vector(f"{name}_t"))


def inverse(x: Matrix) -> Matrix:
    return pose(x[:3, :3].T, -x[:3, :3].T * x[:3, 3])


def affine(name: str) -> Matrix:
    """Any transform at all, for lemmas that do not need it rigid."""
    return pose(vector(name, 9).reshape(3, 3), vector(f"{name}_t"))


def hinge(axis: Matrix, cosine: object, sine: object) -> Matrix:
    return pose(eye(3) + sine * skew(axis) + (1 - cosine) * skew(axis) ** 2, sympy.zeros(3, 1))


def slide(axis: Matrix, position: object) -> Matrix:
    return pose(eye(3), axis * position)


def twist(linear: Matrix, angular: Matrix) -> Matrix:
    """A velocity as the 4 x 4 matrix inverse(T) dT/dt."""
    return skew(angular).row_join(linear).col_join(sympy.zeros(1, 4))


def symmetric(name: str) -> Matrix:
    square = vector(name, 9).reshape(3, 3)
    return square + square.T


def moments(mass: object, centre: Matrix, tensor: Matrix) -> Matrix:
    """The 4 x 4 integral of (p, 1)(p, 1)^T over the mass, from the tensor about the centre."""
    second = tensor.trace() / 2 * eye(3) - tensor + mass * centre * centre.T
    return second.row_join(mass * centre).col_join((mass * centre.T).row_join(Matrix([mass])))


def energy(velocity: Matrix, inertia: Matrix) -> Matrix:
    return Matrix([(velocity * inertia * velocity.T).trace() / 2])


@lemma
def hinge_reversal(wrong: bool = False) -> list[Matrix]:
    """Turning by -q about -a is turning by q about a."""
    axis, (c, s) = unit("a"), unit("q", 2)
    return [hinge(axis, c, s) - hinge(-axis, c, s if wrong else -s)]


@lemma
def slide_reversal(wrong: bool = False) -> list[Matrix]:
    axis, q = vector("a"), symbols("q")
    return [slide(axis, q) - slide(-axis, q if wrong else -q)]


@lemma
def hinge_zero_shift(wrong: bool = False) -> list[Matrix]:
    """Adding d to the angle is undone by turning the placement back by d."""
    axis, (c, s), (cd, sd) = unit("a"), unit("q", 2), unit("d", 2)
    return [
        hinge(axis, c, s)
        - hinge(axis, cd, sd if wrong else -sd) * hinge(axis, c * cd - s * sd, s * cd + c * sd)
    ]


@lemma
def slide_zero_shift(wrong: bool = False) -> list[Matrix]:
    axis, (q, d) = vector("a"), symbols("q d")
    return [slide(axis, q) - slide(axis, d if wrong else -d) * slide(axis, q + d)]


@lemma
def hinge_frame_change(wrong: bool = False) -> list[Matrix]:
    """A frame change that keeps the axis line commutes with the hinge.

    One that leaves it does not.
    """
    axis, (c, s), turn = unit("a"), unit("q", 2), rotation("x")
    frame = pose(turn, vector("t") if wrong else turn * axis * symbols("h"))
    return [frame * hinge(axis, c, s) - hinge(turn * axis, c, s) * frame]


@lemma
def slide_frame_change(wrong: bool = False) -> list[Matrix]:
    axis, q, frame = vector("a"), symbols("q"), rigid("x")
    return [frame * slide(axis, q) - slide(axis if wrong else frame[:3, :3] * axis, q) * frame]


@lemma
def ball_frame_change(wrong: bool = False) -> list[Matrix]:
    """If the centres agree, R_b = L R_a X^T meets the joint identity, whatever L is."""
    centre, origin = vector("p"), vector("t") if wrong else sympy.zeros(3, 1)
    left, turn, frame = vector("l", 9).reshape(3, 3), vector("r", 9).reshape(3, 3), rotation("x")
    return [pose(left * turn, centre) - pose(left * turn * frame.T, centre) * pose(frame, origin)]


@lemma
def free_frame_change(wrong: bool = False) -> list[Matrix]:
    """T_b = X_world T_a inverse(X_link) meets the joint identity."""
    world, motion, frame = affine("w"), affine("q"), rigid("x")
    return [world * motion - world * motion * (frame if wrong else inverse(frame)) * frame]


@lemma
def free_velocity(wrong: bool = False) -> list[Matrix]:
    """A new origin at the lever t moves with v + w x t, and the spin turns with the frame."""
    linear, angular, lever, turn = vector("v"), vector("w"), vector("t"), rotation("x")
    frame = pose(turn, -turn * lever)
    mapped = twist(turn * (linear if wrong else linear + angular.cross(lever)), turn * angular)
    return [frame * twist(linear, angular) - mapped * frame]


@lemma
def induction_step(wrong: bool = False) -> list[Matrix]:
    """The gap at a link is the gap at its parent and the joint's residual, each carried along."""
    world, above_a, above_b, parent, own_a, own_b, link = map(affine, "wabpcdx")
    gap, residual = world * above_a - above_b * parent, parent * own_a - own_b * link
    return [
        world * above_a * own_a
        - above_b * own_b * link
        - gap * own_a
        - (0 * residual if wrong else above_b * residual)
    ]


@lemma
def inertia_frame_change(wrong: bool = False) -> list[Matrix]:
    """Carrying mass, centre and tensor across is the congruence X P X^T of the moments."""
    frame, mass, centre, tensor = rigid("x"), symbols("m"), vector("c"), symmetric("i")
    turn = frame[:3, :3]
    carried = moments(
        mass, turn * centre + frame[:3, 3], tensor if wrong else turn * tensor * turn.T
    )
    return [frame * moments(mass, centre, tensor) * frame.T - carried]


@lemma
def energy_frame_change(wrong: bool = False) -> list[Matrix]:
    """Kinetic energy, tr(T' P T'^T) / 2, is the same in another link frame and another world."""
    rate, frame, inertia = vector("d", 12).reshape(3, 4), affine("x"), vector("p", 16).reshape(4, 4)
    world = affine("w")[:3, :3] if wrong else rotation("w")
    return [
        energy(rate * frame, inertia) - energy(rate, frame * inertia * frame.T),
        world.T * world - eye(3),
    ]


@lemma
def welding(wrong: bool = False) -> list[Matrix]:
    """Two welded bodies have the moments of one, by the parallel-axis rule."""
    masses, centre, apart = symbols("m n"), vector("c"), vector("d")
    arms, tensors = (masses[1] * apart, -masses[0] * apart), (symmetric("i"), symmetric("j"))
    pieces = list(zip(masses, arms, tensors, strict=True))
    merged = sum((t if wrong else t - m * skew(arm) ** 2 for m, arm, t in pieces), sympy.zeros(3))
    return [
        sum(
            (moments(m, centre + arm, t) for m, arm, t in pieces),
            -moments(sum(masses), centre, merged),
        )
    ]


@lemma
def reordering(wrong: bool = False) -> list[Matrix]:
    """A signed permutation G of the coordinates keeps the energy if M_b = G M_a G^T.

    Exchanges of two coordinates, with any signs, generate all of them.
    """
    (first,), (second,), speed, mass = unit("s", 1), unit("r", 1), vector("v"), symmetric("m")
    change = Matrix([[0, first, 0], [second, 0, 0], [0, 0, 1]])
    mapped = mass if wrong else change * mass * change.T
    return [speed.T * mass * speed - (change * speed).T * mapped * (change * speed)]


@lemma
def invariant_features(wrong: bool = False) -> list[Matrix]:
    """A limb's turn since rest, its joints' terms and their torques survive every convention.

    The link's frame turns by X, and the joint's coordinate becomes s q + o.
    """
    now, at_rest = vector("n", 9).reshape(3, 3), vector("r", 9).reshape(3, 3)
    frame, axis, output, (sign,) = rotation("x"), vector("a"), vector("v"), unit("s", 1)
    position, rest, offset, speed = symbols("q q0 o w")
    turn = now * frame * (at_rest if wrong else at_rest * frame).T
    moved = sign * position + offset - (sign * rest + offset)
    new_axis = sign * axis
    return [
        turn - now * at_rest.T,
        moved * new_axis - (position - rest) * axis,
        sign * speed * new_axis - speed * axis,
        new_axis * new_axis.T - axis * axis.T,
        output.dot(new_axis) * new_axis - output.dot(axis) * axis,
    ]

"""What a name says about a column or an array. These lists are all that is taken on trust."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple


class Role(Enum):
    """What a number is to its joint."""

    POSITION = auto()
    #: It turns with the joint, and is in the position's unit.
    VELOCITY = auto()
    #: A velocity whose unit nobody has stated.
    ANY_VELOCITY = auto()
    #: It turns with the joint, and keeps its unit: a torque.
    RATE = auto()
    #: It has no direction: a gain or a temperature.
    MAGNITUDE = auto()


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: In this order, since `velocity` in an array's name outweighs `pos` in a copied label.
_ROLES = {
    Role.ANY_VELOCITY: _set("vel velocity velocities qvel dq qd acc acceleration qacc ddq"),
    Role.RATE: _set("effort efforts torque torques tau"),
    Role.MAGNITUDE: _set("kp kd stiffness damping temp temperature voltage"),
    Role.POSITION: _set("pos position positions angle angles q qpos"),
}

#: With only these words beside a joint's name, a column holds its position.
_PLAIN = _set("joint joints observation obs state states action main leader follower")

#: These say whose value it is, and not what it is.
_WHOSE = _set(
    "dof motor target goal cmd command commanded desired actual measured present current default"
    " reference applied"
)

#: One of these shows that an array runs over the joints.
_OF_JOINTS = _set("joint joints dof motor observation action q qpos qvel qacc dq qd ddq tau")

_UNITS = {"deg": "degrees", "degrees": "degrees", "rad": "radians", "radians": "radians"}

_BOOKKEEPING = _set(
    "t time times timestamp timestamps stamp sec secs seconds nsec nsecs nanosec date datetime dt"
    " fps frequency frame frames index idx id seq step steps timestep episode episodes task subtask"
    " reward rewards discount done dones success terminal terminals terminated truncated unnamed"
    " note notes comment label battery"
)
_BESIDE_BOOKKEEPING = _set("s ms us ns hz next is header level 0 ends length sim wall elapsed")

_TOOLS = _set("ee eef tcp effector tool root imu gyro cartesian")
_AXES = _set("x y z qx qy qz qw vx vy vz wx wy wz rx ry rz")
_BESIDE_CARTESIAN = _set(
    "base end pos position pose rot quat orientation xyz w b roll pitch yaw vel velocity lin linear"
    " ang angular acc force torque observation state action target"
)


class _Word(NamedTuple):
    text: str
    start: int
    end: int


def _words(name: str) -> list[_Word]:
    return [_Word(x[0].casefold(), x.start(), x.end()) for x in re.finditer(r"[^\W_]+", name)]


def words_of(name: str) -> frozenset[str]:
    return frozenset(word.text for word in _words(name))


def role_of(words: frozenset[str]) -> Role | None:
    """What the words around a joint's name say. None unless each of them is known."""
    words = words - _UNITS.keys()
    if not words <= _PLAIN.union(_WHOSE, *_ROLES.values()):
        return None
    for role, telling in _ROLES.items():
        if words & telling:
            return role
    return Role.POSITION if words <= _PLAIN else None


def role_of_array(name: str, joints_are_named: bool) -> Role | None:
    words = words_of(name)
    return role_of(words) if words & _OF_JOINTS or (words and joints_are_named) else None


def unit_in(words: frozenset[str]) -> str | None:
    return next((unit for word, unit in _UNITS.items() if word in words), None)


def is_bookkeeping(name: str) -> bool:
    """Times, counters and rewards, which no map changes."""
    words = words_of(name)
    return bool(words & _BOOKKEEPING) and words <= _BOOKKEEPING | _BESIDE_BOOKKEEPING


def is_cartesian(name: str) -> bool:
    """A place or a direction in space, which only a change of frames changes."""
    words = words_of(name)
    return bool(words & (_TOOLS | _AXES)) and words <= _TOOLS | _AXES | _BESIDE_CARTESIAN


def names_pictures(name: str) -> bool:
    return bool(words_of(name) & _set("image images img rgb depth pixels"))


class Mention(NamedTuple):
    """A name that holds a joint's, with the text around that."""

    joint: str
    before: str
    written: str
    after: str

    @property
    def words(self) -> frozenset[str]:
        return words_of(f"{self.before} {self.after}")

    def renamed(self, joint: str) -> str:
        return f"{self.before}{self.written if joint == self.joint else joint}{self.after}"


class JointFinder:
    """Finds a joint's name within another, in any letter case, and without a final `_joint`."""

    def __init__(self, joints: Iterable[str]) -> None:
        self._by_words: dict[tuple[str, ...], list[str]] = {}
        spelt = {joint: tuple(word.text for word in _words(joint)) for joint in joints}
        for joint, words in spelt.items():
            self._by_words.setdefault(words, []).append(joint)
        for joint, words in spelt.items():
            if len(words) > 1 and words[-1] == "joint":
                self._by_words.setdefault(words[:-1], [joint])

    def find(self, name: str) -> Mention | None:
        """The longest joint name in it; None if there is none, or if two are as good."""
        words = _words(name)
        for size in range(len(words), 0, -1):
            runs = (words[at : at + size] for at in range(len(words) - size + 1))
            found = [mention for run in runs for mention in self._mentions(name, run)]
            exact = [mention for mention in found if mention.written == mention.joint]
            if found:
                best = exact or found
                return best[0] if len(best) == 1 else None
        return None

    def _mentions(self, name: str, run: list[_Word]) -> list[Mention]:
        start, end = run[0].start, run[-1].end
        joints = self._by_words.get(tuple(word.text for word in run), [])
        return [Mention(joint, name[:start], name[start:end], name[end:]) for joint in joints]

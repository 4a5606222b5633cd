"""The settings that give B's actuators A's force laws, or A's effort limits."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from certify.core.gauge.apply import force_law
from certify.core.gauge.witness import Affine
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Ref
from certify.core.model.parts import Actuator, Joint, Tendon
from certify.core.model.quantities import ENDLESS, Interval
from certify.formats.edit import Setting, UnwritableError

#: Against a format without actuators, a joint's value of these includes its actuators' share.
FOLDED = ("effort", "armature", "damping")

_CONTROLS = ("gain", "bias", "control_range", "activation_range")


def settings(ref: Ref, old: Actuator, new: Actuator, fields: list[str]) -> Iterator[Setting]:
    """A motor that becomes a servo, or a servo a motor, has no control whose zero could be kept."""
    if "bias" in fields and old.bias and new.bias and bool(old.bias[1]) != bool(new.bias[1]):
        new, fields = with_plain_zero(new), list(dict.fromkeys([*fields, *_CONTROLS]))
    return (Setting(ref, new, field) for field in fields)


def with_plain_zero(actuator: Actuator) -> Actuator:
    """The actuator with a control that has a positive gain and no constant bias."""
    gain, bias = actuator.gain, actuator.bias
    if not (gain and bias and gain[0]) or any(gain[1:]):
        return actuator
    control = Affine(1 if gain[0] > 0 else -1, bias[0] / abs(gain[0]))
    gain, bias = force_law(gain, bias, Affine(), control)
    of_control = control.linear if actuator.integrates else control
    return actuator.changed(
        gain=gain,
        bias=(0.0, *bias[1:]),
        control_range=_along(of_control, actuator.control_range),
        activation_range=_along(control, actuator.activation_range),
    )


def _along(change: Affine, ends: Interval | None) -> Interval | None:
    if ends is None:
        return None
    low, high = sorted(map(change.of, ends))
    return low, high


def unfolded(
    whole: Mechanism, folded: Mechanism, ref: Ref, wanted: Joint, field: str
) -> Iterator[Setting]:
    """The settings that change one of `FOLDED`. In `folded`, joints have their actuators' share."""
    joint, now = whole.links[ref.number].joint, folded.links[ref.number].joint
    if field == "effort":
        yield from _efforts(whole, ref, now.effort, wanted.effort)
        yield from _through_tendons(whole, folded, ref, wanted.effort)
        return
    value = getattr(wanted, field) - (getattr(now, field) - getattr(joint, field))
    if value < 0:
        raise UnwritableError(f"the joint's actuators alone have more {field} than that")
    yield Setting(ref, joint.changed(**{field: value}), field)


def _efforts(
    mechanism: Mechanism, ref: Ref, now: Interval | None, wanted: Interval | None
) -> Iterator[Setting]:
    """Change each limit that sets the effort now, or that would cut the wanted one short."""
    joint = mechanism.links[ref.number].joint
    drivers = [n for n, actuator in enumerate(mechanism.actuators) if actuator.refs == (ref,)]
    limits = [_Limit(ref, joint, "effort", 1.0)]
    if len(drivers) == 1 and (actuator := mechanism.actuators[drivers[0]]).gear:
        driver, gain, bias = Ref("actuator", drivers[0]), actuator.gain, actuator.bias
        limits.append(_Limit(driver, actuator, "force_range", actuator.gear))
        is_motor = gain and bias and gain[0] and not any((*gain[1:], *bias))
        if gain and is_motor and not actuator.integrates:
            limits.append(_Limit(driver, actuator, "control_range", actuator.gear * gain[0]))
    binding = [limit for limit in limits if limit.binds(now, wanted)]
    for limit in binding or limits[:2][-1:]:
        yield limit.setting(wanted)


def _through_tendons(
    whole: Mechanism, folded: Mechanism, ref: Ref, wanted: Interval | None
) -> Iterator[Setting]:
    """Give a tendon's actuator the force for a larger effort. Its other joints keep theirs."""
    for number, actuator in enumerate(whole.actuators):
        tendon = whole[actuator.refs[0]] if actuator.refs else None
        if not (isinstance(tendon, Tendon) and ref in tendon.refs and actuator.gear):
            continue
        weight = (tendon.coefficients or ())[tendon.refs.index(ref)]
        limit = _Limit(Ref("actuator", number), actuator, "force_range", actuator.gear * weight)
        if weight and limit.binds(None, wanted):
            yield limit.setting(wanted)
            for other in set(tendon.refs) - {ref}:
                yield Setting(other, folded[other], "effort", is_keeping=True)


class _Limit:
    """A range that limits a joint's effort, which is `factor` times what the range holds."""

    def __init__(self, ref: Ref, part: Joint | Actuator, field: str, factor: float) -> None:
        self.ref, self.part, self.field, self.factor = ref, part, field, factor

    def binds(self, now: Interval | None, wanted: Interval | None) -> bool:
        if (ends := getattr(self.part, self.field)) is None:
            return False
        low, high = sorted(self.factor * end for end in ends)
        least, most = wanted or (-ENDLESS, ENDLESS)
        return low > least or high < most or (now is not None and np.allclose((low, high), now))

    def setting(self, effort: Interval | None) -> Setting:
        ends = effort and tuple(sorted(end / self.factor for end in effort))
        return Setting(self.ref, self.part.changed(**{self.field: ends}), self.field)

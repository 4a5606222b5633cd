"""Physical edits, each to one field of a compiled model, with the finding that it should give.

An edit is offered only where it is certain to be physical. Moving a link's one sphere about its
hinge, say, is no change at all.
"""

import copy
from typing import NamedTuple

import mujoco
import numpy as np

HINGE, SLIDE, BALL, FREE = (
    int(getattr(mujoco.mjtJoint, f"mjJNT_{n}")) for n in ("HINGE", "SLIDE", "BALL", "FREE")
)

#: Fields in which any number that is not zero may be scaled: where they apply, and the quantity.
SCALED = {
    "body_mass": ("alone", "mass"),
    "body_gravcomp": ("alone", "compensated mass"),
    "jnt_solref": ("jnt_limited", "limit solref"),
    "jnt_solimp": ("jnt_limited", "limit solimp"),
    "jnt_stiffness": ("", "stiffness"),
    "jnt_actfrcrange": ("jnt_actfrclimited", "effort"),
    "dof_damping": ("", "damping"),
    "dof_armature": ("", "armature"),
    "dof_frictionloss": ("", "friction loss"),
    "dof_solref": ("dof_frictionloss", "friction solref"),
    "dof_solimp": ("dof_frictionloss", "friction solimp"),
    "geom_size": ("primitive", "size"),
    "geom_friction": ("colliding", "friction"),
    "geom_solref": ("colliding", "solref"),
    "geom_solimp": ("colliding", "solimp"),
    "pair_friction": ("", "friction"),
    "pair_solref": ("", "solref"),
    "pair_solimp": ("", "solimp"),
    "eq_solref": ("", "solref"),
    "eq_solimp": ("", "solimp"),
    "tendon_stiffness": ("", "stiffness"),
    "tendon_damping": ("", "damping"),
    "tendon_solref_lim": ("tendon_limited", "limit solref"),
    "actuator_gear": ("geared", "gear"),
    "actuator_forcerange": ("actuator_forcelimited", "force range"),
    "actuator_dynprm": ("filtered", "time constant"),
}

#: Fields that are physical at any value, so that setting a zero to something is an edit too.
RAISED = {
    "jnt_margin": ("jnt_limited", "limit margin"),
    "dof_frictionloss": ("scalar", "friction loss"),
    "geom_margin": ("colliding", "margin"),
    "geom_gap": ("colliding", "gap"),
    "geom_priority": ("colliding", "priority"),
    "geom_condim": ("colliding", "condim"),
    "tendon_armature": ("", "armature"),
    "actuator_armature": ("", "armature"),
    "sensor_noise": ("", "noise"),
}
WIDENED = {
    "jnt_range": ("jnt_limited", "range"),
    "tendon_range": ("tendon_limited", "range"),
    "actuator_ctrlrange": ("actuator_ctrllimited", "control range"),
    "actuator_actrange": ("actuator_actlimited", "activation range"),
}
OPTIONS = ("timestep", "impratio", "gravity", "tolerance")
KINDS = {"jnt": "joint", "dof": "joint", "eq": "equality"}


class Edit(NamedTuple):
    """`part` is the MuJoCo kind and id of what was edited.

    The first finding should hold one of `quantities`.
    """

    model: mujoco.MjModel
    field: str
    part: tuple[str, int] | None
    quantities: tuple[str, ...]


class Editor:
    def __init__(self, model, random):
        self.model, self.random = copy.copy(model), random
        m = self.model
        weld_mass = np.bincount(m.body_weldid, m.body_mass, m.nbody)[m.body_weldid]
        alone = (m.body_jntnum > 0) & (m.body_mass > 0.999 * weld_mass) & (m.body_mass > 0)
        colliding = (m.geom_contype | m.geom_conaffinity) > 0
        moments = np.sort(m.body_inertia, axis=1)
        distinct = np.diff(moments, axis=1).min(axis=1) > 0.1 * moments[:, 2]
        self.where = {
            "alone": alone,
            "colliding": colliding,
            "primitive": colliding & np.isin(m.geom_type, [2, 3, 4, 5, 6]),
            "scalar": np.isin(m.jnt_type[m.dof_jntid], [HINGE, SLIDE]),
            "filtered": np.isin(m.actuator_dyntype, [2, 3]),
            "geared": (
                (m.actuator_trntype == 3)
                | (
                    (m.actuator_trntype == 0)
                    & (m.jnt_type[m.actuator_trnid[:, 0] % max(m.njnt, 1)] >= SLIDE)
                )
            ),
        }
        # A link whose frame both its inertia and a geom fix, so that neither can move unnoticed.
        self.rich = alone & distinct & (np.bincount(m.geom_bodyid, colliding, m.nbody) > 0)

    def any_of(self, mask):
        """A random index where the mask is true. Raises LookupError if there is none."""
        places = np.argwhere(mask)
        if not len(places):
            raise LookupError
        return tuple(places[self.random.integers(len(places))].tolist())

    def rows(self, field, condition):
        values = getattr(self.model, field)
        allowed = (
            self.where.get(condition)
            if condition in self.where
            else getattr(self.model, condition, np.ones(len(values))) != 0
        )
        return values, np.broadcast_to(allowed.reshape(-1, *[1] * (values.ndim - 1)), values.shape)

    def done(self, field, index, *quantities):
        prefix = field.split("_")[0]
        index = int(self.model.dof_jntid[index]) if prefix == "dof" else index
        return Edit(self.model, field, (KINDS.get(prefix, prefix), index), quantities)

    def change(self, field, values, at, new):
        """All the coordinates of one joint share their numbers."""
        rows = (
            self.model.dof_jntid == self.model.dof_jntid[at[0]]
            if field.startswith("dof")
            else at[0]
        )
        values[(rows, *at[1:])] = new

    def scaled(self, field, size):
        values, allowed = self.rows(field, SCALED[field][0])
        if field == "geom_size":
            allowed = allowed & (
                np.arange(3) < np.array([0, 0, 1, 2, 3, 2, 3, 0, 0])[self.model.geom_type, None]
            )
        elif field in ("actuator_gear", "actuator_dynprm"):
            allowed = allowed & (np.arange(values.shape[1]) == 0)
        at = self.any_of(allowed & (values != 0))
        self.change(field, values, at, values[at] * (1 + size))
        return self.done(field, at[0], SCALED[field][1])

    def raised(self, field, size):
        values, allowed = self.rows(field, RAISED[field][0])
        at = self.any_of(allowed & (values != 6))
        step = (
            (3 if values[at] % 2 and values[at] > 1 else 2)
            if values.dtype.kind == "i"
            else size * (values[at] or 0.01)
        )
        self.change(
            field,
            values,
            at,
            min(values[at] + step, 6) if field == "geom_condim" else values[at] + step,
        )
        return self.done(field, at[0], RAISED[field][1])

    def widened(self, field, size):
        values, allowed = self.rows(field, WIDENED[field][0])
        row = self.any_of(allowed)[0]
        values[row, 1] += size * (values[row, 1] - values[row, 0])
        return self.done(field, row, WIDENED[field][1])

    def option(self, name, size):
        setattr(self.model.opt, name, getattr(self.model.opt, name) * (1 + size))
        return Edit(self.model, f"opt.{name}", None, (name,))

    def radius(self, body):
        return np.sqrt(self.model.body_inertia[body].sum() / 2 / self.model.body_mass[body])

    def extent(self, body):
        """The size of a body with everything that is written in its frame."""
        m = self.model
        own = [
            m.body_ipos[body],
            *m.body_pos[m.body_weldid[m.body_parentid] == body],
            *m.jnt_pos[m.jnt_bodyid == body],
        ]
        return self.radius(body) + max(
            np.linalg.norm(vector) for vector in [*own, *m.geom_pos[m.geom_bodyid == body]]
        )

    def unit(self, across=(0, 0, 0)):
        vector = self.random.normal(size=3)
        vector -= np.multiply(across, vector @ across)
        return vector / np.linalg.norm(vector)

    def tilt(self, quaternion, axis, angle):
        mujoco.mju_quatIntegrate(quaternion, axis, angle)

    def moment(self, _, size):
        moments = self.model.body_inertia
        at = self.any_of(
            self.where["alone"][:, None] & (moments > 0.02 * moments.max(axis=1, keepdims=True))
        )
        moments[at] *= 1 + size
        return self.done("body_inertia", at[0], "inertia")

    def centre(self, _, size):
        (body,) = self.any_of(self.rich)
        self.model.body_ipos[body] += self.unit() * size * self.extent(body)
        return self.done("body_ipos", body, "centre of mass")

    def inertia_axes(self, _, size):
        m = self.model
        boxed = (
            np.bincount(m.geom_bodyid, self.where["colliding"] & (m.geom_type == 6), m.nbody) > 0
        )
        (body,) = self.any_of(self.rich & boxed)
        self.tilt(m.body_iquat[body], self.unit(), min(10 * size, 0.3))
        return self.done("body_iquat", body, "inertia orientation")

    def hinge_between_rich_links(self):
        m = self.model
        body = m.jnt_bodyid
        return self.any_of(
            (m.jnt_type == HINGE)
            & (m.body_jntnum[body] == 1)
            & self.rich[body]
            & self.rich[m.body_parentid[body]]
        )[0]

    def seat(self, _, size):
        m, joint = self.model, self.hinge_between_rich_links()
        body = m.jnt_bodyid[joint]
        m.body_pos[body] += (
            self.unit() * size * max(self.extent(body), self.extent(m.body_parentid[body]))
        )
        return Edit(m, "body_pos", ("joint", joint), ("joint position",))

    def lean(self, _, size):
        """Turn a hinge and all that it carries about its anchor."""
        m, joint = self.model, self.hinge_between_rich_links()
        body, before, after = m.jnt_bodyid[joint], np.zeros(3), np.zeros(3)
        mujoco.mju_rotVecQuat(before, m.jnt_pos[joint], m.body_quat[body])
        self.tilt(m.body_quat[body], self.unit(m.jnt_axis[joint]), min(size, 0.3))
        mujoco.mju_rotVecQuat(after, m.jnt_pos[joint], m.body_quat[body])
        m.body_pos[body] += before - after
        return Edit(m, "body_quat", ("joint", joint), ("joint axis",))

    def geom_place(self, _, size):
        m = self.model
        (geom,) = self.any_of(self.where["colliding"] & self.rich[m.geom_bodyid])
        m.geom_pos[geom] += self.unit() * size * self.extent(m.geom_bodyid[geom])
        return self.done("geom_pos", geom, "position", "mesh")

    def geom_turn(self, _, size):
        m = self.model
        (geom,) = self.any_of(
            self.where["colliding"] & self.rich[m.geom_bodyid] & np.isin(m.geom_type, [3, 5, 6])
        )
        self.tilt(m.geom_quat[geom], self.unit((0, 0, 1)), min(size, 0.3))
        return self.done("geom_quat", geom, "orientation")

    def spring_rest(self, _, size):
        m = self.model
        (joint,) = self.any_of((m.jnt_type == HINGE) & (m.jnt_stiffness > 0) & m.jnt_limited)
        m.qpos_spring[m.jnt_qposadr[joint]] += size
        return Edit(m, "qpos_spring", ("joint", joint), ("spring rest",))

    def gain(self, _, size):
        (actuator,) = self.any_of(
            (self.model.actuator_gaintype == 0) & (self.model.actuator_gainprm[:, 0] != 0)
        )
        self.model.actuator_gainprm[actuator, 0] *= 1 + size
        return self.done("actuator_gainprm", actuator, "gain")

    def bias(self, _, size):
        m = self.model
        at = self.any_of(
            (m.actuator_biastype == 1)[:, None]
            & (m.actuator_biasprm != 0)
            & np.isin(np.arange(10), [1, 2])
        )
        m.actuator_biasprm[at] *= 1 + size
        return self.done("actuator_biasprm", at[0], "bias")

    def coupling(self, _, size):
        m = self.model
        (equality,) = self.any_of(
            np.isin(m.eq_type, [2, 3]) & (m.eq_obj2id >= 0) & (m.eq_data[:, 1] != 0)
        )
        m.eq_data[equality, 1] *= 1 + size
        return self.done("eq_data", equality, "coupling")

    def coefficient(self, _, size):
        m = self.model
        (wrap,) = self.any_of((m.wrap_type == 1) & (m.wrap_prm != 0))
        m.wrap_prm[wrap] *= 1 + size
        return Edit(
            m,
            "wrap_prm",
            ("tendon", int(np.searchsorted(m.tendon_adr, wrap, "right")) - 1),
            ("coefficients",),
        )

    def site_turn(self, _, size):
        m = self.model
        (sensor,) = self.any_of(np.isin(m.sensor_type, [1, 2, 3]) & (m.sensor_objtype == 6))
        site = m.sensor_objid[sensor]
        if (
            not self.rich[m.site_bodyid[site]]
            or (m.sensor_objid[m.sensor_objtype == 6] == site).sum() > 1
        ):
            raise LookupError
        self.tilt(m.site_quat[site], self.unit(), min(2 * size, 0.3))
        return Edit(m, "site_quat", None, ("site orientation", "gear direction"))

    def swapped_hinges(self, _, _size):
        """Two hinges of one body compose in order, so exchanging them is another mechanism."""
        m = self.model
        apart = np.linalg.norm(np.cross(m.jnt_axis[:-1], m.jnt_axis[1:]), axis=1) > 0.3
        together = (
            (m.jnt_bodyid[:-1] == m.jnt_bodyid[1:])
            & (m.jnt_type[:-1] == HINGE)
            & (m.jnt_type[1:] == HINGE)
        )
        body = m.jnt_bodyid[:-1]
        (joint,) = self.any_of(
            apart
            & together
            & self.rich[body]
            & (m.body_jntnum[body] == 2)
            & self.rich[m.body_parentid[body]]
        )
        for values in (m.jnt_axis, m.jnt_pos):
            values[[joint, joint + 1]] = values[[joint + 1, joint]]
        return Edit(m, "jnt_axis", None, ())

    def mirrored(self, _, _size):
        """Reflect the whole robot. Four geoms or centres of mass that span space make it chiral."""
        m = self.model
        for body in np.flatnonzero(self.rich):
            points = (
                m.geom_pos[(m.geom_bodyid == body) & self.where["colliding"]] - m.body_ipos[body]
            )
            frame = np.zeros(9)
            mujoco.mju_quat2Mat(frame, m.body_iquat[body])
            if (
                len(points) == 1
                and np.abs(points @ frame.reshape(3, 3)).min() > 0.2 * self.radius(body)
                and not m.nmesh
            ):
                break
        else:
            raise LookupError
        for name in ("body_pos", "body_ipos", "jnt_pos", "geom_pos", "site_pos"):
            getattr(m, name)[:, 1] *= -1
        for name in ("body_quat", "body_iquat", "geom_quat", "site_quat"):
            getattr(m, name)[:, [1, 3]] *= -1
        m.jnt_axis[:] *= np.where((m.jnt_type == HINGE)[:, None], [-1, 1, -1], [1, -1, 1])
        return Edit(m, "mirror", None, ())


_SPECIAL = (
    "moment centre inertia_axes seat lean geom_place geom_turn spring_rest gain bias coupling "
    "coefficient site_turn swapped_hinges mirrored"
)
CHOICES = [
    *(("scaled", field) for field in SCALED),
    *(("raised", field) for field in RAISED),
    *(("widened", field) for field in WIDENED),
    *(("option", name) for name in OPTIONS),
    *((method, "") for method in _SPECIAL.split() * 2),
]

#: Just beyond the tolerance, 0.1%, and plain to see.
SIZES = (3e-4, 1e-3, 1e-3, 0.1)


def random_edit(model, random):
    editor = Editor(model, random)
    for choice in random.permutation(len(CHOICES)):
        method, field = CHOICES[choice]
        try:
            return getattr(editor, method)(field, SIZES[random.integers(len(SIZES))])
        except LookupError:
            continue
    raise LookupError("nothing to edit")

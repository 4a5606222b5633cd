"""Random MJCF robots that dwell on the awkward cases."""

import copy

import numpy as np
from lxml import etree


def add(parent, tag, /, **attributes):
    def text(value):
        return (
            value
            if isinstance(value, str)
            else " ".join(map(repr, np.ravel(value).astype(float).tolist()))
        )

    return etree.SubElement(
        parent, tag, {k: text(v) for k, v in attributes.items() if v is not None}
    )


class Tree:
    def __init__(self, seed):
        self.random = np.random.default_rng([seed, 7])
        self.root = etree.Element("mujoco")
        add(self.root, "compiler", angle="radian")
        self.world = add(self.root, "worldbody")
        self.huge = self.chance(0.06)
        if self.chance(0.6):
            add(self.world, "geom", type="plane", size=[1, 1, 1], pos=[0, 0, -1])
        for _ in range(1 + self.chance(0.15)):
            bodies = [self.body(self.world, 30.0 if self.huge else 1.0)]
            for _ in range(self.random.integers(1, 4)):
                bodies.append(self.body(self.pick(bodies), 30.0 if self.huge else 1.0))
        if self.huge:
            self.body(bodies[-1], 0.03)
        if self.chance(0.25):
            self.twin(self.pick(bodies[1:]))
        for number, element in enumerate(self.world.iter("body", "joint", "geom", "site")):
            element.set("name", f"{element.tag}{number}")
        self.couple()

    def chance(self, probability):
        return bool(self.random.random() < probability)

    def pick(self, options, count=None):
        order = self.random.permutation(len(options))
        return options[order[0]] if count is None else [options[n] for n in order[:count]]

    def maybe(self, probability, low, high):
        return self.random.uniform(low, high) if self.chance(probability) else None

    def direction(self):
        if self.chance(0.5):
            return np.eye(3)[self.random.integers(3)] * self.pick([1, -1])
        vector = self.random.normal(size=3)
        return vector / np.linalg.norm(vector)

    def turn(self):
        return self.pick(
            [[1, 0, 0, 0], [1, 0, 0, 0], [0, *self.direction()], self.random.normal(size=4)]
        )

    def place(self, scale):
        return self.direction() * self.random.uniform(0.05, 0.3) * scale

    def body(self, parent, scale):
        style = self.pick(["plain"] * 5 + ["round", "coaxial", "parallel", "welded", "even"])
        above = parent.findall("joint[@axis]")
        axis, pos, quat = self.direction(), self.place(scale), self.turn()
        if above and style in ("coaxial", "parallel"):
            axis, quat = np.array(above[-1].get("axis").split(), dtype=float), [1, 0, 0, 0]
            pos = axis * 0.2 * scale if style == "coaxial" else pos
            axis = axis + (style == "parallel") * self.pick(
                [1e-2, 1e-3, 1e-4, 1e-6]
            ) * self.random.normal(size=3)
        body = add(parent, "body", pos=pos, quat=quat, gravcomp=self.maybe(0.05, 0.5, 1))
        if parent is self.world and self.chance(0.4):
            add(body, "joint", type="free", damping=self.maybe(0.1, 0.1, 1))
        elif style in ("round", "coaxial", "parallel"):
            self.joint(body, "hinge", axis, np.zeros(3), scale)
        elif style != "welded" or parent is self.world:
            types = self.pick(
                [["hinge"]] * 5
                + [["slide"], ["ball"], ["hinge"] * 2, ["slide", "hinge"], ["hinge"] * 3]
            )
            for type_ in types:
                self.joint(
                    body, type_, self.direction(), self.place(0.2 * scale) * self.chance(0.5), scale
                )
        self.solid(body, style, axis, scale)
        return body

    def joint(self, body, type_, axis, anchor, scale):
        unit, scalar = 0.2 * scale if type_ == "slide" else 1.0, type_ != "ball"
        bounds = [
            -self.random.uniform(0.2, 1.5) * unit * scalar,
            self.random.uniform(0.2, 1.5) * unit,
        ]
        bounds = self.pick([None, bounds, bounds, [-bounds[1] * scalar, bounds[1]]])
        add(
            body,
            "joint",
            type=type_,
            axis=axis if scalar else None,
            pos=anchor,
            range=bounds,
            ref=self.maybe(0.15 * scalar, -0.2 * unit, 0.2 * unit),
            damping=self.maybe(0.6, 0.1, 1),
            armature=self.random.uniform(0.01, 0.1),
            frictionloss=self.maybe(0.15, 0.01, 0.1),
            stiffness=self.maybe(0.25, 1, 5),
            springref=self.maybe(0.5 * scalar, -0.3 * unit, 0.3 * unit),
            actuatorfrcrange=[-3, 5] if scalar and self.chance(0.1) else None,
        )

    def solid(self, body, style, axis, scale):
        size, mass = (
            self.random.uniform(0.02, 0.08, 3) * scale,
            self.random.uniform(0.3, 3) * scale**2,
        )
        if style in ("round", "coaxial"):
            add(
                body,
                "geom",
                type=self.pick(["capsule", "cylinder"]),
                size=size[:2],
                zaxis=axis,
                pos=axis * size[2],
                mass=mass,
            )
            return
        if self.chance(0.6):
            moments = (
                self.pick([[2, 2, 3], [2, 2, 2]])
                if style == "even"
                else self.random.uniform([2, 3, 4], [2.6, 3.6, 4.9])
            )
            moments = np.multiply(moments, mass * 1e-3 * scale**2)
            add(
                body,
                "inertial",
                pos=self.place(0.3 * scale),
                quat=self.turn(),
                mass=mass,
                diaginertia=moments,
            )
        for _ in range(self.pick([1, 1, 2])):
            type_ = self.pick(["sphere", "capsule", "box", "cylinder", "ellipsoid"])
            sizes = size[[0, 0, 0]] if style == "even" else size
            add(
                body,
                "geom",
                type=type_,
                size=sizes,
                pos=self.place(0.4 * scale),
                quat=self.turn(),
                mass=mass,
            )
        if self.chance(0.5):
            add(body, "site", pos=self.place(0.3 * scale), quat=self.turn(), size=size[0])

    def twin(self, body):
        """A copy of a limb, in the same place or half a turn away, equal or very nearly so."""
        frame = add(body.getparent(), "frame", quat=self.pick([[1, 0, 0, 0], [0, 0, 0, 1]]))
        frame.append(twin := copy.deepcopy(body))
        for element in twin.xpath("*[@mass]"):
            element.set(
                "mass", repr(float(element.get("mass")) * (1 + self.pick([0, 0, 1e-5, 1e-3])))
            )

    def couple(self):
        def names(path):
            return [element.get("name") for element in self.world.xpath(path)]

        joints, sites, bodies = names(".//joint[@axis]"), names(".//site"), names(".//body")
        tendon, equality, contact, actuator, sensor = (
            add(self.root, t) for t in ("tendon", "equality", "contact", "actuator", "sensor")
        )
        targets = [{"joint": name} for name in joints if self.chance(0.6)]
        if len(joints) > 1 and self.chance(0.25):
            fixed = add(
                tendon,
                "fixed",
                name="cable",
                range=[-0.7, 0.9],
                stiffness=self.maybe(0.5, 1, 3),
                damping=0.1,
            )
            for name in self.pick(joints, 2):
                add(fixed, "joint", joint=name, coef=self.pick([1, -1, 0.37]))
            targets.append({"tendon": "cable"})
        if len(sites) > 1 and self.chance(0.25):
            spatial = add(
                tendon, "spatial", name="rope", range=[0, 0.8], stiffness=self.maybe(0.5, 1, 3)
            )
            for name in self.pick(sites, 3):
                add(spatial, "site", site=name)
            targets.append({"tendon": "rope"})
        if len(joints) > 1 and self.chance(0.2):
            first, second = self.pick(joints, 2)
            terms = [self.pick([0, 0.1]), self.pick([1, -1, 0.6]), self.pick([0, 0, 0.2]), 0, 0]
            add(equality, "joint", joint1=first, joint2=second, polycoef=terms)
        if self.chance(0.15):
            first, second = self.pick(bodies, 2)
            add(
                equality,
                self.pick(["connect", "weld"]),
                body1=first,
                body2=second,
                anchor=self.place(1),
            )
        if self.chance(0.15):
            add(
                contact,
                "exclude",
                **dict(zip(("body1", "body2"), self.pick(bodies, 2), strict=True)),
            )
        if self.chance(0.1):
            ends = self.pick(names(".//body/geom[1]"), 2)
            add(
                contact,
                "pair",
                geom1=ends[0],
                geom2=ends[1],
                friction=[0.6, 0.6, 0.01, 0.001, 0.001],
            )
        for number, target in enumerate(targets):
            self.drive(actuator, name=f"drive{number}", **target)
        if sites and self.chance(0.15):
            add(
                actuator,
                "motor",
                site=self.pick(sites),
                gear=self.random.normal(size=6),
                ctrlrange=[0, 2],
            )
        for name in names(".//joint[@type='ball']"):
            if self.chance(0.3):
                add(actuator, "motor", joint=name, gear=self.direction())
            if self.chance(0.3):
                add(sensor, self.pick(["ballquat", "ballangvel"]), joint=name)
        for name in self.pick(joints, self.random.integers(3)):
            add(sensor, self.pick(["jointpos", "jointvel", "jointactuatorfrc"]), joint=name)
        if targets and self.chance(0.2):
            add(sensor, self.pick(["actuatorpos", "actuatorfrc"]), actuator="drive0")
        for name in self.pick(sites, self.random.integers(3)):
            tag = self.pick(
                [
                    "gyro",
                    "accelerometer",
                    "touch",
                    "framepos",
                    "framequat",
                    "framexaxis",
                    "framelinvel",
                ]
            )
            add(
                sensor,
                tag,
                **({"objtype": "site", "objname": name} if "frame" in tag else {"site": name}),
            )

    def drive(self, section, **common):
        tag, own = self.pick(
            [
                ("motor", {}),
                ("motor", {"forcerange": [-1, 2]}),
                ("position", {"kp": 9, "kv": 0.4}),
                ("position", {"kp": 9, "timeconst": 0.05}),
                ("velocity", {"kv": 0.5}),
                ("intvelocity", {"kp": 7, "actrange": [-0.4, 0.6]}),
                (
                    "general",
                    {
                        "gaintype": "affine",
                        "gainprm": [2, 0.3, 0.1],
                        "biastype": "affine",
                        "biasprm": [0.2, -1, -0.1],
                    },
                ),
            ]
        )
        add(
            section,
            tag,
            gear=self.pick([1, 1, -2.5]),
            ctrlrange=self.pick([[-1, 1], [-0.5, 1.2]]),
            **own,
            **common,
        )


def random_robot(seed):
    return etree.tostring(Tree(seed).root, encoding="unicode", pretty_print=True)

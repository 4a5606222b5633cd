"""Small SDFormat models, and random edits to them from libsdformat's own specification."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from hunter import sdformat_judge
from hunter.edits import changed_numbers

SUFFIX = ".sdf"
VERSIONS = ("1.4", "1.5", "1.6", "1.7", "1.7", "1.8", "1.9", "1.10", "1.11", "1.11", "1.12")

_LINK = """<link name="b{0}"><pose>{1} .03 .4 0 .2 .1</pose><inertial><pose>.1 .02 .01 0 0 0</pose>
<mass>{0}</mass><inertia><ixx>.01</ixx><iyy>.02</iyy><izz>.025</izz></inertia></inertial>
<collision name="c"><pose>.1 0 0 0 0 .3</pose><geometry>{2}</geometry></collision></link>"""
_JOINT = """<joint name="j{0}" type="{1}"><parent>{2}</parent><child>b{0}</child>
<pose>0 .05 0 .3 0 0</pose><axis><xyz>{3}</xyz><limit><lower>-1</lower><upper>1.5</upper>
<effort>5</effort></limit><dynamics><damping>.05</damping></dynamics></axis></joint>"""
_SHAPES = (
    "<box><size>.1 .2 .3</size></box>",
    "<sphere><radius>.05</radius></sphere>",
    "<cylinder><radius>.05</radius><length>.2</length></cylinder>",
)
_NESTED = '<model name="m"><pose>0 .1 0 0 0 .5</pose>{}</model>'
_FRAME = '<frame name="f" attached_to="b1"><pose>.1 0 .1 0 .4 0</pose></frame>'
_TYPES = ("revolute", "revolute", "revolute", "prismatic", "continuous", "fixed", "ball")
_TYPES += ("universal",)

#: Large parts of the specification that hold no physics, or nothing that a robot's file has.
_RARE = re.compile(r"sensor|visual|light|particle_emitter|projector|audio_\w+|model_state|include")
_FRAMES = ("b1", "b2", "b3", "j2", "j3", "f", "m", "m::b3", "__model__", "world", "")
_WORDS = {"type": (*_TYPES, "revolute2", "screw", "gearbox"), "axis": ("axis", "axis2")}
_WORDS |= {"rotation_format": ("euler_rpy", "quat_xyzw"), "name": ("f", "g", "b2", "b4", "j4")}


class Edit(NamedTuple):
    """Follow or make the `steps` below the element at `place`, and set an attribute or the text.

    Without a `value`, that attribute or else the element is removed. `action` is `set`, `add` for
    a new element even if there is one, or `move` to the end of its parent.
    """

    place: str
    steps: tuple[str, ...] = ()
    attribute: str = ""
    value: str | None = None
    action: str = "set"

    def __str__(self):
        path = "/".join((self.place.removeprefix("/sdf/"), *self.steps))
        return f"{self.action} {path}{'@' if self.attribute else ''}{self.attribute} = {self.value}"

    @property
    def subject(self):
        return self.attribute or re.sub(r"\[\d+\]|.*/", "", "/".join((self.place, *self.steps)))


def robot(random):
    version = random.choice(VERSIONS)
    has_frames = VERSIONS.index(version) >= VERSIONS.index("1.7")
    links = [_LINK.format(n, n * 0.2, random.choice(_SHAPES)) for n in (1, 2, 3)]
    joints = [
        _JOINT.format(number, random.choice(_TYPES), parent, axis)
        for number, parent, axis in ((1, "world", "0 1 0"), (2, "b1", "0 0 1"), (3, "b2", "1 0 1"))
    ]
    joints = [_with_second_axis(joint) for joint in joints]
    if has_frames and random.random() < 0.3:
        links[2] = _NESTED.format(links[2])
        joints[2] = joints[2].replace(">b3<", ">m::b3<")
    parts = [*links, *joints[random.choice([0, 0, 1]) :], _FRAME if has_frames else ""]
    return f'<sdf version="{version}"><model name="r">{"".join(parts)}</model></sdf>'


def _with_second_axis(joint):
    if "universal" not in joint:
        return joint
    return joint.replace("</axis>", "</axis><axis2><xyz>1 0 0</xyz></axis2>")


def applied(text, edits):
    root = etree.fromstring(text)
    for edit in edits:
        for element in root.xpath(edit.place)[:1]:
            _apply(element, edit)
    return etree.tostring(root, encoding="unicode")


def _apply(element, edit):
    for number, tag in enumerate(edit.steps):
        found = None if edit.action == "add" and number == 0 else element.find(tag)
        if found is None:
            if element.tag == "geometry":
                element.clear()
            found = etree.SubElement(element, tag)
            if tag in ("link", "collision", "joint", "frame", "model", "visual", "sensor"):
                found.set("name", f"{tag}{len(element)}")
        element = found
    parent = element.getparent()
    if edit.action == "move":
        parent.append(element)
    elif edit.attribute and edit.value is None:
        element.attrib.pop(edit.attribute, None)
    elif edit.attribute:
        element.set(edit.attribute, edit.value)
    elif edit.value is None:
        parent.remove(element)
    else:
        element.text = edit.value


@cache
def _specification(version, name):
    folder = Path(sdformat_judge.python()).parents[1] / "share/sdformat" / version
    return etree.parse(folder / name, etree.XMLParser(recover=True)).getroot()


def _children(entry, version):
    """What the specification allows in an element, by tag."""
    included = [_specification(version, line.get("filename")) for line in entry.findall("include")]
    children = {child.get("name"): child for child in [*entry.findall("element"), *included]}
    if "model" in children:
        children["model"] = _specification(version, "model.sdf")
    return {tag: child for tag, child in children.items() if tag}


def _entry_of(element, version):
    if element.tag == "model":
        return _specification(version, "model.sdf")
    parent = _entry_of(element.getparent(), version)
    if parent is None:
        return None
    return _children(parent, version).get(element.tag)


def random_edit(text, random):
    root = etree.fromstring(text)
    element = random.choice(list(root.iterdescendants()))
    place = root.getroottree().getpath(element)
    if random.random() < 0.02:
        return Edit("/sdf", (), "version", random.choice(VERSIONS))
    # Words of other versions are a mistake that users make.
    version = root.get("version") if random.random() < 0.8 else random.choice(VERSIONS)
    entry = _entry_of(element, version)
    if entry is None or (random.random() < 0.08 and element.getparent() is not root):
        return Edit(place, action=random.choice(["set", "move"]))
    steps, action = [], "add" if random.random() < 0.1 else "set"
    while children := _children(entry, version):
        if entry.findall("attribute") and random.random() < 0.2:
            break
        weights = [0.1 if _RARE.fullmatch(tag) else 1 for tag in children]
        (tag,) = random.choices(list(children), weights)
        steps.append(tag)
        entry = children[tag]
    found = element.find("/".join(steps)) if steps else element
    attributes = entry.findall("attribute")
    if attributes and (not entry.get("type") or random.random() < 0.4):
        entry = random.choice(attributes)
        old = None if found is None else found.get(entry.get("name"))
        return Edit(place, tuple(steps), entry.get("name"), _value(entry, old, random), action)
    old = None if found is None else found.text
    return Edit(place, tuple(steps), "", _value(entry, old, random), action)


def _value(entry, old, random):
    type_, default = entry.get("type", "string"), entry.get("default", "")
    if default != "__default__" and random.random() < 0.1:
        return default
    if type_ == "bool":
        return random.choice(["true", "true", "false", "1", "0", "True"])
    if type_ in ("int", "unsigned int"):
        return random.choice(["0", "1", "2", "3", "255", "65535", "0x01", "0xff"])
    if type_ == "string":
        return random.choice(_WORDS.get(entry.get("name"), _FRAMES))
    try:
        numbers = [float(word) for word in (old or default).split()]
    except ValueError:
        return default
    return " ".join(map(repr, changed_numbers(numbers or [0.0], random)))

"""Random edits to a file's text. They are plain data, so that a pair can be rebuilt with fewer."""

import re
from typing import NamedTuple

from lxml import etree

ORDINARY = (0, 0.01, 0.05, 0.1, 0.3, 0.5, 1, 1, 2, 5)
EXTREME = (1e-9, 1e-4, 1e-3, 1e2, 1e3, 1e6, 1e16)
FACTORS = (-1, -1, 0, 0.5, 2, 1.002, 1.05, 1.00001)
STEPS = (0.003, -0.009, 0.1, -0.5, 3.14159265358979)
MEMORY = ("4K", "10K", "20K", "1M", "100M")

#: The first letter of the names of each kind of thing in `robots`.
LETTERS = {"joint": "j", "site": "s", "body": "b", "geom": "g", "tendon": "t", "actuator": "a"}
LETTERS |= {"link": "b", "subtree": "b"}

#: Attributes that an element is seldom accepted without.
NEEDED = re.compile(
    r"joint[12]?|site|body[12]?|geom[12]|tendon1?|actuator|obj.*|size|anchor|link|lengthrange"
)

_NUMBERS = re.compile(r"(-?\d*\.?\d+(e[-+]?\d+)? ?)+")


class Edit(NamedTuple):
    """Set attributes of an element, or with None remove them.

    Attributes:
        target: The element's number, in the order that elements were made.
        action: `set`, `add` for a new child called `tag`, `remove`, or `move` to the end.
        path: The element's place in the schema.
    """

    target: int
    action: str
    path: str
    attributes: dict
    tag: str = ""
    number: int = -1


class Document:
    """A file with its edits so far. `tags` says what the schema allows in each element."""

    def __init__(self, text, schema, edits=()):
        self.text, self.schema, self.edits = text, schema, []
        self.root = etree.fromstring(text)
        self.elements, self.tags = dict(enumerate(self.root.iter())), {0: schema}
        numbers = {element: number for number, element in self.elements.items()}
        for number, element in list(self.elements.items())[1:]:
            self.tags[number] = self.tags[numbers[element.getparent()]].children[element.tag]
        for edit in edits:
            self._apply(edit)

    def _apply(self, edit):
        self.edits.append(edit)
        if (element := self.elements.get(edit.target)) is None:
            return
        if edit.action == "add":
            element = self.elements[edit.number] = etree.SubElement(element, edit.tag)
            self.tags[edit.number] = self.tags[edit.target].children[edit.tag]
        elif edit.action == "move":
            element.getparent().append(element)
        elif edit.action == "remove":
            self.elements.pop(edit.target).getparent().remove(element)
        for name, value in edit.attributes.items():
            element.attrib.pop(name, None) if value is None else element.set(name, value)

    def then(self, edit):
        return Document(self.text, self.schema, [*self.edits, edit])

    def __str__(self):
        return etree.tostring(self.root, encoding="unicode")


def random_edit(document, random, stay):
    """`stay` is the chance of editing an element that an earlier edit touched."""
    touched = [edit.number if edit.action == "add" else edit.target for edit in document.edits]
    touched = [number for number in touched if number in document.elements]
    if touched and random.random() < stay:
        target = random.choice(touched[-3:])
    else:
        numbers = list(document.elements)
        sizes = [len(t.attributes) + 2 * len(t.children) for t in map(document.tags.get, numbers)]
        target = random.choices(numbers, [size**0.5 for size in sizes])[0]
    element, tag = document.elements[target], document.tags[target]
    if tag.children and (not tag.attributes or random.random() < 0.5):
        child = random.choice(list(tag.children.values()))
        number = 1000 + len(document.edits)
        attributes = _furnished(child, random)
        return Edit(target, "add", child.path, attributes, child.name, number)
    if not tag.attributes or (target and random.random() < 0.05):
        return Edit(target, random.choice(["remove", "move"]), tag.path, {})
    stated = [name for name in element.attrib if name != "name"]
    names = stated if stated and random.random() < 0.6 else list(tag.attributes)
    chosen = random.choices(names, k=random.choice([1, 1, 1, 2]))
    values = {n: _changed(n, tag.attributes[n], element.get(n), random) for n in chosen}
    return Edit(target, "set", tag.path, values)


def _furnished(tag, random):
    names = [name for name in tag.attributes if NEEDED.fullmatch(name) and random.random() < 0.7]
    few = len(tag.attributes) <= 6 and random.random() < 0.6
    names += (
        list(tag.attributes)
        if few
        else random.sample(list(tag.attributes), 2 * (len(tag.attributes) > 1))
    )
    values = {name: _fresh(name, tag.attributes[name], random) for name in names}
    for role in ("obj", "ref"):
        if f"{role}name" in values or f"{role}type" in values:
            kind = random.choice(["body", "xbody", "geom", "site"])
            values[f"{role}type"] = kind
            values[f"{role}name"] = kind.removeprefix("x")[0] + random.choice("12")
    return values


def _number(random):
    size = random.choice(EXTREME if random.random() < 0.15 else ORDINARY)
    return size * random.choice([1, 1, 1, -1])


def _fresh(name, attribute, random):
    if name == "memory":
        return random.choice(MEMORY)
    if attribute.kind == "word":
        return random.choice(attribute.words)
    if attribute.kind == "int":
        return " ".join(str(random.choice([0, 1, 1, 2, 3, 4, 6])) for _ in range(attribute.count))
    if attribute.kind == "string":
        letters = [letter for word, letter in LETTERS.items() if word in name]
        return (letters or ["n"])[0] + random.choice("1122" if letters else "3456789")
    numbers = [_number(random) for _ in range(attribute.count)]
    if name.endswith("range") and len(numbers) == 2:
        numbers = [-abs(numbers[0]), abs(numbers[1])]
    return " ".join(map(repr, numbers))


def _changed(name, attribute, text, random):
    """A new value, mostly close to the old one. None removes the attribute."""
    if text is not None and random.random() < 0.1:
        return None
    text = text or attribute.default
    if attribute.kind != "real" or not _NUMBERS.fullmatch(text) or random.random() < 0.2:
        return _fresh(name, attribute, random)
    numbers = changed_numbers(
        [float(word) for word in text.split()], random, name.endswith("range")
    )
    return " ".join(map(repr, numbers))


def changed_numbers(numbers, random, is_range=False):
    """The numbers negated, or with one of them scaled, shifted or extreme."""
    numbers = list(numbers)
    place, way = random.randrange(len(numbers)), random.random()
    if way < 0.15:
        numbers = [-number for number in (numbers[::-1] if is_range else numbers)]
    elif way < 0.45:
        numbers[place] *= random.choice(FACTORS)
    elif way < 0.75:
        numbers[place] += random.choice(STEPS)
    else:
        numbers[place] = random.choice(EXTREME) * (-1 if numbers[place] < 0 else 1)
    return numbers

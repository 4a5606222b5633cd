"""Write the simulator's settings into an MJCF."""

from __future__ import annotations

from certify import numerals, spatial
from certify.core.model.parts import Options
from certify.formats.edit import Setting, UnwritableError
from certify.formats.mjcf.bindings import OPTION_SPELLINGS, VALUES
from certify.formats.mjcf.editing.draft import Draft
from certify.formats.writing import descendant
from certify.formats.xml import Element
from certify.spatial import Array


def set_option(draft: Draft, setting: Setting, options: Options) -> None:
    """`options` hold the new value. Gravity is written by `put_gravity`."""
    key = str(setting.key)
    if setting.field == "flags":
        state = "enable" if options.flags[key] == "on" else "disable"
        _holder(draft, "option/flag", key).set(key, state)
    elif setting.field == "mounts":
        felt = {mount.label: mount.vectors[0] for mount in options.mounts}
        for name in {*felt, *(mount.label for mount in draft.mechanism.options.mounts)}:
            vector = felt.get(name, spatial.ORIGIN)
            draft.put(_holder(draft, "option", name), name, vector, spatial.norm(vector))
    elif setting.field == "memory":
        _put_memory(draft, options.memory)
    elif bindings := VALUES.of("options", setting.field):
        value = bindings[0].value(options, setting.key)
        if isinstance(value, str):
            _holder(draft, "option", key).set(key, OPTION_SPELLINGS.get(value, value))
        elif value is not None:
            _holder(draft, "option", key).set(key, numerals.written(value))
    else:
        raise UnwritableError("MJCF has no attribute for it")


def put_gravity(draft: Draft, gravity: Array) -> None:
    draft.put(_holder(draft, "option", "gravity"), "gravity", gravity, spatial.norm(gravity))


def _put_memory(draft: Draft, memory: int | None) -> None:
    for size in draft.root.iterfind("size"):
        for name in ("memory", "nstack", "njmax", "nconmax"):
            size.attrib.pop(name, None)
    if memory is not None:
        draft.section("size").set("memory", str(memory))


def _holder(draft: Draft, path: str, attribute: str) -> Element:
    """The element whose attribute prevails, or else the one that should get it."""
    if found := draft.root.findall(f"{path}[@{attribute}]"):
        return found[-1]
    option = draft.section("option")
    return option if path == "option" else descendant(option, "flag")

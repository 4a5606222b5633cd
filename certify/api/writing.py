"""`certify.rewrite` and `certify.canon`: write an equivalent description, certified first."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from certify import files
from certify.api.checking import TOLERANCE, Request, decide
from certify.errors import CertifyError, FileError, UnknownNameError
from certify.files import Json, PathLike
from certify.formats.description import Description
from certify.formats.load import Settings, load
from certify.formats.pairing import Loaded, paired
from certify.gauge.rewrite import change as changes
from certify.gauge.rewrite.change import KINDS, Change
from certify.gauge.witness import Witness
from certify.match.search import completed
from certify.report.model import Different, Equivalent, Report


def rewrite(
    source: PathLike,
    output: PathLike,
    *,
    kinds: Iterable[str] = KINDS,
    seed: int = 0,
    map: PathLike | Json | None = None,
    controls: str = "follow",
    bake: bool = False,
    flip_chance: float = 0.5,
    max_shift: float = math.radians(30),
    packages: Mapping[str, PathLike] | None = None,
) -> Report:
    """Write `source` under other conventions. Nothing is written unless the result is `Equivalent`.

    Args:
        kinds: Which of `axis`, `zero`, `order`, `names` and `frames` to draw at random.
        map: Signs, offsets and names to apply instead, as in `schemas/change-v1.json`.
        controls: `follow`: controls turn and shift with their joints. `keep`: they mean what they
            did.
        bake: Move an MJCF's zeros into its bodies' poses rather than into `ref`.
        flip_chance: The chance that each axis is reversed. At least one is.
        max_shift: The largest zero shift in radians; for a slide, in lengths of its link.
        packages: As in `check`.
    """
    if controls not in ("follow", "keep"):
        raise UnknownNameError("setting for controls", controls, ("follow", "keep"))
    if seed < 0 or not 0 <= flip_chance <= 1 or not 0 <= max_shift < 1e3:
        raise CertifyError(
            "The seed and the largest shift must be 0 or more, and the chance between 0 and 1."
        )
    settings = Settings(packages or {})
    description = load(source, settings)
    if map is None:
        kinds = kinds.split(",") if isinstance(kinds, str) else list(kinds)
        change = changes.random_change(description, kinds, seed, flip_chance, max_shift)
    else:
        document = map if isinstance(map, dict) else files.read_json(map, "change-v1")
        files.validate(document, "the map", "change-v1")
        change = changes.written_change(description, document)
    return apply_change(
        description, replace(change, controls=controls, bake=bake), Path(output), settings
    )


def apply_change(
    description: Description, change: Change, output: Path, settings: Settings
) -> Report:
    if description.format == "mjcf":
        from certify.gauge.rewrite.mjcf import rewritten
    else:
        from certify.gauge.rewrite.urdf import rewritten
    return _handed_over(
        description, *rewritten(description, change, output.parent), output, settings
    )


def canon(
    source: PathLike, output: PathLike, *, packages: Mapping[str, PathLike] | None = None
) -> Report:
    """Write the one description that every file equivalent to `source` gives, in the same format.

    Nothing is written unless the result is `Equivalent`; its `map` leads from `source` to `output`.
    """
    from certify.gauge.canon.text import canonical

    settings = Settings(packages or {})
    description, output = load(source, settings), Path(output)
    return _handed_over(description, *canonical(description, output.parent), output, settings)


def _handed_over(
    description: Description, text: str, witness: Witness, output: Path, settings: Settings
) -> Report:
    """Certify the text as a draft beside the output, where it finds the same meshes, then move it
    in.
    """
    files.refuse_to_replace(
        output, [description.path.parent / name for name in description.digests]
    )
    draft = output.parent / f".{os.urandom(8).hex()}.tmp"
    try:
        files.write_atomically(draft, text)
        written = load(draft, settings)
    except FileError as error:
        raise FileError(output, error.cause) from error
    finally:
        if os.path.exists(draft):
            draft.unlink()
    digests = {
        output.name if name == draft.name else name: d for name, d in written.digests.items()
    }
    loaded: Loaded = paired(
        description, replace(written, path=output, digests=digests, notes=()), settings
    )
    found = completed(loaded.a.mechanism, loaded.b.mechanism, witness, TOLERANCE)
    report, _ = decide(loaded, Request(), found)
    if isinstance(report, Equivalent):
        files.write_atomically(output, text)
    elif isinstance(report, Different):  # Its lines are those of a draft that is gone.
        return replace(
            report, differences=tuple(replace(d, source_b=None) for d in report.differences)
        )
    return report

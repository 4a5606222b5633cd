"""One seeded pair of the campaign, and how it came out."""

import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import mujoco
import numpy as np

from certify.formats.change import KINDS, random_change
from certify.formats.compiled import mechanism_of
from certify.formats.format import Settings
from certify.formats.load import load
from certify.formats.mjcf.rewriting import rewritten
from certify.formats.pairing import paired
from certify.verdict.deciding import compare
from certify.verdict.request import Request
from soundness.edits import random_edit
from soundness.trees import random_robot

#: One case in this many takes a published robot, where there are any.
REAL_EVERY = 25


def rounded(text, digits=6):
    """Round the numbers in a file as a re-save would."""

    def attribute(match):
        if not re.fullmatch(r"[-+.e ]*\d[-+.\de ]*", match[2]) or match[1] in ("name", "file"):
            return match[0]
        numbers = " ".join(f"{float(x):.{digits}g}" if "." in x else x for x in match[2].split())
        return f'{match[1]}="{numbers}"'

    return re.sub(r'(\w+)="([^"]*)"', attribute, text)


def disguised(description, seed, path):
    """Write a copy with every convention changed. Returns it with the true witness."""
    change = random_change(description, KINDS, seed, max_shift=(0.5, 3.0)[seed % 5 == 0])
    change.bake, change.controls = seed % 2 == 1, ("follow", "keep")[seed // 2 % 2]
    text, witness = rewritten(description, change, path.parent)
    path.write_text(text)
    return load(path), witness


@lru_cache(maxsize=32)
def _published(path):
    return load(path)


def original(seed, folder, robots):
    if robots and seed % REAL_EVERY == 0:
        return _published(robots[seed // REAL_EVERY % len(robots)])
    path = Path(folder, "a.xml")
    path.write_text(random_robot(seed))
    return load(path)


def both_cases(seed, folder, robots=()):
    """The outcomes for a disguised copy, and for that copy with one edit."""
    a, path = original(seed, folder, robots), Path(folder, "b.xml")
    b, _ = disguised(a, seed, path)
    edit = random_edit(b.model, np.random.default_rng(seed))
    edited = replace(b, model=edit.model, mechanism=mechanism_of(edit.model, b.origins))
    if resaved := seed % 7 == 3:
        path.write_text(rounded(path.read_text()))
        b = load(path)
    request = Request(matching="structure", counterexample=seed % 10 == 0)
    reports = [compare(paired(a, side, Settings()), request) for side in (b, edited)]
    rows = [
        {
            "sort": sort,
            "seed": seed,
            "field": field,
            "verdict": report.verdict,
            "detail": _detail(report),
        }
        for sort, field, report in zip(
            ("gauged", "edited"),
            ("rounded" if resaved else "exact", edit.field),
            reports,
            strict=True,
        )
    ]
    if edit.quantities:
        first = next(iter(reports[1].differences), None)
        rows[1]["named"] = bool(
            first and first.quantity in edit.quantities and _is_part(edit, first.b)
        )
        rows[1]["findings"] = len(reports[1].differences)
    return rows


def _is_part(edit, name):
    if edit.part is None:
        return True
    kind, index = edit.part
    return name in (
        mujoco.mj_id2name(edit.model, getattr(mujoco.mjtObj, f"mjOBJ_{kind.upper()}"), index),
        f"{kind}#{index}",
    )


def _detail(report):
    found = [f"{d.quantity} of {d.kind} {d.b} ({d.gap or 0:.1e})" for d in report.differences[:3]]
    return "; ".join(found) or getattr(report, "reason", "")

"""An edit of one file as a unified diff, for `patch -p0` or `git apply -p0`."""

from __future__ import annotations

import os
from difflib import SequenceMatcher
from pathlib import Path

#: In a shorter file, lines that occur often count too. `difflib.unified_diff` passes over them for
#: speed, and would show an unchanged `</geometry>` between two edits as changed.
_LONG = 5_000

_NO_LINE_END = b"\n\\ No newline at end of file\n"


def unified(path: Path, old: bytes, new: bytes) -> str:
    name = Path(os.path.relpath(path)).as_posix()
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    matcher = SequenceMatcher(None, old_lines, new_lines, autojunk=len(old_lines) > _LONG)
    lines = []
    for hunk in matcher.get_grouped_opcodes():
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        sizes = old_start + 1, old_end - old_start, new_start + 1, new_end - new_start
        lines.append(b"@@ -%d,%d +%d,%d @@\n" % sizes)
        for operation, old_start, old_end, new_start, new_end in hunk:
            if operation == "equal":
                lines += [b" " + line for line in old_lines[old_start:old_end]]
            else:
                lines += [b"-" + line for line in old_lines[old_start:old_end]]
                lines += [b"+" + line for line in new_lines[new_start:new_end]]
    body = b"".join(line if line.endswith(b"\n") else line + _NO_LINE_END for line in lines)
    return f"--- {name}\n+++ {name}\n{body.decode(errors='replace')}"

"""The 3D view that pages share: its scripts, and robots as those scripts take them.

`three.min.js` and `three.LICENSE.md` are `build/three.min.js` and `LICENSE` of the npm package
three 0.160.1, unchanged. Recent versions come only as modules that import each other by path, which
one offline page cannot hold.
"""

from __future__ import annotations

from importlib import resources


def scripts(*names: str) -> str:
    """three.js with its licence, `stage.js`, `robot.js`, and then these files of this folder."""
    folder = resources.files(__name__)
    licence = folder.joinpath("three.LICENSE.md").read_text("utf-8")
    order = ("three.min.js", "stage.js", "robot.js", *names)
    texts = [folder.joinpath(name).read_text("utf-8") for name in order]
    texts[0] = f"/*\n{licence}*/\n{texts[0]}"
    return "\n".join(f"<script>{text}</script>" for text in texts)

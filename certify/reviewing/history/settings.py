"""`certify.toml`: the settings of a review, kept at the top of the repository."""

from __future__ import annotations

import tomllib
from pathlib import Path

from certify import files
from certify.errors import FileError
from certify.files import Json

NAME = "certify.toml"


def stored(top: Path) -> Json:
    """As the arguments of `certify.review`. No setting here can let xacro run code."""
    path = top / NAME
    if not path.exists():
        return {}
    try:
        settings = tomllib.loads(files.read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise FileError(path, f"not valid TOML: {error}.") from error
    files.validate(settings, path, "settings-v1")
    if "accept" in settings:
        settings["accept"] = top / settings["accept"]
    settings["packages"] = {name: top / x for name, x in settings.get("packages", {}).items()}
    return {name.replace("-", "_"): value for name, value in settings.items()}

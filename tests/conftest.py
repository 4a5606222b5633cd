import os
import re
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from certify.cli.main import commands

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, as a user without a key, with our robots at hand."""
    for variable in ("XDG_CONFIG_HOME", "HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    for folder in (ROOT / "descriptions", ROOT / "tests/data"):
        for file in (*folder.glob("*.xml"), *folder.glob("*.urdf"), *folder.glob("*.obj")):
            shutil.copy(file, tmp_path)


@pytest.fixture
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "robots").is_dir():
        pytest.skip("needs the third-party robots in ../shared")
    return folder


@pytest.fixture
def cli():
    def run(*arguments, code=0):
        result = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        assert "Traceback" not in result.output
        return result

    return run


@pytest.fixture
def edited():
    """Copy a file with the first occurrence of each old text replaced."""

    def write(source, *replacements, to=None):
        text = Path(source).read_text()
        for old, new in zip(replacements[::2], replacements[1::2], strict=True):
            pattern = old if isinstance(old, re.Pattern) else re.compile(re.escape(old))
            text, count = pattern.subn(lambda _, new=new: new, text, count=1)
            assert count, old
        path = Path(to or f"edited{Path(source).suffix}")
        path.write_text(text)
        return path

    return write

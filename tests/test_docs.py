"""Every `certify` command and every Python example in the manual runs, in the order of its page."""

import re
import shlex
import subprocess
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from test_moving import write_onnx

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

#: Appended to the commands that would take long. A later option overrides an earlier one.
BRIEFLY = {
    "bench": "--limit 1 --rewrites 1 --episodes 1 --jobs 1 --conditions axis",
    "train": "--limit 1 --steps 64 --environments 4 --rollout 8",
}


def marked(page):
    """Examples on other people's robots take long."""
    marks = [pytest.mark.slow] if "$DATA" in page.read_text() else []
    return pytest.param(page, id=page.name, marks=marks)


@pytest.mark.parametrize("page", list(map(marked, PAGES)))
def test_examples_run(page, cli):
    Path("descriptions").symlink_to(ROOT / "descriptions")
    for command in (
        "init",
        "add arm.xml",
        "-c user.name=t -c user.email=t@example.invalid commit -m t",
    ):
        subprocess.run(["git", *command.split()], check=True, capture_output=True)
    data, names = ROOT.parent / "shared", {}
    evaluable = data.is_dir() and find_spec("torch") and find_spec("pybullet")
    text = page.read_text().replace("$SO101", "$DATA/robots/so101")
    write_onnx("policy.onnx", np.ones((14, 4), np.float32))
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(block, names)
        elif language in ("json", "csv", "toml"):
            named = re.findall(rf"`([\w.]+\.{language})`", text[: text.index(block)])
            Path(named[-1]).write_text(block)
        for line in block.splitlines() if language == "sh" else ():
            found = re.match(
                r"(?:uv run )?certify (.*?)(?: > (\S+))?(?: +#.*?(?:exits (\d))?)?$", line
            )
            if found and (evaluable or not re.search(r"\$DATA|calibration", line)):
                words = shlex.split(found[1].replace("$DATA", str(data)))
                output = cli(
                    *words, *BRIEFLY.get(words[0], "").split(), code=int(found[3] or 0)
                ).stdout
                Path(found[2] or "output.txt").write_text(output)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        names = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
        assert not anchor or anchor in names, anchor


def test_the_readme_shows_real_output(cli, shared, monkeypatch):
    monkeypatch.chdir(shared / "robots/so101")
    shown = re.search(r"```text\n(.*?)```", PAGES[0].read_text(), re.DOTALL)[1].splitlines()
    printed = cli("check", "so101_old_calib.xml", "so101_new_calib.xml", code=1).stdout
    assert [line for line in printed.splitlines() if line in shown] == shown

"""The action's script, in checkouts of depth 1 as GitHub makes them, from a repository on disk."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from conftest import ROOT
from repositories import commit, git, pendulum, start, statuses, write

import certify

STEP = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
NO_COMMIT = "0" * 40


@pytest.fixture
def action(tmp_path, monkeypatch):
    """Checks out a commit of the current repository, and runs the script there."""
    start("origin", monkeypatch)
    git("config", "uploadpack.allowAnySHA1InWant", "true")
    (tmp_path / "runner").mkdir()
    (tmp_path / "runner/certify").symlink_to(sys.prefix)

    def check_out(commit):
        origin = Path.cwd()
        start(tmp_path / "checkout", monkeypatch)
        git("remote", "add", "origin", origin.as_uri())
        git("fetch", "--depth=1", "origin", commit)
        git("checkout", "FETCH_HEAD")
        git("submodule", "update", "--init", "--depth=1")

    def run(commit=None, **variables):
        if commit:
            check_out(commit)
        given = dict.fromkeys(STEP["env"], "") | {"PATHS": ".", "DEFAULT_BRANCH": "main"}
        given |= {"RUNNER_TEMP": tmp_path / "runner", "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
        command = ["bash", "-e", "-o", "pipefail", "-c", STEP["run"]]
        variables = os.environ | given | variables
        return subprocess.run(command, env=variables, capture_output=True, text=True)

    run.check_out = check_out
    return run


def diverge():
    """A branch that changes one robot, while main has since changed another."""
    write("a.urdf", pendulum())
    write("b.urdf", pendulum())
    commit()
    git("switch", "-c", "topic")
    write("a.urdf", pendulum(mass=2))
    commit()
    write("notes.txt", "Heavier.")
    topic = commit()
    git("switch", "main")
    write("b.urdf", pendulum(mass=3))
    commit()
    return topic


@pytest.mark.slow
@pytest.mark.parametrize("event", ["merge", "head", "first push", "given"])
def test_only_the_changes_of_the_branch_are_reviewed(action, event, tmp_path):
    topic = diverge()
    if event == "merge":
        git("switch", "--detach")
        git("merge", "topic")
    variables = {
        "first push": {"BEFORE": NO_COMMIT, "GITHUB_REF": "refs/heads/topic"},
        "given": {"REV": "main...", "PATHS": "a.urdf\nb.urdf\n", "FAIL_ON": "any"},
    }.get(event, {"PULL_HEAD": topic, "PULL_BASE": "main"})
    done = action(git("rev-parse", "HEAD") if event == "merge" else topic, **variables)
    assert done.returncode == 1 and done.stdout.startswith("::error file=a.urdf"), done.stderr
    assert "b.urdf" not in done.stdout and "failed" in (tmp_path / "summary").read_text()


def test_a_push_to_the_default_branch_is_compared_with_what_was_there(action):
    diverge()
    before, on_main = git("rev-parse", "HEAD~"), {"GITHUB_REF": "refs/heads/main"}
    done = action(git("rev-parse", "HEAD"), BEFORE=before, **on_main)
    assert done.returncode == 1 and "file=b.urdf" in done.stdout
    done = action(BEFORE=NO_COMMIT, **on_main)
    assert done.returncode == 0 and "2 new" in done.stdout


def test_a_checkout_of_the_base_reviews_nothing_and_so_fails(action):
    topic = diverge()
    done = action(git("rev-parse", "main"), PULL_HEAD=topic, PULL_BASE="main")
    assert done.returncode == 2 and "not of this pull request" in done.stdout


def add_submodule(monkeypatch, name, texts):
    """Returns the commit before the submodule moved from its first text to its second."""
    with monkeypatch.context() as inside:
        start("../inner", inside)
        git("config", "uploadpack.allowAnySHA1InWant", "true")
        write(name, texts[0])
        commit()
    write("a.urdf", pendulum())
    git("submodule", "add", Path("../inner").resolve().as_uri(), "vendor")
    before = commit()
    write(f"../inner/{name}", texts[1])
    git("-C", "../inner", "commit", "-am", "Change it")
    git("-C", "vendor", "pull")
    commit()
    return before


def test_a_robot_in_a_shallow_submodule_is_compared_or_fails(action, monkeypatch):
    before = add_submodule(monkeypatch, "r.urdf", [pendulum(), pendulum(mass=5)])
    action.check_out(git("rev-parse", "HEAD"))
    git("fetch", "--depth=1", "--no-recurse-submodules", "origin", before)
    assert statuses(rev=before) == statuses("vendor", rev=before) == {"vendor": "unreadable"}
    done = action(REV=before)
    assert done.returncode == 1 and done.stdout.startswith("::error file=vendor/r.urdf")


def test_a_submodule_without_robots_may_move_or_go(action, monkeypatch):
    before = add_submodule(monkeypatch, "main.c", ["int a;", "int b;"])
    action.check_out(git("rev-parse", "HEAD"))
    git("fetch", "--depth=1", "--no-recurse-submodules", "origin", before)
    assert certify.review(rev=before)
    git("rm", "vendor")
    assert statuses() == {"vendor": "removed"}


def test_a_robot_that_moves_into_a_new_submodule_is_followed(action, monkeypatch):
    write("r.urdf", pendulum())
    before = commit()
    git("rm", "r.urdf")
    add_submodule(monkeypatch, "r.urdf", [pendulum(), pendulum(mass=5)])
    assert statuses(rev=before, fail_on=["removed"]).keys() == {"a.urdf", "vendor/r.urdf"}

"""Other processes give what this one would have found, and their failures are handled."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import certify
from certify.formats import isolated
from certify.formats.isolated import Limits
from certify.workers import WorkerDiedError, spread

KILLED = """
import os, signal, sys
from certify.verdict.oracles import aside
aside.start()
for helper in aside._helpers:
    os.kill(helper.pid, signal.SIGKILL)
import certify
assert certify.check("arm.xml", "arm_twin.xml") and "sympy" in sys.modules
"""


@pytest.mark.parametrize("pair", [("arm.xml", "arm_twin.xml"), ("gripper.urdf", "gripper.xml")])
def test_a_command_reports_what_the_function_does(pair):
    command = [sys.executable, "-m", "certify", "check", *pair, "--json", "--no-certificate"]
    printed = json.loads(subprocess.check_output(command))
    returned = json.loads(json.dumps(certify.check(*pair).to_json()))
    for key in ("verdict", "checks", "bounds", "simulators", "versions"):
        assert printed[key] == returned[key]


def test_a_check_outlives_its_second_process():
    subprocess.run([sys.executable, "-c", KILLED], check=True)


def test_an_error_in_a_worker_is_raised_with_its_traceback():
    with pytest.raises(ValueError, match="'x'") as raised:
        dict(spread(int, ["1", "x"], 2))
    assert "In a worker process" in raised.value.__notes__[0]


def test_only_the_job_that_kills_its_worker_is_blamed():
    results = dict(spread(eval, ["1", "__import__('os')._exit(1)", "2", "3"], 2))
    assert isinstance(results.pop("__import__('os')._exit(1)"), WorkerDiedError)
    assert results == {"1": 1, "2": 2, "3": 3}


def run_script(text):
    Path("script.py").write_text(f"from certify.workers import spread\n{text}")
    return subprocess.check_output([sys.executable, "script.py"], text=True).strip()


def test_a_script_needs_no_guard_unless_it_sends_its_own_functions():
    assert run_script("print(sorted(spread(abs, [-1, -2], 2)))") == "[(-2, 2), (-1, 1)]"
    guarded = """
class Box: pass
def boxed(job): return Box()
if __name__ == "__main__":
    print({type(result) is Box for _, result in spread(boxed, [1, 2, 3], 2)})"""
    assert run_script(guarded) == "{True}"


def test_a_busy_worker_ends_with_its_parent():
    parent = """import os, time
from certify.processes import Worker
worker = Worker.spawned()
worker.ask(time.sleep, 60)
os._exit(0)"""
    # The worker holds the output open, so this returns only once the worker has ended.
    subprocess.run([sys.executable, "-c", parent], capture_output=True, timeout=30, check=True)


@pytest.mark.parametrize(
    ("code", "limits", "words"),
    [
        ("import time; time.sleep(60)", Limits(1), "longer than the limit of 1 s"),
        ("print('last words', flush=True); __import__('os').abort()", Limits(60), "last words"),
        ("bytearray(2 << 30)", Limits(60, 1), "more than the limit of 1 GB"),
        ("{}['key']", Limits(60), "its reader stopped: KeyError"),
    ],
)
def test_a_reader_that_fails_is_a_fault_of_its_file(code, limits, words, capfd):
    with pytest.raises(certify.CertifyError, match=words):
        isolated.call("builtins:exec", code, limits=limits)
    assert capfd.readouterr() == ("", "")

"""The second process of a command gives what the first would have found itself."""

import json
import subprocess
import sys

import pytest

import certify

KILLED = """
import os, signal, sys
from certify.verdict.oracles import aside
aside.start()
for helper in aside._helpers:
    os.kill(helper.process, signal.SIGKILL)
import certify
assert certify.check("arm.xml", "arm_twin.xml") and "sympy" in sys.modules
"""


@pytest.mark.parametrize("pair", [("arm.xml", "arm_twin.xml"), ("gripper.urdf", "gripper.xml")])
def test_a_command_reports_what_the_function_does(pair):
    command = [sys.executable, "-m", "certify", "check", *pair, "--json", "--no-certificate"]
    printed = json.loads(subprocess.check_output(command))
    own = json.loads(json.dumps(certify.check(*pair).to_json()))
    for key in ("verdict", "checks", "bounds", "simulators", "versions"):
        assert printed[key] == own[key]


def test_a_check_outlives_its_second_process():
    subprocess.run([sys.executable, "-c", KILLED], check=True)

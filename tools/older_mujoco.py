"""A pytest plugin for running the tests on a MuJoCo older than the newest that we know.

pytest -p older_mujoco tests/test_cases.py

It skips a test whose robot that version cannot parse, and those about behaviour that came later.
"""

import pytest

#: Parts of tests' names, with the first version that does what they are about.
SINCE = {"ball_wrap": (3, 11), "pid_ball": (3, 11), "mem2": (3, 11)}


def pytest_runtest_setup(item):
    from certify.formats.compiled.versions import VERSION

    for name, version in SINCE.items():
        if name in item.name and version > VERSION:
            pytest.skip(f"needs MuJoCo {version[0]}.{version[1]}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except Exception as error:
        if "MuJoCo rejects it: Schema violation" in str(error):
            pytest.skip("this version's MJCF lacks a word of the robot")
        raise

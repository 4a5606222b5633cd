"""What the tests of `review` share."""

import subprocess
from pathlib import Path

import certify

_SETTINGS = "user.name=test", "user.email=test@example.invalid", "protocol.file.allow=always"


def git(*arguments):
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    done = subprocess.run(["git", *settings, *arguments], check=True, capture_output=True)
    return done.stdout.decode().strip()


def commit():
    git("add", "--all")
    git("commit", "-m", "Change robots")
    return git("rev-parse", "HEAD")


def start(folder, monkeypatch):
    """Work in a new, empty repository."""
    Path(folder).mkdir()
    monkeypatch.chdir(folder)
    git("init", "--initial-branch=main")


def statuses(*paths, **choices):
    return {robot.path: robot.status for robot in certify.review(paths, **choices).robots}


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def pendulum(mass=1, centre=0.2, moment=0.01, inside="", after="", name="bob"):
    return f"""<robot name="pendulum" xmlns:xacro="http://ros.org/wiki/xacro">
  <link name="world"/>
  <link name="{name}">
    <inertial>
      <origin xyz="{centre} 0 0.1"/>
      <mass value="{mass}"/>
      <inertia ixx="{moment}" iyy="{moment}" izz="{moment}" ixy="0" ixz="0" iyz="0"/>
    </inertial>{inside}
  </link>
  <joint name="swing" type="revolute">
    <parent link="world"/><child link="{name}"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="2" effort="5" velocity="3"/>
  </joint>{after}
</robot>
"""

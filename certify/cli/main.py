"""The `certify` command. An error of any kind exits with neither 0 nor 1, which are verdicts."""

from __future__ import annotations

import atexit
import faulthandler
import gc
import os
import signal
import sys
import traceback
from typing import Any

import click

import certify
from certify.cli import (
    checking,
    evaluating,
    linting,
    mapping,
    policies,
    recordings,
    reviewing,
    syncing,
    why,
    writing,
)
from certify.cli.common import INTERNAL, UNUSABLE, say
from certify.errors import CertifyError
from certify.verdict.oracles import aside

_MODULES = (
    *(checking, evaluating, linting, mapping, policies),
    *(recordings, reviewing, syncing, why, writing),
)

#: The commands by the job that they do, as the README lists them.
_JOBS = {
    "Compare two robots": "check why demo batch group replay",
    "Review a model repository": "review hook lint",
    "Move or mirror a policy": "run map export convert symmetry",
    "Write a description": "sync rewrite canon graph",
    "Sign and verify": "verify keygen",
    "Benchmark a policy": "bench train",
}


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for job, names in _JOBS.items():
            rows = [(f"{x:<8}", self.commands[x].get_short_help_str(120)) for x in names.split()]
            with formatter.section(job):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except CertifyError as error:
            for line in f"Error: {error}".split("\n"):  # A message may end in commands to copy.
                say(line, err=True)
            sys.exit(UNUSABLE)
        except MemoryError:
            say("Error: out of memory. The input is too large for this machine.", err=True)
            sys.exit(UNUSABLE)
        except KeyboardInterrupt:
            sys.exit(130)
        except BrokenPipeError:
            os._exit(141)
        except Exception:
            traceback.print_exc()
            say(
                "This is a fault in certify, not a verdict. Please report it with the files.",
                err=True,
            )
            sys.exit(INTERNAL)


@click.group(
    cls=_Commands,
    commands=[command for module in _MODULES for command in module.COMMANDS],
)
@click.version_option(certify.__version__, prog_name="certify")
def commands() -> None:
    """Decide whether two robot descriptions are the same physical mechanism.

    It reads MJCF, URDF, SDFormat, USD and xacro. To audit a simulator, check a file against
    ENGINE:FILE, where ENGINE is mujoco, pinocchio, pybullet or newton.

    Exit codes: 0 equivalent, 1 different, 2 unusable input, 3 undecided, 4 internal error.
    """


def main() -> None:
    # The matrices are small, so a pool of BLAS threads costs more to start than it saves. Nothing
    # is drawn with OpenGL, whose bindings MuJoCo would otherwise load.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["MUJOCO_GL"] = "disable"
    gc.set_threshold(100_000)  # Importing SymPy would otherwise set off many full collections.
    atexit.register(gc.freeze)
    faulthandler.enable()
    # An orderly exit removes drafts.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if sys.argv[1:2] in (["check"], ["review"], ["hook"], ["sync"], ["rewrite"], ["canon"]):
        aside.start()
        atexit.register(aside.stop)
    commands(prog_name="certify")

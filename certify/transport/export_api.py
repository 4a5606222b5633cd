"""`certify.transport.export`. It loads MuJoCo only when called, which a saved map does not need."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Unpack

from certify.files import Json, PathLike
from certify.formats.format import Reading
from certify.transport.source import AnyMap


def export(
    policy: PathLike,
    output: PathLike,
    map: AnyMap,
    layout: PathLike | Json | None = None,
    *,
    config: PathLike | Json | Sequence[PathLike | Json] = (),
    trained_on: PathLike | None = None,
    robot: PathLike | None = None,
    run: bool = True,
    drop: Collection[str] = (),
    force: bool = False,
    packages: Mapping[str, PathLike] | None = None,
    **reading: Unpack[Reading],
) -> float:
    """Write a policy for A as one for B, with its layout and its configuration beside it.

    Args:
        policy: An `.onnx` file, or TorchScript as `.pt` or `.jit`.
        map: Anything that `Transport` takes.
        layout: What the observation and the action hold, as in `schemas/layout-v2.json`.
        config: The files that the training framework wrote.
        trained_on, robot: The files of A and B, if they are not where the map says.
        run: Check that the policy walks on A and its export on B, where the layout allows.
        drop: Metadata, extra files and methods to leave out.
        force: Replace an output that is not an unchanged earlier one.
        packages, reading: As in `check`.

    Returns:
        The export's largest gap from the transported original, on random inputs.

    Raises:
        CertifyError: An input cannot be used, or the policy falls. Nothing is written then.
    """
    from certify.transport.configs.reading import configs_of
    from certify.transport.exporting import exported

    configs = configs_of(config) if layout is None else [*configs_of(config), layout]
    result = exported(
        policy,
        output,
        map,
        configs,
        trained_on=trained_on,
        robot=robot,
        run=run,
        drop=drop,
        force=force,
        packages=packages,
        **reading,
    )
    return result.gap

"""Tell configuration files apart by their content, and put their layout together."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from certify.errors import CertifyError, FileError
from certify.files import Json, PathLike
from certify.transport.configs import (
    descriptors,
    documents,
    isaac_lab,
    layout_file,
    mjlab,
    rl_gym,
    rl_sar,
    unitree_deploy,
)
from certify.transport.configs.context import Context
from certify.transport.configs.documents import Entry
from certify.transport.policy_layout import PolicyLayout

#: A file, or a layout that is already parsed.
Config = PathLike | Json

_MJLAB_ENVIRONMENT, LAYOUT = "mjlab's env.yaml", "a layout of certify's"
_KINDS = {
    descriptors.NAME: descriptors.fits,
    _MJLAB_ENVIRONMENT: mjlab.is_environment,
    isaac_lab.NAME: isaac_lab.fits,
    unitree_deploy.NAME: unitree_deploy.fits,
    rl_gym.NAME: rl_gym.fits,
    rl_sar.NAME: rl_sar.fits,
    LAYOUT: layout_file.fits,
}


def configs_of(config: Config | Sequence[Config]) -> list[Config]:
    return [config] if isinstance(config, str | os.PathLike | dict) else list(config)


def documents_of(configs: Sequence[Config]) -> list[Entry]:
    return [
        Entry(config, "the layout") if isinstance(config, dict) else documents.read(config)
        for config in configs
    ]


def kind_of(document: Entry) -> str:
    for kind, fits in _KINDS.items():
        if fits(document):
            return kind
    raise FileError(document.path, f"is no configuration. certify reads {', '.join(_KINDS)}.")


def read_layout(
    configs: Sequence[Entry], context: Context, metadata: Mapping[str, str], policy: PathLike
) -> PolicyLayout:
    """One framework's files or a network's metadata, with any layout files laid over them."""
    by_kind: dict[str, list[Entry]] = {}
    for document in configs:
        by_kind.setdefault(kind_of(document), []).append(document)
    overlays = by_kind.pop(LAYOUT, [])
    context = replace(context, notes=[])
    for document in overlays:
        context = layout_file.stated_in(document, context)
    if mjlab.fits(metadata) and context.stated_order is None:
        names = mjlab.as_document(metadata, str(policy))["joint_names"]
        context = replace(context, stated_order=context.known(names.texts(), names))
    if by_kind or mjlab.fits(metadata):
        layout = _of_framework(by_kind, context, metadata, policy)
    else:
        layout = PolicyLayout(
            observation=(), action=(), joints=context.stated_order or context.joints
        )
    for document in overlays:
        layout = layout_file.laid_over(layout, document, context)
    if not configs and not layout.observation:
        raise FileError(
            policy, "does not say what it observes. Give its configuration with --config."
        )
    for key in ("observation", "action"):
        if not getattr(layout, key):
            raise FileError(configs[0].path if configs else policy, f"states no {key}.")
    return replace(layout, notes=tuple(context.notes))


def _of_framework(
    by_kind: dict[str, list[Entry]], context: Context, metadata: Mapping[str, str], policy: PathLike
) -> PolicyLayout:
    if set(by_kind) == {rl_sar.NAME}:
        return rl_sar.read(by_kind[rl_sar.NAME], context)
    single = {kind: found[0] for kind, found in by_kind.items() if len(found) == 1}
    if len(single) == len(by_kind):
        if set(single) <= {_MJLAB_ENVIRONMENT}:
            environment = single.get(_MJLAB_ENVIRONMENT)
            if environment and not mjlab.fits(metadata):
                raise environment.fault(
                    f"mjlab names the joints in the policy's metadata, and {policy} has none. Use"
                    " the ONNX file that training wrote, or the run's deploy.yaml."
                )
            return mjlab.read(mjlab.as_document(metadata, str(policy)), environment, context)
        if set(single) == {descriptors.NAME, isaac_lab.NAME}:
            order = descriptors.order_in(single[descriptors.NAME], context)
            return isaac_lab.read(single[isaac_lab.NAME], replace(context, stated_order=order))
        for reader in (descriptors, isaac_lab, unitree_deploy, rl_gym):
            if set(single) == {reader.NAME}:
                layout: PolicyLayout = reader.read(single[reader.NAME], context)
                return layout
    paths = [document.path for found in by_kind.values() for document in found]
    raise CertifyError(f"{' and '.join(paths)} each describe a whole policy. Give one of them.")

"""What a file holds, as far as that decides whether an output may take its place."""

from __future__ import annotations

import re
from enum import Enum
from pathlib import Path


class Kind(Enum):
    """Each value is what a message calls such a file."""

    KEY = "a key"
    ROBOT = "a robot description"
    ROBOT_PART = "a part of a robot"
    RECORDING = "a recording"
    POLICY = "a policy"
    OTHER = "a file of another kind"

    CERTIFICATE = "a certificate"
    MAP = "a map"
    PAGE = "a page"
    SUMMARY = "a review's summary"
    GRAPH = "a graph"
    RESULTS = "the results of a run"


#: Only certify writes these, and running it again makes them again.
DERIVED = frozenset({Kind.CERTIFICATE, Kind.MAP, Kind.PAGE, Kind.SUMMARY, Kind.GRAPH, Kind.RESULTS})

#: Enough for a licence before the first tag, or the header of a checkpoint.
_HEAD_BYTES = 1 << 16

_COMMENT = re.compile(rb"<!--.*?-->|<\?.*?\?>", re.DOTALL)
_BY_START = {
    Kind.KEY: rb"(?m)(.*\n)*?-----BEGIN [A-Z0-9 ]*KEY",
    Kind.ROBOT: rb"<(mujoco|robot|sdf)[\s/>]|#usda|PXR-USDC",
    Kind.ROBOT_PART: rb"<mujocoinclude",
    Kind.CERTIFICATE: rb'\{\s*"payload(Type)?":',
    Kind.MAP: rb'\{\s*"format":\s*"certify\.(map|gauge-map|transport)/',
    Kind.PAGE: (
        rb"(?s)<!DOCTYPE html>.*?<title>(equivalent|different|undecided|GaugeBench|certify \w+): "
    ),
    Kind.SUMMARY: rb"### certify: ",
    Kind.GRAPH: rb"<graphml",
    Kind.RESULTS: (
        rb'(?s)\{\s*"format":\s*"certify\.bench|policy,condition,robot,'
        rb"|.*certify\.policy/|\x89PNG.*Matplotlib"
    ),
}
_BY_SUFFIX = {
    Kind.ROBOT: ".urdf .xacro .sdf .usd .usda .usdc .usdz",
    Kind.ROBOT_PART: ".stl .obj .dae .msh .ply .glb .gltf .skn",
    Kind.RECORDING: ".csv .tsv .npy .npz .parquet .h5 .hdf5 .bag .mcap",
    Kind.POLICY: ".onnx .pt .pth .jit .ckpt .safetensors",
}


def kind_of(file: Path, suffix: str) -> Kind:
    """By the content of a regular file, or else by the suffix of its name."""
    with file.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    start = _COMMENT.sub(b"", head).removeprefix(b"\xef\xbb\xbf").lstrip()
    for kind, pattern in _BY_START.items():
        if re.match(pattern, start):
            return kind
    for kind, suffixes in _BY_SUFFIX.items():
        if suffix.lower() in suffixes.split():
            return kind
    return Kind.OTHER

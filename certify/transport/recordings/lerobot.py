"""A LeRobot data set's folder, of version 2.0, 2.1 or 3.0."""

from __future__ import annotations

import json
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

from certify import files
from certify.errors import FileError
from certify.files import Json
from certify.transport.recordings.fields import Content, Field
from certify.transport.recordings.lerobot_statistics import DataSetStatistics, read_json
from certify.transport.recordings.parquet_file import ParquetFile
from certify.transport.recordings.plan import Plan

_VERSIONS = ("v2.0", "v2.1", "v3.0")

_INFO, _STATISTICS, _EPISODE_LINES = (
    "meta/info.json",
    "meta/stats.json",
    "meta/episodes_stats.jsonl",
)
_DATA = re.compile(r"data/.*\.parquet")
_EPISODE_TABLE = re.compile(r"meta/episodes/.*\.parquet")
_PICTURES = re.compile(r".*\.(mp4|mkv|webm|png|jpe?g|gif|wav)", re.IGNORECASE)
_WORDS = re.compile(
    r"meta/(episodes|tasks|subtasks)\.(jsonl|parquet)|README[^/]*|LICEN[CS]E[^/]*"
    r"|(.*/)?\.(gitattributes|gitignore|DS_Store)"
)

#: These describe where the old files came from, so they are left behind.
_OF_THE_DOWNLOAD = (".git", ".cache")


class DataSet:
    """Its fields are its features, and any file that LeRobot does not write."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.info = _info(path)
        self.files = _files(path)
        self.data = [name for name in self.files if _DATA.fullmatch(name)]
        if not self.data:
            raise FileError(path, "has no Parquet files under data/. Download the whole data set.")
        self._columns = ParquetFile(path / self.data[0]).fields
        self.fields = [self._labelled(field) for field in self._columns]
        strangers = [name for name in self.files if not _is_lerobots(name)]
        if _STATISTICS in self.files:
            known = {*self.info["features"], *(field.name for field in self._columns)}
            strangers += [name for name in self._statistics() if name not in known]
        self.fields += [Field(name, Content.OPAQUE) for name in strangers]

    def write(self, output: Path, plan: Plan) -> None:
        with files.drafted_folder(output) as folder:
            names = [name for name in self.files if name not in plan.dropped]
            for name in names:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            for name in self.data:
                self._write_data(name, folder / name, plan)
            plan.finish()
            try:
                self._write_the_rest(names, folder, plan)
            except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
                cause = f"its statistics are not as LeRobot writes them: {error!r}."
                raise FileError(self.path, cause) from error

    def _write_data(self, name: str, target: Path, plan: Plan) -> None:
        source = ParquetFile(self.path / name)
        if source.fields != self._columns:
            raise FileError(source.path, f"has other columns than {self.data[0]}.")
        with target.open("wb") as stream:
            source.write_to(stream, plan)

    def _write_the_rest(self, names: list[str], folder: Path, plan: Plan) -> None:
        statistics = DataSetStatistics(plan, [folder / name for name in self.data])
        for name in names:
            source, target = self.path / name, folder / name
            if name == _EPISODE_LINES:
                statistics.write_lines(source, target)
            elif _EPISODE_TABLE.fullmatch(name):
                statistics.write_table(source, target)
            elif _PICTURES.fullmatch(name):
                _link(source, target)
            elif name not in (_INFO, _STATISTICS) and not _DATA.fullmatch(name):
                shutil.copyfile(source, target)
        if _STATISTICS in names:
            _write_json(folder / _STATISTICS, statistics.of_whole_set(self._statistics()))
        _write_json(folder / _INFO, self._new_info(plan))

    def _statistics(self) -> Json:
        return read_json(files.read_bytes(self.path / _STATISTICS), self.path / _STATISTICS)

    def _labelled(self, field: Field) -> Field:
        """`names` of a picture are those of its axes."""
        labels = _labels(self.info["features"].get(field.name, {}).get("names"))
        if not field.holds_numbers or not labels:
            return field
        if len(labels) != field.width:
            if len(labels) == 1:  # Some name the axis, as in ["state"].
                return field
            cause = f"gives {len(labels)} names for the {field.width} numbers of {field.name}."
            raise FileError(self.path / _INFO, cause)
        return replace(field, labels=tuple(labels))

    def _new_info(self, plan: Plan) -> Json:
        labelled = {field.name for field in self.fields if field.holds_numbers and field.labels}
        features = {}
        for name, old in self.info["features"].items():
            feature = dict(old)
            if conversion := plan.conversions.get(name):
                feature["shape"] = [len(conversion.outputs)]
                if conversion.changes_numbers and "int" in feature["dtype"]:
                    feature["dtype"] = "float64"
                if name in labelled:
                    labels = [output.label for output in conversion.outputs]
                    feature["names"] = _names_like(old["names"], labels)
            if name not in plan.dropped:
                features[plan.name_of(name)] = feature
        return self.info | {"features": features}


def _info(folder: Path) -> Json:
    path = folder / _INFO
    if not path.is_file():
        raise FileError(folder, f"is no LeRobot data set: it has no {_INFO}. Name one, or a file.")
    info = read_json(files.read_bytes(path), path)
    version, storage = info.get("codebase_version"), info.get("storage_format")
    if version not in _VERSIONS:
        raise FileError(
            path, f"is of version {version}. These can be read: {', '.join(_VERSIONS)}."
        )
    if storage not in (None, "parquet"):
        raise FileError(path, f"keeps its data as {storage}. Only Parquet can be converted.")
    features = info.get("features")
    if not isinstance(features, dict) or not all(isinstance(x, dict) for x in features.values()):
        raise FileError(path, "lists no features.")
    return info


def _files(folder: Path) -> list[str]:
    """In the order of their numbers, which may outgrow their padding."""
    names = []
    for place, folders, entries in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name not in _OF_THE_DOWNLOAD]
        names += [Path(place, name).relative_to(folder).as_posix() for name in entries]
    for name in names:
        if not (folder / name).is_file():
            raise FileError(folder / name, "is a broken link, or no file.")
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda x: x[0].zfill(12), name))


def _is_lerobots(name: str) -> bool:
    kinds = (_DATA, _EPISODE_TABLE, _PICTURES, _WORDS)
    return name in (_INFO, _STATISTICS, _EPISODE_LINES) or any(x.fullmatch(name) for x in kinds)


def _labels(names: object) -> list[str]:
    """`names` is a list, a list within a list, `{"motors": [...]}` or `{name: index}`."""
    if isinstance(names, dict) and all(isinstance(at, int) for at in names.values()):
        return sorted(names, key=names.__getitem__)
    if isinstance(names, dict):
        return _labels(list(names.values()))
    if isinstance(names, list):
        return [label for entry in names for label in _labels(entry)]
    return [] if names is None else [str(names)]


def _names_like(old: object, labels: list[str]) -> object:
    if isinstance(old, dict) and all(isinstance(at, int) for at in old.values()):
        return {label: at for at, label in enumerate(labels)}
    if isinstance(old, dict) and len(old) == 1:
        return dict.fromkeys(old, labels)
    return [labels] if isinstance(old, list) and isinstance(old[0], list) else labels


def _link(source: Path, target: Path) -> None:
    """A hard link takes no room, and outlives the old data set. Another disk needs a copy."""
    try:
        os.link(source.resolve(), target)
    except OSError:
        shutil.copyfile(source, target)


def _write_json(path: Path, document: Json) -> None:
    path.write_text(json.dumps(document, indent=4, ensure_ascii=False), encoding="utf-8")

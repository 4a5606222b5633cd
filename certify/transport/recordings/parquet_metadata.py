"""What pandas and Hugging Face's `datasets` note about a Parquet file's columns."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from typing import Any

from certify.files import Json
from certify.transport.recordings.fields import Content, Field
from certify.transport.recordings.refusal import Refusal

_PREFIX = "metadata:"


def fields_of(metadata: Mapping[bytes, bytes]) -> list[Field]:
    """Each other entry is a field, since it may list the joints or hold their statistics."""
    others = (key for key in metadata if key not in _UPDATERS)
    return [_field(_name(key), metadata[key].decode(errors="replace")) for key in others]


def updated(
    metadata: Mapping[bytes, bytes], changed: Mapping[str, Any], dropped: Collection[str]
) -> dict[bytes, bytes]:
    """`changed` holds the new Arrow field of each column whose name or type changes."""
    result = {key: value for key, value in metadata.items() if _name(key) not in dropped}
    for key, update in _UPDATERS.items():
        if key in result and (changed or dropped):
            try:
                document = json.loads(result[key])
                update(document, changed, dropped)
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise Refusal(f"its {key.decode()} metadata is damaged: {error}.") from error
            result[key] = json.dumps(document).encode()
    return result


def _name(key: bytes) -> str:
    return _PREFIX + key.decode(errors="replace")


def _field(name: str, text: str) -> Field:
    """A single word or number is a remark. A list of them may run over the joints."""
    is_list = "[" in text or "{" in text or text.count(",") > 1
    return Field(name, Content.OPAQUE if is_list else Content.TEXT)


def _number_type(type_: Any) -> str:
    return f"float{getattr(type_, 'value_type', type_).bit_width}"


def _is_floating(type_: Any) -> bool:
    return str(getattr(type_, "value_type", type_)) in ("halffloat", "float", "double")


def _update_pandas(document: Json, changed: Mapping[str, Any], dropped: Collection[str]) -> None:
    document["columns"] = [x for x in document["columns"] if x["field_name"] not in dropped]
    indices = [x for x in document["index_columns"] if not isinstance(x, str) or x not in dropped]
    document["index_columns"] = [
        changed[x].name if isinstance(x, str) and x in changed else x for x in indices
    ]
    for entry in document["columns"]:
        column = changed.get(entry["field_name"])
        if column is None:
            continue
        entry["name"] = entry["field_name"] = column.name
        if _is_floating(column.type) and "int" in entry["pandas_type"]:
            number = _number_type(column.type)
            is_list = entry["pandas_type"].startswith("list")
            entry["pandas_type"] = f"list[{number}]" if is_list else number
            entry["numpy_type"] = "object" if is_list else number


def _update_datasets(document: Json, changed: Mapping[str, Any], dropped: Collection[str]) -> None:
    features = {}
    for name, feature in document["info"].get("features", {}).items():
        if column := changed.get(name):
            if _is_floating(column.type):
                feature.get("feature", feature)["dtype"] = _number_type(column.type)
            if "length" in feature:
                feature["length"] = getattr(column.type, "list_size", feature["length"])
            features[column.name] = feature
        elif name not in dropped:
            features[name] = feature
    document["info"]["features"] = features


_UPDATERS = {b"pandas": _update_pandas, b"huggingface": _update_datasets}

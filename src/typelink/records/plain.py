"""Records as programs and data frames hold them, made plain."""

import math
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

from typelink.records.fields import Record

_LISTS = ("mentions", "coreference", "relations", "frames")
_SCORED = ("types", "links", "roles", "labels")
_MAPS = ("link_names", "link_descriptions", "classes")


def plain_value(value: Any) -> Any:
    """A value as JSON would hold it. NumPy and torch numbers, which taggers hand out, become
    Python's, and any other object its name."""
    return msgspec.to_builtins(value, enc_hook=_builtin, str_keys=True)


def plain_record(record: Any) -> Any:
    """A plain copy of a record, without the marks that data frames put for a missing value."""
    plain = plain_value(record)
    if isinstance(plain, dict):
        _clear(plain)
        for field in _LISTS:
            for member in plain[field] if isinstance(plain.get(field), list) else ():
                if isinstance(member, dict):
                    _clear(member)
    return plain


def with_lists(record: Any, plain: Record) -> Record:
    """A sound record whose mentions and layers, which results are added to, are lists of dicts.

    Its other values stay the user's own. `plain` is its plain copy.
    """
    if not isinstance(record, Mapping):
        return plain
    lists = {
        field: plain[field]
        and [
            own if isinstance(own, dict) else copy
            for own, copy in zip(record[field], plain[field], strict=True)
        ]
        for field in _LISTS
        if field in record
    }
    return {**record, **lists}


def is_missing(value: Any) -> bool:
    """Whether a value is None, or pandas' `NaN` or `NA`."""
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or value is getattr(sys.modules.get("pandas"), "NA", None)


def _builtin(value: Any) -> Any:
    if isinstance(value, msgspec.Raw):  # an infinity, from io.jsonl
        return float(bytes(value))
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    return None if is_missing(value) else repr(value)


def _clear(fields: Record) -> None:
    for name, value in fields.items():
        if type(value) is dict:
            if name in _SCORED and None in value.values():
                fields[name] = {key: score for key, score in value.items() if score is not None}
        elif type(value) is float and value != value:
            fields[name] = None
        elif name in _MAPS and type(value) is list:  # an Arrow map, as its entries
            with suppress(TypeError, ValueError, KeyError):
                fields[name] = dict((e["key"], e["value"]) if type(e) is dict else e for e in value)

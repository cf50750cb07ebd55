"""One JSON value from bytes, or a message that says what is wrong with it."""

import json
import math
import re
from typing import Any

import msgspec

from typelink.errors import InputError

_HUGE_BYTES = 16 << 20

_decode = msgspec.json.Decoder().decode
_FAULTS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def decode(data: bytes, place: str) -> Any:
    """Any JSON value. `place` starts the message if it is not one.

    `NaN` and `Infinity`, as Python writes them, are read too. They are written back as valid
    JSON: `null`, and `1e999`, which reads as infinity.
    """
    try:
        return _decode(data) if len(data) < _HUGE_BYTES else _decode_huge(data)
    except _FAULTS:
        pass
    try:
        value = _LENIENT.decode(data.decode())
        msgspec.json.encode(value)
    except (ValueError, RecursionError) as error:
        raise InputError(_fault(error), place) from None
    return value


def decode_several(data: bytes, source: str) -> list[bytes]:
    """The members of an array, or the values that follow one another, each as JSON."""
    array = data.lstrip().startswith(b"[")
    try:
        if array:
            return list(map(bytes, msgspec.json.decode(data, type=list[msgspec.Raw])))
        return list(map(bytes, msgspec.json.Decoder(msgspec.Raw).decode_lines(data)))
    except _FAULTS:
        pass
    try:
        text, values, end = data.decode(), [], 0
        while start := _VALUE.search(text, end):
            value, end = json.JSONDecoder().raw_decode(text, start.start())
            values += value if array and isinstance(value, list) else [value]
        return [json.dumps(value).encode() for value in values]
    except json.JSONDecodeError as error:
        raise InputError(_fault(error), f"{source}, line {error.lineno}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(_fault(error), source) from None


def _fault(error: Exception) -> str:
    """Why some bytes are not JSON."""
    match error:
        case RecursionError():
            return "the JSON is nested too deeply; keep it under 500 levels"
        case UnicodeDecodeError():
            return f"byte {error.object[error.start]:#04x} is not UTF-8; save the file as UTF-8"
        case UnicodeEncodeError():
            near = error.object[max(0, error.start - 30) : error.end]
            return f"not valid JSON: {near!r} ends in half a character; cut text between characters"
        case json.JSONDecodeError():
            near = error.doc[max(0, error.pos - 30) : error.pos + 20].strip()
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            return f"not valid JSON ({cause}), near {near!r}; write one JSON object a line"
    return "a number has too many digits; write it as a string"


def _number(text: str) -> float | msgspec.Raw:
    if math.isinf(number := float(text)):
        return msgspec.Raw(b"1e999" if number > 0 else b"-1e999")
    return number


_LENIENT = json.JSONDecoder(parse_float=_number, parse_constant=_number)
_VALUE = re.compile(r"\S")


def _decode_huge(data: bytes) -> Any:
    """As `_decode`. Candidates' names are most of a huge document, so each is held only once."""
    fields = msgspec.json.decode(data, type=dict[str, msgspec.Raw] | list[Any])
    if isinstance(fields, list):
        return fields
    names: dict[str, str] = {}

    def mention(raw: msgspec.Raw) -> Any:
        if not isinstance(value := _decode(raw), dict):
            return value
        for field, each in value.items():
            if isinstance(each, dict):
                value[field] = dict(zip(map(names.setdefault, each, each), each.values()))  # noqa: B905
        return value

    return {
        field: list(map(mention, msgspec.json.decode(raw, type=list[msgspec.Raw] | None) or ()))
        if field == "mentions"
        else _decode(raw)
        for field, raw in fields.items()
    }

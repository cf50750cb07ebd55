"""JSON as language models write it: among prose, in code fences, and not always valid."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from typelink.errors import InputError

MAX_REPAIRED_CHARACTERS = 1 << 18

_THINKING = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)
_OPENING = re.compile(r"""\{\s*(?:["'“}]|\w+\s*:|//)|\[\s*(?:["'“{\[(\]]|//)""")
_STRING = r""""(?:[^"\\\n]|\\.)*+"|(?<!\w)'(?:[^'\\\n]|\\.)*+'"""
_BRACKET = re.compile(rf"{_STRING}|([\[{{])|([\]}}])")
_FENCED = re.compile(r"^[ \t]*```[^\n\[{]*(.*?)(?:```|\Z)", re.DOTALL | re.MULTILINE)


def values_in(reply: str) -> list[Any]:
    """The arrays and objects in a reply's code fences, or in all of it if it has none there."""
    reply = _THINKING.sub("", reply)
    fenced = [value for block in _FENCED.findall(reply) for value in _values(block)]
    if not (values := fenced or list(_values(reply))):
        raise InputError(f"the reply holds no JSON: {reply.strip()!r:.80}; ask the model again")
    return values


def _values(text: str) -> Iterator[Any]:
    reached = 0
    while opening := _OPENING.search(text, reached):
        depth = 0
        for token in _BRACKET.finditer(text, opening.start()):
            depth += bool(token[1]) - bool(token[2])
            if depth == 0:
                reached = token.end()
                break
        else:
            raise InputError(
                f"the reply's JSON is cut short after {text.rstrip()[-40:]!r}; "
                "ask again with a higher limit of tokens"
            )
        yield _decoded(text[opening.start() : reached])


def _decoded(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except RecursionError:
        raise InputError("the reply is nested too deeply; ask for a flat list") from None
    except msgspec.DecodeError as error:
        if len(text) > MAX_REPAIRED_CHARACTERS:
            raise InputError(
                f"not valid JSON ({error}), and too long to repair: "
                f"the limit is {MAX_REPAIRED_CHARACTERS:,} characters"
            ) from None
    from json_repair import repair_json

    try:
        return repair_json(text, return_objects=True)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the reply's JSON cannot be repaired ({error})") from None

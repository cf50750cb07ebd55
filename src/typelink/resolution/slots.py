"""Output with gaps, so that workers can encode documents whose ids are then given in order."""

import secrets
from collections.abc import Sequence

_MARK = secrets.token_hex(8)
"""No input holds it, and no format escapes it."""


def slot(number: int) -> str:
    """Text that stands for one of the values of `fill`."""
    return f"{_MARK}{number}{_MARK}"


def cut(data: bytes) -> list[bytes]:
    """Encoded output as pieces, of which every second is a slot's number."""
    return data.split(_MARK.encode())


def fill(pieces: list[bytes], values: Sequence[bytes]) -> bytes:
    """The output with each slot's value."""
    pieces[1::2] = map(values.__getitem__, map(int, pieces[1::2]))
    return b"".join(pieces)

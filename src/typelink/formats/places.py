"""Giving a fault its place. Parsers know the cause, and their callers know the file."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from typelink.errors import InputError


class LineError(InputError):
    """A fault at a line of a file that the parser has no name for."""

    def __init__(self, cause: str, line: int | None) -> None:
        super().__init__(cause)
        self.line = line


class MissingTextError(InputError):
    """Names without offsets cannot be placed, as the document's text is not at hand."""


@contextmanager
def in_place(place: str) -> Iterator[None]:
    """Give a place to the errors that have none."""
    try:
        yield
    except InputError as error:
        if error.place is not None:
            raise
        if isinstance(error, LineError):
            raise InputError(
                error.cause, place + f", line {error.line}" * bool(error.line)
            ) from None
        raise type(error)(error.cause, place) from None


def parse_number(
    value: str | None, what: str, kind: Callable[[str], Any] = int, line: int | None = None
) -> Any:
    """A number that a file spells out."""
    try:
        if math.isfinite(parsed := kind((value or "").removesuffix(".0"))):  # as pandas writes
            return parsed
    except (ValueError, OverflowError):
        pass
    wanted = "a whole number" if kind is int else "a finite number, with a point for decimals"
    raise LineError(f"{what} is {value!r:.60}; it must be {wanted}", line)

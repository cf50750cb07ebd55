"""The guard against writing a result over a file that it is made from."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from typelink.errors import InputError, TypelinkError

StrPath = str | os.PathLike[str]

_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1
_watched: dict[tuple[int, int], str] = {}


def protect_inputs(inputs: Iterable[object], outputs: Iterable[StrPath | None]) -> None:
    """Refuse an output that is one of the inputs under any name, link or redirection.

    `-` is standard input or output, and so is an output of None. Inputs that name no file, such
    as URLs and open objects, are ignored.
    """
    written = _existing(outputs)
    for path in inputs if written else ():
        if isinstance(path, str | os.PathLike) and (clash := _clash(path, written)):
            raise InputError(clash)


@contextmanager
def watching(outputs: Iterable[StrPath | None]) -> Iterator[None]:
    """Have `check_read` refuse these files, for the inputs that a command finds by itself."""
    _watched.update(_existing(outputs))
    try:
        yield
    finally:
        _watched.clear()


def check_read(path: StrPath) -> None:
    """Refuse to read a file that the running command is going to replace."""
    if _watched and (clash := _clash(path, _watched)):
        raise TypelinkError(clash)  # not an InputError, which --rejects would step over


def _existing(outputs: Iterable[StrPath | None]) -> dict[tuple[int, int], str]:
    found = {}
    for path in outputs:
        name = "-" if path is None else os.fspath(path)
        if identity := _identity(_STANDARD_OUTPUT if name == "-" else name):
            found[identity] = "standard output" if name == "-" else name
    return found


def _clash(path: StrPath, written: dict[tuple[int, int], str]) -> str | None:
    identity = _identity(_STANDARD_INPUT if path == "-" else path)
    if identity is None or identity not in written:
        return None
    output, name = written[identity], "standard input" if path == "-" else os.fspath(path)
    alias = "" if name == output else f" ({name})"
    return f"{output} is an input{alias}, and the output would replace it; write elsewhere"


def _identity(file: StrPath | int) -> tuple[int, int] | None:
    """The same for every name of one regular file."""
    try:
        status = os.stat(file)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None

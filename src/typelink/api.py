"""One call for the common case."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, overload

from typelink.records import Record
from typelink.reviser import Reviser

_last: tuple[dict[str, object], Reviser] | None = None


@overload
def revise(documents: Record, **options: Any) -> Record: ...
@overload
def revise(documents: Iterable[Record], **options: Any) -> list[Record]: ...
def revise(documents: Record | Iterable[Record], **options: Any) -> Record | list[Record]:
    """A revised copy of a document, or of each of several. The options are `Reviser`'s."""
    reviser = _reviser(options)
    if isinstance(documents, dict):
        return reviser.revise(documents)
    return list(reviser.stream(documents))


def _reviser(options: dict[str, Any]) -> Reviser:
    """Calls in a loop share one reviser, until an option or one of its files changes."""
    global _last
    key = {name: _version(value) for name, value in options.items()}
    if (last := _last) is None or last[0] != key:
        last = _last = key, Reviser(**options)
    return last[1]


def _version(value: object) -> object:
    if isinstance(value, list | set):
        return tuple(value)
    if isinstance(value, str | os.PathLike):
        with suppress(OSError):
            status = Path(value).stat()
            return value, status.st_ino, status.st_size, status.st_mtime_ns
    return value

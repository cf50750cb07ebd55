"""One call for the common case."""

import os
from collections.abc import Hashable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, overload

from typelink.records import Record
from typelink.reviser import Reviser


@overload
def revise(documents: Record, **options: Any) -> Record: ...
@overload
def revise(documents: Iterable[Record], **options: Any) -> list[Record]: ...
def revise(documents: Record | Iterable[Record], **options: Any) -> Record | list[Record]:
    """A revised copy of a document, or of each of several. The options are `Reviser`'s."""
    if all(isinstance(value, Hashable) for value in options.values()):
        reviser = _last_reviser(tuple(map(_version, options.values())), **options)
    else:
        reviser = Reviser(**options)
    if isinstance(documents, dict):
        return reviser.revise(documents)
    return list(reviser.stream(documents))


@lru_cache(maxsize=1)
def _last_reviser(versions: object, **options: Any) -> Reviser:
    """Calls in a loop share one reviser, until an option or one of its files changes."""
    return Reviser(**options)


def _version(value: object) -> object:
    try:
        status = Path(value).stat() if isinstance(value, str | os.PathLike) else None
    except OSError:
        return None
    return status and (status.st_ino, status.st_size, status.st_mtime_ns)

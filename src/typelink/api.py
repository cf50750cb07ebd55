"""Revising from a program: documents or tables, with one call or with a `Reviser`."""

import inspect
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, overload

from typelink import reviser
from typelink.errors import InputError
from typelink.integrations.dataframes import TableRevision
from typelink.integrations.notebook import Revised, RevisedList
from typelink.io import dataframes
from typelink.io.locks import Lock
from typelink.io.offsets import CODE_POINTS
from typelink.kb import kb_files
from typelink.records import Record, Unread

_SIGNATURE = inspect.signature(reviser.RecordReviser)


class Reviser(reviser.RecordReviser):
    # What users get: the reviser, with what needs the layers above it, such as tables and HTML.
    __doc__ = reviser.RecordReviser.__doc__
    __signature__ = _SIGNATURE

    _arguments: dict[str, Any]

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        self = super().__new__(cls)
        self._arguments = dict(zip(_SIGNATURE.parameters, arguments, strict=False)) | options
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """It pickles as its arguments. The versions keep `Dataset.map` off a stale cache."""
        return _rebuilt, (self._arguments, _versions(self._arguments))

    def revise(self, record: Any) -> Any:
        """A revised copy of a document, a list for several, or a table of the same kind."""
        if (table := TableRevision(self, self._arguments).revise(record)) is not None:
            return table
        if isinstance(record, Iterable | os.PathLike) and not hasattr(record, "keys"):
            return RevisedList(self.stream(record))
        revised = super().revise(record)
        Unread().see([revised]).warn()
        return Revised.of(revised, self._arguments.get("offsets", CODE_POINTS))

    def stream(self, records: Any) -> Iterator[Record]:
        """Revised copies of many documents or a table's rows, in order, a batch at a time."""
        if isinstance(records, str | bytes | os.PathLike):
            raise InputError(
                f"expected documents, not {records!r:.80}; read a file with "
                "typelink.formats.read, or annotate text with typelink.Annotator"
            )
        offsets = self._arguments.get("offsets", CODE_POINTS)
        unread = Unread()
        for record in super().stream(dataframes.documents(records)):
            unread.see([record])
            yield Revised.of(record, offsets)
        unread.warn()


_last: tuple[dict[str, object], Reviser] | None = None


@overload
def revise(documents: Record, **options: Any) -> Record: ...
@overload
def revise(documents: Iterable[Record], **options: Any) -> list[Record]: ...
@overload
def revise(documents: Any, **options: Any) -> Any: ...
def revise(documents: Any, **options: Any) -> Any:
    """A revised copy of a document, a list for several, or a table of the same kind for a table.

    The options are `Reviser`'s.
    """
    return _reviser(options).revise(documents)


def _reviser(options: dict[str, Any]) -> Reviser:
    """Calls in a loop share one reviser, until an option or one of its files changes."""
    global _last
    key = _versions(options)
    if (last := _last) is None or last[0] != key:
        with Lock():  # a fork waits, so that its child finds no module half imported
            last = _last = key, Reviser(**options)
    return last[1]


def _rebuilt(arguments: dict[str, Any], versions: object) -> Reviser:
    return Reviser(**arguments)


def _versions(options: dict[str, Any]) -> dict[str, object]:
    named = options | {"kb files": kb_files(options.get("kb"))}
    return {name: _version(value) for name, value in named.items()}


def _version(value: object) -> object:
    if isinstance(value, list | tuple | set):
        return tuple(map(_version, value))
    if isinstance(value, str | os.PathLike):
        with suppress(OSError):
            status = Path(value).stat()
            return value, status.st_ino, status.st_size, status.st_mtime_ns
    return value

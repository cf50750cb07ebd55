"""One call for the common case."""

from collections.abc import Iterable
from typing import Any, overload

from typelink.records import Record
from typelink.reviser import Reviser


@overload
def revise(documents: Record, **options: Any) -> Record: ...  # type: ignore[overload-overlap]
@overload
def revise(documents: Iterable[Record], **options: Any) -> list[Record]: ...
def revise(documents: Record | Iterable[Record], **options: Any) -> Record | list[Record]:
    """A revised copy of a document, or of each of several. The options are `Reviser`'s."""
    reviser = Reviser(**options)
    if isinstance(documents, dict):
        return reviser.revise(documents)
    return list(reviser.stream(documents))

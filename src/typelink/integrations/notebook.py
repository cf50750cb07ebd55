"""Revised documents that Jupyter shows as highlighted text."""

from typing import Any

from typelink.errors import InputError
from typelink.io.offsets import UTF_16, to_code_points
from typelink.records import Record

_DOCUMENTS, _MENTIONS = 10, 2000


class Revised(dict[str, Any]):
    """A revised record. It is copied and pickled as a plain dict."""

    __slots__ = ("_offsets",)
    _offsets: str

    @classmethod
    def of(cls, record: Record, offsets: str) -> "Revised":
        """A record whose offsets are in this unit."""
        revised = cls(record)
        revised._offsets = offsets
        return revised

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def _repr_html_(self) -> str | None:
        from typelink.evaluation.report import highlight

        try:
            record = to_code_points(self) if getattr(self, "_offsets", None) == UTF_16 else self
            if (more := len(record["mentions"]) - _MENTIONS) <= 0:
                return highlight(record)
            shown = {"id": record.get("id"), "text": record.get("text")}
            html = highlight(shown | {"mentions": record["mentions"][:_MENTIONS]})
        except (InputError, KeyError, TypeError, ValueError):  # edited since; shown as a dict
            return None
        return f"{html}<p>{more:,} more mentions are not marked.</p>"


class RevisedList(list[Record]):
    """Revised records. It is copied and pickled as a plain list."""

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def _repr_html_(self) -> str | None:
        parts = [
            each._repr_html_() if isinstance(each, Revised) else None for each in self[:_DOCUMENTS]
        ]
        if not parts or None in parts:
            return None
        more = len(self) - _DOCUMENTS
        return "".join(map(str, parts)) + (f"<p>And {more:,} more.</p>" if more > 0 else "")

"""The table of corrections, and which of its rows holds for a mention."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from typelink import names
from typelink.errors import InputError
from typelink.io.files import StrPath, display_name
from typelink.io.sheets import Sheet, find_sheet, sheet_bytes
from typelink.io.spreadsheet import safe_cell
from typelink.records import LOCAL_ID, NIL, REGISTRY_ID, Entry, is_nil

_COLUMNS = {
    **{heading: heading for heading in ("name", "link", "type", "start")},
    **dict.fromkeys(["document", "document id", "doc", "doc id"], "document"),
}
_OWN_ID = re.compile(r"(?i)NIL([_-]?[0-9]+|:.+)").fullmatch
_NO_ANSWER = re.compile(r"(?i)#[A-Z/0]+[!?]?|n/a|nan|none|null|[-?]+").fullmatch
"""What a failed formula or a person leaves in a cell. It would be taken for a link or a type."""

_Scope = tuple[str | None, int | None]
"""A row's document and start, where it has them."""


class Correction(NamedTuple):
    link: str | None
    """A link or NIL. Like the type, it is None where it is left to the method."""
    type: str | None
    entity_id: str | None
    """With NIL, the new entity that the mention names."""
    place: str
    """Where it is written, such as "fixes.csv, row 3"."""


class Corrections:
    """CSV files with the columns `name` and `link`, and perhaps `type`, `document` and `start`."""

    def __init__(self, *paths: StrPath) -> None:
        self._rows: dict[str, dict[_Scope, dict[str, Correction]]] = {}
        """By a name's key, the scope, and the name as it is spelled."""
        for path in paths:
            self._load(path, display_name(path))

    def _load(self, path: StrPath, file: str) -> None:
        for number, row in _read(path, file):
            try:  # a reason may be sent on, so its place names no folder
                self._add(row, f"{Path(file).name}, row {number}")
            except InputError as error:
                raise InputError(error.cause, f"{file}, row {number}") from None

    def find(self, document: str | int | None, name: str, start: int) -> Correction | None:
        """The row for this mention, else for its name in this document, else for its name."""
        if scopes := self._rows.get(names.key(name) or name):
            own = "" if document is None else str(document)
            for scope in (own, start), (own, None), (None, None):
                if (spellings := scopes.get(scope)) and (found := _closest(spellings, name)):
                    return found
        return None

    def of(self, entry: Entry) -> list[Correction | None]:
        """The row for each of a document's mentions."""
        document, text = entry.document.id, entry.document.text or ""
        return [
            self.find(document, each.text or text[each.start : each.end], int(given["start"]))
            for each, given in zip(entry.mentions, entry.record["mentions"] or (), strict=True)
        ]

    def _add(self, row: dict[str, str], place: str) -> None:
        name, document, start = " ".join(row["name"].split()), row["document"], row["start"]
        if not (row["link"] or row["type"]):  # still to be judged, or a note
            return
        if not name:
            raise InputError("the name is empty; write it as the text does")
        if unclear := next(filter(_NO_ANSWER, (row["link"], row["type"])), None):
            raise InputError(f"{unclear!r} is no answer; leave the cell empty, or link to NIL")
        if start and not (document and re.fullmatch(r"[0-9]{1,16}(\.0)?", start)):
            raise InputError(
                f"the start is {start!r:.60}; give a mention's offset and its document, or neither"
            )
        link, entity_id = _link(row["link"])
        scope = document or None, int(float(start)) if start else None
        spellings = self._rows.setdefault(names.key(name) or name, {}).setdefault(scope, {})
        new = Correction(link, row["type"] or None, entity_id, place)
        spellings[name] = _joined(spellings[name], new, name) if name in spellings else new


CorrectionFiles = Corrections | StrPath | Sequence[StrPath]


def open_corrections(source: CorrectionFiles) -> Corrections:
    """Read one table of corrections, or several. What has been read comes back as it is."""
    return source if isinstance(source, Corrections) else Corrections(*table_files(source))


def table_files(source: CorrectionFiles | None) -> list[StrPath]:
    """The files that `open_corrections` would read."""
    if source is None or isinstance(source, Corrections):
        return []
    files = [source] if isinstance(source, str | os.PathLike) else list(source)
    if not all(isinstance(each, str | os.PathLike) for each in files):
        raise InputError(f"corrections is {source!r:.80}; name a CSV file, or a list of them")
    return files


def _read(path: StrPath, file: str) -> Iterator[tuple[int, dict[str, str]]]:
    sheet = _sheet(sheet_bytes(path), file)
    columns = {at: _COLUMNS[each] for at, each in enumerate(sheet.headings) if each in _COLUMNS}
    if len(set(columns.values())) < len(columns):
        raise InputError(f"a column comes twice in {', '.join(columns.values())}; keep one", file)
    after_link = {at + 1 for at, column in columns.items() if column == "link"}
    for number, cells in sheet.rows:
        for at, cell in enumerate(cells):
            # The second is a title such as Paris,_Texas that was typed without quotes.
            if cell and (at >= len(sheet.headings) or (at in after_link and cell[0] == "_")):
                raise InputError(
                    f"{cell!r:.60} is out of its column; put quotes around a cell with a comma",
                    f"{file}, row {number}",
                )
        given = {column: _as_written(cells[at]) for at, column in columns.items()}
        yield number, dict.fromkeys(_COLUMNS.values(), "") | given


def _sheet(data: bytes, file: str) -> Sheet:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save the table as CSV in UTF-8", file) from None
    sheet = find_sheet(text, file, lambda row: "name" in row and ("link" in row or "type" in row))
    if sheet is None:
        raise InputError(
            "no row has the headings `name` and `link`; put them above the corrections, with "
            "`type` and `document` if you need those",
            file,
        )
    return sheet


def _as_written(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running the text."""
    return cell[1:] if cell and safe_cell(cell[1:]) == cell else cell


def _link(cell: str) -> tuple[str | None, str | None]:
    """The link that a cell sets, and the id of the new entity that it names."""
    if own := _OWN_ID(cell):
        return NIL, NIL + own[1]
    if cell.startswith((REGISTRY_ID, LOCAL_ID)):
        return NIL, cell
    return NIL if cell and (cell.upper() == NIL or is_nil(cell)) else cell or None, None


def _joined(first: Correction, second: Correction, name: str) -> Correction:
    """Two rows for one name in one scope, as one."""
    for one, other in zip(first[:3], second[:3], strict=True):
        if one and other and one != other:
            raise InputError(
                f"{name!r:.60} is set to {other!r:.80}, but to {one!r:.80} in {first.place}; "
                "delete one of them, or give each its document"
            )
    link, kind, entity_id = (a or b for a, b in zip(first[:3], second[:3], strict=True))
    return Correction(link, kind, entity_id, (first if first.link else second).place)


def _closest(spellings: dict[str, Correction], name: str) -> Correction | None:
    """The row that is spelled as the name is, else the one answer of those that cover it."""
    if exact := spellings.get(" ".join(name.split())):
        return exact
    fitting = [each for spelled, each in spellings.items() if _covers(spelled, name)]
    return fitting[0] if len({each[:3] for each in fitting}) == 1 else None


def _covers(row: str, name: str) -> bool:
    """Whether a row holds for another spelling of its words. "Ford" covers "FORD Co.'s", but
    neither "Mr Ford" nor the ordinary word "ford"."""
    written, met = names.parse(row), names.parse(name)
    return (
        written.title == met.title
        and written.legal_form in ("", met.legal_form)
        and (row.islower() or not name.islower())
    )

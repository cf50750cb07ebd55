"""Documents' texts, for the formats that carry none."""

from functools import cached_property
from pathlib import Path
from typing import Any

from typelink.errors import InputError
from typelink.formats import plain
from typelink.formats.splitting import Identifier
from typelink.io import jsonl
from typelink.io.files import StrPath, plain_name, read_text
from typelink.records import Entry, check


class TextFinder:
    """Documents' texts by id: a folder of files named for them, records, or one plain file."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        if not self.path.exists():
            raise InputError(f"cannot read {path}: there is no such file or folder")
        self._records = plain_name(path).suffix.lower() in plain.SUFFIXES
        self.single = not self._records and not self.path.is_dir()

    def get(self, identifier: Identifier) -> str | None:
        """The text, line ends and all."""
        found = self.path if self.single else self._index.get(str(identifier))
        return read_text(found) if isinstance(found, Path) else found

    def files(self) -> list[Path]:
        """Every file that may hold a text."""
        if not self.path.is_dir():
            return [self.path]
        return [file for file in self.path.rglob("*") if file.is_file()]

    @cached_property
    def _index(self) -> dict[str, Path | str | None]:
        if not self.path.is_dir():
            entries = jsonl.read(self.path, _check_text)
            return {str(each.document.id): each.document.text for each in entries}
        index: dict[str, Path | str | None] = {}
        for file in sorted(self.files(), key=_precedence):
            name = file.relative_to(self.path).with_name(plain_name(file).name)
            for key in (name.with_suffix("").as_posix(), name.stem, name.name):
                index.setdefault(key, file)
        return index


def _precedence(file: Path) -> tuple[bool, int, Path]:
    """Among files of one name, `.txt` comes first, and then the least deep."""
    return plain_name(file).suffix != ".txt", len(file.parts), file


def _check_text(record: Any, place: str) -> Entry:
    """Only the id and the text are used, so a record here needs no mentions."""
    return check(record | {"mentions": []} if isinstance(record, dict) else record, place)

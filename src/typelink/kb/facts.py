"""What the readers find, spooled to disk for the build."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from typelink.kb.identifiers import ROOTS, class_key
from typelink.kb.store import name_key

TABLES = {
    "types": {"entity": "VARCHAR", "classes": "VARCHAR"},
    "taxonomy": {"child": "INTEGER", "parent": "INTEGER"},
    "redirects": {"source": "VARCHAR", "target": "VARCHAR"},
    "same_as": {"source": "VARCHAR", "target": "VARCHAR"},
    "names": {"name": "VARCHAR", "entity": "VARCHAR", "weight": "DOUBLE"},
}
"""The spool files' columns. A file has the name of the role that supplies its facts."""

SEPARATOR = "\x1f"  # counts as white space, which no key holds


class _ClassNumbers(dict[str, str]):
    """Any spelling of a class to its number, as text; the empty string for a root."""

    def __init__(self) -> None:
        self.by_key: dict[str, str] = {}

    def __missing__(self, name: str) -> str:
        key = class_key(name)
        number = "" if key in ROOTS else self.by_key.setdefault(key, str(len(self.by_key)))
        self[name] = number
        return number


class Facts(ExitStack):
    """Takes entities as keys, and classes and names in any spelling."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._numbers = _ClassNumbers()
        self._write = {
            table: self.enter_context(
                (folder / table).open("w", 1 << 20, encoding="utf-8", newline="\n")
            ).write
            for table in TABLES
        }
        self.count = 0

    @property
    def classes(self) -> list[str]:
        """The classes' keys, by number."""
        return list(self._numbers.by_key)

    def add_types(self, entity: str, classes: Iterable[str]) -> None:
        self.count += 1
        if numbers := ",".join(filter(None, map(self._numbers.__getitem__, classes))):
            self._write["types"](f"{entity}{SEPARATOR}{numbers}\n")

    def add_parents(self, child: str, parents: Iterable[str]) -> None:
        self.count += 1
        if number := self._numbers[child]:
            for parent in filter(None, map(self._numbers.__getitem__, parents)):
                self._write["taxonomy"](f"{number}{SEPARATOR}{parent}\n")

    def add_link(self, role: str, source: str, target: str) -> None:
        """Add a redirect or a same-as link."""
        self.count += 1
        if source != target:
            self._write[role](f"{source}{SEPARATOR}{target}\n")

    def add_name(self, name: str, entity: str, weight: float) -> None:
        self.count += 1
        if weight and name.strip():
            self._write["names"](f"{name_key(name)}{SEPARATOR}{entity}{SEPARATOR}{weight}\n")

"""What the readers find, spooled to disk for the build."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from typelink.kb.identifiers import class_key, is_trivial, language_of
from typelink.kb.store import name_key

TABLES = {
    "types": {"entity": "VARCHAR", "classes": "VARCHAR"},
    "taxonomy": {"child": "INTEGER", "parent": "INTEGER"},
    "redirects": {"source": "VARCHAR", "target": "VARCHAR"},
    "same_as": {"source": "VARCHAR", "target": "VARCHAR"},
    "names": {"name": "VARCHAR", "entity": "VARCHAR", "weight": "DOUBLE"},
    "disambiguation_pages": {"page": "VARCHAR"},
}
"""The spool files' columns."""

SEPARATOR = "\x1f"  # counts as white space, which no key holds


class _ClassNumbers(dict[str, str]):
    """Any spelling of a class to its number, as text; the empty string for a root."""

    def __init__(self) -> None:
        self.by_key: dict[str, str] = {}

    def __missing__(self, name: str) -> str:
        key = class_key(name)
        number = "" if is_trivial(key) else self.by_key.setdefault(key, str(len(self.by_key)))
        self[name] = number
        return number


class Facts(ExitStack):
    """Takes entities as keys, and classes and names in any spelling."""

    def __init__(self, folder: Path, languages: Iterable[str]) -> None:
        super().__init__()
        self._numbers = _ClassNumbers()
        self._write = {
            table: self.enter_context(
                (folder / table).open("w", 1 << 20, encoding="utf-8", newline="\n")
            ).write
            for table in TABLES
        }
        self.count = 0
        self.languages = {"en", *languages}
        """The Wikipedias whose titles are kept: also any in which a typed entity is named."""
        self.yago3 = False
        """Whether YAGO's ids are YAGO 3's, which are titles."""

    @property
    def classes(self) -> list[str]:
        """The classes' keys, by number."""
        return list(self._numbers.by_key)

    def add_types(self, entity: str, classes: Iterable[str]) -> None:
        self.count += 1
        if entity and (numbers := ",".join(filter(None, map(self._numbers.__getitem__, classes)))):
            self._write["types"](f"{entity}{SEPARATOR}{numbers}\n")
            if ":" in entity and (language := language_of(entity)):
                self.languages.add(language)

    def add_parents(self, child: str, parents: Iterable[str]) -> None:
        self.count += 1
        if number := self._numbers[child]:
            for parent in filter(None, map(self._numbers.__getitem__, parents)):
                self._write["taxonomy"](f"{number}{SEPARATOR}{parent}\n")

    def add_link(self, role: str, source: str, target: str) -> None:
        """Add a redirect or a same-as link."""
        self.count += 1
        if source != target and source and target:
            self._write[role](f"{source}{SEPARATOR}{target}\n")

    def add_interwiki(self, source: str, target: str) -> None:
        """Add a dump's same-as link, unless it leads to a Wikipedia that nobody asked for."""
        if {language_of(source) or "en", language_of(target) or "en"} <= self.languages:
            self.add_link("same_as", source, target)
        else:
            self.count += 1

    def add_disambiguation_page(self, page: str) -> None:
        """Keep a page out of the name table."""
        self._write["disambiguation_pages"](f"{page}\n")

    def add_name(self, name: str, entity: str, weight: float) -> None:
        self.count += 1
        if weight and entity and name.strip("_ "):
            self._write["names"](f"{name_key(name)}{SEPARATOR}{entity}{SEPARATOR}{weight}\n")

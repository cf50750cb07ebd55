"""The stored names: what each can mean."""

import re
from collections.abc import Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

from typelink.kb.container import Container, part_name
from typelink.kb.spellings import spelling
from typelink.kb.tries import Tries

T = TypeVar("T", int, str)
Meanings = dict[int, float]
"""Entities' numbers with their weights."""

is_plain_title = re.compile(r"(?![QP]\d+$)(?=.*[^\W\d_])[^:]+").fullmatch
"""Any other name could be taken for an identifier."""


class Match(NamedTuple, Generic[T]):
    """A stored name that is close to a given one."""

    name: str
    fit: float
    """How close it is, up to 1."""
    weights: dict[T, float]
    """Its entities."""
    is_title: bool
    """Whether it is an entity's title, and no row of the name table."""


class NameTable:
    """A row is one name in one letter case."""

    def __init__(self, file: Container) -> None:
        self._file, self.keys = file, Tries(file, "name_keys")
        self._arrays: dict[int, list[memoryview]] = {}

    def rows(self, name: str) -> dict[str, int]:
        """The rows of a tidy name in each letter case."""
        prefix = f"{name.casefold()}\t"
        if not name.isascii():
            prefix = prefix.encode(errors="replace").decode()
        return {spelling(key): row for key, row in self.keys.starting(prefix)}

    def name(self, row: int) -> str:
        return spelling(self.keys.key(row))

    def meanings(self, rows: Iterable[int]) -> Meanings:
        found: Meanings = {}
        for row in rows:
            part, row = self.keys.place(row)
            if part not in self._arrays:
                sections = ("name_starts", "name_entities", "name_weights")
                self._arrays[part] = [self._file[part_name(s, part)].data for s in sections]
            starts, entities, weights = self._arrays[part]
            span = slice(starts[row], starts[row + 1])
            for entity, weight in zip(entities[span], weights[span], strict=True):
                found[entity] = found.get(entity, 0.0) + weight
        return found


def pooled(tables: Iterable[Mapping[T, float]]) -> dict[T, float]:
    """Each entity's weights, added up."""
    found: dict[T, float] = {}
    for table in tables:
        for entity, weight in table.items():
            found[entity] = found.get(entity, 0.0) + weight
    return found


def shares(weights: Mapping[T, float]) -> dict[T, float]:
    """Best first, and scaled to sum to 1 if they sum to more."""
    total = max(1.0, sum(weights.values()))
    best = sorted(weights, key=weights.__getitem__, reverse=True)
    return {entity: weights[entity] / total for entity in best}

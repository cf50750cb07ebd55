"""A knowledge base's entities as people read them, for `kb lookup` and the end of a build."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from typelink.kb.base import KnowledgeBase
from typelink.kb.store import StoredKB

_EXAMPLES = 3
_SHOWN_CLASSES = 5
_NOISE = re.compile(r"[\W_]+").sub


class Description(NamedTuple):
    """What a knowledge base says of one link."""

    link: str
    entity: str
    name: str | None
    classes: list[str]
    class_names: dict[str, str]
    """The preferred name of each of those classes that has one."""
    description: str | None

    def fields(self) -> dict[str, object]:
        """The same by name, with a description only where there is one."""
        return {k: v for k, v in self._asdict().items() if v or k != "description"}

    def cells(self) -> list[str]:
        """The entity and then its classes, each with its name if that tells more than its key."""
        classes = [_named(key, self.class_names.get(key)) for key in self.classes]
        return [_named(self.entity, self.name), *classes]


def describe(kb: KnowledgeBase, links: Sequence[str]) -> list[Description]:
    """Look links up, with their names and those of their classes."""
    classes = list(map(sorted, kb.classes_of(links)))
    used = {key for own in classes for key in own}
    names = kb.class_names(used) if isinstance(kb, StoredKB) else kb.class_names()
    labelled = [{key: names[key][0] for key in own if names.get(key)} for own in classes]
    found = kb.find(links).keys, kb.entity_names(links), classes, labelled, kb.descriptions(links)
    return list(map(Description, links, *found))


def contents(kb: StoredKB) -> str:
    """What a file holds, on one line."""
    held = kb.summary
    return (
        f"{held.entities:,} entities, {held.classes:,} classes (vocabulary: {held.vocabulary}), "
        f"{held.redirects:,} redirects, {held.same_as:,} same-as links, {held.names:,} names, "
        f"{held.descriptions:,} descriptions, {kb.path.stat().st_size / 1e6:,.1f} MB"
    )


def examples(kb: StoredKB) -> list[str]:
    """Lines that show a few entities with their classes, narrowest first, and a few names."""
    lines = []
    for found in describe(kb, kb.sample(_EXAMPLES)):
        found.classes.sort(key=lambda key: -len(kb.close([key])))
        entity, *classes = found.cells()
        more = len(classes) - _SHOWN_CLASSES
        rest = f" and {more} more" if more > 0 else ""
        lines.append(f"{entity} has the classes {', '.join(classes[:_SHOWN_CLASSES])}{rest}")
    for name in kb.sample_names(_EXAMPLES):
        if best := list(kb.candidates(name).items())[:_EXAMPLES]:
            meanings = ", ".join(f"{entity} ({share:.2g})" for entity, share in best)
            lines.append(f'"{name}" can mean {meanings}')
    return lines


def _named(key: str, name: str | None) -> str:
    if name is None or _NOISE("", re.split("[/#:]", key)[-1]).lower() == _NOISE("", name).lower():
        return key
    return f"{key} ({name})"

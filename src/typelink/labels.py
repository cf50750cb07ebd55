"""Label maps: how a tagger's type labels relate to a model's."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from typelink.errors import InputError
from typelink.io.files import StrPath, open_text
from typelink.records import Candidates

PASSED = -1
"""In place of a model's type: a label that is left as it is."""


class LabelMap(Struct, forbid_unknown_fields=True):
    types: dict[str, list[str]] = {}
    """Each model type, with the tagger's labels for it. A changed type gets the first."""
    by_class: dict[str, list[str]] = {}
    """Labels that a changed type gets instead, when the entity has one of these classes."""
    passed: list[str] = []
    """Labels whose mentions pass through untouched."""

    def labels(self) -> set[str]:
        return {label for group in [*self.types.values(), self.passed] for label in group}


_NUMBERS = ["DATE", "TIME", "MONEY", "PERCENT", "ORDINAL"]
_COUNTRY = ["Country", "Country108544813", "Q6256"]

LABEL_MAPS = {
    "conll": LabelMap({name: [name] for name in ("PER", "ORG", "LOC", "MISC")}, passed=["O"]),
    "ontonotes": LabelMap(
        {
            "PER": ["PERSON"],
            "ORG": ["ORG"],
            "LOC": ["GPE", "LOC", "FAC"],
            "MISC": ["PRODUCT", "NORP", "EVENT", "WORK_OF_ART", "LAW", "LANGUAGE"],
        },
        by_class={
            "LOC": ["NaturalPlace", "GeologicalFormation109287968", "Q271669"],
            "FAC": ["ArchitecturalStructure", "Structure104341686", "Q811979"],
            "NORP": ["EthnicGroup", "EthnicGroup107967382", "Q41710", *_COUNTRY],
            "LANGUAGE": ["Language", "Language106282651", "Q34770"],
            "WORK_OF_ART": ["MusicalWork", "Film", "WrittenWork", "TelevisionShow", "Artwork",
                            "Movie106613686", "Book106410904", "Q838948", "Q11424"],
            "EVENT": ["Event", "Event100029378", "Q1656682"],
        },
        passed=["O", *_NUMBERS, "QUANTITY", "CARDINAL"],
    ),
    "corenlp": LabelMap(
        {
            "PER": ["PERSON"],
            "ORG": ["ORGANIZATION"],
            "LOC": ["LOCATION", "CITY", "COUNTRY", "STATE_OR_PROVINCE"],
            "MISC": ["MISC", "NATIONALITY", "RELIGION", "IDEOLOGY"],
        },
        passed=["O", *_NUMBERS, "NUMBER", "DURATION", "SET", "EMAIL", "URL", "HANDLE", "TITLE",
                "CAUSE_OF_DEATH", "CRIMINAL_CHARGE"],
    ),
    "entity-fishing": LabelMap(
        {
            "PER": ["PERSON"],
            "ORG": ["ORGANISATION", "BUSINESS", "INSTITUTION", "SPORT_TEAM", "MEDIA"],
            "LOC": ["LOCATION", "INSTALLATION", "PLACE"],
            "MISC": ["UNKNOWN", "NATIONAL", "ARTIFACT", "AWARD", "CREATION", "CONCEPT",
                     "CONCEPTUAL", "EVENT", "LEGAL", "PERSON_TYPE", "ANIMAL", "PLANT", "SUBSTANCE",
                     "WEBSITE"],
        },
        passed=["ACRONYM", "IDENTIFIER", "MEASURE", "PERIOD", "TITLE", "UKN"],
    ),
}  # fmt: skip


def load_label_map(name: StrPath) -> LabelMap:
    """A built-in map by name, or a user's JSON file."""
    if isinstance(name, str) and name.lower() in LABEL_MAPS:
        return LABEL_MAPS[name.lower()]
    if not Path(name).exists():
        raise InputError(f"there is no label map {name}; give a file, or {', '.join(LABEL_MAPS)}")
    with open_text(name) as stream:
        try:
            return msgspec.json.decode(stream.read(), type=LabelMap)
        except msgspec.DecodeError as error:
            raise InputError(
                f'{name}: not a label map ({error}); write JSON such as {{"types": '
                '{"PER": ["HUMAN"]}, "passed": ["DATE"]}'
            ) from None


class Labels(dict[str, int]):
    """A tagger's label to the index of a model's type, or `PASSED`; any other label is a
    KeyError, or passes too unless `strict`."""

    def __init__(
        self,
        types: Sequence[str],
        labels: StrPath | None = None,
        passed: Iterable[str] = (),
        *,
        strict: bool = True,
    ) -> None:
        self.types, self._strict = types, strict
        self._own = None if labels is None else load_label_map(labels)
        self._schemes: dict[frozenset[str], LabelMap] = {}
        self._plain = set(types)
        index = {name: number for number, name in enumerate(types)}
        # Later entries win: the built-in maps, the model's own labels, then the user's wishes.
        for label_map in LABEL_MAPS.values():
            self._add(label_map, index)
        self.update(index)
        if (own := self._own) is not None:
            if own not in LABEL_MAPS.values() and (lacks := own.types.keys() - index):
                raise InputError(
                    f"{labels}: the model has no type {min(lacks)!r}; use {', '.join(types)}"
                )
            self._add(own, index)
        self.update(dict.fromkeys([passed] if isinstance(passed, str) else passed, PASSED))
        self._folded = {label.strip().casefold(): number for label, number in self.items()}

    def _add(self, label_map: LabelMap, index: dict[str, int]) -> None:
        self.update(dict.fromkeys(label_map.passed, PASSED))
        for name, group in label_map.types.items():
            if name in index:
                self.update(dict.fromkeys(group, index[name]))

    def __missing__(self, label: str) -> int:
        folded = label.strip().casefold()
        return self._folded[folded] if self._strict else self._folded.get(folded, PASSED)

    def knows(self, label: str) -> bool:
        return label in self or label.strip().casefold() in self._folded

    def are_plain(self, candidates: Candidates) -> bool:
        """Whether a tagger offered just the model's own types, so that no map applies."""
        return (
            self._own is None and isinstance(candidates, dict) and candidates.keys() == self._plain
        )

    def scheme(self, seen: frozenset[str]) -> LabelMap:
        """The user's map, or else the one that covers the most of a document's labels."""
        if self._own is not None:
            return self._own
        if (found := self._schemes.get(seen)) is None:
            upper = {label.upper() for label in seen}
            foreign = upper - self._plain
            found = max(
                [LabelMap({name: [name] for name in self.types}), *LABEL_MAPS.values()],
                key=lambda each: (len(foreign & each.labels()), len(upper & each.labels())),
            )
            if len(self._schemes) < 1000:
                self._schemes[seen] = found
        return found

    def spell(
        self, number: int, scheme: LabelMap, classes: Collection[str], offered: str | None = None
    ) -> str:
        """The label for a type: by the entity's classes, else the tagger's, else the map's."""
        group = scheme.types.get(self.types[number]) or [self.types[number]]
        for label, wanted in scheme.by_class.items():
            if label in group and any(name in classes for name in wanted):
                return label
        return offered or group[0]

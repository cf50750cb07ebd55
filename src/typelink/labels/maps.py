"""Label maps: how a tagger's type labels relate to a model's."""

from pathlib import Path

import msgspec
from msgspec import Struct

from typelink.errors import InputError
from typelink.io.files import StrPath, open_text


class LabelMap(Struct, forbid_unknown_fields=True):
    types: dict[str, list[str]] = {}
    """Each model type, with the tagger's labels for it. A changed type gets the first."""
    by_class: dict[str, list[str]] = {}
    """Labels that a changed type gets instead, when the entity has one of these classes."""
    passed: list[str] = []
    """Labels whose mentions pass through untouched."""
    classes: dict[str, list[str]] = {}
    """The classes that a label stands for, in place of those that its words match."""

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

BUILT_IN = frozenset().union(*(each.labels() for each in LABEL_MAPS.values()))
FINE = frozenset({
    "CITY", "COUNTRY", "STATE_OR_PROVINCE", "LANGUAGE", "RELIGION", "EVENT", "BUSINESS",
    "SPORT_TEAM", "AWARD", "ANIMAL", "PLANT", "SUBSTANCE", "WEBSITE", "LAW", "IDEOLOGY",
    "NATIONALITY",
})  # fmt: skip
"""Built-in labels that mean what their words say, which is narrower than their type."""
VALUES = frozenset({"O", *_NUMBERS, "CARDINAL", "QUANTITY", "NUMBER", "DURATION"})
"""Labels that pass through and never stand for an entity."""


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
                '{"PER": ["HUMAN"]}, "passed": ["DATE"], "classes": {"side": ["SportsTeam"]}}'
            ) from None

"""The words that tables head their columns with."""

import re

_ENTITY = "entity annotation instance item resource link uri iri qid subject s id url title page"
_PARENT = "parent superclass subclassof broader supertype hypernym isa"
_TARGET = "target to new redirect sameas object o"
_ALIAS = "alias altlabel synonym"
CLASS = "class type instanceof category kind"
NAME = f"name label preflabel mention surfaceform anchor anchortext text term {_ALIAS}"
DESCRIPTION = "description shortdescription desc definition abstract shortabstract summary gloss"

SUBJECTS = {
    "types": f"{_ENTITY} code name label",
    "taxonomy": "subclass child narrower subtype class type category concept item id name",
    "redirects": f"source from old alias redirect {_ENTITY}",
    "same_as": f"source from wikidata {_ENTITY}",
    "names": f"{_ENTITY} code target article concept",
    "labels": f"{_ENTITY} code {CLASS} concept",
    "descriptions": f"{_ENTITY} code concept name label",
}
"""For each role, the column that a row is about, likeliest first."""
VALUES = {
    "types": f"{CLASS} concept object o",
    "taxonomy": _PARENT,
    "redirects": f"{_TARGET} {_ENTITY}",
    "same_as": f"{_TARGET} wikipedia article {_ENTITY}",
    "names": NAME,
    "labels": NAME,
    "descriptions": f"{DESCRIPTION} comment text",
}
"""And the columns that say something of it."""
COUNTS = "count frequency freq n num occurrence sitelink pageview population"
_TRUTH = "value weight score probability prob prior truth p"
WEIGHTS = {"types": _TRUTH, "names": f"{_TRUTH} {COUNTS} popularity"}
ROW_NUMBERS = "index idx unnamed row rownumber no nr number"
UNMISTAKABLE = f"entity item uri iri qid id name class type instanceof category {_PARENT} subclass"
"""Words that show a row to be a header, even beside unknown ones."""

_PROPERTIES = {"p31": "instanceof", "p279": "subclassof"}
_NOISE = re.compile(r"[\W_]+|(?<![0-9])[0-9]{1,2}\b").sub
_IDENTIFYING = ("", "id", "uri", "iri", "url", "qid", "code")
_NAMING = re.compile(r"(.+?)(altlabel|alias|aliases|synonyms?|label|name|description)").fullmatch


def word(cell: str) -> str:
    """A heading in lower case, without its punctuation or the number of `class2`."""
    text = cell.casefold().lstrip("?")
    for code, name in _PROPERTIES.items():
        text = text.replace(code, name)
    return _NOISE("", text)


def singular(heading: str) -> str:
    return re.sub(r"(?<=ss|as)es$|(?<=..[^sa])s$", "", re.sub("ies$", "y", heading))


def matching(headings: dict[int, str], words: str) -> list[int]:
    """The columns that are headed by one of these words, in the words' order."""
    return list(
        dict.fromkeys(
            place
            for name in words.split()
            for ending in _IDENTIFYING
            for place, heading in headings.items()
            if name + ending in (heading, singular(heading))
        )
    )


def naming(heading: str) -> tuple[str, str] | None:
    """The two parts of a heading such as `itemLabel` or `class_name`."""
    return (match[1], match[2]) if (match := _NAMING(heading)) else None


def is_alias(heading: str) -> bool:
    return singular(heading).endswith(tuple(_ALIAS.split()))


def is_plural(heading: str) -> bool:
    return singular(heading) != heading

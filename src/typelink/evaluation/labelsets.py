"""Making two sets of type labels comparable, such as spaCy's and CoNLL's."""

import logging
import unicodedata
from collections.abc import Set
from typing import NamedTuple

from typelink.io.files import StrPath
from typelink.labels import LABEL_MAPS, load_label_map, without_position

EXACT = "exact"
_SCHEMES = [each.labels().difference(each.passed) for each in LABEL_MAPS.values()]

log = logging.getLogger(__name__)


class Relabeling(NamedTuple):
    name: str
    """For the signature."""
    coarse: dict[str, str]
    """What each label is compared as."""
    ignored: Set[str]
    """Labels for dates, numbers and the like, which the gold data does not annotate."""


def relabeling(gold: Set[str], predicted: Set[str], wanted: StrPath | None) -> Relabeling:
    """Compare labels by name, unless a map is wanted or they come from different sets."""
    labels = [*sorted(gold), *sorted(predicted - gold)]
    labels.sort(key=len)  # of several spellings, the one with no stray sign names the type
    if wanted == EXACT:
        return Relabeling(EXACT, {label: label for label in labels}, set())
    maps = list(LABEL_MAPS.values())
    ours, theirs = set(map(_folded, gold)), set(map(_folded, predicted))
    if wanted is not None:
        maps.append(load_label_map(wanted))
    elif not _differ(ours, theirs):
        maps = []
    names = {
        _folded(label): name
        for each in maps
        for name, group in each.types.items()
        for label in (name, *group)
    }
    passed = {_folded(label) for each in maps for label in each.passed} - names.keys() - ours
    ignored = {label for label in predicted if _folded(label) in passed}
    coarse = {label: names.setdefault(_folded(label), label) for label in labels}
    moves = [f"{label!r} as {name}" for label, name in coarse.items() if label != name]
    if moves and wanted is None:
        log.warning(f"Comparing the types {', '.join(moves)}. Turn this off with --labels {EXACT}.")
    return Relabeling("mapped" if moves or ignored else EXACT, coarse, ignored)


def _folded(label: str) -> str:
    """What is left of a label without the slips of typing it, or a prefix such as B-."""
    return without_position(unicodedata.normalize("NFKC", label).strip()).removesuffix(".").upper()


def one_set(labels: Set[str]) -> bool:
    """Whether the labels are all types of one known label set."""
    return any(labels <= scheme for scheme in _SCHEMES)


def _differ(gold: Set[str], predicted: Set[str]) -> bool:
    """Whether one side keeps to a known label set, and the other spells its types otherwise."""
    known = set().union(*_SCHEMES)
    ours, theirs = known & gold, known & predicted
    return (
        bool(ours and theirs - ours)
        and not one_set(ours | theirs)
        and (one_set(ours) or one_set(theirs))
    )

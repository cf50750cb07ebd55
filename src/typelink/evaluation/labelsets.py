"""Making two sets of type labels comparable, such as spaCy's and CoNLL's."""

import logging
from collections.abc import Set
from typing import NamedTuple

from typelink.files import StrPath
from typelink.labels import LABEL_MAPS, LabelMap, load_label_map

EXACT = "exact"

log = logging.getLogger(__name__)


class Relabeling(NamedTuple):
    name: str
    """For the signature."""
    coarse: dict[str, str]
    """What each label is compared as."""
    ignored: Set[str]
    """Labels for dates, numbers and the like, which the gold data does not annotate."""


def relabeling(gold: Set[str], predicted: Set[str], wanted: StrPath | None) -> Relabeling:
    """Compare labels as they are, unless a map is wanted or they come from different sets."""
    labels, maps = gold | predicted, list(LABEL_MAPS.values())
    if wanted == EXACT or (wanted is None and not _differ(gold, predicted, maps)):
        return Relabeling(EXACT, {label: label for label in labels}, set())
    if wanted is not None:
        maps.append(load_label_map(wanted))
    types = {
        label.upper(): name
        for each in maps
        for name, group in each.types.items()
        for label in (name, *group)
    }
    passed = {label.upper() for each in maps for label in each.passed} - types.keys()
    coarse = {label: types.get(label.upper(), label) for label in labels}
    ignored = {label for label in predicted - gold if label.upper() in passed}
    if wanted is None:
        moves = [f"{label} as {name}" for label, name in sorted(coarse.items()) if label != name]
        log.warning(
            f"The gold data and the predictions use different type labels; comparing "
            f"{', '.join(moves)}. Turn this off with --labels {EXACT}."
        )
    return Relabeling("mapped", coarse, ignored)


def _differ(gold: Set[str], predicted: Set[str], maps: list[LabelMap]) -> bool:
    """Whether one side keeps to a known label set, and the other spells its types otherwise."""
    schemes = [{label for group in each.types.values() for label in group} for each in maps]
    known = set().union(*schemes)
    ours, theirs = ({each for each in side if each.upper() in known} for side in (gold, predicted))

    def one_set(labels: set[str]) -> bool:
        return bool(labels) and any(labels <= scheme for scheme in schemes)

    return (
        bool(ours and theirs - ours)
        and not one_set(ours | theirs)
        and (one_set(ours) or one_set(theirs))
    )

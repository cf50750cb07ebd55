"""What a build checks at its end: mistakes that leave classes which no model can use."""

import logging
import unicodedata

import numpy as np

from typelink.errors import InputError
from typelink.io.files import StrPath, display_name
from typelink.kb.facts import ClassFacts
from typelink.kb.store import StoredKB
from typelink.kb.taxonomy import LANDMARKS

_SAMPLE = 1000


def check(kb: StoredKB, classes: ClassFacts, taxonomy: list[StrPath]) -> None:
    """Warn of what looks wrong, or fail if the `taxonomy` files were of no use."""
    in_taxonomy = np.zeros(len(classes.keys), bool)
    in_taxonomy[classes.edges] = True
    _check_twins(classes.keys, in_taxonomy.tolist())
    if not len(classes.edges):
        _check_flat(kb, taxonomy)
    elif not in_taxonomy[classes.given].any():
        logging.getLogger(__name__).warning(
            "None of the entities' classes, such as %s, is in the taxonomy, which has %s and the "
            "like. Spell the classes the same way in both.",
            classes.keys[classes.given[0]],
            classes.keys[classes.edges[0, 0]],
        )


def _check_twins(keys: list[str], in_taxonomy: list[bool]) -> None:
    """A class that the taxonomy lacks may be another one, typed a little differently."""

    def loose(key: str) -> str:
        return unicodedata.normalize("NFKC", key).casefold().rstrip(".")

    strays = {loose(key): key for key, known in zip(keys, in_taxonomy, strict=True) if not known}
    twins = [f"{strays[loose(k)]} and {k}" for k in keys if strays and strays.get(loose(k), k) != k]
    if twins:
        logging.getLogger(__name__).warning(
            "Some classes differ only in letter case or form, and are kept apart: %s. If they are "
            "the same, spell them alike.",
            "; ".join(twins[:5]),
        )


def _check_flat(kb: StoredKB, taxonomy: list[StrPath]) -> None:
    """With no taxonomy, narrow classes such as Cricketer never reach those that models know."""
    if kb.vocabulary not in LANDMARKS:
        return
    common = LANDMARKS[kb.vocabulary]
    share = kb.find(kb.sample(_SAMPLE), common).member.any(axis=1).mean()
    if share >= 0.5:
        return
    cause = f"only {share:.0%} of the entities have a common class, such as {common[0]}"
    if taxonomy:
        raise InputError(
            f"{', '.join(map(display_name, taxonomy))}: no class has a parent here, so {cause}; "
            "fetch the ontology again, or leave out --taxonomy"
        )
    logging.getLogger(__name__).warning(
        "There is no taxonomy, so %s, and the packaged model will gain little. "
        "Give the ontology with --taxonomy.",
        cause,
    )

"""Learning from a knowledge base's titles which words suggest which classes."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from typelink.entities import UNKNOWN, Entities
from typelink.kb.base import KnowledgeBase
from typelink.methods.contextual import names
from typelink.tables import Tables

SAMPLE = 400_000
MOST_CUES = 1200
LEAST_TITLES = 12
SETS_PER_CUE = 4


def learn(
    kb: KnowledgeBase, tables: Tables, titles: Sequence[str]
) -> dict[str, list[tuple[int, float]]]:
    """The commonest cues, the most telling first, each with its likeliest class sets.

    Only common words count, never proper names: a word must also occur in lower case, or as an
    abbreviation such as "F.C.".
    """
    entities = Entities(kb, tables)
    sets = entities.rows([titles], len(titles))
    sets = entities.class_set[rows := sets]
    keys = [entities.keys[row] for row in rows[sets != UNKNOWN].tolist()]
    sets = entities.nearest[sets[sets != UNKNOWN]]
    found = np.sort(names.cues_of(names.spell(keys)), axis=1)
    found[:, 1:][found[:, 1:] == found[:, :-1]] = -1
    cues = _spellings(keys)
    cue_keys, first = np.unique(names.cue_keys(cues), return_index=True)
    index = np.minimum(np.searchsorted(cue_keys, found), len(cue_keys) - 1)
    title, slot = np.nonzero(cue_keys[index] == found)
    support = np.bincount(index[title, slot], minlength=len(cue_keys))
    kept = np.argsort(-support, kind="stable")[: 3 * MOST_CUES]
    kept = kept[support[kept] >= LEAST_TITLES]
    rank = np.full(len(cue_keys), len(kept))
    rank[kept] = np.arange(len(kept))
    counts = np.zeros((len(kept) + 1, len(tables.sets)))
    np.add.at(counts, (rank[index[title, slot]], sets[title]), 1)
    shares = counts[:-1] / (support[kept, None] + 5)

    # A cue is as telling as the classes of two titles that have it are alike.
    in_class = shares @ tables.sets
    purity = ((in_class**2).sum(axis=1) + shares[:, 0] ** 2) / (in_class.sum(axis=1) + shares[:, 0])
    is_shape = cue_keys[kept] % 8 == names.CUE_KINDS.index("shape")
    chosen = np.argsort(-(purity * np.log(support[kept]) + 100 * is_shape))[:MOST_CUES]
    chosen = chosen[(purity[chosen] > 0.4) | is_shape[chosen]]
    return {
        cues[first[kept[at]]]: [
            (column, share)
            for column in np.argsort(-shares[at], kind="stable")[
                : 12 if is_shape[at] else SETS_PER_CUE
            ].tolist()
            if (share := int(100 * shares[at, column]) / 100) >= 0.02
        ]
        for at in chosen[np.argsort(is_shape[chosen] - purity[chosen], kind="stable")]
    }


def _spellings(titles: Sequence[str]) -> list[str]:
    """Every cue that common words could form."""
    words = [re.findall(r"[^\W_](?:[^\W_]|\.)*", title) for title in titles]
    written = Counter(word for each in words for word in each)
    lower = Counter[str]()
    for word, count in written.items():
        if word.islower() or (word.isupper() and len(word) > 1 and word.count(".") != 1):
            lower[word.lower().replace(".", "")] += count
    common = {
        word
        for word, count in lower.items()
        if count >= 2 and len(word) > 1 and written[word.title()] < 300 * count
    }
    endings = {
        " ".join(pair)
        for each in words
        if common.issuperset(pair := [word.lower().replace(".", "") for word in each[-2:]])
        and len(each) > 2
    }
    return [
        *(
            f"{kind}:{word}"
            for kind in ("qualifier", "last", "first", "word")
            for word in sorted(common)
        ),
        *(f"ending:{ending}" for ending in sorted(endings)),
        *(f"shape:{shape}" for shape in names.SHAPES),
    ]

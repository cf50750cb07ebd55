"""Learning from a knowledge base's titles which words suggest which classes."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from typelink.arrays import Floats, Ints
from typelink.batch.entities import UNKNOWN, Entities
from typelink.kb.base import KnowledgeBase
from typelink.labels import Labels
from typelink.labels.lexicon import lexicon
from typelink.methods.contextual import cues as encoding
from typelink.model.counts import Tables
from typelink.names import rows as names

SAMPLE = 400_000
MOST_CUES = 1200
LEAST_TITLES = 12
LEAST_PURITY = 0.4
PSEUDO_TITLES = 5
NAMED = 0.95
"""How often a title that starts with a word for a kind of entity is of that kind."""


def learn(
    kb: KnowledgeBase, tables: Tables, links: Sequence[str]
) -> dict[str, list[tuple[int, float]]]:
    """The commonest cues, the most telling first, each with its likeliest class sets."""
    entities = Entities(kb, tables)
    rows = entities.rows(links)
    rows = rows[entities.class_set[rows] != UNKNOWN]
    titles = [entities.keys[row] for row in rows.tolist()]
    cues, counts = _count(titles, entities.nearest[entities.class_set[rows]], len(tables.sets))
    support = counts.sum(axis=1)
    shares = counts / (support[:, None] + PSEUDO_TITLES)

    # A cue is as telling as the classes of two titles that have it are alike.
    in_class = np.column_stack([shares @ tables.sets, shares[:, 0]])
    purity = (in_class**2).sum(axis=1) / in_class.sum(axis=1)
    shapes = [at for at, cue in enumerate(cues) if cue.startswith("shape:")]
    useful = np.argsort(-purity * np.log(support), kind="stable").tolist()
    words = [at for at in useful if purity[at] > LEAST_PURITY and at not in shapes][:MOST_CUES]
    words.sort(key=lambda at: -purity[at])
    learned = {cues[at]: _likeliest(shares[at], 4) for at in words}
    named = {cue: sets for cue, sets in _from_lexicon(kb, tables).items() if cue not in cues}
    return learned | named | {cues[at]: _likeliest(shares[at], 12) for at in shapes}


def _from_lexicon(kb: KnowledgeBase, tables: Tables) -> dict[str, list[tuple[int, float]]]:
    """Words for a kind of entity that too few titles have, such as the first of "Hurricane Ada"."""
    labels = Labels(tables.types, kb=kb, tables=tables)
    found: dict[str, list[tuple[int, float]]] = {}
    for word in lexicon().plain_words:
        if (match := labels.meaning(word).match) and match.sure and match.closest:
            row = tables.close(tables.row_of(labels.classes.close(match.closest[:1])))
            if nearest := tables.nearest(row):
                found |= {f"{kind}:{word}": [(nearest, NAMED)] for kind in ("qualifier", "first")}
    return found


def _count(titles: list[str], sets: Ints, width: int) -> tuple[list[str], Floats]:
    """The commonest cues, and their titles by class set."""
    cues = _spellings(titles)
    keys, first = np.unique(encoding.keys(cues), return_index=True)
    found = np.sort(encoding.keys_in(names.tokenise(titles)), axis=1)
    found[:, 1:][found[:, 1:] == found[:, :-1]] = -1  # a repeated word counts once
    index = np.minimum(np.searchsorted(keys, found), len(keys) - 1)
    title, slot = np.nonzero(keys[index] == found)
    support = np.bincount(index[title, slot], minlength=len(keys))
    kept = np.argsort(-support, kind="stable")[: 3 * MOST_CUES]
    kept = kept[support[kept] >= LEAST_TITLES]
    rank = np.full(len(keys), len(kept))
    rank[kept] = np.arange(len(kept))
    counts = np.zeros((len(kept) + 1, width))
    np.add.at(counts, (rank[index[title, slot]], sets[title]), 1)
    return [cues[at] for at in first[kept]], counts[:-1]


def _likeliest(shares: Floats, most: int) -> list[tuple[int, float]]:
    columns = np.argsort(-shares, kind="stable")[:most].tolist()
    return [(at, int(100 * shares[at]) / 100) for at in columns if shares[at] >= 0.02]


def _spellings(titles: Sequence[str]) -> list[str]:
    """Every cue that common words could form. A proper name is no common word: a word must also
    be written in lower case often enough, or be an abbreviation such as "F.C." or "FC"."""
    words = [re.findall(r"[^\W_](?:[^\W_]|\.)*", title) for title in titles]
    written = Counter(word for each in words for word in each)
    common = {
        _bare(word)
        for word, count in written.items()
        if (word.islower() and count >= 3 and written[word.title()] < 60 * count)
        or (word.isupper() and (word.count(".") > 1 or len(word) == len(_bare(word)) == 2))
    }
    pairs = ([*map(_bare, each[-2:])] for each in words if len(each) > 2)
    endings = {" ".join(pair) for pair in pairs if common.issuperset(pair)}
    kinds = ("qualifier", "last", "first", "word")
    return [
        *(f"{kind}:{word}" for word in sorted(common) if len(word) > 1 for kind in kinds),
        *(f"ending:{ending}" for ending in sorted(endings)),
        *(f"shape:{shape}" for shape in encoding.SHAPES),
    ]


def _bare(word: str) -> str:
    return word.lower().replace(".", "")

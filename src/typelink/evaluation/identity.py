"""How well mentions are grouped into entities: B-cubed and CEAF, as neleval counts them."""

import numpy as np

from typelink.arrays import Flags, Floats, Ints
from typelink.evaluation.align import AlignedCorpus, AlignedRows
from typelink.evaluation.columns import FIRST_NAME

_COMPONENTS = 1_000


def identity(corpus: AlignedCorpus, system: AlignedRows) -> dict[str, tuple[float, float]]:
    """Each measure's precision and recall; none unless the gold has an `entity_id`."""
    gold = corpus.gold
    if not (gold.entity >= FIRST_NAME).any():
        return {}
    annotated = np.maximum(gold.entity, gold.link.chosen) >= FIRST_NAME
    skipped = np.setdiff1d(gold.span, gold.span[annotated])
    gold_spans, ours = _entities(gold, annotated)
    spans, theirs = _entities(system, system.counted & ~np.isin(system.span, skipped))
    gold_sizes, sizes = np.bincount(ours), np.bincount(theirs)

    _, in_gold, in_system = np.intersect1d(gold_spans, spans, True, return_indices=True)
    pairs, shared = np.unique(ours[in_gold] * len(sizes) + theirs[in_system], return_counts=True)
    rows, columns = np.divmod(pairs, max(len(sizes), 1))
    mentions = _best_pairing(rows, columns, shared.astype(float))
    entities = _best_pairing(rows, columns, 2 * shared / (gold_sizes[rows] + sizes[columns]))
    return {
        "b_cubed": (
            float((shared**2 / sizes[columns]).sum()) / max(len(theirs), 1),
            float((shared**2 / gold_sizes[rows]).sum()) / len(ours),
        ),
        "mention_ceaf": (mentions / max(len(theirs), 1), mentions / len(ours)),
        "entity_ceaf": (entities / max(len(sizes), 1), entities / len(gold_sizes)),
    }


def _entities(side: AlignedRows, wanted: Flags) -> tuple[Ints, Ints]:
    """The distinct spans, and their entities from 0. A mention with no id or link stands alone."""
    spans, first = np.unique(side.span[wanted], return_index=True)
    codes = np.where(side.entity >= FIRST_NAME, side.entity, side.link.chosen)[wanted][first]
    return spans, np.unique(np.where(codes >= FIRST_NAME, codes, -spans), return_inverse=True)[1]


def _best_pairing(rows: Ints, columns: Ints, likeness: Floats) -> float:
    """The highest total likeness when each entity has at most one partner."""
    from scipy.sparse import csgraph, csr_array, eye_array, hstack

    if not len(likeness):
        return 0.0
    # The solver's time grows with the square of its input, so it gets a few components at a time.
    others = columns + rows.max() + 1
    graph = csr_array((likeness, (rows, others)), (others.max() + 1,) * 2)
    blocks = csgraph.connected_components(graph, directed=False)[1][rows] // _COMPONENTS
    order, total = np.argsort(blocks), 0.0
    for block in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1):
        places = [np.unique(each[block], return_inverse=True)[1] for each in (rows, columns)]
        pairs = csr_array((likeness[block] + 1, (places[0], places[1])))
        unpaired = eye_array(pairs.shape[0])  # a spare column for each row
        weights = hstack([pairs, unpaired], format="csr")
        chosen = csgraph.min_weight_full_bipartite_matching(weights, maximize=True)
        total += float((weights[chosen] - 1).sum())
    return total

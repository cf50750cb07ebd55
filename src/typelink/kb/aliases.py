"""Which names belong to one entity, given redirects and same-as links."""

import numpy as np
from numpy.typing import NDArray

from typelink.kb.ragged import Ints

TITLE, QID, OTHER = 0, 1, 2
"""Kinds of name, in the order in which they are preferred as an entity's one name."""


def resolve(kinds: Ints, typed: NDArray[np.bool_], redirects: Ints, same_as: Ints) -> Ints:
    """Each name's entity, as the number of its one name. Links are two rows of numbers."""
    entity = np.arange(len(kinds), dtype=np.int32)
    if same_as.size:
        links = _one_item_each(same_as, kinds, typed)
        names, ends = np.unique(links, return_inverse=True)
        group = _components(ends.reshape(2, -1), len(names))
        order = np.lexsort((~typed[names], np.isin(names, redirects[0]), kinds[names], group))
        entity[names] = names[order[_firsts(group[order])]][group]
    if redirects.size:
        has_classes = np.zeros(len(kinds), bool)
        has_classes[entity[typed]] = True
        entity = _follow(entity[redirects], has_classes)[entity]
    return entity


def _firsts(ordered: Ints) -> Ints:
    return np.flatnonzero(np.diff(ordered, prepend=-1))


def _components(links: Ints, size: int) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(links.shape[1], bool), (links[0], links[1])), shape=(size, size))
    return connected_components(graph, directed=False)[1]


def _one_item_each(links: Ints, kinds: Ints, typed: NDArray[np.bool_]) -> Ints:
    """A name that two Wikidata items with classes claim goes to the older, and never joins them."""
    links = np.where(kinds[links[0]] == QID, links[::-1], links)
    claims = (kinds[links[0]] != QID) & (kinds[links[1]] == QID) & typed[links[1]]
    names, items = links[:, claims]
    order = np.lexsort((items, names))
    kept = order[_firsts(names[order])]
    return np.concatenate([links[:, ~claims], [names[kept], items[kept]]], axis=1)


def _follow(redirects: Ints, has_classes: NDArray[np.bool_]) -> Ints:
    """Where each name ends up. Two entities that have classes are never joined."""
    redirects = redirects[:, redirects[0] != redirects[1]]
    redirects = redirects[:, np.unique(redirects[0], return_index=True)[1]]
    sources, targets = redirects[:, ~has_classes[redirects[0]]]
    end = np.arange(len(has_classes), dtype=np.int32)
    end[sources] = targets
    for _ in range(len(sources).bit_length()):  # each round doubles the steps taken
        if np.array_equal(further := end[end[sources]], end[sources]):
            break
        end[sources] = further
    looping = sources[np.isin(end[sources], sources)]
    end[looping] = looping

    # A page that moved after the types were extracted takes its classes along, unless others
    # moved there too, as characters do into a list of them.
    sources, targets = redirects[:, has_classes[redirects[0]]]
    targets = end[targets]
    moved = ~has_classes[targets] & (np.bincount(targets)[targets] == 1)
    end[sources[moved]] = targets[moved]
    return end[end]

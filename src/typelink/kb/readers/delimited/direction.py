"""Noticing a taxonomy that is upside down, as a table with no header can be."""

import numpy as np

from typelink.kb.facts import ClassFacts
from typelink.kb.readers.delimited.layout import UnclearTable
from typelink.kb.taxonomy import DBPEDIA_LANDMARKS

_TOP = {"Agent": 0, "Person": 1, "Organisation": 1, "Place": 1, "Work": 1}
_DEPTHS = dict.fromkeys(DBPEDIA_LANDMARKS, 2) | _TOP


def check_direction(classes: ClassFacts, start: int) -> None:
    """Refuse the edges from `start` on if they seem to lead from parents to children.

    A taxonomy has more leaves than roots, and entities are given the leaves rather than the roots.
    """
    edges = classes.edges[start:]
    if not len(edges):
        return
    leaves, roots = np.setdiff1d(*edges.T), np.setdiff1d(*edges.T[::-1])
    given = np.zeros(len(classes.keys), bool)
    given[classes.given] = True
    depths = np.array([_DEPTHS.get(key, 3) for key in classes.keys])[edges]
    known = depths.max(axis=1) < 3
    downward = np.sign(depths[known, 1] - depths[known, 0]).sum()
    by_shape = len(roots) > len(leaves) and given[roots].sum() > given[leaves].sum()
    one_child_each = len(edges) > 2 and len(np.unique(edges[:, 1])) == len(edges)
    by_tree = (
        one_child_each and len(roots) > len(leaves) and given[roots].sum() == given[leaves].sum()
    )
    if downward > 0 or (downward == 0 and (by_shape or by_tree)):
        child, parent = (classes.keys[number] for number in edges[0])
        raise UnclearTable(
            f"the parents seem to come first, as this makes {child} a kind of {parent}, and "
            "there is no header such as parent<TAB>class"
        )

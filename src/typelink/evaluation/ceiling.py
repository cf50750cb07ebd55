"""The most that revising could gain: what a reviser that knew the answers would choose."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from typelink.arrays import Ints
from typelink.evaluation.align import AlignedCorpus, AlignedRows
from typelink.evaluation.columns import NULL, UNANNOTATED, CodeColumn
from typelink.evaluation.measures import Hits, Scored


def perfect_choices(corpus: AlignedCorpus) -> AlignedRows | None:
    """For each of the tools' mentions, the gold type if the tagger uses that label anywhere, and
    the gold link if the linker offers it in that document, or else NIL.

    None where the baseline has no candidates.
    """
    gold, tools = corpus.gold, corpus.systems[0]
    if not (len(tools.type.offered) or len(tools.link.offered)):
        return None

    def answers(column: CodeColumn) -> Ints:
        by_span = np.full(corpus.spans, UNANNOTATED)
        by_span[gold.span] = column.chosen
        return by_span[tools.span]

    types, links = answers(gold.type), answers(gold.link)
    width = max(links.max(initial=0), tools.link.offered.max(initial=0)) + 1
    offers = tools.document[tools.link.offered_to] * width + tools.link.offered
    types = np.where(np.isin(types, tools.type.offered), types, tools.type.chosen)
    links = np.where(np.isin(tools.document * width + links, offers), links, NULL)
    return replace(
        tools, type=replace(tools.type, chosen=types), link=replace(tools.link, chosen=links)
    )


def best_of(perfect: Hits, others: Sequence[Hits], by_type: bool) -> Hits:
    """A system can go further, with a link from a table of names or with spans of its own.
    So what any system finds is within reach, and only an error that all make is unavoidable."""
    width = 1 + max(each.wrong.type.max(initial=0) for each in (perfect, *others))

    def errors(matches: Hits) -> Ints:
        return np.asarray(matches.wrong.span * width + matches.wrong.type * by_type)

    shared, rows = np.unique(errors(perfect), return_index=True)
    rows = rows[np.all([np.isin(shared, errors(each)) for each in others], axis=0)]
    return perfect._replace(
        found=np.logical_or.reduce([each.found for each in (perfect, *others)]),
        wrong=Scored(*(column[rows] for column in perfect.wrong)),
    )

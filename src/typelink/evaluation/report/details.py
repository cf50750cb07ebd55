"""What the page needs of a mention only while it is on screen, packed in blocks."""

import base64
import io
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Struct
from xopen import xopen

from typelink.errors import InputError
from typelink.evaluation.choices import Choices, Chosen
from typelink.evaluation.names import DisplayNames
from typelink.evaluation.report.text import gaps
from typelink.kb.base import KnowledgeBase
from typelink.records import NIL, Entry, Mention, Ranking, is_nil, scored
from typelink.records.fields import ScoredPair

BLOCK = 1000
"""The most mentions in a block. The page unpacks only the blocks that it shows."""
MAX_TYPES, MAX_LINKS = 8, 12
"""The size of the score grid."""
DESCRIBED, MAX_DESCRIPTION = 5, 120
"""The links of a mention that come with a description, and its characters."""
MIN_PAIR_SCORE = 0.0005
"""The page shows three decimals, so it has no use for a pair that scores less."""


class ClassFit(Struct, gc=False):
    agreed: list[str] = []
    clashed: list[str] = []


class StoredFactor(Struct, gc=False):
    source: str
    effect: float
    text: str = ""
    mention: int | None = None


class StoredExplanation(Struct, gc=False):
    reason: str = ""
    factors: list[StoredFactor] = []
    chosen: ClassFit = msgspec.field(default_factory=ClassFit)
    tools: ClassFit = msgspec.field(default_factory=ClassFit)


class Explained(Struct, gc=False):
    """What revising may add to a mention, beyond its choice."""

    pairs: list[ScoredPair] | None = None
    explanation: StoredExplanation | None = None
    link_source: str | None = None


class Detail(NamedTuple):
    """One mention on its way into a block."""

    mention: Mention
    types: dict[str, float]
    links: dict[str, float]
    explanation: StoredExplanation | None
    row: list[Any]
    """As `detail` in data.js unpacks it."""


def compressed(data: bytes) -> str:
    """Bytes as text that a browser can unpack and that no markup can be made of."""
    buffer = io.BytesIO()
    with xopen(buffer, "wb", compresslevel=2, threads=0, format="gz") as stream:
        stream.write(data)
    return base64.b64encode(buffer.getvalue()).decode()


def details(
    entry: Entry, order: list[int], before: Choices, lowest_wins: dict[str, bool]
) -> Iterator[Detail]:
    """A document's mentions in reading order, given the tools' choices."""
    explained = _explained(entry)
    *leads, tail = gaps(entry, order)
    position: dict[int | None, int] = dict(zip(order, range(len(order)), strict=True))
    for at, (index, lead) in enumerate(zip(order, leads, strict=True)):
        mention, extra = entry.mentions[index], explained[index]
        pairs = [
            (pair.type, pair.link, round(pair.score, 3))
            for pair in extra.pairs or ()
            if pair.score >= MIN_PAIR_SCORE
        ]
        types, links, cut = scored(mention.types), scored(mention.links), 0
        if len(types) > MAX_TYPES or len(links) > MAX_LINKS:
            cut = max(0, len(types) - MAX_TYPES) + max(0, len(links) - MAX_LINKS)
            wanted = [mention.type, before.types[index], *(pair[0] for pair in pairs)]
            types = _strongest(types, wanted, MAX_TYPES, lowest_wins.get("type"))
            wanted = [mention.link, before.links[index], *(pair[1] for pair in pairs)]
            links = _strongest(links, wanted, MAX_LINKS, lowest_wins.get("link"))
        trail = tail if at + 1 == len(order) else ""
        row: list[Any] = [lead, trail, pairs, cut, extra.link_source]
        if (explanation := extra.explanation) is not None:
            tools, chosen = explanation.tools, explanation.chosen
            # A factor's mention becomes a number of steps from this one.
            factors = [
                (each.source, round(each.effect, 2), each.text, position.get(each.mention, at) - at)
                for each in explanation.factors
            ]
            row += explanation.reason, factors
            row += tools.agreed, tools.clashed, chosen.agreed, chosen.clashed
        yield Detail(mention, types, links, explanation, row)


def block(mentions: Sequence[Detail], link_names: dict[str, str], names: DisplayNames) -> str:
    """Some mentions' details, with the names of the links and classes in them."""
    types = _candidates([each.types for each in mentions])
    links = _candidates([each.links for each in mentions])
    paired = (pair[1] for each in mentions for pair in each.row[2] if pair[1])
    used = dict.fromkeys(chain(links["names"], paired))
    if markers := set(filter(is_nil, used)):
        links["names"] = [NIL if link in markers else link for link in links["names"]]
    classes = chain.from_iterable(chain.from_iterable(each.row[7:] for each in mentions))
    content = {
        "rows": [each.row for each in mentions],
        "types": types,
        "links": links,
        "linkNames": names.of_links(used) | {k: link_names[k] for k in link_names.keys() & used},
        "descriptions": _descriptions(mentions, names.kb),
        "classNames": names.of_classes(classes),
    }
    return compressed(msgspec.json.encode(content, order="deterministic"))


def _descriptions(mentions: Sequence[Detail], kb: KnowledgeBase | None) -> dict[str, str]:
    """What tells each mention's first few links apart, for a reader who chooses among them."""
    found: dict[str, str | None] = {}
    for each in mentions:
        given = each.mention.link_descriptions or {}
        if kb or given:
            links = filter(None, chain((pair[1] for pair in each.row[2]), each.links))
            for link in islice(dict.fromkeys(links), DESCRIBED):
                found[link] = given.get(link) or found.get(link)
    stored = kb.descriptions(list(found)) if kb else [None] * len(found)
    texts = zip(found, (a or b for a, b in zip(stored, found.values(), strict=True)), strict=True)
    return {link: text[:MAX_DESCRIPTION] for link, text in texts if text}


def _explained(entry: Entry) -> list[Explained]:
    try:
        return msgspec.convert(entry.record["mentions"] or [], list[Explained])
    except msgspec.ValidationError as error:
        raise InputError(
            f"a mention's `pairs` or `explanation` is not as `revise --explain` writes it "
            f"({error}); revise it again",
            entry.place,
        ) from None


def _strongest(
    scores: dict[str, float], wanted: list[Chosen], limit: int, lowest_wins: bool | None
) -> dict[str, float]:
    """Keep the wanted candidates, and then the tool's best, up to a limit."""
    ranked = sorted(scores, key=scores.__getitem__, reverse=not lowest_wins)
    kept = set(islice(dict.fromkeys(chain(filter(scores.__contains__, wanted), ranked)), limit))
    return type(scores)({name: scores[name] for name in ranked if name in kept})


def _candidates(mentions: list[dict[str, float]]) -> dict[str, list[Any]]:
    """Every mention's candidates end to end. A ranking's made-up scores become null."""
    sizes = list(map(len, mentions))
    scores = np.fromiter(chain.from_iterable(map(dict.values, mentions)), float, sum(sizes))
    scores[np.repeat([type(each) is Ranking for each in mentions], sizes)] = np.nan
    with np.errstate(over="ignore"):
        rounded = scores.round(3).tolist()
    return {"names": list(chain.from_iterable(mentions)), "sizes": sizes, "scores": rounded}

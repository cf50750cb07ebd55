"""Why a score is zero or near it: checks on files that may not belong together.

A fault that makes the scores meaningless is an error. Where chance could explain as much, as
with a handful of mentions, there is a warning that shows an example.
"""

import logging
import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from typelink.arrays import Ints
from typelink.errors import InputError
from typelink.evaluation.columns import FIRST_NAME, NO_TEXT, Annotations, CodeColumn
from typelink.evaluation.labelsets import one_set
from typelink.evaluation.numbering import Numbering, number_mentions, number_spans
from typelink.kb.identifiers import entity_key, is_qid

ENOUGH = 10
"""Fewer mentions or names than this may all be wrong by chance."""

_NAMESPACE = re.compile(r"[a-z]+://[^/]+/|[A-Za-z]+:(?=[A-Z]{0,3}[0-9])|yago:|/[mg]/").match
_CODE = re.compile(r"[A-Z]{0,3}[0-9]{5,}").fullmatch
_MAY_BE_CODE = re.compile(r"[A-Z]{0,3}[0-9]+").fullmatch
"""U2 is a title beside titles, and E62 an identifier beside E25107."""

log = logging.getLogger(__name__)


class FileAnswers(NamedTuple):
    """One file's types or links: as written, and as the codes that are compared."""

    file: str
    written: CodeColumn
    compared: Ints
    span: Ints


def check_corpus(gold: Annotations, systems: Sequence[Annotations]) -> Numbering:
    """Number the mentions, once their documents and offsets are known to belong together.

    Revision changes no id or span, so this can also vet candidates before a long run.
    """
    if not (gold.type.names or gold.link.chosen.any()):
        raise InputError(
            f"{gold.name} has no mention with a `type` or a `link`, so it is not gold data; "
            "name the gold file first"
        )
    for each in (gold, *systems):
        _check_ids(each)
    for system in systems:
        if set(gold.ids).isdisjoint(system.ids):
            raise InputError(
                f"{gold.name} and {system.name} share no documents: the first has the ids "
                f"{_some(gold.ids)}, and the second {_some(system.ids)}; documents are matched "
                "by `id`, so check that both files hold the same corpus and split"
            )
    numbering = number_mentions([gold, *systems])
    for at, system in enumerate(systems, 1):
        _check_offsets(gold, system, numbering, at)
    return numbering


def warn_of_mentions(
    gold: Annotations, system: Annotations, numbering: Numbering, at: int, count_all: bool
) -> None:
    """Say which documents only one side has, and whether most spans miss."""
    shared = len(set(gold.ids).intersection(system.ids))
    if missing := len(gold.ids) - shared:
        log.warning(
            f"Gold documents that are not in {system.name}: {missing:,} of {len(gold.ids):,}. "
            "Their mentions count as missed."
        )
    if (extra := len(system.ids) - shared) and count_all:
        log.warning(
            f"The gold data lacks {extra:,} of the {len(system.ids):,} documents in "
            f"{system.name}; as in neleval, their mentions count as wrong. "
            "Leave them out with --scope documents."
        )
    matched, possible = numbering.matches(at)
    if not possible:
        log.warning(f"{system.name} has no mention in a document that has gold mentions.")
    elif matched * 4 < possible:
        cause = _offsets_cause(gold, system, numbering, at)
        log.warning(f"Only {matched:,} of the spans in {system.name} match the gold: {cause}.")
    elif matched < possible and (cause := _other_text(gold, system)):
        log.warning(f"Some spans in {system.name} may miss the gold because {cause}.")


def check_types(gold: FileAnswers, system: FileAnswers) -> None:
    """Refuse, or warn of, type labels from different sets."""
    ours, theirs = _named(gold.compared), _named(system.compared)
    labels = {*gold.written.names, *system.written.names}
    if min(len(ours), len(theirs)) >= ENOUGH and not one_set(labels):
        unmatched = 1 - max(np.isin(ours, theirs).mean(), np.isin(theirs, ours).mean())
        if unmatched > 0.1:
            only_ours, only_theirs = (
                sorted(set(one.names).difference(other.names)) or sorted(one.names)
                for one, other in ((gold.written, system.written), (system.written, gold.written))
            )
            message = (
                f"{gold.file} and {system.file} use different type labels: the first has "
                f"{_some(only_ours)}, and the second {_some(only_theirs)}; give --labels a JSON "
                'file that maps them, such as {"types": {"PER": ["HUMAN"]}}'
            )
            if unmatched == 1:
                raise InputError(message)
            log.warning(message)
            return
    _warn_of_zero("type", gold, system, "If these mean the same, map them with --labels.")


def check_links(gold: FileAnswers, system: FileAnswers, keys: dict[str, str], has_kb: bool) -> None:
    """Refuse, or warn of, identifiers of different kinds that nothing joins.

    `keys` gives what each link is compared as.
    """
    rows = _answered_by_both(gold, system)
    missed = rows[:, gold.compared[rows[0]] != system.compared[rows[1]]]
    sample = missed[:, :: 1 + missed.shape[1] // 1000].T.tolist()
    pairs = [(str(gold.written.name(a)), str(system.written.name(b))) for a, b in sample]
    unjoined = [
        (ours, theirs)
        for ours, theirs in pairs
        if _kind(entity_key(ours)) != _kind(entity_key(theirs))
        and _kind(keys[ours]) != _kind(keys[theirs])
        and not all(_MAY_BE_CODE(each) and not is_qid(each) for each in (ours, theirs))
    ]
    remedy = (
        "the knowledge base has no same-as links to join them; build it again with --same-as"
        if has_kb
        else "to join them, give --kb a knowledge base built with --same-as links"
    )
    if unjoined and (share := len(unjoined) / len(pairs) * missed.size / rows.size) > 0.1:
        ours, theirs = unjoined[0]
        kinds = (
            f"{gold.file} has {_kind(entity_key(ours))}, such as {ours!r:.80}, where "
            f"{system.file} has {_kind(entity_key(theirs))}, such as {theirs!r:.80}"
        )
        if share == 1:
            raise InputError(f"the files share no entity: {kinds}; {remedy}")
        log.warning(f"For {share:.0%} of the links, which count as wrong, {kinds}; {remedy}.")
        return
    ours_used, theirs_used = (np.unique(_named(each.compared)) for each in (gold, system))
    if (
        min(len(ours_used), len(theirs_used)) >= ENOUGH
        and not np.isin(ours_used, theirs_used).any()
    ):
        raise InputError(
            f"{gold.file} and {system.file} share no entity: the first has links such as "
            f"{_some(gold.written.names)}, and the second {_some(system.written.names)}; {remedy}"
        )
    advice = "If these are one entity, give --kb a knowledge base with a redirect or same-as link."
    _warn_of_zero("link", gold, system, advice)


def _warn_of_zero(field: str, gold: FileAnswers, system: FileAnswers, advice: str) -> None:
    if not np.isin(gold.span[gold.compared >= FIRST_NAME], system.span).any():
        return  # there is no such measure, or the spans are at fault
    ours, theirs = _answered_by_both(gold, system)
    if not len(ours):
        log.warning(
            f"{system.file} gives no {field} to any mention that has one in {gold.file}. "
            f"Choices are read from `{field}`, and candidates from `{field}s`."
        )
    elif not (gold.compared[ours] == system.compared[theirs]).any():
        log.warning(
            f"No {field} in {system.file} is right: for example, it has "
            f"{system.written.name(theirs[0])!r:.80} where {gold.file} has "
            f"{gold.written.name(ours[0])!r:.80}. {advice}"
        )


def _answered_by_both(gold: FileAnswers, system: FileAnswers) -> Ints:
    """The gold's rows above the system's, for the spans to which both give a name."""
    ours, theirs = (np.flatnonzero(each.compared >= FIRST_NAME) for each in (gold, system))
    _, left, right = np.intersect1d(gold.span[ours], system.span[theirs], return_indices=True)
    return np.stack([ours[left], theirs[right]])


def _kind(key: str) -> str:
    """What sort of identifier an entity's key is, in words."""
    if is_qid(key):
        return "Wikidata QIDs"
    if namespace := _NAMESPACE(key):
        return f"identifiers under {namespace[0]}"
    return "numeric identifiers" if _CODE(key) else "titles"


def _named(codes: Ints) -> Ints:
    return codes[codes >= FIRST_NAME]


def _some(names: Sequence[str]) -> str:
    return ", ".join(f"{name!r:.60}" for name in names[:3]) + ", …" * (len(names) > 3) or "none"


def _check_ids(annotations: Annotations) -> None:
    first: dict[str, int] = {}
    for index, key in enumerate(annotations.ids):
        if first.setdefault(key, index) != index:
            raise InputError(
                f"duplicate document id {key!r}, first used at {annotations.places[first[key]]}; "
                "documents are matched by id, so give each its own",
                annotations.places[index],
            )


def _check_offsets(gold: Annotations, system: Annotations, numbering: Numbering, at: int) -> None:
    """Refuse spans that nearly all miss, and say which shift would make them meet."""
    matched, possible = numbering.matches(at)
    if matched * 4 >= possible:
        return
    for start, end in product((0, -1, 1), repeat=2):
        (wanted, moved), _ = number_spans(
            [
                (numbering.documents[0], gold.start, gold.end),
                (numbering.documents[at], system.start + start, system.end + end),
            ]
        )
        if (shifted := int(np.isin(moved, wanted).sum())) > max(possible / 2, matched * 4):
            moves = {"start": start, "end": end}
            how = " and ".join(f"{by:+} to each {name}" for name, by in moves.items() if by)
            remedy = _other_text(gold, system) or (
                "in both files, count code points from 0, with the end exclusive"
            )
            raise InputError(
                f"the offsets in {system.name} are off by one against {gold.name}: {matched:,} "
                f"spans match, but {shifted:,} do after adding {how}; {remedy}"
            )
    if not matched and possible >= ENOUGH:
        cause = _offsets_cause(gold, system, numbering, at)
        raise InputError(f"no span in {system.name} matches one in {gold.name}: {cause}")


def _offsets_cause(gold: Annotations, system: Annotations, numbering: Numbering, at: int) -> str:
    """A gold span that was missed, the nearest prediction, and what may have moved it."""
    ours, theirs = numbering.documents[0], numbering.documents[at]
    missed = np.isin(ours, theirs) & ~np.isin(numbering.spans[0], numbering.spans[at])
    row = int(missed.argmax())
    near = np.flatnonzero(theirs == ours[row])
    nearest = near[np.abs(system.start[near] - gold.start[row]).argmin()]
    remedy = _other_text(gold, system) or (
        "both files must count the code points of one text, with the same line ends, and not "
        "tokens, bytes or UTF-16 units"
    )
    return (
        f"in document {gold.ids[gold.document[row]]!r:.60}, the gold has "
        f"{gold.start[row]}-{gold.end[row]}, and the nearest prediction is "
        f"{system.start[nearest]}-{system.end[nearest]}; {remedy}"
    )


def _other_text(gold: Annotations, system: Annotations) -> str:
    lengths = dict(zip(system.ids, system.text_length.tolist(), strict=True))
    for key, ours in zip(gold.ids, gold.text_length.tolist(), strict=True):
        if ours != NO_TEXT and (theirs := lengths.get(key, NO_TEXT)) not in (NO_TEXT, ours):
            return (
                f"the text of {key!r:.60} has {ours:,} characters in {gold.name} and {theirs:,} "
                f"in {system.name}, as happens when line ends (CRLF and LF) or spaces differ"
            )
    return ""

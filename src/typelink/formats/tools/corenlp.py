"""Stanford CoreNLP's JSON: entity mentions, their links, and coreference chains."""

from typing import Any

from msgspec import Struct, field

from typelink.errors import InputError
from typelink.formats.draft import Draft, Span, as_struct, candidates, link_candidates, probability
from typelink.formats.splitting import Context, JsonReplies, RawDocument
from typelink.io.offsets import Utf16, utf16_length
from typelink.names.common import PRONOUNS
from typelink.records import Record

SUFFIXES = (".json", ".jsonl")
_MAX_PADDING = 1_000_000

# Rules refine the statistical model's label to these, and the confidence keeps the old name.
_REFINED = dict.fromkeys(["CITY", "COUNTRY", "STATE_OR_PROVINCE"], "LOCATION")


class _Placed(Struct, rename="camel", gc=False):
    begin: int = field(name="characterOffsetBegin")
    end: int = field(name="characterOffsetEnd")


class _Token(_Placed):
    original_text: str | None = None
    before: str = ""
    after: str = ""


class _Entity(_Placed):
    ner: str
    text: str | None = None
    ner_confidences: dict[str, float | None] | None = None
    entitylink: str | None = None


class _Sentence(Struct):
    tokens: list[_Token] = []
    entitymentions: list[_Entity] | None = None


class _Phrase(Struct, rename="camel"):
    sent_num: int
    start_index: int
    end_index: int
    head_index: int | None = None


class _Reply(Struct, rename="camel"):
    sentences: list[_Sentence]
    doc_id: str | None = None
    text: str | None = None
    corefs: dict[str, list[_Phrase]] | None = None


def from_reply(reply: Any, text: str | None = None) -> Record:
    """A decoded reply, or just its list of entity mentions, as a record with `types`.

    Without `text`, the text is rebuilt from the tokens.
    """
    if isinstance(reply, list):
        reply = {"sentences": [{"entitymentions": reply}]}
    parsed = as_struct(reply, _Reply, "CoreNLP's JSON")
    if parsed.sentences and all(each.entitymentions is None for each in parsed.sentences):
        raise InputError("CoreNLP's JSON has no entitymentions; run it with the ner annotator")
    if text is None:
        text = parsed.text or _rebuild([t for each in parsed.sentences for t in each.tokens])

    draft, point = Draft(text, parsed.doc_id), Utf16(text or "").to_points
    for sentence in parsed.sentences:
        for entity in sentence.entitymentions or ():
            start, end = point(entity.begin), point(entity.end)
            if _is_pronoun(entity, entity.text or (text or "")[start:end]):
                continue
            scores = entity.ner_confidences or {}
            score = scores.get(entity.ner, scores.get(_REFINED.get(entity.ner, "")))
            draft.add(
                start,
                end,
                entity.text,
                types=candidates([(entity.ner, probability(score))]),
                links=None
                if entity.entitylink == "O"
                else link_candidates([(entity.entitylink or "", None)]),
            )

    def span(sentence: int, first: int, stop: int) -> Span:
        tokens = parsed.sentences[sentence - 1].tokens if 0 < sentence <= sentences else []
        if not 0 < first < stop <= len(tokens) + 1:
            raise InputError(
                f"corefs refers to tokens {first}-{stop} of sentence {sentence}, which the reply "
                "lacks; keep the reply whole"
            )
        return point(tokens[first - 1].begin), point(tokens[stop - 2].end)

    sentences = len(parsed.sentences)
    for chain in (parsed.corefs or {}).values():
        draft.chain(
            (
                span(each.sent_num, each.start_index, each.end_index),
                span(each.sent_num, head, head + 1) if (head := each.head_index) else None,
            )
            for each in chain
        )
    return draft.record()


split = JsonReplies(lambda value: "ner" not in value)


def parse(raw: RawDocument, context: Context) -> Record:
    """One saved reply."""
    return from_reply(raw.json(), context.text)


def _is_pronoun(entity: _Entity, name: str) -> bool:
    """CoreNLP lists pronouns as persons, with no confidence. The surname He has one."""
    scored = any(map(probability, (entity.ner_confidences or {}).values()))
    return entity.ner == "PERSON" and not scored and name.lower() in PRONOUNS


def _rebuild(tokens: list[_Token]) -> str | None:
    """The text that the tokens cover, with spaces for what lay between them if that is lost."""
    if not tokens or any(token.original_text is None for token in tokens):
        return None
    parts, reached, spare = [], 0, _MAX_PADDING + 100 * len(tokens)
    for token in tokens:
        gap = token.begin - reached
        if (spare := spare - max(0, gap - len(token.before))) < 0:
            return None
        if gap >= 0:  # the words of a multi-word token share its offsets
            word = token.original_text or ""
            width = token.end - token.begin
            if utf16_length(word) != width:
                return None
            parts += [token.before if utf16_length(token.before) == gap else " " * gap, word]
            reached = token.end
    return "".join(parts) + tokens[-1].after

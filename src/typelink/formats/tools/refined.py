"""ReFinED's spans, saved as JSON with `dataclasses.asdict`, or as `print` shows them."""

import ast
import re
from typing import Any

from msgspec import Struct

from typelink.errors import InputError
from typelink.formats.draft import Draft, as_struct, candidates, probability
from typelink.formats.locate import locate
from typelink.formats.places import MissingTextError
from typelink.formats.splitting import Context, JsonReplies, RawDocument
from typelink.kb.identifiers import QID_PATTERN, is_qid
from typelink.records import NIL, Record

SUFFIXES = (".json", ".jsonl")

_STRING = r"""(?:'(?:[^'\\\n]|\\['\\ntrxuU])*+'|"(?:[^"\\\n]|\\[\\ntrxuU])*+")"""
_PRINTED = re.compile(
    rf"\s*\[({_STRING}), (Entity\(.*?\)|Entity not linked[a-z ]*|None), ({_STRING}|None)\],?"
)


class _Entity(Struct):
    wikidata_entity_id: str | None = None
    wikipedia_entity_title: str | None = None

    @property
    def link(self) -> str:
        """Never the title: every candidate carries the winner's."""
        item = self.wikidata_entity_id or ""
        return item if is_qid(item) else NIL


class _Span(Struct):
    text: str
    start: int
    ln: int
    top_k_predicted_entities: list[tuple[_Entity, float]] | None = None
    predicted_entity: _Entity | None = None
    entity_linking_model_confidence_score: float | None = None
    coarse_type: str | None = None
    coarse_mention_type: str | None = None


class _Document(Struct):
    spans: list[_Span]
    text: str | None = None


split = JsonReplies(lambda value: "spans" in value)


def parse(raw: RawDocument, context: Context) -> Record:
    """One document's spans."""
    if re.match(rb"""\s*\[[\[(](?:['"]|Entity)""", raw.data):
        return _from_printed(raw.data.decode(errors="replace").strip(), context.text)
    value = raw.json()
    document = as_struct(
        {"spans": value} if isinstance(value, list) else value, _Document, "ReFinED's spans"
    )
    draft = Draft(document.text if context.text is None else context.text)
    for span in document.spans:
        special = span.coarse_type not in (None, "MENTION")  # a date or a number
        ranked: list[tuple[_Entity, Any]] = span.top_k_predicted_entities or []
        if not ranked and span.predicted_entity and not special:
            score = probability(span.entity_linking_model_confidence_score)
            ranked = [(span.predicted_entity, score)]
        winner = span.predicted_entity or (ranked[0][0] if ranked else _Entity())
        title = winner.link != NIL and winner.wikipedia_entity_title
        draft.add(
            span.start,
            span.start + span.ln,
            span.text,
            types=span.coarse_mention_type or (span.coarse_type if special else None),
            links=candidates((entity.link, score) for entity, score in ranked),
            link_names=title and {winner.link: title},
        )
    return draft.record()


def _from_printed(printed: str, text: str | None) -> Record:
    spans, reached = [], 1
    while match := _PRINTED.match(printed, reached):
        try:
            spans.append((ast.literal_eval(match[1]), match[2], ast.literal_eval(match[3])))
        except (SyntaxError, ValueError):
            break
        reached = match.end()
    if printed[reached:].strip() != "]":
        raise InputError(
            f"no span with its mention can be read from {printed[reached:]!r:.60}; "
            "save the spans as JSON: [dataclasses.asdict(span) for span in spans]"
        )
    if text is None:
        raise MissingTextError("ReFinED's printed spans have no offsets; give the text with --text")
    draft = Draft(text)
    places = locate(text, [(name, None) for name, _, _ in spans])
    for (_, entity, label), place in zip(spans, places, strict=True):
        item = re.search(f"wikidata_entity_id=({QID_PATTERN})", entity)
        unlinked = entity.startswith("Entity not linked")
        title = re.search(r"wikipedia_entity_title=(.+)\)$", entity)
        draft.add(
            *place,
            types=label,
            links=item[1] if item else NIL if unlinked else None,
            link_names=item and title and {item[1]: title[1]},
        )
    return draft.record()

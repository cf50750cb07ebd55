"""spaCy's entity recogniser as a tagger, and its knowledge base as a linker."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from typelink.errors import InputError, import_extra
from typelink.formats.draft import candidates
from typelink.records import Candidates, Record
from typelink.tools.pieces import cut, gather
from typelink.tools.pooling import distribution

_MAX_CHARACTERS = 100_000
_BATCH_DOCS = 32

Scores = dict[str, float]


class SpacyTagger:
    """A spaCy pipeline, or its name or folder."""

    def __init__(self, nlp: Any) -> None:
        if isinstance(nlp, str):
            nlp = _load(nlp)
        setters = ("doc.ents" in nlp.get_pipe_meta(name).assigns for name in nlp.pipe_names)
        if not (recognisers(nlp) or any(setters) or "span_ruler" in nlp.pipe_factories.values()):
            raise InputError(
                f"none of the spaCy components {nlp.pipe_names} sets entities; add one, such as ner"
            )
        self.nlp = nlp

    def tag(self, texts: Sequence[str]) -> list[list[Record]]:
        """For each text, its mentions with a score for every type."""
        pieces = list(cut(texts, min(_MAX_CHARACTERS, self.nlp.max_length)))
        docs = self.nlp.pipe((piece.text for piece in pieces), batch_size=_BATCH_DOCS)
        return gather(len(texts), pieces, self._mentions(docs))

    def _mentions(self, docs: Iterable[Any]) -> Iterator[list[Record]]:
        for batch in import_extra("spacy.util", "spacy").minibatch(docs, _BATCH_DOCS):
            groups = [doc.ents for doc in batch]
            types = iter(type_scores(self.nlp, [entity for group in groups for entity in group]))
            for group in groups:
                yield [
                    {"start": e.start_char, "end": e.end_char, "types": next(types)} for e in group
                ]


class SpacyLinker:
    """The aliases of a spaCy `InMemoryLookupKB`, with their priors."""

    def __init__(self, kb: Any) -> None:
        self._kb = kb

    def link(self, documents: Sequence[Record]) -> None:
        """Set `links` on each mention whose text is an alias."""
        for document in documents:
            for mention in document["mentions"]:
                if found := self._kb.get_alias_candidates(mention["text"]):
                    mention["links"] = candidates((one.entity_, one.prior_prob) for one in found)


def _load(name: str) -> Any:
    spacy = import_extra("spacy", "spacy")
    try:
        return spacy.load(name)
    except (OSError, ValueError) as error:
        absent = name.isidentifier() and not (spacy.util.is_package(name) or Path(name).exists())
        cause = f"it is not installed; run: python -m spacy download {name}" if absent else error
        raise InputError(f"cannot load the spaCy pipeline {name!r}: {cause}") from error


def recognisers(nlp: Any) -> list[Any]:
    """The pipeline's active statistical entity recognisers."""
    kind = import_extra("spacy.pipeline", "spacy").EntityRecognizer
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, kind)]


def type_scores(nlp: Any, entities: Sequence[Any]) -> list[Candidates]:
    """For each entity that a pipeline has set, its label at the head of the alternatives.

    A label that no recogniser has, such as one from a rule, stands alone.
    """
    types: list[Candidates] = [entity.label_ for entity in entities]
    for ner in recognisers(nlp):
        labels = set(ner.labels)
        own = [at for at, label in enumerate(types) if isinstance(label, str) and label in labels]
        if own:
            score = _beam_scores if ner.cfg["beam_width"] > 1 else _opening_scores
            for at, scores in zip(own, score(nlp, ner, [entities[at] for at in own]), strict=True):
                types[at] = distribution(scores, entities[at].label_)
    return types


def _opening_scores(nlp: Any, ner: Any, entities: list[Any]) -> Iterator[Scores]:
    """A greedy recogniser fixes the label as it opens an entity: this is that step's softmax.

    Its scores do not compare across steps, so a beam over them often loses the entity.
    """
    state = import_extra("spacy.pipeline._parser_internals.stateclass", "spacy").StateClass
    docs = list(dict.fromkeys(entity.doc for entity in entities))
    offsets = dict(zip(docs, accumulate(map(len, docs), initial=0), strict=False))
    word = nlp.make_doc("a")  # a state's offset moves it to any token of the batch
    steps = ner.model.predict(docs)
    logits = steps.predict([state(word, offsets[each.doc] + each.start) for each in entities])
    steps.clear_memory()
    actions: dict[str, dict[str, int]] = defaultdict(dict)
    for index in range(ner.moves.n_moves):
        move, _, label = ner.moves.get_class_name(index).partition("-")
        if label:
            actions[move][label] = index
    for entity, row in zip(entities, logits.astype(np.float64), strict=True):
        opening = actions["U" if len(entity) == 1 else "B"]
        own = row[list(opening.values())]
        yield dict(zip(opening, np.exp(own - own.max()).tolist(), strict=True))


def _beam_scores(nlp: Any, ner: Any, entities: list[Any]) -> Iterator[Scores]:
    """Each label's share of the beam, which runs on fresh copies since entities constrain it.

    The copies are sentences where those are known, so that the beam is not spread thin.
    """
    spans = [
        each.sent if each.doc.has_annotation("SENT_START") else each.doc[:] for each in entities
    ]
    distinct = list(dict.fromkeys(spans))
    copies: Any = [
        type(span.doc)(nlp.vocab, [t.text for t in span], [bool(t.whitespace_) for t in span])
        for span in distinct
    ]
    for _, pipe in nlp.pipeline:
        if ner.name in getattr(pipe, "listening_components", ()):
            copies = list(pipe.pipe(copies))
    beams = ner.beam_parse(
        copies, beam_width=ner.cfg["beam_width"], beam_density=ner.cfg["beam_density"]
    )
    scored = dict(zip(distinct, ner.scored_ents(beams), strict=True))
    for entity, span in zip(entities, spans, strict=True):
        bounds = entity.start - span.start, entity.end - span.start
        yield {label: scored[span].get((*bounds, label), 0.0) for label in ner.labels}

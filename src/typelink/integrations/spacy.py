"""The `typelink` pipeline component, which revises `doc.ents`.

spaCy imports this module for every pipeline that it makes, so the rest of typelink is imported
only when the component runs.
"""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.kb import InMemoryLookupKB
from spacy.language import Language
from spacy.pipeline import EntityLinker, EntityRuler, SpanRuler
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from typelink.errors import InputError
from typelink.integrations.own_links import favour, is_single, ranked, read_links
from typelink.io.files import StrPath, plain_name, replacing
from typelink.methods.registry import DEFAULT_METHOD
from typelink.records import NIL, Candidates, Record, check

if TYPE_CHECKING:
    from typelink.reviser import RecordReviser
    from typelink.tools import Annotator, Linker

_FILES = ("kb", "model", "labels", "rules", "corrections")
"""The reviser's arguments that can name a file, which a saved pipeline carries with it."""
_OPENED = ("reviser", "_annotator")


@Language.factory(  # type: ignore[untyped-decorator]
    "typelink",
    default_config={
        "kb": None,
        "model": None,
        "method": DEFAULT_METHOD,
        "labels": None,
        "corrections": None,
        "linker": None,
        "link_extension": None,
        "alternatives": True,
        "lock_rules": True,
        "options": {},
    },
    requires=["doc.ents"],
    assigns=["doc.ents", "token.ent_type", "token.ent_kb_id", "span._.typelink"],
)
def make_component(
    nlp: Language,
    name: str,
    kb: str | list[str] | None,
    model: str | None,
    method: str,
    labels: str | None,
    corrections: str | list[str] | None,
    linker: Any,
    link_extension: str | None,
    alternatives: bool,
    lock_rules: bool,
    options: dict[str, Any],
) -> "Component":
    """Build the component from its config, which docs/spacy.md describes."""
    arguments = {**options, "kb": kb, "model": model, "method": method, "labels": labels}
    arguments["corrections"] = corrections or options.get("corrections")
    if str(options.get("ask")).lower().startswith("python:"):  # loading must not import code
        raise InputError("register your judge with spaCy, and name it as {'@misc': NAME}")
    return Component(nlp, name, arguments, linker, link_extension, alternatives, lock_rules)


class Component:
    """Gives each entity a coherent label and `kb_id`, and the details in `span._.typelink`."""

    def __init__(
        self,
        nlp: Language,
        name: str,
        arguments: dict[str, Any],
        linker: "str | Linker | None",
        link_extension: str | None,
        alternatives: bool,
        lock_rules: bool,
    ) -> None:
        self.nlp, self.name = nlp, name
        self._arguments, self._linker = arguments, linker
        self._extension = link_extension
        self._alternatives, self._lock_rules = alternatives, lock_rules
        _declare_extensions()

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in _OPENED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _declare_extensions()

    @cached_property
    def reviser(self) -> "RecordReviser":
        """Opened on first use, since loading a saved pipeline changes where its files are."""
        from typelink.labels import LABEL_MAPS
        from typelink.reviser import RecordReviser
        from typelink.tools.spacy import recognisers

        arguments = dict(self._arguments)
        if arguments["labels"] is None:  # a recogniser takes on the labels that rules set before it
            ruled = {label for ruler in self._rulers() for label in ruler.labels}
            own = {label for ner in recognisers(self.nlp) for label in ner.labels}
            own -= ruled.difference(*(each.labels() for each in LABEL_MAPS.values()))
            fitting = (name for name, each in LABEL_MAPS.items() if own and own <= each.labels())
            arguments["labels"] = next(fitting, None)
        return RecordReviser(**arguments)

    @cached_property
    def _annotator(self) -> "Annotator":
        from typelink.tools import Annotator, SpacyLinker
        from typelink.tools.choose import make_linker

        linker: Any = self._linker
        if linker is None and self._alternatives:
            kbs = (pipe.kb for _, pipe in self.nlp.pipeline if isinstance(pipe, EntityLinker))
            linker = next((kb for kb in kbs if isinstance(kb, InMemoryLookupKB)), None)
        if isinstance(linker, InMemoryLookupKB):
            linker = SpacyLinker(linker)
        elif isinstance(linker, str):
            if linker.lower().startswith("python:"):  # loading a pipeline must not import code
                raise InputError("register your linker with spaCy, and name it as {'@misc': NAME}")
            linker = make_linker(linker, self.reviser)
        return Annotator(None, linker, self.reviser)

    def __call__(self, doc: Doc) -> Doc:
        """Revise one doc in place."""
        self._revise([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Revise many, a batch at a time."""
        for batch in minibatch(docs, batch_size):
            self._revise(batch)
            yield from batch

    def to_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> None:
        """Copy the files that the config names, so that the folder works anywhere."""
        from typelink.kb import kb_files

        _ = self.reviser  # a config that cannot be opened is not worth saving
        Path(path).mkdir(parents=True, exist_ok=True)
        for role in _FILES:
            named = self._arguments.get(role)
            files = kb_files(named) if role == "kb" and named else _listed(named)
            for number, source in enumerate(files):
                stem, target = _stem(role, number), None
                earlier = _saved(path, stem)
                if source is not None and Path(source).is_file():
                    packed = plain_name(source).name != Path(source).name
                    target = Path(path, stem + (Path(source).suffix if packed else ""))
                    with replacing(target) as partial:
                        shutil.copyfile(source, partial)
                if earlier is not None and earlier != target:
                    earlier.unlink()

    def from_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> "Component":
        """Use the saved copies in place of the files that the config names."""
        for role in _FILES:
            files = _listed(self._arguments.get(role))
            for number in range(len(files)):
                if saved := _saved(path, _stem(role, number)):
                    files[number] = str(saved.resolve())
                    self._arguments[role] = files if len(files) > 1 else files[0]
        for name in _OPENED:
            vars(self).pop(name, None)
        return self

    def _revise(self, docs: list[Doc]) -> None:
        from typelink.tools.spacy import type_scores

        groups = [doc.ents for doc in docs]
        entities = [entity for group in groups for entity in group]
        labels = [entity.label_ for entity in entities]
        types = iter(type_scores(self.nlp, entities) if self._alternatives else labels)
        batch = [self._record(*each, types) for each in zip(docs, groups, strict=True)]
        mentions = [mention for record, _ in batch for mention in record["mentions"]]
        chosen = []
        for mention, own in zip(mentions, map(self._own_links, entities), strict=True):
            if isinstance(own, str):
                chosen.append((mention, own))
            elif own:
                mention["links"] = own
        self._annotator.link(batch)
        kind = self._arguments.get("link_scores")
        favour(chosen, self.reviser.kb, kind)
        revised = self.reviser.revise_entries([check(*each) for each in batch])
        for doc, group, record in zip(docs, groups, revised, strict=True):
            self._write(doc, group, record["mentions"], kind)

    def _record(
        self, doc: Doc, entities: Sequence[Span], types: Iterator[Candidates]
    ) -> tuple[Record, str]:
        text = doc.text if entities else ""
        ruled = set(self._ruled(doc)) if self._lock_rules and entities else ()
        mentions = []
        for entity in entities:
            start, end = entity.start_char, entity.end_char
            mention = {"start": start, "end": end, "text": text[start:end], "types": next(types)}
            locked = entity._.typelink_locked
            if locked is None and (entity.start, entity.end, entity.label_) in ruled:
                locked = ["type"]
            mentions.append(mention | {"locked": locked} if locked else mention)
        return {"text": text, "mentions": mentions}, f"the doc {text[:40]!r}"

    def _ruled(self, doc: Doc) -> Iterator[tuple[int, int, str]]:
        """What the pipeline's rules match. A doc does not record who set an entity."""
        for pipe in self._rulers():
            if isinstance(pipe, EntityRuler):
                for match, start, end in pipe.match(doc):
                    yield start, end, doc.vocab.strings[match].rsplit(pipe.ent_id_sep, 1)[0]
            else:
                yield from ((span.start, span.end, span.label_) for span in pipe.match(doc))

    def _rulers(self) -> Iterator[EntityRuler | SpanRuler]:
        for _, pipe in self.nlp.pipeline:
            if isinstance(pipe, EntityRuler) or (
                isinstance(pipe, SpanRuler) and pipe.annotate_ents
            ):
                yield pipe

    def _own_links(self, entity: Span) -> Candidates:
        """What the pipeline has linked: one entity, or its own linker's candidates."""
        if self._extension is None:
            return entity.kb_id_ or None
        if not Span.has_extension(self._extension):
            raise InputError(
                f"spans have no extension {self._extension!r}; add the component that sets it "
                "before typelink, or correct link_extension"
            )
        return read_links(entity._.get(self._extension), self._extension)

    def _write(
        self, doc: Doc, entities: Sequence[Span], mentions: list[Record], kind: str | None
    ) -> None:
        """Spans are views, so an entity changes only when a new span is set."""
        spans = []
        for entity, mention in zip(entities, mentions, strict=True):
            before = mention["link"]
            if before is None or "link" in mention["changed"]:
                before = next(iter(ranked(mention.get("links"), kind)), None)
            entity._.typelink = mention | {"original": {"type": entity.label_, "link": before}}
            link = mention["link"] or (NIL if mention["link_status"] == "nil" else "")
            if self._extension is not None:
                held = entity._.get(self._extension)
                if is_single(held) and mention["link"] != self._own_links(entity):
                    entity._.set(self._extension, mention["link"])
            if (mention["type"], link) != (entity.label_, entity.kb_id_):
                spans.append(
                    Span(
                        doc,
                        entity.start,
                        entity.end,
                        mention["type"],
                        kb_id=link,
                        span_id=entity.id,
                    )
                )
        if spans:
            doc.set_ents(spans, default="unmodified")


def _declare_extensions() -> None:
    for name in ("typelink", "typelink_locked"):
        if not Span.has_extension(name):
            Span.set_extension(name, default=None)


def _listed(named: Any) -> list[Any]:
    return list(named) if isinstance(named, list | tuple) else [named]


def _stem(role: str, number: int) -> str:
    return f"{role}{number + 1}" if number else role


def _saved(folder: StrPath, role: str) -> Path | None:
    return next((file for file in Path(folder).glob(f"{role}*") if file.stem == role), None)

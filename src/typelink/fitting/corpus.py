"""The documents that a model is fitted on: candidates and gold answers, joined by id and span."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

from msgspec import UNSET

from typelink.errors import InputError
from typelink.io import jsonl
from typelink.io.dataframes import documents
from typelink.io.files import StrPath
from typelink.model.file import FittedInput
from typelink.records import Entry, Mention, Record, check_all

Input = StrPath | Iterable[Record]


class Example(NamedTuple):
    """A document of candidates, with the gold answer for each mention that has one."""

    entry: Entry
    answers: list[Mention | None]


class Corpus(NamedTuple):
    gold: list[Entry]
    examples: list[Example]
    sources: list[FittedInput]


def load(
    gold: Sequence[Input] | StrPath, candidates: Sequence[Input] | StrPath, corrected: bool = False
) -> Corpus:
    """Read the inputs. Where several gold files hold an id, the n-th candidates take the n-th.

    Candidates that are `corrected` need no gold.
    """
    gold, candidates = _inputs(gold), _inputs(candidates)
    gold_files = [_read(each) for each in gold]
    for entry in chain.from_iterable(gold_files):
        for mention, given in zip(entry.mentions, entry.record["mentions"] or (), strict=True):
            if isinstance(given.get("role"), str):  # the answer, as `type` is to `types`
                mention.roles = given["role"]
    candidate_files = [_read(each) for each in candidates]
    sources = [
        FittedInput(
            _name(each),
            role,
            len(entries),
            sum(len(entry.mentions) for entry in entries),
            checksum(each),
        )
        for role, inputs, files in (
            ("gold", gold, gold_files),
            ("candidates", candidates, candidate_files),
        )
        for each, entries in zip(inputs, files, strict=True)
    ]
    for source, entries in zip(sources, gold_files, strict=False):
        if not any(m.type or m.link is not UNSET for entry in entries for m in entry.mentions):
            raise InputError(
                f"{source.name}: no mention has a 'type' or a 'link', so this is not gold data; "
                "pass the tools' output with --candidates"
            )
    indexes = [_by_id(entries) for entries in gold_files] if candidates else []
    examples = []
    for number, entries in enumerate(candidate_files):
        name = sources[len(gold) + number].name
        if not any(m.types or m.links for entry in entries for m in entry.mentions):
            raise InputError(
                f"{name}: no mention has 'types' or 'links'; pass gold data with --gold"
            )
        preferred = indexes[number : number + 1] + indexes
        joined = [Example(entry, _answers(entry, preferred)) for entry in entries]
        if gold and not corrected and not any(any(example.answers) for example in joined):
            raise InputError(
                f"{name}: no mention has the document id and the offsets of a gold mention; "
                "give candidates for the gold documents, or leave out --gold"
            )
        examples += joined
    return Corpus([entry for entries in gold_files for entry in entries], examples, sources)


def _inputs(given: Sequence[Input] | StrPath) -> Sequence[Input]:
    """One path, or one list of records, as a list of inputs."""
    if isinstance(given, str | os.PathLike):
        return [given]
    inputs = list(documents(given))
    return [cast(Input, inputs)] if inputs and isinstance(inputs[0], dict) else inputs


def _read(source: Input) -> list[Entry]:
    return list(
        jsonl.read(source)
        if isinstance(source, str | os.PathLike)
        else check_all(documents(source))
    )


def _name(source: Input) -> str:
    """A file without its folders, since models get shared."""
    return Path(source).name if isinstance(source, str | os.PathLike) else "records"


def checksum(source: Input) -> str | None:
    """A file's SHA-256. Records and pipes have none."""
    if not isinstance(source, str | os.PathLike) or not Path(source).is_file():
        return None
    with Path(source).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _by_id(entries: list[Entry]) -> dict[str, Entry]:
    index: dict[str, Entry] = {}
    for entry in entries:
        if entry.document.id is None:
            raise InputError(f"{entry.place}: gold needs an 'id' to be matched with candidates")
        if (other := index.setdefault(str(entry.document.id), entry)) is not entry:
            raise InputError(
                f"{entry.place}: the id {entry.document.id!r} is also at {other.place}; "
                "give each document its own"
            )
    return index


def _answers(entry: Entry, indexes: list[dict[str, Entry]]) -> list[Mention | None]:
    name = str(entry.document.id)
    gold = next((index[name].mentions for index in indexes if name in index), [])
    by_span = {(mention.start, mention.end): mention for mention in gold}
    return [by_span.get((mention.start, mention.end)) for mention in entry.mentions]

"""AIDA CoNLL-YAGO: CoNLL-2003's words and types, joined with AIDA's links by word number."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from typelink.errors import InputError
from typelink.formats.draft import Draft
from typelink.formats.options import FormatOptions
from typelink.formats.places import parse_number
from typelink.formats.splitting import Context, RawDocument, tsv_rows
from typelink.io.files import StrPath, display_name
from typelink.records import NIL, Record, is_nil

SUFFIXES = (".train", ".testa", ".testb", "train.txt", "valid.txt", "dev.txt", "test.txt")
GOLD = True

_ANNOTATIONS = "AIDA-YAGO2-annotations.tsv"
_START = "-DOCSTART-"
_heading = re.compile(rf"{_START} \((\d+(test[ab])?)\b").match


class _Word(NamedTuple):
    gap: str
    """What comes before it: a space, or a line break where a sentence starts."""
    form: str
    label: str


def split(path: StrPath, options: FormatOptions) -> Iterator[RawDocument]:
    """The documents of one CoNLL file, each with its links."""
    source, documents = display_name(path), _conll(path)
    beside = sorted(Path(path).parent.glob(f"{_ANNOTATIONS}*"))
    annotations = options.annotations or (beside[0] if beside else None)
    if annotations is None:
        raise InputError(f"{source}: give {_ANNOTATIONS} with --annotations, or put it beside this")
    splits = _links(annotations)
    links = next((each for each in splits if len(each) == len(documents)), None)
    if links is None:
        raise InputError(
            f"{source} has {len(documents)} documents, but the splits of {annotations} have "
            f"{', '.join(str(len(each)) for each in splits)}; use CoNLL-2003's files as they are"
        )
    for words, (name, found) in zip(documents, links.items(), strict=True):
        yield RawDocument(f"{source}, document {name}", (words, found), 20 * len(words), name)


def parse(raw: RawDocument, context: Context) -> Record:
    """One document. A mention runs to the next, as AIDA joins neighbours of one type."""
    words, links = raw.data
    starts, reached = [], 0
    for word in words:
        starts.append(reached + len(word.gap))
        reached = starts[-1] + len(word.form)
    draft = Draft("".join(word.gap + word.form for word in words))
    for first, link in links.items():
        if not 0 <= first < len(words) or not (label := words[first].label):
            raise InputError(
                f"AIDA links word {first}, which CoNLL does not tag as a name; "
                "use CoNLL-2003's files as they are"
            )
        last = first
        while last + 1 < len(words) and words[last + 1].label == label and last + 1 not in links:
            last += 1
        draft.add(starts[first], starts[last] + len(words[last].form), types=label, links=link)
    return draft.record()


def _conll(path: StrPath) -> list[list[_Word]]:
    documents: list[list[_Word]] = [[]]
    previous = 0
    for line, cells in tsv_rows(path):
        form, *tags = " ".join(cells).split()
        if form == _START and not _heading(cells[0]):
            documents.append([])
        elif tags and re.fullmatch(r"O|[A-Z]-\w+", tags[-1]):
            gap = "" if not documents[-1] else " " if line == previous + 1 else "\n"
            documents[-1].append(_Word(gap, form, tags[-1][2:]))
        else:
            raise InputError(
                f"{display_name(path)}, line {line}: {' '.join(cells)!r:.60} is not a word with "
                "its tag; name CoNLL-2003's eng.train, eng.testa or eng.testb, and give AIDA's "
                "file with --annotations"
            )
        previous = line
    return [words for words in documents if words]


def _links(path: StrPath) -> list[dict[str, dict[int, str]]]:
    """For each split and document, the link at the number of each mention's first word."""
    splits: dict[str | None, dict[str, dict[int, str]]] = {}
    links = None
    for line, cells in tsv_rows(path):
        if heading := _heading(cells[0]):
            links = splits.setdefault(heading[2], {}).setdefault(heading[1], {})
        elif links is not None and (
            (len(cells) == 2 and is_nil(cells[1])) or "/wiki/" in "".join(cells[2:3])
        ):
            word = parse_number(cells[0], f"{path}, line {line}: the word's number")
            links[word] = cells[2].partition("/wiki/")[2] if cells[2:] else NIL
        else:
            raise InputError(
                f"{path}, line {line}: {' '.join(cells)!r:.60} is not a row of {_ANNOTATIONS}"
            )
    return list(splits.values())

"""TAC-KBP entity linking: links with a file of queries (2009-2014), or one table (from 2015)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from typelink.errors import InputError
from typelink.formats.draft import Draft, Span
from typelink.formats.gold.neleval import Answer, mention_fields
from typelink.formats.locate import locate
from typelink.formats.markup import Element, parse_xml
from typelink.formats.options import FormatOptions
from typelink.formats.places import MissingTextError, in_place, parse_number
from typelink.formats.splitting import Context, RawDocument, tsv_rows, whole_file
from typelink.io.files import StrPath, display_name
from typelink.records import Record

SUFFIXES = (".tab", ".tsv")
GOLD = True

_placed = re.compile(r"(.+?): ?(\d{1,12}) ?- ?(\d{1,12})").fullmatch
_is_score = re.compile(r"[01](\.\d+)?").fullmatch


class _Query(NamedTuple):
    document: str
    name: str
    span: Span | None


def split(path: StrPath, options: FormatOptions) -> Iterator[RawDocument]:
    """Each document's queries with their answers."""
    source = display_name(path)
    queries = None if options.queries is None else _queries(options.queries)
    documents: dict[str, dict[_Query, list[Answer]]] = defaultdict(lambda: defaultdict(list))
    for line, cells in tsv_rows(path):
        if cells[0].lower() == "query_id":
            continue
        if queries is not None and cells[0] in queries and len(cells) > 1:
            query, (link, label, score, *_) = queries[cells[0]], [*cells[1:], "", ""]
        elif queries is None and len(cells) > 5 and (span := _placed(cells[3])):
            query = _Query(span[1], cells[2], (int(span[2]), int(span[3]) + 1))
            link, label, _, score, *_ = [*cells[4:], "", ""]
        else:
            wanted = "a query's id, link and type" if queries else "a row of the 2015 table"
            remedy = (
                f"check it against {options.queries}" if queries else "before 2015, give --queries"
            )
            raise InputError(
                f"{source}, line {line}: {' '.join(cells)!r:.80} is not {wanted}; {remedy}"
            )
        answer = link, float(score) if _is_score(score) else None, label
        documents[query.document][query].append(answer)
    for name, found in documents.items():
        yield RawDocument(f"{source}, document {name}", dict(found), 80 * len(found), name)


def parse(raw: RawDocument, context: Context) -> Record:
    """One document. A query with no offsets takes its name's first occurrence."""
    draft = Draft(text := context.text)
    for query, answers in raw.data.items():
        if query.span is None and text is None:
            raise MissingTextError(
                "the queries have no offsets; give the source documents with --text"
            )
        start, end = query.span or next(locate(text or "", [(query.name, None)]))
        name = query.name if end - start == len(query.name) else None  # else markup lies within
        draft.add(start, end, name, **mention_fields(answers))
    return draft.record(partial=True, link_spelling="given")


def _queries(path: StrPath) -> dict[str | None, _Query]:
    file, queries = whole_file(path), {}
    with in_place(file.place):
        for query in parse_xml(file.data, ("kbpentlink",), "a file of queries").iter("query"):
            with in_place(f"{file.place}, line {query.sourceline}"):
                queries[query.get("id")] = _query(query)
    return queries


def _query(element: Element) -> _Query:
    document, name, begin, last = (
        element.findtext(tag, "").strip() for tag in ("docid", "name", "beg", "end")
    )
    if not document or not name:
        raise InputError("the query has no <docid> or no <name>")
    if not begin:
        return _Query(document, name, None)
    start, end = parse_number(begin, "<beg>"), parse_number(last, "<end>")
    return _Query(document, name, (start, end if end - start == len(name) else end + 1))

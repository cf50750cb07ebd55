"""The MEANTIME corpus in CAT XML: named persons, organisations and places."""

import io
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator

from typelink.errors import InputError
from typelink.formats.draft import Draft, Span
from typelink.formats.markup import Element, parse_xml
from typelink.formats.options import FormatOptions
from typelink.formats.splitting import MAX_FILE_BYTES, Context, RawDocument, whole_file
from typelink.io.files import StrPath
from typelink.kb.identifiers import entity_key
from typelink.records import NIL, Record, is_nil

SUFFIXES = (".xml",)
GOLD = True

_TYPES = {"PER", "ORG", "LOC"}
_NAMED = {"NAM", "PRE.NAM"}


def split(path: StrPath, options: FormatOptions) -> Iterator[RawDocument]:
    """One article, or those of the release's archive that have links."""
    file = whole_file(path)
    if not file.data.startswith(b"PK"):
        yield file
        return
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            names = sorted(name for name in archive.namelist() if name.endswith(".xml"))
            for name in [name for name in names if "cross-doc" in name] or names:
                with archive.open(name) as member:
                    data = member.read(MAX_FILE_BYTES)
                yield RawDocument(f"{file.place}, {name}", data, len(data))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{file.place}: the archive cannot be read ({error}); fetch it again"
        ) from None


def parse(raw: RawDocument, context: Context) -> Record:
    """One article, with a space between words and a line for each sentence."""
    root = parse_xml(raw.data, ("Document",), "CAT XML")
    text, words = _text(root)
    draft = Draft(text, root.get("doc_id"))
    marks = {mark.get("m_id"): mark for mark in root.iterfind("Markables/*")}
    entities = {name: mark for name, mark in marks.items() if mark.tag == "ENTITY"}
    has_links = any(entity.get("instance_id") for entity in entities.values())

    spans: dict[str | None, Span] = {}
    chains = defaultdict(list)
    for _, source, target in _relations(root, "REFERS_TO"):
        mention, entity = marks.get(source), entities.get(target)
        if mention is None or entity is None:
            continue
        anchors = [words[name] for each in mention if (name := each.get("t_id")) in words]
        if anchors and mention.get("syntactic_type") in _NAMED and entity.get("ent_type") in _TYPES:
            span = spans[source] = min(anchors)[0], max(anchors)[1]
            reference = entity.get("external_ref", "")
            link = NIL if is_nil(reference.strip()) else entity_key(reference)
            draft.add(*span, types=entity.get("ent_type"), links=link if has_links else None)
            chains[target].append((span, None))
    for chain in chains.values():
        draft.chain(chain)
    for relation, source, target in _relations(root, "HAS_PARTICIPANT"):
        predicate = marks[source].get("pred") if source in marks else None
        if predicate and target in spans and (role := relation.get("sem_role")):
            draft.role(spans[target], f"{predicate.lower()}:{role}")
    return draft.record(partial=True)


def _text(root: Element) -> tuple[str, dict[str | None, Span]]:
    parts: list[str] = []
    words, reached, sentence = {}, 0, None
    for token in root.iterfind("token"):
        gap = "" if not parts else " " if token.get("sentence") == sentence else "\n"
        parts.append(gap + (token.text or ""))
        words[token.get("t_id")] = reached + len(gap), reached + len(parts[-1])
        reached, sentence = reached + len(parts[-1]), token.get("sentence")
    return "".join(parts), words


def _relations(root: Element, kind: str) -> Iterator[tuple[Element, str | None, str | None]]:
    for relation in root.iterfind(f"Relations/{kind}"):
        if (target := relation.find("target")) is not None:
            for source in relation.iterfind("source"):
                yield relation, source.get("m_id"), target.get("m_id")

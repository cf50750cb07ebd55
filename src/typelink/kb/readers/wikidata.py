"""Wikidata's JSON dump: an array, or plain lines, with one entity a line."""

from typing import Any

import msgspec
from msgspec.structs import astuple

from typelink.kb.facts import Facts, Rank
from typelink.kb.identifiers import is_qid, title_key
from typelink.kb.readers.skipping import Skipped
from typelink.kb.readers.streams import Stream

_NOT_AN_ENTITY = "not a whole Wikidata entity on one line, nor JSON-LD or OBO Graphs"
_Empty = tuple[()]  # how old dumps write an empty map


class _Item(msgspec.Struct):
    id: str = ""
    number: int = msgspec.field(default=0, name="numeric-id")


class _Value(msgspec.Struct):
    value: _Item


class _Snak(msgspec.Struct):
    datavalue: _Value | None = None


class _Statement(msgspec.Struct):
    mainsnak: _Snak
    rank: str = "normal"


class _Claims(msgspec.Struct):
    P31: tuple[_Statement, ...] = ()
    P279: tuple[_Statement, ...] = ()


class _Sitelink(msgspec.Struct):
    title: str


class _Text(msgspec.Struct):
    value: str


class _Entity(msgspec.Struct):
    id: str
    claims: _Claims | _Empty = ()
    sitelinks: dict[str, _Sitelink] | _Empty = ()


def _named_entity(languages: list[str]) -> type[_Entity]:
    """An entity with its texts in these languages. Hundreds of others go unparsed."""
    names = {f"language{place}": language for place, language in enumerate(languages)}
    labels: Any = msgspec.defstruct("Labels", [(n, _Text, None) for n in names], rename=names)
    aliases: Any = msgspec.defstruct("Aliases", [(n, list[_Text], ()) for n in names], rename=names)
    shapes = {"labels": labels, "descriptions": labels, "aliases": aliases}
    fields = [(name, shape | _Empty, ()) for name, shape in shapes.items()]
    return msgspec.defstruct("NamedEntity", fields, bases=(_Entity,))  # type: ignore[return-value]


def read(stream: Stream, wanted: set[str], facts: Facts) -> None:
    """Take the truthy P31 and P279 statements, the sitelinks, names and descriptions."""
    languages = ["en", "mul", *sorted(facts.languages - {"en", "mul"})]
    decode = msgspec.json.Decoder(_named_entity(languages)).decode
    sites = {_site(language): language for language in sorted(facts.languages)}
    open_array, skipped = False, Skipped(stream)
    for first, chunk in stream.chunks():
        for number, line in enumerate(chunk.split(b"\n"), first):
            line = line.strip().removesuffix(b",")
            if line in (b"[", b"]"):
                open_array = line == b"["
            elif line:
                try:
                    entity = decode(line)
                except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                    skipped.add(number, f"{_NOT_AN_ENTITY} ({error})")
                    continue
                if is_qid(entity.id):
                    _take(entity, sites, wanted, facts)
                    if "labels" in wanted:
                        _take_names(entity, languages, wanted, facts)
                    if "descriptions" in wanted:
                        _take_description(entity, facts)
    skipped.finish()
    if open_array:
        raise stream.error(None, "the dump is cut short (no closing ]); fetch it again")


def _take(entity: Any, sites: dict[str, str], wanted: set[str], facts: Facts) -> None:
    if claims := entity.claims:
        if "types" in wanted and (classes := _truthy(claims.P31)):
            facts.add_types(entity.id, classes)
        if "taxonomy" in wanted and (parents := _truthy(claims.P279)):
            facts.add_parents(entity.id, parents)
    for site, language in sites.items():
        if site in entity.sitelinks and not wanted.isdisjoint(("same_as", "names")):
            facts.add_link("same_as", entity.id, title_key(entity.sitelinks[site].title, language))


def _take_names(entity: Any, languages: list[str], wanted: set[str], facts: Facts) -> None:
    labels = dict(zip(languages, astuple(entity.labels), strict=True)) if entity.labels else {}
    aliases = dict(zip(languages, astuple(entity.aliases), strict=True)) if entity.aliases else {}
    if label := next(filter(None, labels.values()), None):
        facts.add_label(entity.id, label.value, Rank.ENGLISH)
    for language in languages:
        if entity.claims and entity.claims.P279:  # only classes keep their aliases
            for alias in aliases.get(language, ()):
                facts.add_label(entity.id, alias.value, Rank.ALIAS)
        if "names" in wanted and _site(language) in entity.sitelinks:
            fame = len(entity.sitelinks)
            if label := labels.get(language) or labels.get("mul"):
                facts.add_name(label.value, entity.id, fame)
            for alias in aliases.get(language, ()):
                facts.add_name(alias.value, entity.id, fame / 2)


def _take_description(entity: Any, facts: Facts) -> None:
    texts = astuple(entity.descriptions) if entity.descriptions else ()
    if description := next(filter(None, texts), None):
        facts.add_description(entity.id, description.value)


def _site(language: str) -> str:
    return f"{language.replace('-', '_')}wiki"


def _truthy(statements: tuple[_Statement, ...]) -> list[str]:
    """The values of the preferred statements, or else of the normal ones."""
    best = "preferred" if any(s.rank == "preferred" for s in statements) else "normal"
    items = [
        s.mainsnak.datavalue.value for s in statements if s.rank == best and s.mainsnak.datavalue
    ]
    return [item.id or f"Q{item.number}" for item in items]

"""Wikidata's JSON dump: an array, or plain lines, with one entity a line."""

from functools import partial
from typing import Any

import msgspec

from typelink.errors import InputError
from typelink.kb.facts import Facts
from typelink.kb.identifiers import is_qid, title_key
from typelink.kb.readers.streams import Stream

MAX_LINE = 64 << 20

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


class _NamedEntity(_Entity):
    labels: dict[str, _Text] | _Empty = ()
    aliases: dict[str, list[_Text]] | _Empty = ()


def read(stream: Stream, wanted: set[str], facts: Facts) -> None:
    """Take the truthy P31 and P279 statements, the sitelinks and the names."""
    decode = msgspec.json.Decoder(_NamedEntity if "names" in wanted else _Entity).decode
    sites = {f"{language.replace('-', '_')}wiki": language for language in facts.languages}
    open_array = False
    for number, line in enumerate(iter(partial(stream.data.readline, MAX_LINE), b""), 1):
        if len(line) == MAX_LINE:
            raise stream.error(number, f"the line is over the limit of {MAX_LINE >> 20} MiB")
        line = line.strip().removesuffix(b",")
        if line in (b"[", b"]"):
            open_array = line == b"["
        elif line:
            try:
                entity = decode(line)
            except (msgspec.DecodeError, RecursionError) as error:
                raise stream.error(
                    number,
                    f"not a whole Wikidata entity ({error}); the dump is cut short, "
                    "or does not have one entity a line",
                ) from error
            if is_qid(entity.id):
                _take(entity, sites, wanted, facts)
    if open_array:
        raise InputError(f"{stream.name}: the dump is cut short (no closing ]); fetch it again")


def _take(entity: Any, sites: dict[str, str], wanted: set[str], facts: Facts) -> None:
    if claims := entity.claims:
        if "types" in wanted and (classes := _truthy(claims.P31)):
            facts.add_types(entity.id, classes)
        if "taxonomy" in wanted and (parents := _truthy(claims.P279)):
            facts.add_parents(entity.id, parents)
    for site, language in sites.items():
        if site not in entity.sitelinks:
            continue
        if not wanted.isdisjoint(("same_as", "names")):
            facts.add_link("same_as", entity.id, title_key(entity.sitelinks[site].title, language))
        if "names" in wanted:
            fame = len(entity.sitelinks)
            labels = entity.labels or {}
            if label := labels.get(language) or labels.get("mul"):
                facts.add_name(label.value, entity.id, fame)
            for alias in (entity.aliases or {}).get(language, ()):
                facts.add_name(alias.value, entity.id, fame / 2)


def _truthy(statements: tuple[_Statement, ...]) -> list[str]:
    """The values of the preferred statements, or else of the normal ones."""
    best = "preferred" if any(s.rank == "preferred" for s in statements) else "normal"
    items = [
        s.mainsnak.datavalue.value for s in statements if s.rank == best and s.mainsnak.datavalue
    ]
    return [item.id or f"Q{item.number}" for item in items]

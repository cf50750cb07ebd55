"""The entities and relations in a language model's reply. A layout that is unknown is refused."""

from typing import Any

from typelink.errors import InputError
from typelink.formats.tools import llm_items as items
from typelink.formats.tools.llm_delimited import rows_in
from typelink.formats.tools.llm_envelopes import contents
from typelink.formats.tools.llm_items import InText, ListedEntity, ListedRelation, fields_of
from typelink.formats.tools.loose_json import values_in
from typelink.kb.identifiers import is_qid
from typelink.records import NIL, Record

# Field names in lower case without separators.
# fmt: off
_ENTITIES = ("entities", "namedentities", "extractedentities", "extractions", "nodes", "ner")
_RELATIONS = ("relations", "relationships", "edges", "triples", "triplets")
_REPLIES = ("response", "output", "llmoutput", "modeloutput", "completion", "generatedtext",
            "reply", "answer", "result", "results", "predictions", "body", "data", "message",
            "content", "outputtext")
# fmt: on
_LISTS = ("annotations", "spans", "items", "mentions")
"""These hold the entities where they stand alone. Beside other lists, `items` is a type."""
_GROUPS = ("type", "category", "label")
_REMARKS = ("metadata", "notes", "reasoning", "summary", "explanation")
_HOLDERS = frozenset((*_ENTITIES, *_RELATIONS, *_REPLIES, *_LISTS[:-1], "choices", "messages"))


def is_item(value: Any) -> bool:
    """Whether a value is one entity or relation, as against a document or a list of them."""
    fields = fields_of(value) if isinstance(value, dict) else {}
    entity = items.is_typed(fields) and items.names_of(fields)
    return _HOLDERS.isdisjoint(fields) and bool(entity or items.relation_in(fields))


def is_document(value: Any) -> bool:
    """Whether a value holds a reply of its own, as against being a group within one."""
    fields = fields_of(value) if isinstance(value, dict) else {}
    if _HOLDERS.isdisjoint(fields):
        return False
    own = "text" in fields or "source" in fields or contents(value) is not None
    return own or fields.keys().isdisjoint(_GROUPS)


class Listing:
    """What a reply lists. The reply is text, decoded JSON, or an API's whole response."""

    def __init__(self, reply: Any, in_text: InText) -> None:
        self.entities: list[ListedEntity] = []
        self.relations: list[ListedRelation] = []
        self.unread: set[str] = set()
        """The fields that had a value of no use here."""
        self._in_text = in_text
        try:
            self._reply(reply)
        except RecursionError:
            raise InputError("the reply is nested too deeply; ask for a flat list") from None
        # In a list of triples, the ends are the entities.
        listed = {name for each in self.entities for name in (each.name, *each.keys)}
        ends = {end.name: end for each in self.relations for end in (each.subject, each.object)}
        self.entities += [
            e for e in ends.values() if not listed or (e.types and e.name not in listed)
        ]
        self.entities = [each for each in self.entities if each.name.strip()]

    def _reply(self, reply: Any) -> None:
        if isinstance(reply, str):
            parts: list[Any] | None = [rows] if (rows := rows_in(reply)) else values_in(reply)
        elif (parts := contents(reply)) is None:
            self._value(reply, None)
        for part in parts or ():
            self._reply(part)

    def _value(self, value: Any, label: str | None) -> None:
        """`label` is the type that the value stands under."""
        if isinstance(value, list):
            for item in value:
                self._item(item, label)
        elif isinstance(value, dict):
            self._object(value, label)
        elif isinstance(value, str) or (label and type(value) in (int, float)):
            self.entities.append(ListedEntity(str(value), label))
        elif value is not None or label is None:
            raise _unknown(value)

    def _item(self, item: Any, label: str | None) -> None:
        if isinstance(item, dict):
            self._object(item, label, listed=True)
        elif label is None and isinstance(item, list) and any(type(each) is str for each in item):
            self._row(item)
        else:
            self._value(item, label)

    def _row(self, row: list[Any]) -> None:
        """A name and its type, perhaps with offsets or a link."""
        cells = [cell for cell in row if isinstance(cell, str)]
        link = items.link(cells[2]) if cells[2:] else None
        linked = link in (None, NIL, cells[0]) or is_qid(link) or "_" in link or "://" in link
        if len(cells) not in (2, 3) or not linked:
            raise _unknown(row)
        name, kind = cells[:2] if self._names_come_first([cells[:2]]) else cells[1::-1]
        self.entities.append(ListedEntity(name, kind, link))

    def _object(self, value: Record, label: str | None, listed: bool = False) -> None:
        fields = fields_of(value)
        names = items.names_of(fields)
        plain = _HOLDERS.isdisjoint(fields)
        if relation := plain and not items.is_named(fields) and items.relation_in(fields):
            self.relations.append(relation)
        elif names and (
            plain or (listed and items.is_typed(fields) and fields.keys().isdisjoint(_ENTITIES))
        ):
            self.entities += items.entities_in(fields, names, label, self._in_text)
            self.unread.update(key for key in fields.keys() - items.ENTITY_FIELDS if fields[key])
        elif listed and "label" in fields and "properties" in value:
            self.unread.add("nodes with no name")  # such as neo4j-graphrag's chunks
        elif not self._held(fields, label):
            self._mapping(value, label, listed)

    def _held(self, fields: Record, label: str | None) -> bool:
        """Read the field that holds the entities or the reply, if there is one."""
        lists = {key for key, each in fields.items() if each and isinstance(each, list)}
        others = lists.difference(_RELATIONS, _REMARKS)
        keys = [key for key in _ENTITIES if key in fields]
        keys += [key for key in (*_REPLIES, *_LISTS) if key in fields and others <= {key}]
        key = next((key for key in keys if fields[key]), keys[0] if keys else None)
        if key is None:
            return False
        inner, group = fields[key], next(filter(None, map(fields.get, _GROUPS)), None)
        if key in _REPLIES or isinstance(inner, str):
            self._reply(inner)
        else:
            grouped = isinstance(group, str) and "text" not in fields
            self._value(inner or [], group if grouped else label)
        self._relations(fields)
        read = (key, *_RELATIONS, *_GROUPS)
        self.unread.update(name for name, each in fields.items() if each and name not in read)
        return True

    def _relations(self, fields: Record) -> None:
        for key in filter(fields.get, _RELATIONS):
            for item in fields[key] if isinstance(fields[key], list) else [fields[key]]:
                match item:
                    case [str(subject), str(label), str(target)]:
                        item = {"subject": subject, "label": label, "object": target}
                if relation := isinstance(item, dict) and items.relation_in(fields_of(item)):
                    self.relations.append(relation)
                else:
                    self.unread.add(key)

    def _mapping(self, value: Record, label: str | None, listed: bool) -> None:
        """An object whose keys are types or names. In a list, it has just one."""
        self._relations(fields_of(value))
        self.unread.update(key for key in value if items.plain_name(key) in _REMARKS)
        pairs = {
            key: each
            for key, each in value.items()
            if items.plain_name(key) not in _RELATIONS + _REMARKS
            and not key.endswith(("_attributes", "_index"))  # as LangExtract asks for them
        }
        texts = [[key, each] for key, each in pairs.items() if isinstance(each, str)]
        if listed and texts and (label or len(pairs) > 1 or texts[0][0] in ("id", *_GROUPS)):
            raise _unknown(value)
        if any(isinstance(each, list | dict) for each in pairs.values()):
            for key, inner in pairs.items():
                self._keyed(key, inner, label)
        elif pairs:
            first = self._names_come_first(texts)
            found = [ListedEntity(a, b) if first else ListedEntity(b, a) for a, b in texts]
            # Half of the values can be in the text if this is an entity in another language.
            needed = 1 if first else len(pairs) // 2 + 1
            if not listed and sum(self._in_text(each.name) for each in found) < needed:
                raise _unknown(value)
            self.entities += found

    def _keyed(self, key: str, inner: Any, label: str | None) -> None:
        fields = fields_of(inner) if isinstance(inner, dict) else {}
        if items.is_typed(fields) and not items.names_of(fields):
            self.entities += items.entities_in(fields, [key], label, self._in_text)
        elif isinstance(inner, list | dict) or (isinstance(inner, str) and self._in_text(inner)):
            self._value(inner, key)
        elif inner:
            self.unread.add(key)

    def _names_come_first(self, pairs: list[list[str]]) -> bool:
        """The names are the side that is in the text, or else the side that is capitalised."""
        first, second = (
            (sum(map(self._in_text, side)), sum(map(str.istitle, side)))
            for side in ({pair[0] for pair in pairs}, {pair[1] for pair in pairs})
        )
        return first >= second or not second[0]


def _unknown(value: Any) -> InputError:
    return InputError(
        f"no entities can be read from {value!r:.80}; "
        'ask for a list such as [{"name": "Oslo", "type": "city"}]'
    )

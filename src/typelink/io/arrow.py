"""Records from Arrow's columns, and back. Each row is a document.

Arrow gives every row every field, so there a null means that the field is absent. Only `link`
keeps its null, for NIL, where it is a choice or gold.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, repeat
from typing import Any

import msgspec

from typelink.errors import InputError, import_extra
from typelink.io.dataframes import no_column, note_ties
from typelink.io.decoding import decode
from typelink.records import Record, plain_value

pa = import_extra("pyarrow", "dataframes")
pc = import_extra("pyarrow.compute", "dataframes")

_TEXT, _NUMBER = pa.string(), pa.float64()
_NAMES = pa.list_(_TEXT)
_PAIR = [("type", _TEXT), ("link", _TEXT)]
_SIDE = pa.struct([*_PAIR, ("agreed", _NAMES), ("clashed", _NAMES)])
_FACTOR = pa.struct(
    [("source", _TEXT), ("effect", _NUMBER), ("text", _TEXT), ("mention", pa.int64())]
)

RESULT_TYPES = {
    "type": _TEXT,
    "link": _TEXT,
    "link_status": _TEXT,
    "confidence": _NUMBER,
    "changed": _NAMES,
    "entity_id": _TEXT,
    "link_source": _TEXT,
    "flags": _NAMES,
    "pairs": pa.list_(pa.struct([*_PAIR, ("score", _NUMBER)])),
    "explanation": pa.struct(
        [("reason", _TEXT), ("factors", pa.list_(_FACTOR)), ("chosen", _SIDE), ("tools", _SIDE)]
    ),
    "role": _TEXT,
    "roles": _NAMES,
    "label": _TEXT,
}
"""The types of the fields that revising adds, so that a schema never depends on the data."""

_MAPS = ("types", "links", "roles", "labels", "link_names", "link_descriptions", "classes")
_encode = msgspec.json.Encoder(enc_hook=str).encode  # `str` for pandas' timestamps


def holds_json(table: Any) -> bool:
    """Whether each row is one JSON text in the column `record`, as on Ray."""
    return "record" in table.schema.names and "mentions" not in table.schema.names


def to_records(
    table: Any, fields: Iterable[str] | None = None, needed: str = "mentions"
) -> list[Record]:
    """The rows of a table or a batch, with some of their fields or all."""
    names = table.schema.names
    if needed not in names:
        raise no_column(names, needed)
    if fields is not None:
        names = [name for name in names if name in fields]
    records = _objects(len(table), names, [_whole(table[name]) for name in names])
    for record in records if "mentions" in names else ():
        record.setdefault("mentions", None)
    return records


def to_lines(table: Any) -> list[bytes]:
    """Each row as JSON."""
    if holds_json(table):
        return table["record"].cast(pa.large_binary()).fill_null(b"null").to_pylist()  # type: ignore[no-any-return]
    needed = "text" if "text" in table.schema.names else "mentions"
    return list(map(_encode, to_records(table, needed=needed)))


def from_records(records: Sequence[Record]) -> Any:
    """A table with a column for each field. Candidates become maps, which keep their order."""
    names = dict.fromkeys(chain.from_iterable(records))
    return pa.table({name: to_array([each.get(name) for each in records], name) for name in names})


def to_array(values: list[Any], name: str) -> Any:
    """One field's values as an array of the type that they call for."""
    kinds = set(map(type, values)) - {type(None)}
    if name == "entity_id":
        return _ids(values)
    nulls = pa.array([each is None for each in values], pa.bool_())
    if kinds == {list}:
        inner = to_array([member for each in values for member in each or ()], f"{name}[]")
        return pa.ListArray.from_arrays(_offsets(values), inner, mask=nulls)
    if kinds == {dict} and name in _MAPS:
        keys = pa.array([key for each in values for key in each or ()], _TEXT)
        items = to_array([item for each in values if each for item in each.values()], f"{name}[]")
        return pa.MapArray.from_arrays(_offsets(values), keys, items, mask=nulls)
    if kinds == {dict}:
        fields = from_records([each or {} for each in values])
        if not fields.num_columns:  # which Parquet cannot store
            return pa.nulls(len(values))
        columns = list(map(_whole, fields.columns))
        return pa.StructArray.from_arrays(columns, fields.column_names, mask=nulls)
    try:
        return pa.array(plain_value(values) if msgspec.Raw in kinds else values)
    except (pa.ArrowException, OverflowError) as error:
        raise mixed_types(f"{name!r}: {error}") from None


def mixed_types(detail: object) -> InputError:
    """The refusal of a field whose values have no common type."""
    return InputError(
        f"the values of a field do not fit one column ({detail}); give them one type, or write "
        "JSON Lines"
    )


def result_fields(arguments: dict[str, Any]) -> list[str]:
    """The fields that a reviser with these arguments may add to a mention."""
    flags = arguments.get("flag_only") or arguments.get("flag_below") is not None
    return [
        *("type", "link", "link_status", "confidence", "changed", "entity_id", "link_source"),
        *(["flags"] if flags else []),
        *(["pairs", "explanation"] if arguments.get("explain") else []),
    ]


def with_results(table: Any, revised: Sequence[Record], fields: Sequence[str]) -> Any:
    """The table with these result fields added to its mentions, and its layers' choices.

    Whatever else it holds stays as it is, with its type.
    """
    if holds_json(table):
        texts = pa.array(list(map(_encode, revised)), pa.large_string())
        return table.set_column(table.schema.names.index("record"), "record", texts)
    for column, added, needed in (
        ("mentions", fields, None),
        ("mentions", ["role"], "roles"),
        ("relations", ["label"], None),
        ("frames", ["roles"], None),
    ):
        if column in table.schema.names:
            members = [each for record in revised for each in record.get(column) or ()]
            array = _extended(_whole(table[column]), members, added, needed)
            table = table.set_column(table.schema.names.index(column), column, array)
    return table


def _extended(lists: Any, members: list[Record], added: Sequence[str], needed: str | None) -> Any:
    if not _is_list(lists.type):
        return lists
    inner = lists.flatten()
    if _is_json(inner.type):
        inner = pa.array(list(map(_encode, members)), inner.type.storage_type).cast(inner.type)
    else:
        own = list(inner.type) if pa.types.is_struct(inner.type) else []
        columns = {field.name: inner.field(field.name) for field in own}
        if needed and needed not in columns:
            return lists
        for name in RESULT_TYPES.keys() - {"role", "roles", "label"} if "type" in added else ():
            columns.pop(name, None)  # an earlier run's
        for name in added:
            values = list(map(dict.get, members, repeat(name)))
            is_id = name == "entity_id"
            columns[name] = _ids(values) if is_id else pa.array(values, RESULT_TYPES[name])
        inner = pa.StructArray.from_arrays(list(columns.values()), list(columns))
    ends = accumulate(_lengths(lists), initial=0)
    kind = pa.LargeListArray if pa.types.is_large_list(lists.type) else pa.ListArray
    return kind.from_arrays(list(ends), inner, mask=lists.is_null())


def _ids(values: list[Any]) -> Any:
    """A user's own ids may be numbers, and share a column with links."""
    return pa.array([None if each is None else str(each) for each in values], _TEXT)


def _values(array: Any) -> list[Any]:
    """An array's values. Going by columns is several times faster than `to_pylist`."""
    kind = array.type
    if _is_json(kind):
        texts = array.storage.cast(pa.large_binary()).to_pylist()
        return [text and decode(text, "a JSON column") for text in texts]
    if pa.types.is_struct(kind):
        values: list[Any] = _objects(len(array), [field.name for field in kind], array.flatten())
    elif pa.types.is_map(kind):
        entries = array.view(pa.list_(kind.field(0)))
        keys, items = entries.flatten().flatten()
        values = _grouped(dict, zip(_shared(keys), _values(items), strict=True), entries)
    elif _is_list(kind):
        values = _grouped(list, iter(_values(array.flatten())), array)
    else:
        return array.to_pylist()  # type: ignore[no-any-return]
    if array.null_count:
        for at in pc.indices_nonzero(array.is_null()).to_pylist():
            values[at] = None
    return values


def _grouped(kind: type, members: Iterator[Any], lists: Any) -> list[Any]:
    return list(map(kind, map(islice, repeat(members), _lengths(lists))))


def _lengths(lists: Any) -> list[int]:
    return pc.list_value_length(lists).fill_null(0).to_pylist()  # type: ignore[no-any-return]


def _shared(keys: Any) -> Iterator[Any]:
    """A map's keys, each made and hashed once however often it comes."""
    coded = keys.dictionary_encode()
    return map(coded.dictionary.to_pylist().__getitem__, coded.indices.to_pylist())


def _objects(count: int, names: list[str], columns: list[Any]) -> list[Record]:
    """Dicts from columns. A struct of scores may have thousands, each nearly all null."""
    objects: list[Record] = [{} for _ in range(count)]
    is_choice = "link_status" in names or "links" not in names
    for name, column in zip(names, columns, strict=True):
        if not column.null_count or (name == "link" and is_choice and "start" in names):
            owners = objects
        elif column.null_count == count:
            continue
        else:
            valid = pc.indices_nonzero(column.is_valid())
            owners, column = [objects[at] for at in valid.to_pylist()], column.take(valid)
        values = _values(column)
        if name in ("types", "links") and pa.types.is_struct(column.type):
            note_ties(values)
        for owner, value in zip(owners, values, strict=True):
            owner[name] = value
    return objects


def _offsets(values: list[Any]) -> Any:
    return pa.array(accumulate((len(each or ()) for each in values), initial=0), pa.int32())


def _whole(column: Any) -> Any:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def _is_list(kind: Any) -> bool:
    types = pa.types
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def _is_json(kind: Any) -> bool:
    return isinstance(kind, pa.JsonType)

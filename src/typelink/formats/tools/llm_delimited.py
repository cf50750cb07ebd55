"""The rows that GraphRAG and LightRAG ask a model for, as the JSON that says the same."""

import re

from typelink.errors import InputError
from typelink.records import Record

_END = "<|COMPLETE|>"
_SEPARATOR = r"<\|(?:#\|)?>"
_ROW_START = r"(?:^|(?<=##))[-* \t]*(?:\d+\. )?"
_KIND = "entity|relationship|relation|content_keywords"
_ROW = re.compile(rf'(?im){_ROW_START}(\()?"?({_KIND})"?{_SEPARATOR}')
_GRAPHRAG_END = re.compile(r"\)\s*(?:##|\n|\Z)").search


def rows_in(reply: str) -> Record | None:
    """A reply's entities and relations, if it is written as such rows."""
    body, ended, _ = "\n".join(reply.splitlines()).partition(_END)
    before, *parts = _ROW.split(body)
    if not parts and (not ended or body.strip()):
        return None
    entities, relations, between = [], [], [before]
    for bracket, kind, row in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        closed = _GRAPHRAG_END(row) if bracket else None
        end = closed.start() if closed else len(row.partition("\n")[0])
        between.append(row[end:])
        row = row[:end]
        cells = [cell.strip().strip('"') for cell in re.split(_SEPARATOR, row)]
        match kind.lower(), cells:
            case _ if bracket and not closed:
                raise _broken(kind, row)
            case "content_keywords", _:
                pass
            case "entity", [name, label, description]:
                entities.append({"name": name, "type": label, "description": description})
            case _, [source, target, description, *keywords, _] if bracket:  # then a strength
                relations.append(_relation(source, target, "".join(keywords), description))
            case _, [source, target, keyword, description]:
                relations.append(_relation(source, target, keyword, description))
            case _:
                raise _broken(kind, row)
    if stray := next(filter(re.compile(_SEPARATOR).search, between), None):
        raise _broken("row", stray.strip())
    return {"entities": entities, "relations": relations}


def _relation(source: str, target: str, keywords: str, description: str) -> Record:
    return {"source": source, "target": target, "keywords": keywords, "description": description}


def _broken(kind: str, row: str) -> InputError:
    return InputError(
        f"the {kind} {row!r:.80} is cut short, or is no row of GraphRAG's or LightRAG's; "
        "ask the model again"
    )

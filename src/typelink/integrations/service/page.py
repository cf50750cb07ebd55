"""The OpenAPI description as a page. Unlike the usual viewers, it loads nothing from elsewhere."""

import json
import shlex
from html import escape
from typing import Any

from typelink.integrations.service.openapi import EXAMPLE, EXAMPLE_REPLY

_STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
body { overflow-wrap: anywhere }
h2 { margin-top: 2.5rem }
h3 { margin: 2rem 0 0 }
p { margin: .5rem 0 }
table { border-collapse: collapse; width: 100%; table-layout: fixed }
tr { border-top: 1px solid #8884 }
th, td { padding: .3rem 1rem .3rem 0; vertical-align: top }
th { text-align: left; width: 11rem }
code, pre { font-size: .85rem }
pre { background: #8882; padding: .6rem; white-space: pre-wrap }
@media (max-width: 40rem) {
  tr { display: block; padding: .4rem 0 }
  th, td { display: block; padding: 0; width: auto }
}
"""


def render(description: dict[str, Any], address: str, loaded: dict[str, str]) -> str:
    """What is loaded, a first request, each operation, and then each type of the record."""
    token = ' -H "Authorization: Bearer $TOKEN"' if description["security"] else ""
    command = f"curl {shlex.quote(f'{address}revise')}{token} -d '{_json(EXAMPLE)}'"
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>typelink</title><style>{_STYLE}</style>"
        f"<h1>typelink {escape(description['info']['version'])}</h1>"
        "<p>This service chooses a type and an entity for each name in a document. "
        'Programs can read this page as <a href="openapi.json">OpenAPI</a>.</p><table>',
        *(f"<tr><th>{name}<td>{escape(value)}" for name, value in loaded.items()),
        "</table><h2>A first request</h2><p>Send a tagger's and a linker's candidates:</p>"
        f"<pre>{escape(command)}</pre><p>The reply adds the choice to each mention, like this:</p>"
        f"<pre>{escape(_json(EXAMPLE_REPLY))}</pre><h2>Requests</h2>",
    ]
    for path, operations in description["paths"].items():
        operation = next(iter(operations.values()))
        parts.append(f"<h3>{' or '.join(map(str.upper, operations))} {escape(path)}</h3>")
        parts.append(f"<p>{_prose(operation['summary'])}</p>")
        rows = {each["name"]: each["schema"] for each in operation.get("parameters", ())}
        body = operation.get("requestBody", {}).get("content", {})
        reply = operation["responses"]["200"].get("content", {})
        for name, content in (("(body)", body), ("(reply)", reply)):
            if content:
                schema = next(iter(content.values())).get("schema", {})
                rows[name] = schema | {"description": " or ".join(content)}
        parts.append(_table(rows, []))
    parts.append("<h2>Records</h2><p>A field marked * is required. Further fields are kept.</p>")
    for name, schema in description["components"]["schemas"].items():
        parts.append(f'<h3 id="{name}">{name}</h3><p>{_prose(schema.get("description", ""))}</p>')
        parts.append(_table(schema["properties"], schema["required"]))
    return "\n".join(parts)


def _json(record: dict[str, Any]) -> str:
    """A record of one mention, with a line for each of the mention's fields."""
    [mention] = record["mentions"]
    fields = ",\n".join(f'  "{name}": {json.dumps(value)}' for name, value in mention.items())
    return f'{{"text": {json.dumps(record["text"])}, "mentions": [{{\n{fields}\n}}]}}'


def _table(fields: dict[str, Any], required: list[str]) -> str:
    rows = (
        f"<tr><th><code>{escape(name)}{'*' * (name in required)}</code>"
        f"<td><code>{_type(schema)}</code>"
        f"<td>{_prose(schema.get('description', ''))}"
        for name, schema in fields.items()
    )
    return f"<table>{''.join(rows)}</table>"


def _type(schema: dict[str, Any]) -> str:
    match schema:
        case {"$ref": reference}:
            name = reference.rpartition("/")[2]
            return f'<a href="#{name}">{name}</a>'
        case {"anyOf": choices}:
            return " | ".join(map(_type, choices))
        case {"enum": values}:
            return " | ".join(escape(json.dumps(value)) for value in values)
        case {"prefixItems": items}:
            return f"[{', '.join(map(_type, items))}]"
        case {"items": item}:
            return f"[{_type(item)}, …]"
        case {"additionalProperties": value}:
            return f"{{string: {_type(value)}}}"
    return escape(schema.get("type", "any"))


def _prose(text: str) -> str:
    """Text with its `code` marked."""
    pieces = escape(text).split("`")
    return "".join(f"<code>{each}</code>" if n % 2 else each for n, each in enumerate(pieces))

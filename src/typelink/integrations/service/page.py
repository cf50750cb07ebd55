"""The OpenAPI description as a page. Unlike the usual viewers, it loads nothing from elsewhere."""

import json
from html import escape
from typing import Any

_STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100%; table-layout: fixed }
th, td { border-top: 1px solid #8884; padding: .3rem 1rem .3rem 0; vertical-align: top }
th { font-family: monospace; text-align: left; width: 9rem }
pre { background: #8882; padding: .6rem; white-space: pre-wrap }
"""


def render(description: dict[str, Any]) -> str:
    """Each operation, and then each type of the record."""
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>typelink</title><style>{_STYLE}</style>"
        f"<h1>typelink {escape(description['info']['version'])}</h1>"
        '<p>Programs can read this description as <a href="openapi.json">OpenAPI</a>.</p>'
        "<h2>Requests</h2>"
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
        examples = (each["example"] for each in body.values() if "example" in each)
        parts += (f"<pre>{escape(json.dumps(each))}</pre>" for each in examples)
    parts.append("<h2>Records</h2><p>A field marked * is required. Further fields are kept.</p>")
    for name, schema in description["components"]["schemas"].items():
        parts.append(f'<h3 id="{name}">{name}</h3><p>{_prose(schema.get("description", ""))}</p>')
        parts.append(_table(schema["properties"], schema["required"]))
    return "\n".join(parts)


def _table(fields: dict[str, Any], required: list[str]) -> str:
    rows = (
        f"<tr><th>{escape(name)}{'*' * (name in required)}<td>{_type(schema)}"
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

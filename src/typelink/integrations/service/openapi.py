"""The service's OpenAPI description, and the options that a query string can set."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from typelink import __version__
from typelink.integrations.service.schema import definitions
from typelink.integrations.service.spotlight import Query

SCHEMAS = "#/components/schemas"
SPOTLIGHT_PATHS = {
    "annotate": "Each mention's chosen link, as DBpedia Spotlight answers.",
    "candidates": "Each mention's chosen link and then its rivals, as Spotlight answers.",
    "disambiguate": "As /rest/annotate, for the spans that `text` gives in Spotlight's XML.",
}

_STRING = {"type": "string"}
_ERROR = {"type": "object", "properties": {"error": _STRING}, "required": ["error"]}
_EXAMPLE = {
    "text": "Lincoln is based in Michigan.",
    "mentions": [
        {
            "start": 0,
            "end": 7,
            "types": {"ORG": 0.9, "PER": 0.1},
            "links": {"Abraham_Lincoln": 0.6, "Lincoln_Motor_Company": 0.4},
        }
    ],
}


class RecordOptions(Struct, frozen=True, forbid_unknown_fields=True):
    """The command's flags change these defaults."""

    offsets: Annotated[
        Literal["code-points", "utf-16"],
        Meta(description="What offsets count, in and out. Java and JavaScript count UTF-16."),
    ] = "code-points"
    explain: Annotated[bool, Meta(description="Add every pair's score, and the reason.")] = False


class NifOptions(Struct, frozen=True, forbid_unknown_fields=True):
    spans: Annotated[
        Literal["find", "given"],
        Meta(description="With `given`, as for D2KB, a document without spans gets no mentions."),
    ] = "find"


def describe(token: bool) -> dict[str, Any]:
    """The whole description, for a service with or without a token."""
    revised = _records({"$ref": f"{SCHEMAS}/RevisedDocument"})
    text = {"type": "object", "properties": {"text": _STRING}, "required": ["text"]}
    records = _records({"$ref": f"{SCHEMAS}/Document"})
    records["application/json"]["example"] = _EXAMPLE
    turtle = {"application/x-turtle": {"schema": _STRING}}
    paths = {
        "/revise": {
            "post": _operation(
                "Revise a record, an array of records, or JSON Lines.",
                RecordOptions,
                records,
                revised,
            )
        },
        "/annotate": {
            "post": _operation(
                "Run the service's tagger and linker on text, and revise their output.",
                RecordOptions,
                _records(text) | {"text/plain": {"schema": _STRING}},
                revised,
            )
        },
        "/nif": {"post": _operation("GERBIL's NIF web service.", NifOptions, turtle, turtle)},
        **{f"/rest/{name}": _spotlight(summary) for name, summary in SPOTLIGHT_PATHS.items()},
        "/health": {
            "get": {
                "summary": "Whether the service is ready.",
                "security": [],
                "responses": {"200": {"description": "It is."}},
            }
        },
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "typelink", "version": __version__},
        "paths": paths,
        "security": [{"token": []}] if token else [],
        "components": {
            "schemas": definitions(SCHEMAS),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _records(schema: dict[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": {"anyOf": [schema, {"type": "array", "items": schema}]}}}


def _spotlight(summary: str) -> dict[str, Any]:
    reply = {"application/json": {"schema": {"type": "object"}}, "text/xml": {}}
    body = {"application/x-www-form-urlencoded": {"schema": _schema(Query)}}
    return {
        "get": _operation(summary, Query, None, reply, {"text/plain": {}}),
        "post": _operation(summary, None, body, reply, {"text/plain": {}}),
    }


def _operation(
    summary: str,
    options: type | None,
    body: dict[str, Any] | None,
    reply: dict[str, Any],
    error: dict[str, Any] | None = None,
) -> dict[str, Any]:
    failures = {
        "4XX": "The request cannot be used, and the message says why.",
        "502": "The server of a tool or of the knowledge base failed.",
        "503": "Too many requests are waiting. Try again.",
    }
    error = error or {"application/json": {"schema": _ERROR}}
    return {
        "summary": summary,
        "parameters": _parameters(options) if options else [],
        **({"requestBody": {"required": True, "content": body}} if body else {}),
        "responses": {
            "200": {"description": "The answer.", "content": reply},
            **{code: {"description": text, "content": error} for code, text in failures.items()},
        },
    }


def _schema(struct: type) -> dict[str, Any]:
    schema: dict[str, Any] = msgspec.json.schema(struct)["$defs"][struct.__name__]
    return schema


def _parameters(struct: type) -> list[dict[str, Any]]:
    schema = _schema(struct)
    return [
        {"name": name, "in": "query", "required": name in schema["required"], "schema": field}
        for name, field in schema["properties"].items()
    ]

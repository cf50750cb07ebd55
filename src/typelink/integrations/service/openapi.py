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
    "spot": "The mentions alone, as Spotlight answers.",
}

_STRING = {"type": "string"}
_ERROR = {"type": "object", "properties": {"error": _STRING}, "required": ["error"]}
_MENTION = {
    "start": 0,
    "end": 7,
    "types": {"ORG": 0.9, "PER": 0.1},
    "links": {"Abraham_Lincoln": 0.6, "Lincoln_Motor_Company": 0.4},
    "classes": {"Abraham_Lincoln": ["Person"], "Lincoln_Motor_Company": ["Company"]},
}
_CHOICE = {
    "type": "ORG",
    "link": "Lincoln_Motor_Company",
    "link_status": "linked",
    "confidence": 0.8,
    "changed": ["link"],
    "entity_id": "Lincoln_Motor_Company",
}
EXAMPLE = {"text": "Lincoln is based in Michigan.", "mentions": [_MENTION]}
EXAMPLE_REPLY = EXAMPLE | {"mentions": [_MENTION | _CHOICE]}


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
    records["application/json"]["example"] = EXAMPLE
    revised["application/json"]["example"] = EXAMPLE_REPLY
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
                "Tag, link and revise a text. Spans that it brings are kept, with any types.",
                RecordOptions,
                _records(text) | {"text/plain": {"schema": _STRING}},
                revised,
            )
        },
        "/nif": {"post": _operation("GERBIL's NIF web service.", NifOptions, turtle, turtle)},
        **{f"/rest/{name}": _spotlight(name, summary) for name, summary in SPOTLIGHT_PATHS.items()},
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


def spotlight_types(name: str) -> list[str]:
    """The media types that one of Spotlight's paths can answer in, the default first."""
    marked = ["text/html", "text/turtle"] if name in ("annotate", "disambiguate") else []
    return ["application/json", "text/xml", "application/xml", *marked]


def _spotlight(name: str, summary: str) -> dict[str, Any]:
    reply: dict[str, Any] = {each: {} for each in spotlight_types(name)}
    reply["application/json"] = {"schema": {"type": "object"}}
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

"""Writes `llm_libraries.json`: one reply, as each library's own classes save it.

The libraries are too many for the tests to need. To renew the file, install openai, anthropic,
google-genai, ollama, langchain-community, langchain-experimental, neo4j-graphrag and langextract,
and run this script.
"""

import json
from pathlib import Path

import anthropic.types as anthropic
import langextract
import ollama
from google.genai import types as genai
from langchain_community.graphs.graph_document import GraphDocument, Node, Relationship
from langchain_core.documents import Document
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, message_to_dict
from langchain_experimental.graph_transformers.llm import create_simple_model
from langextract.data_lib import annotated_document_to_dict
from langextract.resolver import Resolver
from neo4j_graphrag.components.types import Neo4jGraph
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

TEXT, ADA, PORT = "Ada Lovelace left Oslo.", "Ada Lovelace", {"description": "A port"}
REPLY = {
    "entities": [{"name": ADA, "type": "person"}, {"name": "Oslo", "type": "city", **PORT}],
    "relations": [{"subject": ADA, "predicate": "left", "object": "Oslo"}],
}
JSON = json.dumps(REPLY)


def openai_chat(**message):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}
    return ChatCompletion(id="c", created=1, model="m", object="chat.completion", choices=[choice])


def openai_response(item):
    thought = {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": "[]"}]}
    tools = {"parallel_tool_calls": False, "tool_choice": "auto", "tools": []}
    return Response(
        id="r", created_at=1, model="m", object="response", output=[thought, item], **tools
    )


def anthropic_message(*blocks):
    usage = {"input_tokens": 1, "output_tokens": 1}
    return anthropic.Message(
        id="m", type="message", role="assistant", model="m", content=blocks, usage=usage
    )


def gemini(part):
    content = genai.Content(role="model", parts=[genai.Part(text="[1]", thought=True), part])
    return genai.GenerateContentResponse(candidates=[genai.Candidate(content=content)])


def langchain_schema():
    ends = {"source_node_id": ADA, "source_node_type": "person", "target_node_id": "Oslo"}
    properties = [{"key": "description", "value": "A port"}]
    return create_simple_model(node_properties=True)(
        nodes=[
            {"id": ADA, "type": "person"},
            {"id": "Oslo", "type": "city", "properties": properties},
        ],
        relationships=[ends | {"target_node_type": "city", "type": "left"}],
    )


def langextract_document():
    found = [
        langextract.data.Extraction("person", ADA),
        langextract.data.Extraction("city", "Oslo", attributes=PORT),
    ]
    aligned = list(Resolver().align(found, TEXT, token_offset=0, char_offset=0))
    document = langextract.data.AnnotatedDocument(document_id="d1", extractions=aligned, text=TEXT)
    return annotated_document_to_dict(document)


call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": JSON}}
text = {"type": "output_text", "text": JSON, "annotations": []}
message = AIMessage("", id="run-1", tool_calls=[{"name": "f", "args": REPLY, "id": "c"}])
ada, oslo = Node(id=ADA, type="person"), Node(id="Oslo", type="city", properties=PORT)
graph = GraphDocument(
    nodes=[ada, oslo],
    relationships=[Relationship(source=ada, target=oslo, type="left")],
    source=Document(TEXT, id="d1"),
)
objects = {
    "openai chat": openai_chat(content=JSON, annotations=[]),
    "openai tool": openai_chat(tool_calls=[call]),
    "openai response": openai_response(
        {
            "type": "message",
            "id": "m",
            "role": "assistant",
            "status": "completed",
            "content": [text],
        }
    ),
    "openai response tool": openai_response(
        {"type": "function_call", "call_id": "c", "name": "f", "arguments": JSON}
    ),
    "anthropic": anthropic_message(
        {"type": "thinking", "thinking": "[]", "signature": "s"}, {"type": "text", "text": JSON}
    ),
    "anthropic tool": anthropic_message(
        {"type": "text", "text": "Ok."},
        {"type": "tool_use", "id": "t", "name": "f", "input": REPLY},
    ),
    "gemini": gemini(genai.Part(text=JSON)),
    "gemini tool": gemini(genai.Part.from_function_call(name="f", args=REPLY)),
    "ollama chat": ollama.ChatResponse(message={"role": "assistant", "content": JSON}),
    "ollama generate": ollama.GenerateResponse(model="m", response=JSON, context=[1, 2], done=True),
    "langchain message": AIMessage(JSON, id="run-1"),
    "langchain tool": message,
    "langchain dumpd": dumpd(message),
    "langchain message_to_dict": message_to_dict(message),
    "langchain graph schema": langchain_schema(),
    "langchain GraphDocument": graph,
    "neo4j-graphrag": Neo4jGraph(
        nodes=[
            {"id": "c:0", "label": "person", "properties": {"name": ADA}},
            {"id": "c:1", "label": "city", "properties": {"name": "Oslo", **PORT}},
            {"id": "3f2a-b1", "label": "Chunk", "properties": {"text": TEXT, "index": 0}},
        ],
        relationships=[
            {"start_node_id": "c:0", "end_node_id": "c:1", "type": "left"},
            {"start_node_id": "c:0", "end_node_id": "3f2a-b1", "type": "FROM_CHUNK"},
        ],
    ),
    "langextract document": langextract_document(),
}
lines = [
    f"{json.dumps(name)}: {json.dumps(each) if isinstance(each, dict) else each.model_dump_json()}"
    for name, each in objects.items()
]
Path(__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")

"""What a model said, within the response of a chat API or a framework's message."""

from typing import Any

from typelink.errors import InputError

_ENDINGS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
_BLOCKS = ("text", "output_text", "message", "thinking", "reasoning")
_TOKEN_LIMIT = ("length", "max_tokens", "MAX_TOKENS")
_FILTERED = ("content_filter", "content_filtered", "refusal", "SAFETY", "RECITATION")


def contents(value: Any) -> list[Any] | None:
    """The texts, arguments of tool calls or further envelopes in a value; None if it is none."""
    if isinstance(value, dict):
        _refuse_failure(value)
    match value:
        case {"choices": [{"text": str(inner)} as choice, *_]}:  # OpenAI's older completions
            _refuse_failure(choice)
            return [inner]
        case {"choices": []}:
            return [""]
        case {"choices": [inner, *_]} | {"candidates": [{"content": {"parts": _}} as inner, *_]}:
            return [inner]
        case {"object": "response", "output": [*blocks]} | {"content": {"parts": [*blocks]}}:
            return _in_blocks(blocks)  # OpenAI's Responses, and Gemini
        case {"tool_calls": [_, *_] as blocks}:
            return _in_blocks(blocks)
        case {"function_call": {"arguments": inner}}:  # OpenAI's older calls
            return [inner]
        case {"role": "assistant"} | {"type": "ai" | "message"} if "content" in value:
            inner = value["content"]
            return _in_blocks(inner) if isinstance(inner, list) else [inner or ""]
        case {"model": _, "done": _, "response": str(inner)}:  # Ollama's /generate
            return [inner]
        case {"message": {"role": _} as inner}:  # a choice, or Ollama's /chat
            return [{"content": None, **inner}]
        case (
            {"messages": [*_, {"role": "assistant"} | {"type": "ai"} as inner]}
            | {"output": {"message": _} as inner}  # Bedrock's Converse
            | {"status_code": _, "body": inner}  # a line of OpenAI's batches
            | {"lc": 1, "kwargs": inner}  # LangChain's dumpd
            | {"type": "ai", "data": inner}  # and its message_to_dict
            | {"raw": _, "parsed": dict() | list() as inner}  # and its structured output
            | [*_, {"role": "assistant"} as inner]
        ):
            return [inner]
        case [dict(), *_] as blocks if all(_is_block(each) or _calls(each) for each in blocks):
            return _in_blocks(list(blocks))
    return _calls(value) or None


def _refuse_failure(value: dict[str, Any]) -> None:
    details = value.get("response_metadata")
    for fields in (value, details) if isinstance(details, dict) else (value,):
        if fields.get("incomplete_details") or any(fields.get(k) in _TOKEN_LIMIT for k in _ENDINGS):
            raise InputError("the reply is cut short; ask again with a higher limit of tokens")
        if any(fields.get(key) in _FILTERED for key in _ENDINGS):
            raise InputError("the provider's filter stopped the reply; ask another model")
    for key in ("error", "refusal", "invalid_tool_calls"):
        if (cause := value.get(key)) and (key != "error" or isinstance(cause, dict | str)):
            raise InputError(f"the reply is an error: {cause!r:.100}; ask the model again")


def _in_blocks(blocks: list[Any]) -> list[Any]:
    """The arguments of a message's tool calls, or else its text, without its reasoning."""
    return [call for block in blocks for call in _calls(block)] or ["".join(map(_text, blocks))]


def _calls(block: Any) -> list[Any]:
    match block:
        case (
            {"function": {"arguments": inner}}  # OpenAI and Ollama
            | {"type": "function_call", "arguments": inner}
            | {"type": "tool_use", "input": inner}  # Anthropic
            | {"toolUse": {"input": inner}}
            | {"function_call": {"args": inner}}  # Gemini's SDK
            | {"functionCall": {"args": inner}}
            | {"name": _, "args": dict() as inner}  # LangChain
        ):
            return [inner]
        case {"name": _, "arguments": dict(inner)} if len(block) == 2:  # as local models write it
            return [inner]
    return []


def _is_block(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") in _BLOCKS


def _text(block: Any) -> str:
    match block:
        case {"thought": True}:
            return ""
        case {"type": "message", "content": [*blocks]}:
            return "".join(map(_text, blocks))
        case str(text) | {"text": str(text)} | {"refusal": str(text)}:
            return text
    return ""

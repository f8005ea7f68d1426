"""Chat Completions requests and replies, as OpenAI and compatible servers write them."""

import json
import re
from typing import Any

from mathmark.models.apis.base import Answer, Json, Usage, chosen, count, merged, storable, to_json
from mathmark.models.faults import Cause, Fault, from_response
from mathmark.models.providers import Target
from mathmark.models.records import Call, FinishReason, Message, ToolCall

_INTERRUPTED = ("insufficient_system_resource", "aborted", "abort", "error")
# DeepSeek and OpenRouter want these back beside a tool's result.
_ECHOED = ("reasoning_content", "reasoning_details")
_JSON_START = re.compile(r'\s*\{\s*"')


def build(call: Call, target: Target) -> Json:
    spec, provider = target.spec, target.provider
    body: Json = {"model": target.model, "messages": [_message(message) for message in call.messages]}
    body |= chosen(temperature=spec.temperature, top_p=spec.top_p, seed=target.seed(call.sample))
    if target.max_tokens:
        body[_cap_field(target)] = target.max_tokens
    if spec.reasoning_effort:
        body |= _effort(provider.name, spec.reasoning_effort)
    if call.tools:
        body["tools"] = [
            {
                "type": "function",
                "function": {"name": t.name, "description": t.description, "parameters": t.parameters},
            }
            for t in call.tools
        ]
    if call.json_schema is not None and provider.takes_json_schema:
        schema = {"name": "reply", "schema": call.json_schema, "strict": _is_strict(call.json_schema)}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif call.json_schema is not None:
        body["response_format"] = {"type": "json_object"}
        _instruct(body["messages"], f"Reply with one json object of this schema: {to_json(call.json_schema)}")
    if provider.name == "openrouter" and body.keys() - {"model", "messages"}:
        # Otherwise it may pick a route that drops them.
        body["provider"] = {"require_parameters": True}
    return merged(body, spec.extra)


def _cap_field(target: Target) -> str:
    """Someone else's model behind openai/ is on a server that may know only the older name."""
    elsewhere = target.endpoint != target.provider.url
    if elsewhere and not target.model.startswith(("gpt-4", "gpt-5", "gpt-6", "o1", "o3", "o4")):
        return "max_tokens"
    return target.provider.cap_field


def _effort(provider: str, effort: str) -> Json:
    if provider == "deepseek" and effort == "none":
        return {"thinking": {"type": "disabled"}}
    if provider == "openrouter":
        return {"reasoning": {"effort": effort}}
    return {"reasoning_effort": effort}


def _instruct(messages: list[Json], instruction: str) -> None:
    if messages and messages[0]["role"] == "system":
        messages[0]["content"] += f"\n\n{instruction}"
    else:
        messages.insert(0, {"role": "system", "content": instruction})


def _is_strict(schema: Any) -> bool:
    """Strict mode refuses a schema unless every object is closed and requires all its properties."""
    if isinstance(schema, list):
        return all(map(_is_strict, schema))
    if not isinstance(schema, dict):
        return True
    if schema.get("type") == "object" and (
        schema.get("additionalProperties") is not False
        or set(schema.get("required", ())) != set(schema.get("properties", ()))
    ):
        return False
    return all(map(_is_strict, schema.values()))


def _message(message: Message) -> Json:
    turn: Json = {"role": message.role, "content": message.content}
    if message.answers:
        turn["tool_call_id"] = message.answers.id
    if message.tool_calls:
        turn["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in message.tool_calls
        ]
    if message.echo:
        turn |= json.loads(message.echo).get("openai", {})
    return turn


def read(payload: Json) -> Answer:
    choice = payload["choices"][0]
    if choice.get("error"):
        raise from_response(200, choice)
    reason, message = choice.get("finish_reason"), choice["message"]
    if reason in _INTERRUPTED:
        raise Fault(Cause.SERVER, f"the provider broke off the reply ({reason})")
    text, inline_reasoning = _split_thinking(message.get("content") or message.get("refusal") or "")
    reasoning = message.get("reasoning_content") or message.get("reasoning") or inline_reasoning
    calls = tuple(_tool_call(entry, n) for n, entry in enumerate(message.get("tool_calls") or ()))
    if not (reason or text or calls):
        raise Fault(Cause.MALFORMED, "the reply has neither text nor a finish reason")
    finish: FinishReason = "tool_calls" if calls else "stop"
    if reason == "content_filter" or message.get("refusal"):
        finish = "refusal"
    elif reason in ("length", "model_length"):
        finish = "length"
    echoed = {name: message[name] for name in _ECHOED if calls and message.get(name) is not None}
    return Answer(
        text=storable(text),
        reasoning=storable(reasoning) if reasoning else None,
        finish_reason=finish,
        tool_calls=calls,
        model=storable(payload.get("model") or "") or None,
        usage=_usage(payload.get("usage") or {}),
        echo=to_json({"openai": echoed}) if echoed else None,
    )


def _split_thinking(content: str | list[Json]) -> tuple[str, str]:
    """A server with no reasoning parser leaves <think> in the text, and a template may eat its opening."""
    text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    thinking, closed, answer = text.partition("</think>")
    opened = thinking.lstrip().startswith("<think>")
    # A block that opens in mid-text is a quotation, as when a judge cites a solution.
    if opened or (closed and "<think>" not in thinking and not _JSON_START.match(text)):
        return answer.lstrip(), thinking.strip().removeprefix("<think>").lstrip()
    return text, ""


def _tool_call(entry: Json, position: int) -> ToolCall:
    function = entry["function"]
    arguments = function.get("arguments") or "{}"
    return ToolCall(
        id=storable(entry.get("id") or f"call_{position}"),
        name=storable(function["name"]),
        arguments=storable(arguments) if isinstance(arguments, str) else to_json(arguments),
    )


def _usage(usage: Json) -> Usage:
    prompt = usage.get("prompt_tokens_details") or {}
    cost = usage.get("cost")
    return Usage(
        input=count(usage.get("prompt_tokens")),
        output=count(usage.get("completion_tokens")),
        reasoning=count((usage.get("completion_tokens_details") or {}).get("reasoning_tokens")),
        cache_read=count(prompt.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")) or 0,
        cache_write=count(prompt.get("cache_write_tokens")) or 0,
        cost_usd=float(cost) if isinstance(cost, int | float) and cost >= 0 else None,
    )

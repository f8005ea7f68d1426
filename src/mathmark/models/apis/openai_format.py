"""Chat Completions requests and replies, as OpenAI and compatible servers write them."""

from collections import defaultdict
from typing import Any

from mathmark.maths.thinking import split_thinking
from mathmark.models.apis.base import VIA, Json, StreamAssembly, chosen, count, echoed, merged, reply_of, to_json
from mathmark.models.apis.images import data_url
from mathmark.models.faults import from_response
from mathmark.models.providers import Target
from mathmark.models.records import Message, ModelCall, Reply, ToolCall

PATH = "/chat/completions"
STREAMING: tuple[Json, ...] = ({"stream": True, "stream_options": {"include_usage": True}}, {"stream": True})

_TEXTS = frozenset({"content", "reasoning_content", "reasoning", "refusal"})
# Servers want a turn's thinking back beside a tool's result, under the name that they gave it.
_ECHOED = ("reasoning_content", "reasoning", "reasoning_details")


def build(call: ModelCall, target: Target) -> Json:
    spec, provider = target.spec, target.provider
    body: Json = {"model": target.model_in_requests, "messages": [_message(message) for message in call.messages]}
    body |= sampling(call, target)
    if target.max_tokens:
        body[_cap_field(target)] = target.max_tokens
    if spec.reasoning_effort:
        body |= provider.effort_fields(spec.reasoning_effort)
    if call.tools:
        body["tools"] = tool_list(call)
    if call.json_schema is not None and provider.takes_json_schema:
        body["response_format"] = {"type": "json_schema", "json_schema": named_schema(call.json_schema)}
    elif call.json_schema is not None:
        body["response_format"] = {"type": "json_object"}
        _instruct(body["messages"], schema_in_words(call.json_schema))
    if body.keys() - {"model", "messages"}:
        body |= provider.fields_with_settings
    return merged(body, spec.extra)


def sampling(call: ModelCall, target: Target) -> Json:
    spec, stops = target.spec, target.stops(call)
    return chosen(temperature=spec.temperature, top_p=spec.top_p, seed=target.seed(call.sample), stop=stops or None)


def tool_list(call: ModelCall) -> list[Json]:
    return [
        {"type": "function", "function": {"name": t.name, "description": t.description, "parameters": t.parameters}}
        for t in call.tools
    ]


def named_schema(schema: Json) -> Json:
    return {"name": "reply", "schema": schema, "strict": _is_strict(schema)}


def schema_in_words(schema: Json) -> str:
    return f"Reply with one json object of this schema: {to_json(schema)}"


def _cap_field(target: Target) -> str:
    """Someone else's model behind openai/ is on a server that may know only the older name."""
    elsewhere = target.endpoint != target.provider.url and not target.spec.deployment
    if elsewhere and not target.model.startswith(("gpt-4", "gpt-5", "gpt-6", "o1", "o3", "o4")):
        return "max_tokens"
    return target.provider.cap_field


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
    if message.images:
        images = [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in message.images]
        turn["content"] = [*images, {"type": "text", "text": message.content}]
    if message.answers:
        turn["tool_call_id"] = message.answers.id
    if message.tool_calls:
        turn["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in message.tool_calls
        ]
    return turn | (echoed(message, "openai") or {})


def read(payload: Json, *, may_be_empty: bool = False) -> Reply:
    choice = payload["choices"][0]
    if choice.get("error"):
        raise from_response(200, choice)
    message = choice["message"]
    word = "refusal" if message.get("refusal") else choice.get("finish_reason")
    text, inline_reasoning = split_thinking(_as_text(message.get("content") or message.get("refusal") or ""))
    reasoning = message.get("reasoning_content") or message.get("reasoning") or inline_reasoning
    calls = tuple(_tool_call(entry, n) for n, entry in enumerate(message.get("tool_calls") or ()))
    kept = {name: message[name] for name in _ECHOED if calls and message.get(name) is not None}
    if len(kept) > 1 or not kept.get("reasoning"):
        # Beside another name it is only a copy.
        kept.pop("reasoning", None)
    # vLLM and SGLang name the stop string that they met, which may be the first thing that the model writes.
    may_be_empty |= isinstance(choice.get("stop_reason") or choice.get("matched_stop"), str)
    model, host = payload.get("model"), payload.get("provider")
    if model and host and isinstance(host, str):
        model = f"{model}{VIA}{host}"
    usage, echo = read_usage(payload), {"openai": kept or None}
    return reply_of(text, reasoning, calls, model=model, usage=usage, word=word, echo=echo, may_be_empty=may_be_empty)


def _as_text(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _tool_call(entry: Json, position: int) -> ToolCall:
    name, arguments = entry["function"]["name"], entry["function"].get("arguments") or "{}"
    return ToolCall(entry.get("id") or f"call_{position}", name, _as_json(arguments))


def _as_json(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else to_json(arguments)


def _charged(usage: Json) -> float | None:
    """OpenRouter's `cost` is only its fee when the user's own key pays the model's host."""
    fee, upstream = (
        float(cost) if isinstance(cost, int | float) and cost >= 0 else None
        for cost in (usage.get("cost"), (usage.get("cost_details") or {}).get("upstream_inference_cost"))
    )
    if usage.get("is_byok") or (upstream and not fee):
        return upstream + (fee or 0) if upstream else None
    return fee


def read_usage(payload: Json, read: str = "prompt_tokens", written: str = "completion_tokens") -> Json:
    """The Responses API has other names for the tokens that were read and written."""
    usage = payload.get("usage") or {}
    prompt = usage.get(f"{read}_details") or {}
    return {
        "input_tokens": count(usage.get(read)),
        "output_tokens": count(usage.get(written)),
        "reasoning_tokens": count((usage.get(f"{written}_details") or {}).get("reasoning_tokens")),
        "cache_read": count(prompt.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")) or 0,
        "cache_write": count(prompt.get("cache_write_tokens")) or 0,
        "cost_usd": _charged(usage),
        "tier": payload.get("service_tier"),
    }


class Assembly(StreamAssembly):
    def __init__(self) -> None:
        # As bytes: a string for each token would take ten times the memory.
        self._texts: defaultdict[str, bytearray] = defaultdict(bytearray)
        self._calls: list[Json] = []
        self._details: list[Json] = []
        # The choice that gave the finish reason, and the fields that stood beside the choices.
        self._last: Json = {}
        self._about: Json = {}

    def add(self, event: Json) -> int:
        about = self._about
        if not about.get("model"):
            about["model"], about["provider"] = event.get("model"), event.get("provider")
        if tier := event.get("service_tier"):
            about["service_tier"] = tier
        if usage := event.get("usage"):
            about["usage"], self.tokens = usage, count(usage.get("completion_tokens")) or 0
        if self.is_whole or not (choices := event.get("choices")):
            return 0
        choice, size = choices[0], 0
        if choice.get("error"):
            raise from_response(200, choice)
        # A server that only pretends to stream sends the whole message as one event.
        for name, value in (choice.get("delta", choice.get("message")) or {}).items():
            if value is None:
                continue
            if name in _TEXTS:
                piece = (value if type(value) is str else _as_text(value)).encode("utf-8", "surrogatepass")
                self._texts[name] += piece
                # Some servers send the same thinking under two names.
                size = max(size, len(piece))
            elif name == "tool_calls":
                size += sum(map(self._add_call, value))
            elif name == "reasoning_details":
                size = max(size, sum(map(self._add_detail, value)))
        if choice.get("finish_reason"):
            self._last, self.is_whole = choice, True
        return size

    def _add_call(self, piece: Json) -> int:
        """Servers tell calls apart by index, by id, or by both."""
        marks = {key: piece[key] for key in ("index", "id") if piece.get(key) not in (None, "")}
        function = piece.get("function") or {}
        known = (c for c in reversed(self._calls) if all(c.get(key, mark) == mark for key, mark in marks.items()))
        call = next(known, None) if marks or not function.get("name") else None
        if call is None:
            call = {"function": {"name": "", "arguments": ""}}
            self._calls.append(call)
        call |= marks
        arguments = _as_json(function.get("arguments") or "")
        call["function"]["name"] = call["function"]["name"] or function.get("name")
        call["function"]["arguments"] += arguments
        return len(arguments)

    def _add_detail(self, piece: Json) -> int:
        """OpenRouter's blocks of thinking come in pieces, with the signature last, and must go back whole."""
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
        text = (piece.get(field) or "") if field else ""
        last = self._details[-1] if self._details else {}
        if field and all(last.get(key) == piece.get(key) for key in ("type", "index")):
            last |= {key: value for key, value in piece.items() if value} | {field: (last.get(field) or "") + text}
        else:
            self._details.append(piece)
        return len(text)

    def payload(self) -> Json | None:
        # [DONE] alone proves nothing: a gateway also sends it after the model behind it broke off.
        if not self.is_whole:
            return None
        message: Json = {name: text.decode("utf-8", "surrogatepass") for name, text in self._texts.items()}
        message |= {"tool_calls": self._calls, "reasoning_details": self._details or None}
        return self._about | {"choices": [self._last | {"message": message}]}

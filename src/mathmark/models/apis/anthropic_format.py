"""Anthropic's Messages requests and replies."""

import json
from collections import defaultdict
from contextlib import suppress
from typing import Any

from mathmark.models.apis.base import Json, StreamAssembly, chosen, count, echoed, merged, reply_of, to_json, turns_of
from mathmark.models.apis.images import ImageData
from mathmark.models.faults import Cause, RequestFault
from mathmark.models.providers import Target
from mathmark.models.records import Message, ModelCall, Reply, ToolCall
from mathmark.models.registry import CLAUDE_WITH_BUDGET

PATH = "/v1/messages"
STREAMING: tuple[Json, ...] = ({"stream": True},)

_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 8192, "high": 24576}
_THINKING_SHARE = 0.75
# Structured output refuses these, so the model is told of them in words.
_BOUNDS = frozenset(
    {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
    | {"minLength", "maxLength", "minItems", "maxItems", "uniqueItems"}
)
_DELTA_FIELDS = ("text", "thinking", "signature", "partial_json")


def build(call: ModelCall, target: Target) -> Json:
    spec = target.spec
    turns = turns_of(call, "assistant", "content", _blocks)
    body: Json = {"model": target.model, "max_tokens": target.max_tokens, "messages": turns}
    # It refuses a stop string of white space alone. The gateway cuts the reply there itself.
    stops = [stop for stop in target.stops(call) if stop.strip()]
    system = "\n\n".join(message.content for message in call.messages if message.role == "system")
    body |= chosen(system=system or None, temperature=spec.temperature, top_p=spec.top_p)
    body |= chosen(stop_sequences=stops or None)
    if spec.reasoning_effort:
        body |= _thinking(target, spec.reasoning_effort.lower())
    if call.tools:
        body["tools"] = [
            {"name": t.name, "description": t.description, "input_schema": t.parameters} for t in call.tools
        ]
    if call.json_schema is not None:
        body = merged(body, {"output_config": {"format": {"type": "json_schema", "schema": _closed(call.json_schema)}}})
    if "thinking" in spec.extra:
        # The fields of two kinds of thinking do not mix.
        body.pop("thinking", None)
    return merged(body, spec.extra)


def _thinking(target: Target, effort: str) -> Json:
    if effort == "none":
        return {"thinking": {"type": "disabled"}}
    if CLAUDE_WITH_BUDGET.match(target.model):
        room = max(round(_THINKING_SHARE * (target.max_tokens or 0)), _BUDGETS["minimal"])
        return {"thinking": {"type": "enabled", "budget_tokens": min(_BUDGETS.get(effort, room), room)}}
    level = "low" if effort == "minimal" else effort
    return {"thinking": {"type": "adaptive", "display": "summarized"}, "output_config": {"effort": level}}


def _closed(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(_closed, schema))
    if not isinstance(schema, dict):
        return schema
    # A property may be named like a bound, but its value is then a schema.
    bounds = {name: value for name, value in schema.items() if name in _BOUNDS and not isinstance(value, dict)}
    kept = {name: _closed(value) for name, value in schema.items() if name not in bounds}
    if bounds:
        kept["description"] = f"{kept.get('description', '')} {to_json(bounds)}".lstrip()
    return kept | {"additionalProperties": False} if kept.get("type") == "object" else kept


def _blocks(message: Message) -> list[Json]:
    if message.answers:
        return [{"type": "tool_result", "tool_use_id": message.answers.id, "content": message.content}]
    if blocks := echoed(message, "anthropic"):
        return blocks
    images = [
        {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": ImageData(image)}}
        for image in message.images
    ]
    text = [{"type": "text", "text": message.content}] if message.content.strip() else []
    calls = [
        {"type": "tool_use", "id": c.id, "name": c.name, "input": json.loads(c.arguments)} for c in message.tool_calls
    ]
    # A blank turn is refused, and a reply that spent its cap on thinking has no other.
    return [*images, *text, *calls] or [{"type": "text", "text": "(empty)"}]


def read(payload: Json) -> Reply:
    blocks, word = payload["content"], payload.get("stop_reason")
    if not word:
        raise RequestFault(Cause.SERVER, "the provider broke off the reply (no reason given)")
    calls = [ToolCall(b["id"], b["name"], to_json(b.get("input") or {})) for b in blocks if b["type"] == "tool_use"]
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    thoughts = [block.get("thinking") for block in blocks if block["type"] == "thinking"]
    reasoning = "\n\n".join(filter(None, [*thoughts, _why_refused(payload.get("stop_details") or {})]))
    # Thinking must come back with its signature, and a blank text must not.
    kept = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
    model, usage = payload.get("model"), _usage(payload.get("usage") or {})
    echo = {"anthropic": kept if calls else None}
    # A stop string may be the first thing that the model writes.
    may_be_empty = word == "stop_sequence"
    return reply_of(text, reasoning, calls, model=model, usage=usage, word=word, echo=echo, may_be_empty=may_be_empty)


def _why_refused(details: Json) -> str:
    """It goes with the reasoning, which is shown and not graded."""
    why = ": ".join(filter(None, (details.get("category"), details.get("explanation"))))
    return why and f"[Refused by the provider. {why}]"


def _usage(usage: Json) -> Json:
    plain = count(usage.get("input_tokens"))
    read, written = (count(usage.get(f"cache_{use}_input_tokens")) or 0 for use in ("read", "creation"))
    return {
        "input_tokens": None if plain is None else plain + read + written,
        "output_tokens": count(usage.get("output_tokens")),
        "reasoning_tokens": count((usage.get("output_tokens_details") or {}).get("thinking_tokens")),
        "cache_read": read,
        "cache_write": written,
        # Its `service_tier` is capacity bought beforehand, and has no price of its own.
        "tier": "fast" if usage.get("speed") == "fast" else None,
    }


class Assembly(StreamAssembly):
    def __init__(self) -> None:
        self._message: Json = {}
        self._blocks: dict[int, Json] = {}
        # As bytes: a string for each token would take ten times the memory.
        self._pieces: defaultdict[tuple[int, str], bytearray] = defaultdict(bytearray)

    def add(self, event: Json) -> int:
        kind = event.get("type")
        if self.is_whole and kind != "message_delta":
            return 0
        if kind == "content_block_delta":
            for name in _DELTA_FIELDS:
                if piece := event["delta"].get(name):
                    self._pieces[event["index"], name] += piece.encode("utf-8", "surrogatepass")
                    return 0 if name == "signature" else len(piece)
        elif kind == "content_block_start":
            self._blocks[event["index"]] = event["content_block"]
        elif kind == "message_start":
            self._message = event["message"]
        elif kind == "message_delta":
            # Its counts are totals, and those that it has no news of are null.
            usage = chosen(**event.get("usage") or {})
            self._message = merged(self._message, event["delta"] | {"usage": usage})
            self.tokens = count(usage.get("output_tokens")) or 0
        self.is_whole = bool(self._message.get("stop_reason"))
        return 0

    def payload(self) -> Json | None:
        if not self.is_whole:
            return None
        blocks = {index: dict(block) for index, block in self._blocks.items()}
        for (index, name), piece in self._pieces.items():
            block, text = blocks.setdefault(index, {}), piece.decode("utf-8", "surrogatepass")
            if name == "partial_json":
                # The cap can fall inside a call's arguments.
                with suppress(ValueError):
                    block["input"] = json.loads(text)
            else:
                block[name] = (block.get(name) or "") + text
        return self._message | {"content": list(blocks.values())}

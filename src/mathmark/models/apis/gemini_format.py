"""Gemini's generateContent requests and replies."""

import json

from mathmark.models.apis.base import Json, StreamAssembly, chosen, count, echoed, merged, reply_of, to_json, turns_of
from mathmark.models.apis.images import ImageData
from mathmark.models.faults import Cause, RequestFault
from mathmark.models.providers import Target
from mathmark.models.records import Message, ModelCall, Reply, ToolCall

# The SDK writes the path, and asks for a stream by another one.
PATH = ""
STREAMING: tuple[Json, ...] = ({},)

# Gemini 2.5 takes a number of tokens where later models take a level.
_THINKING_BUDGETS = {"none": 0, "minimal": 512, "low": 1024, "medium": 8192, "high": 24576}
# Marks an id made up for a function call that came without one, which must not be sent back.
_OWN_ID = "unnamed-"
_PLAIN_TEXT = {"text", "thought"}


def build(call: ModelCall, target: Target) -> Json:
    spec = target.spec
    body: Json = {"contents": turns_of(call, "model", "parts", _parts)}
    if system := [{"text": m.content} for m in call.messages if m.role == "system"]:
        body["systemInstruction"] = {"parts": system}
    config = chosen(
        temperature=spec.temperature,
        topP=spec.top_p,
        maxOutputTokens=target.max_tokens,
        seed=target.seed(call.sample),
        stopSequences=target.stops(call) or None,
    )
    if spec.reasoning_effort:
        config["thinkingConfig"] = _thinking(target.model, spec.reasoning_effort.lower())
    if call.json_schema is not None:
        config |= {"responseMimeType": "application/json", "responseJsonSchema": call.json_schema}
    body["generationConfig"] = config
    if call.tools:
        functions = [
            {"name": t.name, "description": t.description, "parametersJsonSchema": t.parameters} for t in call.tools
        ]
        body["tools"] = [{"functionDeclarations": functions}]
    if call.continues:
        # The rest stays as it was: the provider counts what has been used of the cap.
        body["continuationToken"] = call.continues.continuation
    return merged(body, spec.extra)


def _thinking(model: str, effort: str) -> Json:
    if model.startswith("gemini-2.5") and effort in _THINKING_BUDGETS:
        return {"thinkingBudget": _THINKING_BUDGETS[effort], "includeThoughts": effort != "none"}
    return {"thinkingLevel": effort.upper(), "includeThoughts": True}


def _parts(message: Message) -> list[Json]:
    if message.answers:
        return [{"functionResponse": _naming(message.answers) | {"response": {"output": message.content}}}]
    if parts := echoed(message, "gemini"):
        return parts
    calls = [{"functionCall": _naming(c) | {"args": json.loads(c.arguments)}} for c in message.tool_calls]
    images = [{"inlineData": {"mimeType": image.media_type, "data": ImageData(image)}} for image in message.images]
    # An empty text is refused, and a reply that spent its cap on thinking has no other.
    return calls if calls and not message.content else [*images, {"text": message.content or " "}, *calls]


def _naming(call: ToolCall) -> Json:
    return chosen(name=call.name, id=None if call.id.startswith(_OWN_ID) else call.id)


def read(payload: Json) -> Reply:
    model, usage = payload.get("modelVersion"), _usage(payload.get("usageMetadata") or {})
    if (payload.get("promptFeedback") or {}).get("blockReason"):
        return reply_of("", None, (), model=model, usage=usage, word="refusal", echo={})
    candidate = payload["candidates"][0]
    reason = candidate.get("finishReason")
    parts = (candidate.get("content") or {}).get("parts") or []
    if reason == "PUP_LIMITED_DISABLED":
        raise RequestFault(Cause.AUTH, "the account is limited under Google's prohibited use policy")
    calls = tuple(
        ToolCall(f.get("id") or f"{_OWN_ID}{n}", f["name"], to_json(f.get("args") or {}))
        for n, part in enumerate(parts)
        if (f := part.get("functionCall"))
    )
    text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
    reasoning = "".join(part.get("text", "") for part in parts if part.get("thought"))
    token = candidate.get("continuationToken") if reason == "CONTINUATION" else None
    # Thought signatures must come back in the parts that carried them.
    echo = {"gemini": parts if calls else None, "continuation": token}
    return reply_of(text, reasoning, calls, model=model, usage=usage, word=reason, echo=echo)


def _output_tokens(usage: Json) -> int:
    """A count of zero is left out, and thoughts are counted apart although they are billed as output."""
    return (count(usage.get("candidatesTokenCount")) or 0) + (count(usage.get("thoughtsTokenCount")) or 0)


def _usage(usage: Json) -> Json:
    prompt, thoughts = count(usage.get("promptTokenCount")), count(usage.get("thoughtsTokenCount"))
    return {
        "input_tokens": prompt,
        "output_tokens": None if prompt is None else _output_tokens(usage),
        "reasoning_tokens": thoughts,
        "cache_read": count(usage.get("cachedContentTokenCount")) or 0,
        "tier": (usage.get("serviceTier") or usage.get("trafficType") or "").lower().removeprefix("on_demand_") or None,
    }


class Assembly(StreamAssembly):
    """Never `is_whole`: some models give a finish reason in every event, so only the response's end shows that."""

    def __init__(self) -> None:
        self._parts: list[Json] = []
        self._reason: str | None = None
        self._token: str | None = None
        # The last of each field beside the candidates. Token counts are running totals.
        self._latest: Json = {}

    def add(self, event: Json) -> int:
        self._latest |= event
        if usage := event.get("usageMetadata"):
            self.tokens = _output_tokens(usage)
        if (event.get("promptFeedback") or {}).get("blockReason"):
            self._reason = "SAFETY"
        if not (candidates := event.get("candidates")):
            return 0
        size = sum(map(self._add_part, (candidates[0].get("content") or {}).get("parts") or ()))
        self._token = candidates[0].get("continuationToken") or self._token
        self._reason = candidates[0].get("finishReason") or (None if size else self._reason)
        return size

    def _add_part(self, part: Json) -> int:
        """Plain text is joined up. A part with a signature must go back just as it came."""
        last = self._parts[-1] if self._parts else {}
        text = part.get("text", "")
        if not part.keys() <= _PLAIN_TEXT:
            self._parts.append(part)
        elif last and last.keys() <= _PLAIN_TEXT and last.get("thought") == part.get("thought"):
            last["text"] += text
        elif text:
            self._parts.append(part)
        return len(to_json(part["functionCall"]) if "functionCall" in part else text)

    def payload(self) -> Json | None:
        if not self._reason:
            return None
        ending = {"finishReason": self._reason, "continuationToken": self._token}
        return self._latest | {"candidates": [{"content": {"parts": self._parts}, **ending}]}

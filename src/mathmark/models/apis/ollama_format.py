"""Ollama's own chat API. Unlike its /v1, it can be told not to cut a prompt or to write past its context."""

import json

from mathmark.models.apis import openai_format
from mathmark.models.apis.base import Json, chosen, echoed, merged
from mathmark.models.apis.images import ImageData
from mathmark.models.providers import Target
from mathmark.models.records import Message, ModelCall, Reply

PATH = "/api/chat"
STREAMING: tuple[Json, ...] = ({"stream": True},)

# Any other field of `extra` is one of its `options`, and would be ignored outside them.
_OWN_FIELDS = frozenset({"options", "think", "format", "keep_alive", "tools", "truncate", "shift", "logprobs"})
# What its /v1 uses in place of a model's own values. Replies from the two then share a cache and a protocol.
_V1_SAMPLING = {"temperature": 1, "top_p": 1}


def build(call: ModelCall, target: Target) -> Json:
    body: Json = {"messages": list(map(_message, call.messages))}
    body |= chosen(tools=openai_format.tool_list(call) or None, think=_think(target.spec.reasoning_effort))
    return with_settings(body, call, target)


def with_settings(body: Json, call: ModelCall, target: Target) -> Json:
    options = _V1_SAMPLING | openai_format.sampling(call, target) | chosen(num_predict=target.max_tokens)
    settings = chosen(truncate=False, shift=False, options=options, format=call.json_schema)
    return merged({"model": target.model} | body | settings, _in_own_words(target.spec.extra))


def _think(effort: str | None) -> str | bool | None:
    return False if effort == "none" else effort


def _in_own_words(extra: Json) -> Json:
    """`extra` may be written for Chat Completions."""
    options = {name: value for name, value in extra.items() if name not in _OWN_FIELDS}
    reasoning, wanted = options.pop("reasoning", None), options.pop("response_format", None)
    effort = options.pop("reasoning_effort", reasoning.get("effort") if isinstance(reasoning, dict) else None)
    schema = (wanted.get("json_schema") or {}).get("schema", "json") if isinstance(wanted, dict) else None
    stop = options.get("stop")
    options |= chosen(num_predict=options.pop("max_tokens", None), stop=[stop] if isinstance(stop, str) else None)
    own = {name: value for name, value in extra.items() if name in _OWN_FIELDS}
    return merged(chosen(options=options, think=_think(effort), format=schema), own)


def _message(message: Message) -> Json:
    calls = [
        {"id": c.id, "function": {"name": c.name, "arguments": json.loads(c.arguments)}} for c in message.tool_calls
    ]
    return chosen(
        role=message.role,
        content=message.content,
        thinking=(echoed(message, "openai") or {}).get("reasoning"),
        images=list(map(ImageData, message.images)) or None,
        tool_calls=calls or None,
        tool_name=message.answers and message.answers.name,
        tool_call_id=message.answers and message.answers.id,
    )


def as_chat(payload: Json, *, is_done: bool = True) -> Json:
    """A response or an event, in the words of Chat Completions. A stream is put together in those."""
    if "choices" in payload:
        return payload
    said = payload["message"] if "message" in payload else {"content": payload["response"]}
    # It gives no reason when the model's process went away in mid-reply.
    reason = (payload.get("done_reason") or "aborted") if is_done else None
    choice = {"message": said | {"reasoning": said.get("thinking")}, "finish_reason": reason}
    usage = chosen(prompt_tokens=payload.get("prompt_eval_count"), completion_tokens=payload.get("eval_count"))
    return {"model": payload.get("model"), "choices": [choice], "usage": usage}


def read(payload: Json) -> Reply:
    return openai_format.read(as_chat(payload))


class Assembly(openai_format.Assembly):
    def add(self, event: Json) -> int:
        return 0 if self.is_whole else super().add(as_chat(event, is_done=bool(event.get("done"))))

"""OpenAI's Responses API. Nothing is stored there: each request carries its whole conversation."""

from mathmark.maths.thinking import split_thinking
from mathmark.models.apis.base import Json, StreamAssembly, chosen, echoed, merged, reply_of
from mathmark.models.apis.images import data_url
from mathmark.models.apis.openai_format import named_schema, read_usage
from mathmark.models.faults import from_response
from mathmark.models.providers import Target
from mathmark.models.records import Message, ModelCall, Reply, ToolCall

PATH = "/responses"
STREAMING: tuple[Json, ...] = ({"stream": True},)

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def build(call: ModelCall, target: Target) -> Json:
    spec = target.spec
    items = [item for message in call.messages for item in _items(message)]
    body: Json = {"model": target.model_in_requests, "input": items, "store": False}
    body |= chosen(temperature=spec.temperature, top_p=spec.top_p, max_output_tokens=target.max_tokens)
    if effort := spec.reasoning_effort:
        body["reasoning"] = chosen(effort=effort, summary=None if effort == "none" else "auto")
    if call.tools:
        body["tools"] = [
            {"type": "function", "name": t.name, "description": t.description, "parameters": t.parameters}
            | {"strict": False}
            for t in call.tools
        ]
        # So that its reasoning can go back beside a tool's result. Older models have none, and refuse this.
        if not target.model.startswith(("gpt-3", "gpt-4")):
            body["include"] = ["reasoning.encrypted_content"]
    if call.json_schema is not None:
        body["text"] = {"format": {"type": "json_schema", **named_schema(call.json_schema)}}
    return merged(body, spec.extra)


def _items(message: Message) -> list[Json]:
    if message.answers:
        return [{"type": "function_call_output", "call_id": message.answers.id, "output": message.content}]
    if items := echoed(message, "responses"):
        return items
    turn: Json = {"role": message.role, "content": message.content}
    if message.images:
        images = [{"type": "input_image", "image_url": data_url(image), "detail": "auto"} for image in message.images]
        turn["content"] = [*images, {"type": "input_text", "text": message.content}]
    calls = [
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments} for c in message.tool_calls
    ]
    return calls if calls and not message.content else [turn, *calls]


def read(payload: Json) -> Reply:
    output = payload["output"]
    messages = [item for item in output if item["type"] == "message"]
    # Commentary tells of work in progress. It is the reply only where nothing follows it, as before a tool's call.
    final = [item for item in messages if item.get("phase") != "commentary"] or messages
    text, inline_reasoning = split_thinking(_text_of(final))
    thoughts = _text_of([item for item in output if item["type"] == "reasoning"], between_parts="\n\n")
    commentary = _text_of([item for item in messages if item not in final])
    reasoning = "\n\n".join(filter(None, (thoughts or inline_reasoning, commentary)))
    called = [item for item in output if item["type"] == "function_call"]
    calls = [ToolCall(item["call_id"], item["name"], item.get("arguments") or "{}") for item in called]
    word = (payload.get("incomplete_details") or {}).get("reason")
    if any(part.get("refusal") for item in messages for part in item["content"]):
        word = "refusal"
    model, status = payload.get("model"), payload.get("status")
    usage = read_usage(payload, "input_tokens", "output_tokens")
    echo = {"responses": list(filter(_can_go_back, output)) if calls else None}
    return reply_of(text, reasoning, calls, model=model, usage=usage, word=word, echo=echo, status=status)


def _text_of(items: list[Json], between_parts: str = "") -> str:
    contents = (item.get("content") or item.get("summary") or () for item in items)
    texts = (between_parts.join(part.get("text") or part.get("refusal") or "" for part in each) for each in contents)
    return "\n\n".join(filter(None, texts))


def _can_go_back(item: Json) -> bool:
    """Reasoning that is only named would be looked for in the provider's store."""
    return item["type"] != "reasoning" or bool(item.get("encrypted_content") or item.get("content"))


class Assembly(StreamAssembly):
    """The last event holds the whole response, so the pieces before it are only counted."""

    def __init__(self) -> None:
        self._items: list[Json] = []
        self._response: Json | None = None

    def add(self, event: Json) -> int:
        if self.is_whole:
            return 0
        kind = event.get("type")
        if kind == "error":
            raise from_response(200, event)
        if kind == "response.output_item.done":
            self._items.append(event["item"])
        elif kind in _LAST_EVENTS:
            # Some servers do not repeat the items.
            self._response = event["response"] | {"output": event["response"].get("output") or self._items}
            self.is_whole = True
        return len(event.get("delta") or "")

    def payload(self) -> Json | None:
        return self._response

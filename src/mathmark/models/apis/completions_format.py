"""Plain completions, for base models: the prompt is continued as it stands, with no chat template."""

from mathmark.models.apis import openai_format
from mathmark.models.apis.base import Json, chosen, merged
from mathmark.models.providers import Target
from mathmark.models.records import ModelCall, Reply

PATH = "/completions"
STREAMING = openai_format.STREAMING

_BETWEEN_TURNS = "\n\n"


def build(call: ModelCall, target: Target) -> Json:
    body: Json = {"model": target.model_in_requests, **plain_prompt(call), "max_tokens": target.max_tokens}
    body |= openai_format.sampling(call, target)
    if call.json_schema is not None and target.provider.takes_json_schema_in_completions:
        # vLLM reads the first, and llama.cpp the second.
        body["response_format"] = {"type": "json_schema", "json_schema": openai_format.named_schema(call.json_schema)}
        body["json_schema"] = call.json_schema
    return merged(body, target.spec.extra)


def plain_prompt(call: ModelCall) -> Json:
    """A call with tools or images is never sent. They are named so that it does not share a plain call's key."""
    turns = [message.content for message in call.messages]
    if call.json_schema is not None:
        turns += [openai_format.schema_in_words(call.json_schema), ""]
    elif any(message.role == "assistant" for message in call.messages):
        # The model goes on from where the earlier answers began.
        turns.append("")
    return chosen(
        prompt=_BETWEEN_TURNS.join(turns),
        tools=[tool.name for tool in call.tools] or None,
        images=[image.checksum for image in call.images] or None,
    )


def _as_chat(payload: Json) -> Json:
    choices = payload.get("choices") or ()
    return payload | {"choices": [each | {"message": {"content": each.get("text")}} for each in choices]}


def read(payload: Json) -> Reply:
    # A stream has been put together as a chat reply already.
    as_chat = payload if "message" in payload["choices"][0] else _as_chat(payload)
    # A base model may well begin with a stop string or the end of the text. The server has then counted a token.
    return openai_format.read(as_chat, may_be_empty=bool((payload.get("usage") or {}).get("completion_tokens")))


class Assembly(openai_format.Assembly):
    def add(self, event: Json) -> int:
        return super().add(_as_chat(event))

"""What a Python function that serves as a model is asked: the messages of a chat, and which sample this is."""

from mathmark.models.apis import openai_format
from mathmark.models.apis.base import Json
from mathmark.models.providers import Target
from mathmark.models.records import ModelCall


def build(call: ModelCall, target: Target) -> Json:
    chat = openai_format.build(call, target)
    return {name: chat[name] for name in ("messages", "stop", "tools") if name in chat} | {"sample": call.sample}

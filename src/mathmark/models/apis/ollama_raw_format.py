"""Plain completions on Ollama, whose /v1/completions would wrap the prompt in the model's template."""

from mathmark.models.apis import completions_format
from mathmark.models.apis.base import Json
from mathmark.models.apis.ollama_format import STREAMING, Assembly, as_chat, with_settings
from mathmark.models.providers import Target
from mathmark.models.records import ModelCall, Reply

__all__ = ["PATH", "STREAMING", "Assembly", "build", "read"]

PATH = "/api/generate"


def build(call: ModelCall, target: Target) -> Json:
    return with_settings(completions_format.plain_prompt(call) | {"raw": True}, call, target)


def read(payload: Json) -> Reply:
    return completions_format.read(as_chat(payload))

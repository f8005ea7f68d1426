"""Plain completions on Ollama, whose /v1/completions would wrap the prompt in the model's template."""

from mathmark.models.apis import ollama_format
from mathmark.models.apis.base import Json
from mathmark.models.apis.completions_format import plain_prompt
from mathmark.models.apis.ollama_format import STREAMING, Assembly, with_settings
from mathmark.models.providers import Target
from mathmark.models.records import ModelCall, Reply

__all__ = ["PATH", "STREAMING", "Assembly", "build", "read"]

PATH = "/api/generate"


def build(call: ModelCall, target: Target) -> Json:
    return with_settings(plain_prompt(call) | {"raw": True}, call, target)


def read(payload: Json) -> Reply:
    return ollama_format.read(payload, may_be_empty=bool(payload.get("eval_count")))

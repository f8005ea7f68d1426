"""The APIs that providers speak. A client's SDK is imported only when there is something to send."""

from importlib import import_module

from mathmark.models.apis import gemini_format, openai_format
from mathmark.models.apis.base import Answer, Client, Json, read_answer
from mathmark.models.providers import Target
from mathmark.models.records import Call

_FORMATS = {"openai": openai_format, "gemini": gemini_format, "local": openai_format}


def build_request(call: Call, target: Target) -> Json:
    return _FORMATS[target.provider.api].build(call, target)


def read_response(response: str | bytes | Json, target: Target) -> Answer:
    return read_answer(response, _FORMATS[target.provider.api].read)


def open_client(target: Target) -> Client:
    return import_module(f"{__name__}.{target.provider.api}_client").ApiClient(target)

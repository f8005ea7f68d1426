"""The APIs that providers speak. Only the SDKs that a run uses are imported."""

from importlib import import_module
from types import ModuleType

from mathmark.models.apis import gemini_format, openai_format
from mathmark.models.apis.base import Answer, Client, Json, read_answer
from mathmark.models.providers import Target
from mathmark.models.records import Call

_FORMATS = {"openai": openai_format, "gemini": gemini_format, "local": openai_format}


def build_request(call: Call, target: Target) -> Json:
    return _FORMATS[target.provider.api].build(call, target)


def read_response(response: str | bytes | Json, target: Target) -> Answer:
    return read_answer(response, _FORMATS[target.provider.api].read)


def load_sdk(target: Target) -> ModuleType:
    return import_module(f"{__name__}.{target.provider.api}_client")


def open_client(target: Target) -> Client:
    return load_sdk(target).ApiClient(target)

"""The APIs that providers speak. Only the SDKs that a run uses are imported.

To add an API, write a module that is a `base.ApiFormat` and name it in the provider's entry in `registry`.
"""

from contextlib import suppress
from types import ModuleType

from mathmark.models.apis.base import Client, Json, api_module, format_of, read_reply
from mathmark.models.apis.replicas import Replicas
from mathmark.models.faults import Cause, RequestFault
from mathmark.models.providers import Target
from mathmark.models.records import ModelCall, Reply


def build_request(call: ModelCall, target: Target, api: str | None = None) -> Json:
    """The body as it is stored: without any field that asks for a stream, and with images named by checksum."""
    return format_of(target, api).build(call, target)


def read_response(response: str | bytes | Json, target: Target) -> Reply:
    """A batch job's line, which may be from before the model's API changed."""
    try:
        return read_reply(response, format_of(target).read)
    except RequestFault as fault:
        if fault.cause is Cause.MALFORMED:
            for api in target.provider.apis:
                with suppress(RequestFault):
                    return read_reply(response, format_of(target, api).read)
        raise


def load_sdk(target: Target) -> ModuleType:
    return api_module(target.provider.client)


def open_client(target: Target) -> Client:
    if target.spec.start_server:
        return api_module("started_server").StartedServer(target, _at_its_addresses)
    return _at_its_addresses(target)


def _at_its_addresses(target: Target) -> Client:
    clients = {each.endpoint: load_sdk(each).ApiClient(each) for each in target.replicas}
    return Replicas(target, clients) if target.other_endpoints else clients[target.endpoint]

"""What the openai and anthropic SDKs share, being made by one generator."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import aiohttp
import httpx2

from mathmark.models.apis.base import Json, to_json
from mathmark.models.apis.connections import SessionTransport
from mathmark.models.apis.exchange import OnHeaders, Receive
from mathmark.models.faults import Cause, RequestFault, from_response, from_transport
from mathmark.models.providers import Target

# They describe this machine to the SDK's makers, and each is copied and checked several times for every request.
_UNSENT = [f"X-Stainless-{n}" for n in ("Lang", "Package-Version", "OS", "Arch", "Runtime", "Runtime-Version", "Async")]


@contextmanager
def as_faults(sdk: ModuleType, on_headers: OnHeaders | None = None) -> Iterator[None]:
    try:
        yield
    except sdk.APIStatusError as error:
        if on_headers:
            on_headers(error.response.headers)
        raise from_response(error.status_code, error.body, error.response.headers) from None
    except (sdk.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError) as error:
        raise from_transport(error) from None
    except (ValueError, AttributeError, TypeError) as error:
        # The SDK does not check that a body under status 200 is what was asked for.
        raise RequestFault(Cause.MALFORMED, f"the response is not the API's ({error})") from None


def client_options(sdk: ModuleType, target: Target, authorization: str | None, *own_headers: str) -> dict[str, Any]:
    """The SDK sends its maker's headers, named or from the environment, to any address; they are for the maker's."""
    headers = dict.fromkeys(_UNSENT, sdk.omit)
    if not (target.provider.owns_sdk_headers and target.is_own_endpoint):
        custom = os.getenv(f"{sdk.__name__.upper()}_CUSTOM_HEADERS", "").splitlines()
        names = [*own_headers, *(line.partition(":")[0].strip() for line in custom)]
        headers |= {name: sdk.omit for name in names if name and name.lower() != "authorization"}
        headers["Authorization"] = authorization or sdk.omit
    return {
        "default_headers": headers,
        "max_retries": 0,
        # Its timeout is for each read, and knows nothing of keep-alives or queues.
        "timeout": None,
        "http_client": httpx2.AsyncClient(transport=SessionTransport(target.endpoint)),
    }


async def post(sdk: ModuleType, client: Any, url: str, body: Json, receive: Receive, on_headers: OnHeaders) -> None:
    """The SDK's generic method skips walking the typed parameters and building an object for each token."""
    with as_faults(sdk, on_headers):
        response = await client.post(
            url,
            cast_to=httpx2.Response,
            content=to_json(body).encode(),
            options={"security": {"bearer_auth": True}} if sdk.__name__ == "openai" else {},
            stream=True,
            stream_cls=sdk.AsyncStream[Any],
        )
        try:
            on_headers(response.headers)
            async for chunk in response.aiter_bytes():
                receive(chunk)
        finally:
            await response.aclose()

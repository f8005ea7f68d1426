"""Questions to a user's own server that cost nothing: what it holds, and whether it has finished loading."""

import ssl
from functools import cache

import httpx2

from mathmark.models.apis.base import Json
from mathmark.models.providers import Target

_WAIT_S = 5


@cache
def tls_context() -> ssl.SSLContext:
    """One for the process: left alone, the SDKs read every certificate up to three times for each client."""
    return httpx2.create_ssl_context()


def get_json(target: Target, url: str) -> Json:
    """Empty if the server does not say."""
    try:
        body = _get(target, url).raise_for_status().json()
    except (httpx2.HTTPError, ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}


def entries(body: Json, key: str) -> list[Json]:
    found = body.get(key)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def is_ready(target: Target) -> bool:
    """While it loads, vLLM does not listen, and llama.cpp and SGLang answer 503."""
    urls = (f"{target.endpoint}/models", f"{target.endpoint.removesuffix('/v1')}/health")
    try:
        return all(_get(target, url).status_code != httpx2.codes.SERVICE_UNAVAILABLE for url in urls)
    except httpx2.HTTPError:
        return False


def _get(target: Target, url: str) -> httpx2.Response:
    headers = {"Authorization": f"Bearer {secret}"} if (secret := target.api_key()) else {}
    # A redirect is not followed, since it could lead away from the user's endpoint.
    return httpx2.get(url, headers=headers, timeout=_WAIT_S, verify=tls_context(), follow_redirects=False)

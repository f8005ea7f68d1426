"""Gemini on the Developer API or on Vertex AI, through the google-genai SDK."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, cast

from google import genai
from google.auth import exceptions as auth_errors
from google.genai import errors, types
from google.oauth2.credentials import Credentials

from mathmark.models.apis.base import Json
from mathmark.models.apis.hosted import HostedClient, JobState, Listed
from mathmark.models.apis.lookup import tls_context
from mathmark.models.faults import Cause, RequestFault, from_response
from mathmark.models.providers import Target

_FINISHED = ("SUCCEEDED", "PARTIALLY_SUCCEEDED", "FAILED", "CANCELLED", "EXPIRED")
# A batch's lines fail with gRPC codes.
_HTTP_STATUS = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 11: 400, 16: 401}
# The gateway continues a reply itself, within the budget, and runs the tools.
_ONE_REQUEST: Json = {"automatic_continuation": False, "automatic_function_calling": {"disable": True}}


def _address(target: Target) -> tuple[str, str | None]:
    """The base URL and the API version, which the SDK adds to it."""
    if versioned := re.fullmatch(r"(.*)/(v1(?:alpha|beta1?)?)", target.endpoint):
        return versioned[1], versioned[2]
    if target.spec.project:
        return target.endpoint, None
    beta_only = re.search(r"-(latest|preview|exp)\b", target.model)
    return target.endpoint, "v1beta" if beta_only and not os.getenv("GOOGLE_GENAI_API_VERSION") else None


def _account(target: Target) -> dict[str, Any]:
    spec, key = target.spec, target.api_key()
    if not spec.project:
        return {"vertexai": False, "api_key": key or "none"}
    place = {"vertexai": True, "project": spec.project, "location": spec.location or "global"}
    if key is None and target.is_own_endpoint:
        # The SDK looks for Application Default Credentials at the first request.
        return place
    is_api_key = key and key.startswith(("AIza", "AQ."))
    return place | ({"api_key": key} if is_api_key else {"credentials": Credentials(key or "none")})


class ApiClient(HostedClient):
    @cached_property
    def _sdk(self) -> genai.Client:
        base_url, version = _address(self._target)
        options = types.HttpOptions(
            base_url=base_url,
            api_version=version,
            aiohttp_client=self._session(),
            client_args={"verify": tls_context()},
            async_client_args={"verify": tls_context(), "ssl": tls_context()},
            # Otherwise it sends a request again, unseen, when a connection drops.
            retry_options=types.HttpRetryOptions(attempts=1),
        )
        return genai.Client(**_account(self._target), http_options=options)

    @contextmanager
    def _sdk_errors(self) -> Iterator[None]:
        try:
            yield
        except errors.APIError as error:
            raise from_response(error.code, error.details) from None
        except auth_errors.GoogleAuthError as error:
            is_passing = isinstance(error, auth_errors.TransportError) or error.retryable
            raise RequestFault(Cause.UNREACHABLE if is_passing else Cause.AUTH, str(error), refused=True) from None

    async def _post(self, body: Json, stream: bool) -> None:
        # As `extra_body` the fields go as they stand, so what is sent is what is stored and what a batch would send.
        config = cast(types.GenerateContentConfigDict, _ONE_REQUEST | {"http_options": {"extra_body": body}})
        asked: Json = {"model": self._target.model, "contents": body["contents"], "config": config}
        if stream:
            await anext(await self._sdk.aio.models.generate_content_stream(**asked), None)
        else:
            await self._sdk.aio.models.generate_content(**asked)

    async def close(self) -> None:
        if self._opened:
            await self._sdk.aio.aclose()
            self._sdk.close()
        await super().close()

    async def models(self) -> dict[str, Listed]:
        listed = await self._sdk.aio.models.list(config={"page_size": 1000})
        return {(model.name or "").rpartition("models/")[2]: Listed() async for model in listed}

    def job_line(self, key: str, body: Json) -> Json:
        return {"key": key, "request": body}

    def job_result(self, line: Json) -> tuple[str, Json | RequestFault]:
        if "response" in line:
            return line["key"], line["response"]
        error = line.get("error") or line.get("status") or {}
        return line["key"], from_response(_HTTP_STATUS.get(error.get("code", 0), 200), error)

    async def upload(self, lines: bytes) -> str | None:
        return (await self._sdk.aio.files.upload(file=io.BytesIO(lines), config={"mime_type": "jsonl"})).name

    async def create_job(self, uploaded: str, tag: str) -> str | None:
        job = await self._sdk.aio.batches.create(model=self._target.model, src=uploaded, config={"display_name": tag})
        return job.name

    async def find_job(self, tag: str, *_: object) -> str | None:
        jobs = await self._sdk.aio.batches.list(config={"page_size": 100})
        return await anext((job.name async for job in jobs if job.display_name == tag), None)

    async def job_state(self, job_id: str) -> JobState:
        job = await self._sdk.aio.batches.get(name=job_id)
        state = job.state.name.removeprefix("JOB_STATE_") if job.state else "UNKNOWN"
        files = (job.dest.file_name,) if job.dest and job.dest.file_name else ()
        return JobState(state in _FINISHED, state.lower().replace("_", " "), files)

    async def download(self, file_id: str) -> None:
        await self._sdk.aio.files.download(file=file_id)

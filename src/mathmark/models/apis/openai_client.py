"""OpenAI, Azure OpenAI and compatible servers, through the openai SDK."""

from functools import partial
from typing import Any, BinaryIO, cast

import openai

from mathmark.models.apis import stainless
from mathmark.models.apis.base import ApiFormat, JobMarks, JobState, Json, Listed
from mathmark.models.apis.exchange import Exchange, OnHeaders, Receive
from mathmark.models.faults import RequestFault, from_response
from mathmark.models.providers import Target

_FINISHED = ("completed", "failed", "expired", "cancelled")
_OWN_HEADERS = ("OpenAI-Organization", "OpenAI-Project")

_as_faults = partial(stainless.as_faults, openai)


def _open(target: Target) -> tuple[openai.AsyncOpenAI, str]:
    """The SDK's client, and the address under which requests go."""
    # The SDK insists on a key, and would otherwise send OPENAI_API_KEY to another provider.
    spec, key = target.spec, target.api_key() or "none"
    if not spec.api_version:
        url = f"{target.endpoint}/openai/v1" if spec.deployment else target.endpoint
        options = stainless.client_options(openai, target, f"Bearer {key}", *_OWN_HEADERS)
        return openai.AsyncOpenAI(api_key=key, base_url=url, **options), url
    # Azure's dated versions want a key in another header than an Entra token, which is a JWT.
    is_token = key.startswith("eyJ")
    options = stainless.client_options(openai, target, f"Bearer {key}" if is_token else None, *_OWN_HEADERS)
    options["azure_ad_token" if is_token else "api_key"] = key
    client = openai.AsyncAzureOpenAI(azure_endpoint=target.endpoint, api_version=spec.api_version, **options)
    path = "" if target.api == "responses" else f"/deployments/{spec.deployment}"
    return client, f"{target.endpoint}/openai{path}"


class ApiClient(Exchange):
    def __init__(self, target: Target, format: ApiFormat) -> None:
        super().__init__(target, format)
        self._sdk, self._base = _open(target)

    async def transmit(self, body: Json, stream: bool, receive: Receive, on_headers: OnHeaders) -> None:
        # The whole address, since joining a path to its base is a tenth of the SDK's work.
        await stainless.post(openai, self._sdk, self._base + self._format.PATH, body, receive, on_headers)

    async def close(self) -> None:
        await self._sdk.close()

    async def models(self) -> dict[str, Listed]:
        with _as_faults():
            return {model.id: Listed(model.shutdown_date) async for model in self._sdk.models.list()}

    def job_line(self, key: str, body: Json) -> Json:
        return {"custom_id": key, "method": "POST", "url": f"/v1{self._format.PATH}", "body": body}

    def job_result(self, line: Json) -> tuple[str, Json | RequestFault]:
        response = line.get("response")
        if not response:
            return line["custom_id"], from_response(200, line)
        if response["status_code"] != 200:
            return line["custom_id"], from_response(response["status_code"], response.get("body"))
        return line["custom_id"], response["body"]

    async def upload(self, lines: bytes) -> str:
        with _as_faults():
            return (await self._sdk.files.create(file=("mathmark.jsonl", lines), purpose="batch")).id

    async def create_job(self, file_id: str, tag: str) -> str:
        with _as_faults():
            job = await self._sdk.batches.create(
                input_file_id=file_id,
                endpoint=cast(Any, f"/v1{self._format.PATH}"),
                completion_window="24h",
                metadata={"mathmark": tag},
            )
            return job.id

    async def find_job(self, marks: JobMarks) -> str | None:
        with _as_faults():
            async for job in self._sdk.batches.list(limit=100):
                if (job.metadata or {}).get("mathmark") == marks.tag:
                    return job.id
        return None

    async def job_state(self, job_id: str) -> JobState:
        with _as_faults():
            job = await self._sdk.batches.retrieve(job_id)
            errors = (job.errors and job.errors.data) or []
            reasons = [error.message for error in errors if error.message]
            return JobState(
                finished=job.status in _FINISHED,
                status=": ".join([job.status, *reasons[:1]]),
                result_files=tuple(filter(None, (job.output_file_id, job.error_file_id))),
                is_too_large=any(error.code == "token_limit_exceeded" for error in errors),
            )

    async def download(self, file_id: str, into: BinaryIO) -> None:
        with _as_faults():
            async with self._sdk.files.with_streaming_response.content(file_id) as response:
                async for chunk in response.iter_bytes():
                    into.write(chunk)

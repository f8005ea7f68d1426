"""OpenAI, Azure OpenAI and compatible servers, through the openai SDK."""

from typing import Any, cast

import httpx2
import openai

from mathmark.models.apis.base import Json, to_json
from mathmark.models.apis.hosted import POST_OPTIONS, HostedClient, JobState, Listed
from mathmark.models.faults import RequestFault, from_response
from mathmark.models.providers import Target

_FINISHED = ("completed", "failed", "expired", "cancelled")
_OWN_HEADERS = ("OpenAI-Organization", "OpenAI-Project")
_OPTIONS = POST_OPTIONS | {"timeout": None, "security": {"bearer_auth": True}}


class ApiClient(HostedClient):
    _WRAPPER = (openai.APIConnectionError,)

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        # The SDK insists on a key, and would otherwise send OPENAI_API_KEY to another provider.
        spec, key = target.spec, target.api_key() or "none"
        # Azure's dated versions want a key in another header than an Entra token, which is a JWT.
        is_bearer = not spec.api_version or key.startswith("eyJ")
        options = self._sdk_options(openai, f"Bearer {key}" if is_bearer else None, *_OWN_HEADERS)
        self._sdk: openai.AsyncOpenAI
        if spec.api_version:
            options["azure_ad_token" if is_bearer else "api_key"] = key
            self._sdk = openai.AsyncAzureOpenAI(azure_endpoint=target.endpoint, api_version=spec.api_version, **options)
            path = "" if target.api == "responses" else f"/deployments/{spec.deployment}"
            self._base = f"{target.endpoint}/openai{path}"
        else:
            self._base = f"{target.endpoint}/openai/v1" if spec.deployment else target.endpoint
            self._sdk = openai.AsyncOpenAI(api_key=key, base_url=self._base, **options)

    async def _post(self, body: Json, stream: bool, url: str | None = None) -> None:
        """The generic method walks no typed parameters. Joining a path to its base would be a tenth of its work."""
        url, content = url or self._base + self._format.PATH, to_json(body).encode()
        await self._sdk.post(url, cast_to=httpx2.Response, content=content, options=_OPTIONS)

    async def models(self) -> dict[str, Listed]:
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
        return (await self._sdk.files.create(file=("mathmark.jsonl", lines), purpose="batch")).id

    async def create_job(self, uploaded: str, tag: str) -> str:
        endpoint = cast(Any, f"/v1{self._format.PATH}")
        job = await self._sdk.batches.create(
            input_file_id=uploaded, endpoint=endpoint, completion_window="24h", metadata={"mathmark": tag}
        )
        return job.id

    async def find_job(self, tag: str, *_: object) -> str | None:
        jobs = self._sdk.batches.list(limit=100)
        return await anext((job.id async for job in jobs if (job.metadata or {}).get("mathmark") == tag), None)

    async def job_state(self, job_id: str) -> JobState:
        job = await self._sdk.batches.retrieve(job_id)
        errors = (job.errors and job.errors.data) or []
        reasons = [error.message for error in errors if error.message]
        return JobState(
            finished=job.status in _FINISHED,
            status=": ".join([job.status, *reasons[:1]]),
            result_files=tuple(filter(None, (job.output_file_id, job.error_file_id))),
            is_too_large=any(error.code == "token_limit_exceeded" for error in errors),
        )

    async def download(self, file_id: str) -> None:
        await self._sdk.files.content(file_id)

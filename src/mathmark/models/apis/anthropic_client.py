"""Anthropic, through the anthropic SDK."""

from collections.abc import Collection
from datetime import datetime, timedelta

import anthropic
import httpx2
from anthropic.types.messages import MessageBatch

from mathmark.models.apis.base import Json, to_json
from mathmark.models.apis.hosted import POST_OPTIONS, HostedClient, JobState, Listed
from mathmark.models.faults import RequestFault, from_response
from mathmark.models.providers import Target

_BATCHES = "/v1/messages/batches"
# How far this machine's clock may be ahead of the provider's.
_CLOCK_SKEW = timedelta(seconds=30)


class ApiClient(HostedClient):
    _WRAPPER = (anthropic.APIConnectionError,)

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        # With a key of its own, the SDK looks for no other credentials.
        key = target.api_key() or "none"
        options = self._sdk_options(anthropic, f"Bearer {key}")
        if target.endpoint != target.provider.url:
            # Other servers of this API may know only the older header.
            options["default_headers"]["X-Api-Key"] = key
        self._sdk = anthropic.AsyncAnthropic(api_key=key, base_url=target.endpoint, open_telemetry=False, **options)
        self._own_jobs: set[str] = set()

    async def _post(self, body: Json, stream: bool) -> None:
        url = self._target.endpoint + self._format.PATH
        await self._sdk.post(url, cast_to=httpx2.Response, content=to_json(body).encode(), options=POST_OPTIONS)

    async def models(self) -> dict[str, Listed]:
        # A model whose date has passed may be only overdue. Other servers of this API give no lifecycle.
        return {
            each.id: Listed(str(each.retires_at or ""), each.lifecycle == "retired" if each.lifecycle else None)
            async for each in self._sdk.models.list(limit=1000)
        }

    def job_line(self, key: str, body: Json) -> Json:
        return {"custom_id": key, "params": body}

    def job_result(self, line: Json) -> tuple[str, Json | RequestFault]:
        key, result = line["custom_id"], line["result"]
        if result["type"] == "succeeded":
            return key, result["message"]
        return key, from_response(200, result.get("error") or {"message": f"the request was {result['type']}"})

    async def upload(self, lines: bytes) -> bytes:
        """A job's requests go with its creation, and not as a file."""
        return b'{"requests":[' + lines.strip().replace(b"\n", b",") + b"]}"

    async def create_job(self, uploaded: bytes, tag: str) -> str:
        job = await self._sdk.post(_BATCHES, cast_to=MessageBatch, content=uploaded)
        self._own_jobs.add(job.id)
        return job.id

    async def find_job(self, tag: str, requests: int, sent_at: datetime, other_ids: Collection[str]) -> str | None:
        """Its jobs take no tag, so this is the job of the right size that was made nearest to the right time."""
        apart: dict[str, timedelta] = {}
        async for job in self._sdk.messages.batches.list(limit=100):
            if job.created_at < sent_at - _CLOCK_SKEW:
                break
            is_free = job.id not in other_ids and job.id not in self._own_jobs
            if is_free and sum(count or 0 for _, count in job.request_counts) == requests:
                apart[job.id] = abs(job.created_at - sent_at)
        return min(apart, key=apart.__getitem__, default=None)

    async def job_state(self, job_id: str) -> JobState:
        job = await self._sdk.messages.batches.retrieve(job_id)
        if job.processing_status != "ended":
            return JobState(False, job.processing_status)
        counts = job.request_counts
        status = "cancelled" if counts.canceled else "expired" if counts.expired else "completed"
        return JobState(True, status, (job_id,))

    async def download(self, file_id: str) -> None:
        await self._sdk.get(f"{_BATCHES}/{file_id}/results", cast_to=httpx2.Response)

"""Anthropic, through the anthropic SDK."""

from datetime import timedelta
from functools import partial
from typing import Any, BinaryIO

import anthropic
import httpx2
from anthropic.types.messages import MessageBatch

from mathmark.models.apis import stainless
from mathmark.models.apis.base import ApiFormat, JobMarks, JobState, Json, Listed
from mathmark.models.apis.exchange import Exchange, OnHeaders, Receive
from mathmark.models.faults import RequestFault, from_response
from mathmark.models.providers import Target

_BATCHES = "/v1/messages/batches"
# How far this machine's clock may be ahead of the provider's.
_CLOCK_SKEW = timedelta(seconds=30)

_as_faults = partial(stainless.as_faults, anthropic)


class ApiClient(Exchange):
    def __init__(self, target: Target, format: ApiFormat) -> None:
        super().__init__(target, format)
        # With a key of its own, the SDK looks for no other credentials.
        key = target.api_key() or "none"
        options = stainless.client_options(anthropic, target, f"Bearer {key}")
        if target.endpoint != target.provider.url:
            # Other servers of this API may know only the older header.
            options["default_headers"]["X-Api-Key"] = key
        self._sdk = anthropic.AsyncAnthropic(api_key=key, base_url=target.endpoint, open_telemetry=False, **options)
        # A job's requests go with its creation, and not as a file.
        self._unsent: dict[str, bytes] = {}
        self._own_jobs: set[str] = set()

    async def transmit(self, body: Json, stream: bool, receive: Receive, on_headers: OnHeaders) -> None:
        await stainless.post(anthropic, self._sdk, self._format.PATH, body, receive, on_headers)

    async def close(self) -> None:
        await self._sdk.close()

    async def models(self) -> dict[str, Listed]:
        with _as_faults():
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

    async def upload(self, lines: bytes) -> str:
        content = b'{"requests":[' + lines.strip().replace(b"\n", b",") + b"]}"
        name = str(id(content))
        self._unsent[name] = content
        return name

    async def create_job(self, file_id: str, tag: str) -> str:
        with _as_faults():
            job = await self._sdk.post(_BATCHES, cast_to=MessageBatch, content=self._unsent[file_id])
            self._own_jobs.add(job.id)
        del self._unsent[file_id]
        return job.id

    async def find_job(self, marks: JobMarks) -> str | None:
        """Its jobs take no tag, so this is the job of the right size that was made nearest to the right time."""
        apart: dict[str, timedelta] = {}
        with _as_faults():
            async for job in self._sdk.messages.batches.list(limit=100):
                if job.created_at < marks.sent_at - _CLOCK_SKEW:
                    break
                is_free = job.id not in marks.other_ids and job.id not in self._own_jobs
                if is_free and sum(count or 0 for _, count in job.request_counts) == marks.requests:
                    apart[job.id] = abs(job.created_at - marks.sent_at)
        return min(apart, key=apart.__getitem__, default=None)

    async def job_state(self, job_id: str) -> JobState:
        with _as_faults():
            job = await self._sdk.messages.batches.retrieve(job_id)
            if job.processing_status != "ended":
                return JobState(False, job.processing_status)
            counts = job.request_counts
            return JobState(
                True, "cancelled" if counts.canceled else "expired" if counts.expired else "completed", (job_id,)
            )

    async def download(self, file_id: str, into: BinaryIO) -> None:
        with _as_faults():
            response: Any = await self._sdk.get(
                f"{_BATCHES}/{file_id}/results",
                cast_to=httpx2.Response,
                stream=True,
                stream_cls=anthropic.AsyncStream[Any],
            )
            try:
                async for chunk in response.aiter_bytes():
                    into.write(chunk)
            finally:
                await response.aclose()

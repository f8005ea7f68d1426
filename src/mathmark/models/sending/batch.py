"""Sending one model's requests as batch jobs, which outlive the process that submitted them."""

import asyncio
import logging
import tempfile
import uuid
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar, cast

from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt

from mathmark.errors import MathmarkError
from mathmark.models.apis import read_response
from mathmark.models.apis.base import NOT_A_REPLY, Json, parse_json, reply_in, to_json
from mathmark.models.apis.images import written_out
from mathmark.models.cache.replies import Job
from mathmark.models.costs.prices import Tariff
from mathmark.models.faults import FATAL, TRANSIENT, Cause, RequestFault, for_images, scrub
from mathmark.models.pacing.breaker import backoff
from mathmark.models.records import Failure
from mathmark.models.sending.route import Deliver, Later, Request, Route

if TYPE_CHECKING:
    from mathmark.models.apis.hosted import HostedClient

log = logging.getLogger(__name__)
T = TypeVar("T")

# OpenAI's limits, with room for the lines' wrapping; Gemini's are higher.
MAX_REQUESTS = 50_000
MAX_BYTES = 180_000_000
FIRST_POLL_S = 0.2
POLL_GROWTH = 1.5
LONGEST_POLL_S = 60.0
# How long a job whose creation went unanswered may take to show in the provider's list.
LISTING_DELAY_S = 20.0

_RETRIED = TRANSIENT | {Cause.RATE_LIMIT}


class BatchSender:
    """Its replies go to the cache, from where the stream reads a few at a time."""

    def __init__(self, route: Route, requests: list[Request], deliver: Deliver) -> None:
        self._route = route = replace(route, tariff=Tariff(route.target, batch=True))
        self._deliver = deliver
        self._spec = route.target.spec
        claimed = route.claims.take([request.key for request in requests], route.origin)
        if elsewhere := [request for request in requests if request.key not in claimed]:
            deliver([(request, Later.ELSEWHERE) for request in elsewhere])
        self._waiting = {request.key: request for request in requests if request.key in claimed}
        jobs = route.cache.jobs(route.origin) if claimed else []
        self._adopted = [job for job in jobs if not claimed.isdisjoint(job.requests)]
        self._held: list[Job] = []
        # Set once a job is over the account's quota of queued tokens. Jobs then go one at a time.
        self._queue_limit: int | None = None
        # Their money is set aside before any model starts spending.
        for job in self._adopted:
            self._hold(job)

    @property
    def _client(self) -> "HostedClient":
        return cast("HostedClient", self._route.client)

    async def run(self) -> None:
        try:
            if stopped := self._route.channel.stopped:
                return self._fail(list(self._waiting), stopped)
            taken = {key for job in self._adopted for key in job.requests}
            async with asyncio.TaskGroup() as group:
                for job in self._adopted:
                    group.create_task(self._follow(job, is_new=False))
                group.create_task(self._submit_all([each for key, each in self._waiting.items() if key not in taken]))
            # What is left met a passing fault, or was in a job that turned out never to have been created.
            while self._waiting:
                await self._submit_all(list(self._waiting.values()))
        finally:
            for job in self._held[:]:
                self._release(job)
            self._route.claims.release(self._waiting)

    def collect(self, job: Job) -> Coroutine[None, None, Failure | None]:
        """Put an open job's replies in the cache, and submit nothing. A failure means that the job is still open."""
        self._hold(job)
        return self._follow(job, is_new=False)

    def _hold(self, job: Job) -> None:
        if job.origin.run_id == self._route.origin.run_id:
            self._held.append(job)
            self._route.budget.open_jobs.pop(job.tag, None)
            self._route.budget.hold((self, job.tag), job.reserved_usd)

    def _release(self, job: Job) -> None:
        """A job that is left open may yet be billed."""
        route = self._route
        if job in self._held:
            self._held.remove(job)
            route.budget.release((self, job.tag))
            with suppress(MathmarkError):
                if job.tag in route.cache.reserved(route.origin.run_id):
                    route.budget.open_jobs[job.tag] = job.reserved_usd

    async def _submit_all(self, requests: list[Request]) -> None:
        route, queue = self._route, deque(requests)
        async with asyncio.TaskGroup() as group:
            while queue:
                if route.channel.stopped:
                    self._fail([queue.popleft().key], route.channel.stopped)
                    continue
                await route.budget.wait_for(most := route.most_cost(queue[0]))
                if most > route.budget.room:
                    uncapped = "" if route.target.output_cap else ", or less with a cap on its tokens"
                    refusal = route.budget.refusal(f"the next request could cost ${most:.4f}{uncapped}")
                    self._fail([queue.popleft().key], refusal)
                elif (job := self._fill(queue)).requests:
                    self._hold(job)
                    following = group.create_task(self._follow(job, is_new=True))
                    if self._queue_limit:
                        await following

    def _fill(self, queue: deque[Request]) -> Job:
        """A job of the first request, and as many more as the budget and the provider's limits allow."""
        route, size = self._route, 0
        room = route.budget.room
        job = Job(f"mathmark-{uuid.uuid4().hex}", route.origin, datetime.now(UTC), 0.0, {})
        while queue and len(job.requests) < (self._queue_limit or MAX_REQUESTS):
            body, most = route.body(queue[0]), route.most_cost(queue[0])
            try:
                size += len(to_json(written_out(body)).encode())
            except RequestFault as fault:
                self._fail([queue.popleft().key], fault.failure(route.target))
                if job.requests:
                    continue
                # The next has not been checked against the budget.
                break
            if job.requests and size > MAX_BYTES:
                break
            if job.requests and job.reserved_usd + most > room:
                route.warn_if_budget_slows()
                break
            job.requests[queue.popleft().key] = to_json(body)
            job.reserved_usd += most
        return job

    async def _follow(self, job: Job, *, is_new: bool) -> Failure | None:
        route = self._route
        try:
            if is_new:
                await self._submit(job)
            elif not job.job_id and not await self._find(job):
                route.cache.drop_job(job)
                return None
            await self._collect(job)
        except RequestFault as fault:
            if fault.cause is Cause.NO_MODEL and job.job_id:
                route.cache.drop_job(job)
                self._fail(job.requests, self._unanswered(job, "is no longer at the provider"))
                return None
            failure = fault.failure(route.target)
            if fault.cause in FATAL | _RETRIED:
                route.channel.stop(failure)
            self._fail(job.requests, failure)
            return failure
        finally:
            self._release(job)
        return None

    async def _submit(self, job: Job) -> None:
        bodies = ((key, written_out(self._route.body(self._waiting[key]))) for key in job.requests)
        lines = (to_json(self._client.job_line(key, body)) for key, body in bodies)
        content = "\n".join(lines).encode() + b"\n"
        uploaded = await self._retried(self._timed, self._client.upload, content)
        in_doubt = False

        async def create() -> None:
            nonlocal in_doubt
            # Creating twice makes two jobs, and an attempt that seemed to fail may have worked.
            if in_doubt and await self._find(job):
                return
            in_doubt, job.created_at = True, datetime.now(UTC)
            self._route.cache.put_job(job)
            try:
                job.job_id = await self._timed(self._client.create_job, uploaded, job.tag)
            except RequestFault as fault:
                if fault.cause not in TRANSIENT:
                    in_doubt = False
                    self._route.cache.drop_job(job)
                raise
            if not job.job_id:
                raise RequestFault(Cause.MALFORMED, "the response names no batch job")
            self._route.cache.put_job(job)

        await self._retried(create)

    async def _find(self, job: Job) -> bool:
        """Look for a job whose id never arrived."""
        marks = (job.tag, len(job.requests), job.created_at, self._route.cache.job_ids())
        while True:
            is_last = (datetime.now(UTC) - job.created_at).total_seconds() >= LISTING_DELAY_S
            if job_id := await self._retried(self._timed, self._client.find_job, *marks):
                job.job_id = job_id
                self._route.cache.put_job(job)
                return True
            if is_last:
                return False
            await asyncio.sleep(LISTING_DELAY_S / 5)

    async def _collect(self, job: Job) -> None:
        job_id, wait = cast(str, job.job_id), FIRST_POLL_S
        log.info("%s: waiting for the batch job %s of %d requests", self._spec.title, job_id, len(job.requests))
        while not (state := await self._retried(self._timed, self._client.job_state, job_id)).finished:
            await asyncio.sleep(wait)
            wait = min(wait * POLL_GROWTH, LONGEST_POLL_S)
        if state.is_too_large and len(job.requests) > 1:
            self._route.cache.drop_job(job)
            self._queue_limit = min(len(job.requests) // 2, self._queue_limit or MAX_REQUESTS)
            return
        faults: dict[str, RequestFault] = {}
        stored: list[Request] = []
        try:
            for file_id in state.result_files:
                await self._retried(self._keep_results, job, file_id, stored, faults)
        except OSError as error:
            raise MathmarkError(
                f"A batch job's results cannot be saved ({error}). They stay at the provider: "
                "free some disk space, then run `mathmark resume`."
            ) from error
        finally:
            # Together, so that the turns which follow them make one job again.
            self._deliver([(request, Later.STORED) for request in stored])
        self._route.cache.drop_job(job)
        ran_out = state.status not in ("completed", "succeeded", "partially succeeded")
        for key in job.requests.keys() & self._waiting.keys():
            if ran_out or key not in faults:
                self._fail([key], self._unanswered(job, f"ended ({state.status})"))
            else:
                self._after_fault(self._waiting[key], faults[key])

    async def _keep_results(
        self, job: Job, file_id: str, stored: list[Request], faults: dict[str, RequestFault]
    ) -> None:
        # Results can run to gigabytes. They go beside the cache, since a temporary folder may be in memory.
        with tempfile.TemporaryFile(dir=self._route.cache.path.parent) as file:
            await self._download(file_id, file)
            file.seek(0)
            for line in filter(bytes.strip, file):
                try:
                    key, response = self._client.job_result(parse_json(line))
                except NOT_A_REPLY:
                    raise RequestFault(Cause.MALFORMED, f"the batch results {file_id} cannot be read") from None
                if key not in job.requests:
                    continue
                if fault := self._keep(job, key, response):
                    faults[key] = fault
                elif request := self._waiting.pop(key, None):
                    stored.append(request)
                await asyncio.sleep(0)

    async def _download(self, file_id: str, file: BinaryIO) -> None:
        """However long it takes, while data keeps coming."""
        client, size = self._client, -1
        download = asyncio.create_task(client.received(client.download(file_id), file.write))
        try:
            while not download.done():
                if size == (size := file.tell()):
                    raise RequestFault(Cause.TIMEOUT, f"no data for {self._spec.timeout:g} s")
                await asyncio.wait([download], timeout=self._spec.timeout)
            download.result()
        finally:
            download.cancel()

    def _keep(self, job: Job, key: str, response: Json | RequestFault) -> RequestFault | None:
        """Store a line's reply, which is paid for even if this run no longer asks for it."""
        try:
            if isinstance(response, RequestFault):
                raise response
            reply = read_response(response, self._route.target)
        except RequestFault as fault:
            if not (ending := reply_in(fault)):
                return fault
            reply = ending
        # The job stays on record, so its replies can be fetched again once there is room.
        route = self._route
        route.cache.require_space()
        reply, billed = route.priced(reply, job.requests[key], None)
        # Another run's ledger learns of its replies from the cache.
        if route.cache.put({key: reply}, job.origin) and job.origin.run_id == route.origin.run_id:
            route.budget.ledger.add(route.account, billed, answered=True)
            route.budget.ledger.save()
        route.traffic.tokens[self._spec.title] += reply.output_tokens or 0
        return None

    def _after_fault(self, request: Request, fault: RequestFault) -> None:
        request.faults += 1
        fault = for_images(fault) if request.call.images else fault
        if fault.cause in FATAL:
            self._route.channel.stop(fault.failure(self._route.target))
        if fault.cause not in _RETRIED or request.faults > self._spec.retries:
            self._fail([request.key], fault.failure(self._route.target))

    def _unanswered(self, job: Job, what: str) -> Failure:
        message = (
            f"{self._spec.title}: the batch job {job.job_id} {scrub(what, self._route.target.api_key())}, "
            "leaving requests unanswered. What it finished is kept; `mathmark resume` submits the rest."
        )
        self._route.channel.warn_once(message)
        return Failure("batch", message)

    def _fail(self, keys: Iterable[str], failure: Failure) -> None:
        requests = [self._waiting.pop(key) for key in keys if key in self._waiting]
        self._route.claims.release(request.key for request in requests)
        self._deliver([(request, failure) for request in requests])

    async def _timed(self, method: Callable[..., Awaitable[T]], *arguments: object) -> T:
        return await self._client.timed(method(*arguments), self._spec.timeout, Cause.TIMEOUT)

    async def _retried(self, operation: Callable[..., Awaitable[T]], *arguments: object) -> T:
        retrying = AsyncRetrying(
            retry=retry_if_exception(lambda error: isinstance(error, RequestFault) and error.cause in _RETRIED),
            stop=stop_after_attempt(self._spec.retries + 1),
            wait=lambda state: backoff(state.attempt_number, cast(Any, state.outcome).exception().retry_after),
            reraise=True,
        )
        return await retrying(operation, *arguments)

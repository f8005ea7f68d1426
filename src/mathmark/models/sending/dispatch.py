"""A stream's side in the event loop: it gives each request to the right sender, and ends them all together."""

import asyncio
from collections import defaultdict

from mathmark.models.cache.replies import Job
from mathmark.models.records import Failure
from mathmark.models.sending.batch import BatchSender
from mathmark.models.sending.live import LiveSender
from mathmark.models.sending.route import Deliver, Later, Request, Route

_Kind = tuple[Route, bool, bool, bool]


def _kind(request: Request) -> _Kind:
    """A model that refuses tools, a schema or images may still answer plain calls."""
    call = request.call
    return request.route, bool(call.tools), call.json_schema is None, bool(call.images)


class Dispatcher:
    def __init__(self, deliver: Deliver, *, batch: bool) -> None:
        self.inbox: asyncio.Queue[list[Request]] = asyncio.Queue()
        self._deliver = deliver
        self._batch = batch
        self._live: dict[_Kind, LiveSender] = {}
        self._open_jobs: dict[Route, _OpenJobs] = {}

    async def run(self) -> None:
        """Until it is cancelled."""
        async with asyncio.TaskGroup() as senders:
            while True:
                by_kind: dict[_Kind, list[Request]] = defaultdict(list)
                for request in await self.inbox.get():
                    by_kind[_kind(request)].append(request)
                for kind, requests in by_kind.items():
                    route = kind[0]
                    if self._batch:
                        senders.create_task(BatchSender(route, requests, self._deliver).run())
                        continue
                    if route not in self._open_jobs:
                        self._open_jobs[route] = _OpenJobs(route, self._deliver, senders)
                    if kind not in self._live:
                        self._live[kind] = LiveSender(route, self._deliver)
                        senders.create_task(self._live[kind].run())
                    self._live[kind].add([each for each in requests if not self._open_jobs[route].takes(each)])


class _OpenJobs:
    """Batch jobs that a stopped command left. What they hold is paid for, so a live run collects it."""

    def __init__(self, route: Route, deliver: Deliver, tasks: asyncio.TaskGroup) -> None:
        self._route, self._deliver, self._tasks = route, deliver, tasks
        self._jobs = [] if route.target.other_endpoints or route.channel.stopped else route.cache.jobs(route.origin)
        self._collecting: dict[str, asyncio.Task[Failure | None]] = {}
        # At once, since other requests may need the money that is set aside for these.
        for job in self._jobs:
            if job.origin.run_id == route.origin.run_id:
                self._collection(job)

    def takes(self, request: Request) -> bool:
        """False if the request is in no job, or in one that has ended without its reply."""
        for job in self._jobs:
            if request.key in job.requests:
                collection = self._collection(job)
                if outcome := collection.result() if collection.done() else Later.ELSEWHERE:
                    self._deliver([(request, outcome)])
                    return True
        return False

    def _collection(self, job: Job) -> asyncio.Task[Failure | None]:
        if job.tag not in self._collecting:
            self._route.channel.warn_once(
                f"{self._route.target.spec.title}: {len(job.requests):,} requests are in the open batch job "
                f"{job.job_id or job.tag}, so its replies are awaited. To ask for them live, cancel it at the provider."
            )
            sender = BatchSender(self._route, [], self._deliver)
            self._collecting[job.tag] = self._tasks.create_task(sender.collect(job))
        return self._collecting[job.tag]

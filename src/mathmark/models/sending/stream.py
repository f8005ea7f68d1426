"""Calls in and results out, with only a window of either in memory. All of this runs in the caller's thread."""

import math
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Generic, Self, TypeVar

from mathmark.models.records import Failure, ModelCall, Reply
from mathmark.models.sending import batch
from mathmark.models.sending.dispatch import Dispatcher
from mathmark.models.sending.loop_thread import Cancelled, LoopThread
from mathmark.models.sending.notices import unless_cut, warn_of_oddities
from mathmark.models.sending.route import Delivery, Later, Request, Route
from mathmark.models.sending.whole_replies import whole_or_next
from mathmark.models.spec import ModelSpec

Tag = TypeVar("Tag")

# Calls made beyond a model's concurrency, which keep its connections full while the caller is busy.
AHEAD = 256
# A lane is pulled when so many fit, since the cache is asked about them together.
REFILL = 32
JOBS_AHEAD = 2
# Waking the caller for each short reply would cost more than the reply.
LINGER_S = 0.02
# A signal that lands on another thread does not end a wait.
LONGEST_WAIT_S = 0.2
# How often to look for replies that another is fetching; less often when they are a whole batch job's.
LOOK_AGAIN_S = 0.1
LOOK_AGAIN_EACH_S = 0.001
# Follow-up turns go into a batch job once no more have come for this long.
GATHER_S = 1.0

NOT_CACHED = Failure("not_cached", "The reply is no longer in the cache.")


@dataclass(slots=True)
class _Lane(Generic[Tag]):
    calls: Iterator[tuple[Tag, ModelCall]]
    # That of its latest call.
    route: Route | None = None


class ReplyStream(Generic[Tag]):
    """For one thread. Leaving the `with` block cancels what is in flight. Without `connect`, nothing is sent."""

    def __init__(
        self,
        lanes: Sequence[Iterable[tuple[Tag, ModelCall]]],
        route_of: Callable[[ModelSpec], Route],
        connect: Callable[[Sequence[Route]], None] | None,
        loop: LoopThread,
        *,
        batch: bool,
    ) -> None:
        # A caller that is behind with follow-up turns clears these, to begin no new calls or to send none yet.
        self.reads_lanes = self.sends = True
        self._route_of, self._connect, self._loop, self._batch = route_of, connect, loop, batch
        self._lanes = [_Lane(iter(calls)) for calls in lanes]
        self._added: deque[tuple[Tag, ModelCall]] = deque()
        # Who waits for each open request, by key, and how many calls of each model that makes.
        self._askers: dict[str, list[tuple[Tag, Route]]] = {}
        self._open: Counter[Route] = Counter()
        self._connected: set[Route] = set()
        self._to_look_up: deque[Request] = deque()
        self._to_send: list[Request] = []
        self._send_at = 0.0
        self._elsewhere: list[Request] = []
        self._look_again_at = math.inf
        self._ready: list[tuple[Tag, Reply | Failure]] = []
        self._inbox: SimpleQueue[Sequence[tuple[Request, Delivery]] | BaseException] = SimpleQueue()
        self._error: BaseException | None = None
        self._dispatcher = Dispatcher(self._inbox.put, batch=batch)
        self._stop_sending: Callable[[], None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._error = self._error or Cancelled()
        if self._stop_sending:
            self._stop_sending()

    @property
    def finished(self) -> bool:
        return not (self._lanes or self._added or self._askers or self._ready)

    def add(self, tag: Tag, call: ModelCall) -> None:
        """A follow-up turn, which goes ahead of the lanes from the next `take` on."""
        self._added.append((tag, call))

    def take(self, timeout_s: float | None = None) -> list[tuple[Tag, Reply | Failure]]:
        """The results that are complete, after waiting at most so long for the first."""
        deadline = time.monotonic() + (math.inf if timeout_s is None else timeout_s)
        wait_s = 0.0
        while True:
            self._receive(wait_s)
            self._loop.require_running()
            if self._error:
                if self._ready:
                    break
                raise self._error
            has_moved = self._advance()
            now = time.monotonic()
            # A batch job takes all that can be had without waiting.
            if not self._batch or not (has_moved or self._ready or now < self._send_at):
                self._send()
            if self._ready or self.finished or now >= deadline:
                break
            wait_s = 0.0 if has_moved else min(deadline - now, self._look_again_at - now, LONGEST_WAIT_S)
        taken, self._ready = self._ready, []
        return taken

    def _receive(self, wait_s: float) -> None:
        events = []
        if wait_s > 0 and self._inbox.empty():
            try:
                events.append(self._inbox.get(timeout=wait_s))
            except Empty:
                return
            if len(self._askers) > REFILL:
                time.sleep(LINGER_S)
        events += [self._inbox.get() for _ in range(self._inbox.qsize())]
        for event in events:
            if isinstance(event, BaseException):
                self._error = event
                continue
            for request, outcome in event:
                if outcome is Later.STORED:
                    self._to_look_up.append(request)
                elif outcome is Later.ELSEWHERE:
                    self._set_aside(request)
                else:
                    self._settle(request, outcome)
        if self._elsewhere and self._look_again_at == math.inf:
            self._look_again_at = time.monotonic() + max(LOOK_AGAIN_S, LOOK_AGAIN_EACH_S * len(self._elsewhere))

    def _set_aside(self, request: Request) -> None:
        """It leaves the window, so that the stream goes on to calls that nobody has begun."""
        self._elsewhere.append(request)
        self._open[request.route] -= not request.is_set_aside
        request.is_set_aside = True

    def _advance(self) -> bool:
        """Look a bounded number of calls up in the cache. False if there were none."""
        if time.monotonic() >= self._look_again_at:
            self._to_look_up += self._elsewhere
            self._elsewhere, self._look_again_at = [], math.inf
        requests = [self._to_look_up.popleft() for _ in range(min(len(self._to_look_up), AHEAD))]
        added = [self._added.popleft() for _ in range(min(len(self._added), AHEAD))]
        for tag, call in added:
            self._enter(tag, call, requests, is_follow_up=True)
            self._send_at = time.monotonic() + GATHER_S
        may_pull = self.reads_lanes and not (self._added or self._to_look_up)
        pulled = sum(self._pull(lane, requests) for lane in self._lanes[:]) if may_pull else 0
        by_route: dict[Route, list[Request]] = defaultdict(list)
        for request in requests:
            by_route[request.route].append(request)
        for route, own in by_route.items():
            found = route.cached(own)
            for request in own:
                if result := found.get(request.key) or (route.obstacle(request.call) if self._connect else NOT_CACHED):
                    self._settle(request, result)
                else:
                    self._to_send.append(request)
        return bool(requests or added or pulled)

    def _window(self, route: Route) -> int:
        return max(JOBS_AHEAD * batch.MAX_REQUESTS, AHEAD) if self._batch else route.target.concurrency + AHEAD

    def _pull(self, lane: _Lane[Tag], requests: list[Request]) -> int:
        if lane.route and self._open[lane.route] + REFILL > self._window(lane.route):
            return 0
        pulled = 0
        for tag, call in lane.calls:
            route = lane.route = self._enter(tag, call, requests, is_follow_up=False)
            pulled += 1
            if pulled >= route.target.concurrency + AHEAD or self._open[route] >= self._window(route):
                return pulled
        self._lanes = [other for other in self._lanes if other is not lane]
        return pulled

    def _enter(self, tag: Tag, call: ModelCall, requests: list[Request], *, is_follow_up: bool) -> Route:
        """Identical calls share the first one's request."""
        route = self._route_of(call.model)
        key = route.keys.of(call)
        if key not in self._askers:
            self._askers[key] = []
            requests.append(Request(key, call, route, is_follow_up))
        self._askers[key].append((tag, route))
        self._open[route] += 1
        return route

    def _settle(self, request: Request, result: Reply | Failure) -> None:
        self._open[request.route] += request.is_set_aside
        if isinstance(result, Reply):
            channel, target = request.route.channel, request.route.target
            reply = whole_or_next(request.call, target, result)
            if isinstance(reply, ModelCall):
                return self._continue(request, reply)
            warn_of_oddities(channel, target, reply)
            result = unless_cut(channel, target, reply)
        for tag, route in self._askers.pop(request.key):
            self._open[route] -= 1
            self._ready.append((tag, route.budget.ledger.charged_once(request.key, result)))

    def _continue(self, request: Request, call: ModelCall) -> None:
        """Those who waited for the request now wait for the next part of its reply."""
        askers, key = self._askers.pop(request.key), request.route.keys.of(call)
        if key not in self._askers:
            self._to_look_up.append(Request(key, call, request.route, is_follow_up=True))
            self._send_at = time.monotonic() + GATHER_S
        self._askers.setdefault(key, []).extend(askers)

    def _send(self) -> None:
        if not (self._to_send and self.sends and self._connect):
            return
        if new := list(dict.fromkeys(each.route for each in self._to_send if each.route not in self._connected)):
            self._connect(new)
            self._connected.update(new)
        self._stop_sending = self._stop_sending or self._loop.start(self._dispatcher.run, self._inbox.put)
        requests, self._to_send = self._to_send, []
        self._loop.call(self._dispatcher.inbox.put_nowait, requests)

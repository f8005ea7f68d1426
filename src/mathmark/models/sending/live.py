"""Sending one model's requests one by one: claim, budget, limiter, provider, and the only layer of retries."""

import asyncio
import random
import re
import sys
import time
from collections import deque
from contextlib import suppress
from functools import partial
from itertools import islice

from mathmark.errors import MathmarkError
from mathmark.models.apis.base import Meter, to_json
from mathmark.models.apis.images import written_out
from mathmark.models.costs.sizes import NEARLY, UNCAPPED_OUTPUT, USUAL_OUTPUT, likely_input, most_input
from mathmark.models.faults import FATAL, TRANSIENT, UNSUITED, Cause, RequestFault, for_images
from mathmark.models.pacing.allowance import Load
from mathmark.models.pacing.breaker import backoff
from mathmark.models.pacing.channel import Slot
from mathmark.models.records import Failure, Reply, Usage
from mathmark.models.sending.route import Deliver, Later, Request, Route

# Each of --retries buys this long of nothing but 429s: the default outlasts three one-minute windows.
PATIENCE_PER_RETRY_S = 30.0
# So many different prompts rejected, and none answered, means that the settings are at fault.
REJECTIONS_TO_STOP = 20
# Each may be billed in full, and a call that is too slow twice will be so again.
TIMEOUTS_TO_GIVE_UP = 2
# Disk space for a reply on its way: at least this, or so much for each token of the longest so far.
REPLY_BYTES = 256 << 10
REPLY_BYTES_PER_TOKEN = 8
SPACE_CHECK_S = 0.05
# While claims follow each other within this time, each takes twice as many calls, up to the concurrency.
CLAIMED_AHEAD_S = 0.2

_MAY_BE_THE_CAP = (Cause.REJECTED, Cause.BAD_SETTING, Cause.CONTEXT_FULL, Cause.TOO_LONG)
_OVER_THE_MODELS_LIMIT = re.compile(r"token|length|context", re.IGNORECASE)


class LiveSender:
    def __init__(self, route: Route, deliver: Deliver) -> None:
        self._route = route
        self._deliver = deliver
        self._channel = route.channel
        self._spec = route.target.spec
        self._queue: deque[Request] = deque()
        # Retries, and then follow-up turns.
        self._ahead: deque[Request] = deque()
        self._claimed: set[str] = set()
        self._claims_at_once, self._claimed_at = 1, 0.0
        self._admitted: set[Request] = set()
        self._arrived: dict[Request, Reply] = {}
        self._changed = asyncio.Event()
        self._rejected: set[int] = set()
        self._answered = False
        # Unlike the channel's, this stop holds only for calls with these settings.
        self._stopped: Failure | None = None

    def add(self, requests: list[Request]) -> None:
        for request in requests:
            (self._ahead if request.is_follow_up else self._queue).append(request)
        self._changed.set()

    async def run(self) -> None:
        """Until it is cancelled."""
        try:
            async with asyncio.TaskGroup() as attempts:
                while True:
                    request = await self._next()
                    load = self._load(request)
                    admitted = await self._admit(request, load)
                    if isinstance(admitted, Slot):
                        self._admitted.add(request)
                        self._route.traffic.in_flight += 1
                        attempts.create_task(self._attempt(request, admitted, load))
                    else:
                        self._give_up(request, admitted)
        finally:
            # Attempts that were cancelled before they began.
            for request in list(self._admitted):
                self._release(request)
            self._route.claims.release(self._claimed)

    def _release(self, request: Request) -> None:
        self._admitted.remove(request)
        self._route.traffic.in_flight -= 1
        self._route.budget.release(request)
        self._channel.release()

    async def _next(self) -> Request:
        while not (self._ahead or self._queue):
            self._changed.clear()
            await self._changed.wait()
        if self._channel.breaker.probe_at is not None and not self._channel.stopped:
            # Neighbours may share whatever the server chokes on.
            (queue,) = random.choices([self._ahead, self._queue], [len(self._ahead), len(self._queue)])
            queue.rotate(random.randrange(len(queue)))
            return queue.popleft()
        return (self._ahead or self._queue).popleft()

    def _give_up(self, request: Request, outcome: Failure | Later) -> None:
        if request.key in self._claimed:
            self._claimed.remove(request.key)
            self._route.claims.release([request.key])
        self._deliver([(request, outcome)])

    async def _admit(self, request: Request, load: Load) -> Slot | Failure | Later:
        route, slot = self._route, None
        if failure := self._channel.stopped or self._stopped:
            return failure
        await self._wait_for_space()
        if request.key not in self._claimed and not self._claim(request):
            return Later.ELSEWHERE
        if refusal := await route.reserve(request):
            return refusal
        try:
            slot = await self._channel.admit(route.target.concurrency, load)
            return slot
        finally:
            if not isinstance(slot, Slot):
                route.budget.release(request)

    def _claim(self, request: Request) -> bool:
        """As late as is cheap, so that overlapping runs each take the next calls that are free."""
        route, now = self._route, time.monotonic()
        is_fast = now - self._claimed_at < CLAIMED_AHEAD_S
        self._claims_at_once = min(2 * self._claims_at_once, route.target.concurrency) if is_fast else 1
        self._claimed_at = now
        wanted = [request, *islice(self._queue, self._claims_at_once - 1)]
        self._claimed |= route.claims.take([each.key for each in wanted], route.origin)
        return request.key in self._claimed

    async def _wait_for_space(self) -> None:
        """On a disk that is filling, send no more, and stop only when the replies on their way are stored."""
        traffic = self._route.traffic
        each = max(REPLY_BYTES, REPLY_BYTES_PER_TOKEN * self._channel.history.longest)
        while True:
            try:
                return self._route.cache.require_space(each * (traffic.in_flight + 1))
            except MathmarkError:
                if not traffic.in_flight:
                    raise
            await asyncio.sleep(SPACE_CHECK_S)

    def _load(self, request: Request, reply: Reply | None = None) -> Load:
        """What the request counts for against limits: as expected, or as it turned out."""
        target = self._route.target
        prompt = (reply and reply.input_tokens) or likely_input(request.call)
        output = (reply and reply.output_tokens) or self._channel.history.likely_output(target.output_cap)
        return Load(target.counted_tokens(prompt, output), prompt, output)

    async def _attempt(self, request: Request, slot: Slot, load: Load) -> None:
        channel, route = self._channel, self._route
        try:
            await route.client.start()
            reply, billed = await self._send_within_budget(request, slot)
            route.budget.ledger.add(route.account, billed, answered=True)
            if is_whole := not _ended_by_budget(request, reply):
                self._arrived[request] = reply
            try:
                # Replies that came together are stored together. Each still holds its slot, so a kill loses no more
                # replies than there are slots.
                await asyncio.sleep(0)
            finally:
                self._store_arrived()
            self._answered = True
            channel.breaker.succeeded()
            channel.limiter.charge(self._load(request, reply).minus(load))
            if is_whole:
                return
            if route.target.output_cap or (request.budget_cap or 0) < UNCAPPED_OUTPUT:
                reason = f"a reply ran past the {request.budget_cap:,} tokens that were left for it"
                return self._give_up(request, route.budget.refusal(reason))
            # The next attempt has twice the cap, if the money allows it.
            delay: float | None = 0.0
        except RequestFault as error:
            fault = for_images(error) if request.call.images else error
            delay = self._retry_delay(request, slot, fault)
            if delay is None:
                self._give_up(request, fault.failure(route.target))
                return
        finally:
            self._release(request)
        await channel.rest(delay or 0.0)
        self._ahead.appendleft(request)
        self._changed.set()

    def _store_arrived(self) -> None:
        route, arrived, self._arrived = self._route, self._arrived, {}
        try:
            if replies := {request.key: reply for request, reply in arrived.items()}:
                route.cache.put(replies, route.origin)
                self._claimed.difference_update(replies)
                self._deliver(list(arrived.items()))
        finally:
            # The next request reports it, and the cache has the replies' costs.
            with suppress(MathmarkError):
                route.budget.ledger.save()

    async def _send_within_budget(self, request: Request, slot: Slot) -> tuple[Reply, Usage]:
        """A server that refuses the budget's cap as too high writes less than that anyway, and is sent none."""
        try:
            return await self._send(request, slot)
        except RequestFault as fault:
            cap = request.budget_cap
            if not (cap and fault.refused and fault.cause in _MAY_BE_THE_CAP):
                raise
            if fault.cause is Cause.TOO_LONG:
                # Too large for the rate limit, which does not bound the reply.
                if cap < 2 * USUAL_OUTPUT:
                    raise
                request.budget_cap = cap // 2
            elif _OVER_THE_MODELS_LIMIT.search(fault.error):
                request.budget_cap = None
            else:
                raise
        outcome = await self._send_within_budget(request, slot)
        if request.budget_cap is None:
            # A limit on the context leaves more for a shorter prompt.
            history = self._channel.history
            history.refused_cap = min(cap + most_input(request.call), history.refused_cap or sys.maxsize)
        return outcome

    async def _send(self, request: Request, slot: Slot) -> tuple[Reply, Usage]:
        route, ledger, body = self._route, self._route.budget.ledger, self._route.body(request)
        meter = Meter(
            on_headers=partial(self._channel.heard, slot), on_output=partial(route.keep_within_budget, request)
        )
        request.received = 0
        whole_body = written_out(body) if request.call.images else body
        began = time.monotonic()
        try:
            with ledger.in_flight(route.account, route.unanswered(request)):
                # One write then enters all the requests that leave together.
                await asyncio.sleep(0)
                ledger.save()
                route.count_output(request, 0)
                reply = await route.client.answer(whole_body, meter, self._spec)
        except (RequestFault, asyncio.CancelledError) as error:
            if meter.may_be_billed:
                timed_out = isinstance(error, RequestFault) and error.cause is Cause.TIMEOUT
                charge = route.unanswered(request, meter.tokens, time.monotonic() - began, timed_out=timed_out)
                ledger.add(route.account, charge, answered=False)
            ledger.save()
            raise
        finally:
            route.count_output(request, meter.tokens)
        return route.priced(reply, to_json(body), time.monotonic() - began, request)

    def _retry_delay(self, request: Request, slot: Slot, fault: RequestFault) -> float | None:
        """Act on a fault. Gives the wait before the next attempt, or None if there is to be none."""
        if fault.cause is Cause.RATE_LIMIT:
            return self._after_refusal(request, slot, fault)
        if fault.cause in TRANSIENT:
            return self._after_transient(request, slot, fault)
        if fault.cause in FATAL:
            self._channel.stop(fault.failure(self._route.target))
            return None
        if fault.cause is Cause.REJECTED:
            self._rejected.add(hash(request.call.messages))
        hopeless = fault.cause in UNSUITED or len(self._rejected) >= REJECTIONS_TO_STOP
        if hopeless and not (self._answered or self._stopped):
            self._stopped = fault.failure(self._route.target)
            self._channel.warn_once(self._stopped.message)
        return None

    def _after_refusal(self, request: Request, slot: Slot, fault: RequestFault) -> float | None:
        channel, retries = self._channel, self._spec.retries
        patience = PATIENCE_PER_RETRY_S * retries
        lasted = channel.limiter.refused(slot.sent.ticket, time.monotonic(), fault.retry_after)
        request.refusals += 1
        # Replies still on their way may be what is using the allowance.
        hopeless = (fault.retry_after or 0) > patience or (lasted > patience and channel.in_flight == 1)
        if hopeless and (retries or lasted > PATIENCE_PER_RETRY_S):
            channel.stop(fault.failure(self._route.target))
        if channel.stopped or not retries:
            return None
        return fault.retry_after or backoff(min(request.refusals, 4))

    def _after_transient(self, request: Request, slot: Slot, fault: RequestFault) -> float | None:
        channel, now = self._channel, time.monotonic()
        request.faults += 1
        request.timeouts += fault.cause is Cause.TIMEOUT
        if not slot.is_probe:
            new_prompt = hash(request.call.messages) if request.faults == 1 else None
            channel.breaker.failed(fault.cause, new_prompt, now)
        elif channel.breaker.probe_failed(fault.cause, now, self._spec.retries):
            channel.stop(fault.failure(self._route.target))
        if channel.stopped or request.faults > self._spec.retries or request.timeouts >= TIMEOUTS_TO_GIVE_UP:
            return None
        return backoff(request.faults, fault.retry_after)


def _ended_by_budget(request: Request, reply: Reply) -> bool:
    """Such a reply is not the one that was asked for, so it is neither cached nor graded."""
    cap, output = request.budget_cap, reply.output_tokens
    if not cap or reply.continuation:
        return False
    # Some servers call a reply complete when the cap has ended it.
    return output == cap or (reply.finish_reason == "length" and (output or cap) >= NEARLY * cap)

"""The real limiter against the loopback server's limits, on a simulated clock."""

import heapq
import random
from itertools import count
from typing import NamedTuple

from mathmark.models.pacing.allowance import Load
from mathmark.models.pacing.headers import stated_limits
from mathmark.models.pacing.limiter import Limiter
from support.loopback_limits import limit_headers

EPOCH = 1.8e9 + 0.37


class Outcome(NamedTuple):
    # The share of requests.
    refused: float
    seconds: float
    # Requests or tokens a second that the server let in, until it had let in as many requests as there are calls.
    rate: float


def simulate(
    limit, *, rpm=None, advice=True, headers=None, tokens=None, slots=64, latency=0.05, refusal_latency=0.01, calls=1000
):
    """One request in twenty that is let in fails, and is sent again. Headers come no sooner than the reply.

    With `tokens`, the limit is on those: each request has from half to one and a half times as many, which is
    known beforehand only to within a fifth.
    """
    limiter, chance, order = Limiter(), random.Random(0), count()
    limiter.restrict(rpm, None)
    now, waiting, in_flight, sent, refused, let_in, rate, events = 0.0, calls, 0, 0, 0, 0, 0.0, []

    def sized():
        amount = round(tokens * chance.uniform(0.5, 1.5)) if tokens else 1
        return amount, amount * chance.uniform(0.8, 1.2) if tokens else 0

    upcoming = sized()
    while waiting or events:
        amount, guess = upcoming
        if waiting and in_flight < slots and (not events or limiter.ready_at(Load(guess)) < events[0][0]):
            now, upcoming = max(now, limiter.ready_at(Load(guess))), sized()
            request, arrived = limiter.take(now, Load(guess)), now + chance.uniform(0, 0.002)
            wait = limit.wait(arrived, amount)
            of = "tokens" if tokens else "requests"
            told = limit_headers(limit, arrived, headers, EPOCH + arrived, of) if headers else {}
            waiting, in_flight, sent, let_in = waiting - 1, in_flight + 1, sent + 1, let_in + (0 if wait else amount)
            if sent - refused <= calls:
                rate = let_in / max(now, 1e-9)
            kind = "refused" if wait else "failed" if chance.random() < 0.05 else "answered"
            details = (request, wait, told, amount - guess if tokens else 0)
            heapq.heappush(events, (now + (refusal_latency if wait else latency), kind, next(order), details))
            continue
        now, kind, _, details = heapq.heappop(events)
        if kind == "due":
            waiting += 1
            continue
        request, wait, told, misjudged = details
        in_flight -= 1
        limiter.update(request, stated_limits(told, EPOCH + request.at))
        delay = -(-wait // 1) if advice and wait else None
        if kind == "refused":
            refused += 1
            limiter.refused(request.ticket, now, delay)
        if kind == "answered":
            limiter.charge(Load(misjudged, requests=0))
        else:
            heapq.heappush(events, (now + (delay or 0.5), "due", next(order), None))
    return Outcome(refused / sent, now, rate)

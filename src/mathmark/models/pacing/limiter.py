"""Even pacing of requests and tokens, at a rate that is given, stated by the provider or learnt from 429s.

Nothing here reads a clock or sleeps: the caller passes the time in.
"""

import math
from collections import OrderedDict, deque
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from mathmark.models.pacing.allowance import CATCH_UP_S, HEADROOM, Allowance, Load
from mathmark.models.pacing.headers import StatedLimit

WINDOW_S = 60.0

# Requests a second at the start; growth takes it past any real limit within a fraction of a second.
FIRST_RATE = 200.0
# Until the first response, since that may state a limit which a faster start would have passed many times over.
OPENING_BURST = 8
OPENING_RATE = 16.0
TOP_RATE = 1e6
CUT = 0.85
# Growth with each request starts from nothing after a cut, and makes that good in about 25 requests.
GROWTH_STEP = 0.0006
TOP_GROWTH = 0.03
RECENT = 20
# A rate further than this ahead of the recent one was not what held requests back.
LEAD = 1.5
# A first burst is counted as spread over this much longer than it took.
SETTLE_S = 4.0

FIRST_PAUSE_S = 0.25
LONGEST_PAUSE_S = 10.0
# Long enough for a 429 to come back.
PROBE_GAP_S = 1.0
# Refusals for this long mean that a whole window's allowance was used.
LONG_REFUSAL_S = 2.0


class Sent(NamedTuple):
    ticket: int
    at: float
    # All that had been counted by then, this request included.
    spent: Load


class Limiter:
    def __init__(self) -> None:
        self._rpm = math.inf
        self._tpm = math.inf
        self._next_request = -math.inf
        self._next_tokens = -math.inf
        self._allowances = {field: Allowance(may_burst=field != "requests") for field in Load._fields}

        self._rate = FIRST_RATE
        self.has_response = False
        self._next_opening = -math.inf
        self._floor = 0.0
        self._growth = TOP_GROWTH
        self._steady_until = 0
        self._tickets = 0
        # When each request of the last minute that was not refused went out, by ticket.
        self._accepted: OrderedDict[int, float] = OrderedDict()
        self._refused: deque[int] = deque(maxlen=RECENT)
        # Refusals of requests sent before a cut or pause say nothing about whether it was enough.
        self._cut_at = 0
        self._paused_at = 0
        self._pause = 0.0
        self._refused_since = 0.0

    def restrict(self, rpm: float | None, tpm: float | None) -> None:
        self._rpm = min(self._rpm, rpm or math.inf)
        self._tpm = min(self._tpm, tpm or math.inf)

    def ready_at(self, load: Load) -> float:
        stated = (each.ready_at(getattr(load, field)) for field, each in self._allowances.items() if each.is_stated)
        return max(
            self._next_request, self._next_tokens, -math.inf if self.has_response else self._next_opening, *stated
        )

    @property
    def _pace(self) -> float:
        return min(self._rate, self._rpm * HEADROOM / 60)

    def take(self, now: float, load: Load) -> Sent:
        """Count a request as sent."""
        self._tickets += 1
        gap = 1 / self._pace
        if self._pause and self._tickets == self._paused_at + 1:
            gap = max(gap, min(self._pause, PROBE_GAP_S))
        else:
            while next(iter(self._accepted.values()), now) < now - WINDOW_S:
                self._accepted.popitem(last=False)
        self._next_request = max(self._next_request, now - CATCH_UP_S) + gap
        if not self.has_response and self._rpm == math.inf and self._tickets >= OPENING_BURST:
            self._next_opening = now + FIRST_RATE / self._rate / OPENING_RATE
        self._next_tokens = max(self._next_tokens, now - CATCH_UP_S) + load.tokens * 60 / (self._tpm * HEADROOM)
        for allowance, amount in zip(self._allowances.values(), load, strict=True):
            allowance.take(now, amount)
        self._accepted[self._tickets] = now
        if self._tickets > self._steady_until:
            self._growth = min(self._growth + GROWTH_STEP, TOP_GROWTH)
            self._rate = min(self._rate * (1 + self._growth), TOP_RATE)
        return Sent(self._tickets, now, Load(*(each.spent for each in self._allowances.values())))

    def charge(self, more: Load) -> None:
        """Count more against the limits, or less if a request used less than was expected."""
        self._next_tokens += more.tokens * 60 / (self._tpm * HEADROOM)
        for allowance, amount in zip(self._allowances.values(), more, strict=True):
            allowance.charge(amount)

    def update(self, sent: Sent, limits: Mapping[str, StatedLimit]) -> None:
        """Take in what the response to a request said of the limits, if anything."""
        self.has_response = True
        for field, stated in limits.items():
            self._allowances[field].update(stated, sent.at, getattr(sent.spent, field))

    def refused(self, ticket: int, now: float, retry_after: float | None) -> float:
        """Slow down after a 429, and pause after two in a row. Gives how long refusals will have lasted."""
        sent_at = self._accepted.pop(ticket, now)
        for allowance in self._allowances.values():
            allowance.refused(sent_at)
        in_a_row = ticket - 1 in self._refused or ticket + 1 in self._refused
        self._refused.append(ticket)
        is_still_refused = bool(self._pause) and ticket == self._paused_at + 1
        if not is_still_refused:
            self._slow_down(ticket, now)
            if ticket > self._paused_at:
                self._pause = 0.0
        if is_still_refused or (in_a_row and ticket > self._paused_at):
            self._hold_back(now, retry_after, is_still_refused)
        return max(self._next_request - self._refused_since if self._pause else 0.0, retry_after or 0.0)

    def _slow_down(self, ticket: int, now: float) -> None:
        """Each refusal cuts the rate, so the further it overshot, the further it falls."""
        if ticket > self._cut_at:
            self._rate = max(CUT * min(self._rate, LEAD * self._recent_rate(now)), 1 / WINDOW_S)
            self._floor = min(self._rate, self._accepted_rate(now + SETTLE_S))
            self._growth, self._cut_at, self._steady_until = 0.0, self._tickets, 0
        else:
            # Dozens can be refused together, which must not bring the work to a crawl.
            self._rate = max(CUT * self._rate, min(self._floor, self._rate))

    def _hold_back(self, now: float, retry_after: float | None, is_still_refused: bool) -> None:
        if is_still_refused:
            self._pause = min(2 * self._pause, LONGEST_PAUSE_S)
        else:
            self._pause, self._refused_since = FIRST_PAUSE_S, now
        wait = max(self._pause, retry_after or 0) if is_still_refused else retry_after or self._pause
        self._next_request = max(self._next_request, now + wait)
        self._growth, self._paused_at = 0.0, self._tickets
        if self._accepted and now + wait - self._refused_since >= LONG_REFUSAL_S:
            # That measured the limit, so the rate stays put for as many requests again.
            self._rate = self._floor = self._accepted_rate(now + wait)
            self._steady_until = self._tickets + len(self._accepted)

    def _accepted_rate(self, until: float) -> float:
        since = next(iter(self._accepted.values()), until - SETTLE_S)
        return max(len(self._accepted), 1) / min(until - since, WINDOW_S)

    def _recent_rate(self, now: float) -> float:
        """The rate really reached, which concurrency may have kept far below the pace."""
        recent = list(islice(reversed(self._accepted.items()), RECENT))
        if len(recent) < RECENT or recent[-1][0] <= self._paused_at or now <= recent[-1][1]:
            return math.inf
        return RECENT / (now - recent[-1][1])

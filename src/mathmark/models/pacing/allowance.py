"""Keeping within a limit that the provider states in its responses.

Headers give a limit, what remains of it and a time of reset, but not the period, nor whether the allowance comes
back steadily (a bucket) or as old requests leave a window. Both are told from how the reset goes with what is used.
"""

import math
from collections import deque
from typing import NamedTuple

from mathmark.models.pacing.headers import StatedLimit

# Just under a limit, so that a request delayed on its way does not crowd the next window.
HEADROOM = 0.99
# Timers are too coarse to space very frequent requests singly.
CATCH_UP_S = 0.01
MINUTE_S = 60.0
# Resets may be rounded to whole seconds, and counts of tokens to thousands.
ROUNDING_S = 1.0
ROUNDING_SHARE = 0.1
ON_THE_WAY_S = 0.1
# No provider counts over less.
SHORTEST_PERIOD_S = 1.0
# A request's size is only an estimate, which may be short by this share.
ESTIMATE_ERROR = 0.23
# In a minute's bucket, room for so many requests of the next one's size costs no time.
ROOM = 3
# What leaves a window is a little late in doing so, if it was delayed on its way.
LATE_S = 0.003


class Load(NamedTuple):
    """What requests count for against each kind of limit."""

    # As this provider counts them against a single limit.
    tokens: float = 0
    input_tokens: float = 0
    output_tokens: float = 0
    requests: float = 1

    def minus(self, other: "Load") -> "Load":
        return Load(*(a - b for a, b in zip(self, other, strict=True)))


class _Window:
    """The requests of the last period. Where a window holds only a few, an even pace overfills it now and then."""

    def __init__(self) -> None:
        self._requests: deque[tuple[float, float]] = deque()
        self._total = self._squares = 0.0

    def add(self, now: float, amount: float, period: float) -> None:
        self._requests.append((now, amount))
        self._total, self._squares = self._total + amount, self._squares + amount**2
        while self._requests[0][0] + period + LATE_S < now:
            _, oldest = self._requests.popleft()
            self._total, self._squares = self._total - oldest, self._squares - oldest**2

    def has_room_at(self, amount: float, limit: float, period: float) -> float:
        total, squares, moment = self._total + amount, self._squares + amount**2, -math.inf
        for sent_at, earlier in self._requests:
            # The estimates' errors partly cancel.
            if total + ESTIMATE_ERROR * math.sqrt(max(squares, 0)) <= limit:
                break
            total, squares, moment = total - earlier, squares - earlier**2, sent_at + period + LATE_S
        return moment


class Allowance:
    """One kind of limit. It counts from the first request, though `ready_at` means nothing until its first `update`."""

    def __init__(self, *, may_burst: bool) -> None:
        # Providers enforce a minute's requests second by second, but let a bucket of tokens be emptied at once.
        self._may_burst = may_burst
        self.spent = 0.0
        self._limit = self._rate = math.inf
        self._period = MINUTE_S
        self._window = _Window()
        self._stated_at = math.inf
        self._minds_window = False
        self._fits_minutes_bucket = True
        self._longest_reset = 0.0
        self._first_at = self._last_at = math.inf
        self._next_evenly = -math.inf
        # When the latest request that told of it was sent, and the value of `spent` at which nothing was left.
        self._updated_at = -math.inf
        self._empty_at = math.inf

    @property
    def is_stated(self) -> bool:
        return self._limit < math.inf

    def ready_at(self, amount: float) -> float:
        if self._may_burst and self._fits_minutes_bucket:
            return self._refilled_at(min(ROOM * amount, max(amount, self._limit / 2), self._limit))
        if self._minds_window:
            has_room_at = self._window.has_room_at(amount, self._limit, self._period)
            return max(has_room_at, self._refilled_at(0), self._next_evenly - amount / self._rate)
        needed = min(amount * (1 + ESTIMATE_ERROR * self._may_burst), self._limit)
        return max(self._refilled_at(needed), self._next_evenly)

    def _refilled_at(self, needed: float) -> float:
        return self._updated_at + (self.spent + needed - self._empty_at) / self._rate

    def refused(self, sent_at: float) -> None:
        self._minds_window |= self._may_burst and sent_at > self._stated_at

    def take(self, now: float, amount: float) -> None:
        self._first_at, self._last_at = min(self._first_at, now), now
        if self._may_burst and (self.is_stated or now < self._first_at + MINUTE_S):
            self._window.add(now, amount, self._period)
        self._next_evenly = max(self._next_evenly, now - CATCH_UP_S)
        self.charge(amount)

    def charge(self, amount: float) -> None:
        self.spent += amount
        if not (self._may_burst and self._fits_minutes_bucket):
            self._next_evenly += amount / self._rate

    def update(self, stated: StatedLimit, sent_at: float, spent_then: float) -> None:
        earlier_rate = self._rate
        self._limit = stated.limit
        if reset := stated.reset_s:
            at_least = max(math.ceil(reset - ROUNDING_S - ON_THE_WAY_S), 1) if stated.is_rounded else reset
            self._longest_reset = max(self._longest_reset, at_least)
        self._fits_minutes_bucket &= self._as_minutes_bucket(stated)
        is_minute = self._fits_minutes_bucket or not 0 < self._longest_reset <= MINUTE_S / 2
        self._period = MINUTE_S if is_minute else max(self._longest_reset, SHORTEST_PERIOD_S)
        self._rate = HEADROOM * stated.limit / self._period
        if earlier_rate == math.inf:
            self._stated_at = self._last_at
            # What went before the limit was known has used it too.
            self._next_evenly = self._first_at + min(self.spent, stated.limit) / self._rate
        elif (wait := self._next_evenly - self._last_at) > 0:
            self._next_evenly = self._last_at + wait * earlier_rate / self._rate
        if stated.remaining is not None and sent_at >= self._updated_at:
            self._updated_at, self._empty_at = sent_at, spent_then + stated.remaining

    def _as_minutes_bucket(self, stated: StatedLimit) -> bool:
        """Whether the reset is when a bucket that fills in a minute would be full again."""
        if stated.remaining is None or stated.reset_s is None:
            return False
        each, used = MINUTE_S / stated.limit, stated.limit - stated.remaining
        least, most = max(used - 1, 1) * each * (1 - ROUNDING_SHARE), used * each * (1 + ROUNDING_SHARE)
        return least - (ROUNDING_S if self._may_burst else 0) <= stated.reset_s <= most + ROUNDING_S

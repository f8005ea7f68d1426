"""What all calls to one model at one endpoint share: clients, slots, pace, and whether it has stopped."""

import asyncio
import logging
import math
import time
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from mathmark.models.apis.base import Client
from mathmark.models.costs.sizes import History
from mathmark.models.pacing.allowance import Load
from mathmark.models.pacing.breaker import Breaker
from mathmark.models.pacing.headers import stated_limits
from mathmark.models.pacing.limiter import Limiter, Sent
from mathmark.models.records import Failure

log = logging.getLogger(__name__)

LATENESS_FORGIVEN_S = 0.1


@dataclass(frozen=True, slots=True)
class Slot:
    sent: Sent
    # Sent alone, to see whether an outage is over.
    is_probe: bool


class Channel:
    def __init__(self, history: History) -> None:
        self.history = history
        # Each is opened before anything is sent through it.
        self.clients: dict[Hashable, Client] = {}
        self.limiter = Limiter()
        self.breaker = Breaker()
        self.in_flight = 0
        self.stopped: Failure | None = None
        self._turn = asyncio.Lock()
        self._changed = asyncio.Event()
        self._halted = asyncio.Event()
        self._warnings: set[str] = set()

    async def admit(self, concurrency: int, load: Load) -> Slot | Failure:
        """Wait until a request may go, or the model has stopped."""
        async with self._turn:
            due = math.inf
            while not self.stopped:
                now, probe_at = time.monotonic(), self.breaker.probe_at
                if self.in_flight >= (concurrency if probe_at is None else 1):
                    delay = math.inf
                else:
                    delay = max(self.limiter.ready_at(load), probe_at or now) - now
                if delay <= 0:
                    self.in_flight += 1
                    # A busy machine wakes late, which would add up to a pace well under the limit.
                    sent_at = max(min(due, now), now - LATENESS_FORGIVEN_S)
                    return Slot(self.limiter.take(sent_at, load), is_probe=probe_at is not None)
                due = now + delay
                self._changed.clear()
                await _wait(self._changed, delay)
            return self.stopped

    def heard(self, slot: Slot, headers: Mapping[str, str]) -> None:
        limits = stated_limits(headers, time.time() - (time.monotonic() - slot.sent.at))
        if limits or not self.limiter.has_response:
            self.limiter.update(slot.sent, limits)
            self._changed.set()

    def release(self) -> None:
        self.in_flight -= 1
        # Not every client hands on headers.
        self.limiter.has_response = True
        self._changed.set()

    async def rest(self, seconds: float) -> None:
        """Sleep, but no longer than the model is running."""
        await _wait(self._halted, seconds)

    def stop(self, failure: Failure) -> None:
        if not self.stopped:
            self.stopped = failure
            self.warn_once(failure.message)
            self._halted.set()
            self._changed.set()

    def warn_once(self, message: str, topic: str | None = None) -> None:
        if (topic or message) not in self._warnings:
            self._warnings.add(topic or message)
            log.warning(message)


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(None if seconds == math.inf else seconds):
            await event.wait()

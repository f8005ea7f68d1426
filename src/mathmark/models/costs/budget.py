"""A run's spending cap, with money set aside for the requests in flight."""

import asyncio
import logging
from collections.abc import Hashable

from mathmark.models.costs.ledger import Ledger
from mathmark.models.records import Failure

log = logging.getLogger(__name__)

# Sums of prices are not exact.
_ROUNDING_USD = 1e-10


class Budget:
    def __init__(self, limit_usd: float | None, ledger: Ledger) -> None:
        self.limit_usd = limit_usd
        self.ledger = ledger
        # By tag, the most that the run's open batch jobs can cost. Nothing waits for one until it is being collected.
        self.open_jobs: dict[str, float] = {}
        self._held: dict[Hashable, float] = {}
        self._released = asyncio.Event()
        self._warned = False

    @property
    def room(self) -> float:
        if self.limit_usd is None:
            return float("inf")
        set_aside = sum(self._held.values()) + sum(self.open_jobs.values())
        return max(self.limit_usd - self.ledger.spent_usd - set_aside, 0.0) + _ROUNDING_USD

    def must_wait(self, amount: float) -> bool:
        return bool(self._held) and amount > self.room

    async def wait_for(self, amount: float) -> None:
        """Until so much is free, or nothing more will be freed."""
        while self.must_wait(amount):
            self._released.clear()
            await self._released.wait()

    def hold(self, holder: Hashable, amount: float) -> None:
        if amount:
            self._held[holder] = amount

    def raise_hold(self, holder: Hashable, amount: float) -> bool:
        if fits := amount - self._held.get(holder, 0.0) <= self.room:
            self.hold(holder, amount)
        return fits

    def release(self, holder: Hashable) -> None:
        if self._held.pop(holder, None):
            self._released.set()

    def refusal(self, reason: str) -> Failure:
        in_jobs = sum(self.open_jobs.values())
        jobs = f", ${in_jobs:.4f} is set aside for open batch jobs" if in_jobs else ""
        message = (
            f"The budget of ${self.limit_usd:g} is used up: ${self.ledger.spent_usd:.4f} is spent{jobs}, and "
            f"{reason}. Continue with `mathmark resume --budget USD` and more."
        )
        if not self._warned:
            self._warned = True
            log.warning(message)
        return Failure("budget", message)


def warn_of_unanswered(calls: int, usd: float, *, earlier: bool) -> None:
    if calls and usd:
        log.warning(
            "%s %s timed out or got cut off%s. The provider may bill about $%.4f for %s, which counts as spent.",
            f"{calls:,}",
            "request" if calls == 1 else "requests",
            " earlier in this run" if earlier else "",
            usd,
            "it" if calls == 1 else "them",
        )

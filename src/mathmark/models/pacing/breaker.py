"""A circuit breaker: in an outage a few lone requests test the provider, not every call's retries."""

import random

from mathmark.models.faults import Cause

# Different prompts, since a server can fail on every sample of one problem and be well otherwise.
PROMPTS_TO_OPEN = 8
FAILURES_TO_OPEN = 200
# An address that has never answered is more likely wrong than down.
PROBES_OF_A_NEW_ADDRESS = 3
FIRST_BACKOFF_S = 0.5
LONGEST_BACKOFF_S = 60.0


def backoff(failures: int, retry_after: float | None = None) -> float:
    """Seconds to wait after so many failures: doubling, and jittered so that retries spread out."""
    own = min(FIRST_BACKOFF_S * 2 ** min(failures - 1, 16), LONGEST_BACKOFF_S) * random.uniform(0.75, 1)
    return max(own, min(retry_after or 0, LONGEST_BACKOFF_S))


class Breaker:
    def __init__(self) -> None:
        # None while the provider is taken to be well.
        self.probe_at: float | None = None
        self._has_answered = False
        self._prompts: list[int] = []
        self._probes = 0

    def succeeded(self) -> None:
        self.probe_at, self._has_answered, self._probes = None, True, 0
        self._prompts.clear()

    def failed(self, cause: Cause, new_prompt: int | None, now: float) -> None:
        """Count a transient fault. Only a call's first gives `new_prompt`: its retries are no news."""
        if new_prompt is not None:
            self._prompts.append(new_prompt)
        if self.probe_at is None and (
            self._looks_wrong(cause)
            or len(self._prompts) >= FAILURES_TO_OPEN
            or len(set(self._prompts)) >= PROMPTS_TO_OPEN
        ):
            self.probe_at = now + backoff(2)

    def probe_failed(self, cause: Cause, now: float, retries: int) -> bool:
        """Count a lone request's fault. True when it is time to give up."""
        self._probes += 1
        self.probe_at = now + backoff(self._probes + 2)
        return self._probes >= (min(retries, PROBES_OF_A_NEW_ADDRESS) if self._looks_wrong(cause) else retries)

    def _looks_wrong(self, cause: Cause) -> bool:
        return not self._has_answered and cause in (Cause.UNREACHABLE, Cause.MALFORMED)

"""Several servers of one model, as one client."""

import asyncio
import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass

from mathmark.models.apis.base import Client, Json, Meter
from mathmark.models.faults import FATAL, TRANSIENT, Cause, RequestFault, scrub
from mathmark.models.providers import Target
from mathmark.models.records import Reply
from mathmark.models.spec import ModelSpec

log = logging.getLogger(__name__)

FIRST_REST_S = 2.0
LONGEST_REST_S = 120.0
# These say something of the server, and not of the request.
_OF_THE_SERVER = FATAL | TRANSIENT | {Cause.RATE_LIMIT}


@dataclass(slots=True, eq=False)
class _Replica:
    endpoint: str
    client: Client
    in_flight: int = 0
    used_at: float = 0.0
    # Zero while it is taken to be well.
    rest_s: float = 0.0
    rests_until: float = 0.0
    was_reported: bool = False

    def is_passed_over(self, now: float) -> bool:
        """After its rest, one request at a time finds out whether it is back."""
        return bool(self.rest_s) and (now < self.rests_until or self.in_flight > 0)


class Replicas(Client):
    """Each request goes to the least busy server that is well, and on to the next if that one turns it away."""

    def __init__(self, target: Target, clients: Mapping[str, Client]) -> None:
        super().__init__(target)
        self._replicas = [_Replica(endpoint, client) for endpoint, client in clients.items()]

    async def answer(self, body: Json, meter: Meter, spec: ModelSpec) -> Reply:
        # One server's allowance says nothing of the others'.
        meter.on_headers = Meter().on_headers
        untried, faults = list(self._replicas), []
        while untried:
            now = time.monotonic()
            replica = min(untried, key=lambda each: (each.is_passed_over(now), each.in_flight, each.used_at))
            untried.remove(replica)
            try:
                return await self._ask(replica, body, meter, spec)
            except RequestFault as fault:
                if fault.cause not in _OF_THE_SERVER:
                    raise
                self._rest(replica, fault)
                # An attempt that may be billed is for the caller to count, and to repeat.
                if meter.may_be_billed:
                    raise
                faults.append(fault)
        # One server without the model must not stop it while another is only busy.
        raise min(faults, key=lambda fault: fault.cause in FATAL)

    async def _ask(self, replica: _Replica, body: Json, meter: Meter, spec: ModelSpec) -> Reply:
        replica.in_flight, replica.used_at = replica.in_flight + 1, time.monotonic()
        try:
            await replica.client.start()
            if replica.client.api != self.api:
                raise RequestFault(Cause.NO_MODEL, f"it has no {self.api} API; choose another with --api", refused=True)
            answer = await replica.client.answer(body, meter, spec)
        finally:
            replica.in_flight -= 1
        replica.rest_s = 0.0
        return answer

    def _rest(self, replica: _Replica, fault: RequestFault) -> None:
        now = time.monotonic()
        # Requests that fail together are one piece of news.
        if now >= replica.rests_until or not replica.rest_s:
            replica.rest_s = min(max(2 * replica.rest_s, FIRST_REST_S), LONGEST_REST_S)
            # Each try of a server that hangs holds a request for a whole timeout.
            silence = self._target.spec.timeout if fault.cause is Cause.TIMEOUT else 0
            replica.rests_until = now + max(replica.rest_s, fault.retry_after or 0, 4 * silence)
        if not replica.was_reported and fault.cause is not Cause.RATE_LIMIT:
            replica.was_reported = True
            detail = scrub(str(fault), self._target.api_key())
            log.warning(
                "%s: %s is passed over until it answers (%s).", self._target.spec.title, replica.endpoint, detail
            )

    async def close(self) -> None:
        await asyncio.gather(*(replica.client.close() for replica in self._replicas))

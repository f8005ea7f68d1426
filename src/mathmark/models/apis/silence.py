"""When a request has been silent for too long. A wait in the server's queue is not silence.

No server says that it has queued a request, so that is inferred from two signs: keep-alive bytes, and output
for the requests that may be ahead of it.
"""

import asyncio
from types import TracebackType
from weakref import WeakValueDictionary

from mathmark.models.faults import Cause, RequestFault

# A gateway can send keep-alives for ever on behalf of a model that has died, so they buy only so many timeouts.
KEEP_ALIVE_TIMEOUTS = 6
# After this process was held up, timers fire before the bytes that came meanwhile have been read.
SECOND_LOOK_S = 0.05


class _Server:
    """Our open requests to one endpoint, whichever model they are for."""

    def __init__(self) -> None:
        self.open: set[Watch] = set()
        self.sent = 0
        self.most_open = 0


_servers: WeakValueDictionary[tuple[int, str], _Server] = WeakValueDictionary()


class Watch:
    """Ends its block with a RequestFault. Hearing costs no timer: the deadline is worked out when one fires."""

    def __init__(self, endpoint: str, timeout: float) -> None:
        self._loop = asyncio.get_running_loop()
        self._server = _servers.setdefault((id(self._loop), endpoint), _Server())
        self._timeout = timeout
        self._scope = asyncio.timeout(None)
        self._heard_at = self._moved_at = self._loop.time()
        self._has_output = False

    async def __aenter__(self) -> None:
        await self._scope.__aenter__()
        server = self._server
        server.open.add(self)
        server.sent += 1
        server.most_open = max(server.most_open, len(server.open))
        self._number = server.sent
        self._timer = self._loop.call_later(self._timeout, self._look)

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._timer.cancel()
        self._server.open.remove(self)
        self._let_others_move_up()
        try:
            await self._scope.__aexit__(kind, error, trace)
        except TimeoutError:
            raise RequestFault(Cause.TIMEOUT, self._complaint()) from None

    def heard(self, *, output: bool) -> None:
        self._heard_at = self._loop.time()
        if output:
            self._moved_at, self._has_output = self._heard_at, True

    def end_within(self, seconds: float) -> None:
        if self._scope.when() is None:
            self._scope.reschedule(self._loop.time() + seconds)

    def _let_others_move_up(self) -> None:
        # Requests sent together arrive in any order. One that many later ones have passed is lost, not queued.
        passed = self._number - self._server.most_open
        for other in self._server.open if self._has_output else ():
            if other._moved_at < self._moved_at and not other._has_output and other._number >= passed:
                other._moved_at = self._moved_at

    def _look(self, again: bool = False) -> None:
        if not self._has_output:
            last = self._number + self._server.most_open
            ahead = [other._moved_at for other in self._server.open if other._has_output and other._number <= last]
            self._moved_at = max([self._moved_at, *ahead])
        deadline = min(
            max(self._heard_at, self._moved_at) + self._timeout,
            self._moved_at + KEEP_ALIVE_TIMEOUTS * self._timeout,
        )
        if deadline > self._loop.time():
            self._timer = self._loop.call_at(deadline, self._look)
        elif not again:
            self._timer = self._loop.call_later(SECOND_LOOK_S, self._look, True)
        else:
            self.end_within(0)

    def _complaint(self) -> str:
        if self._heard_at - self._moved_at > (KEEP_ALIVE_TIMEOUTS - 1) * self._timeout:
            return f"nothing but keep-alives came for {KEEP_ALIVE_TIMEOUTS * self._timeout:g} s"
        return f"{'the reply stalled' if self._has_output else 'no reply came'} for {self._timeout:g} s"

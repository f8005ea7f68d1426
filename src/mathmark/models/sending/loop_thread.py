"""An event loop in a thread of its own, so that callers may have a running loop or none."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any

from mathmark.errors import MathmarkError

WIND_UP_S = 5.0


class Cancelled(MathmarkError):
    def __init__(self) -> None:
        super().__init__("Stopped. The replies so far are kept; `mathmark resume` continues.")


class LoopThread:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._cancelled = False
        self._thread = threading.Thread(target=self._loop.run_forever, name="mathmark-models", daemon=True)
        self._thread.start()

    def require_running(self) -> None:
        if self._cancelled:
            raise Cancelled

    def call(self, action: Callable[..., object], *arguments: object) -> None:
        with suppress(RuntimeError):  # closed already
            self._loop.call_soon_threadsafe(action, *arguments)

    def start(self, job: Callable[[], Awaitable[None]], on_error: Callable[[Exception], None]) -> Callable[[], None]:
        """Begin a coroutine, and give the function that cancels it and waits for its end. `on_error` gets the cause."""
        ended = threading.Event()

        async def tracked() -> None:
            task = asyncio.current_task()
            assert task
            self._tasks.add(task)
            try:
                self.require_running()
                await job()
            except asyncio.CancelledError:
                on_error(Cancelled())
            except Exception as error:
                cause = error
                while isinstance(cause, ExceptionGroup):
                    cause = cause.exceptions[0]
                on_error(cause)
            finally:
                self._tasks.discard(task)
                ended.set()

        def stop() -> None:
            if not self._loop.is_closed():
                # From inside the loop, by when the coroutine has begun and so will say that it ended.
                self.call(self._loop.call_soon, future.cancel)
                ended.wait(WIND_UP_S)

        self.require_running()
        future = asyncio.run_coroutine_threadsafe(tracked(), self._loop)
        return stop

    def cancel(self) -> None:
        """End what is running, and refuse more."""
        self._cancelled = True
        self.call(lambda: [task.cancel() for task in self._tasks])

    def close(self, clean_ups: Iterable[Callable[[], Awaitable[None]]]) -> None:
        """Call it after `cancel`."""

        async def wind_up() -> None:
            await asyncio.gather(*self._tasks, return_exceptions=True)
            for clean_up in clean_ups:
                await clean_up()
            await self._loop.shutdown_asyncgens()

        if self._loop.is_closed():
            return
        try:
            with suppress(TimeoutError):
                asyncio.run_coroutine_threadsafe(wind_up(), self._loop).result(WIND_UP_S)
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

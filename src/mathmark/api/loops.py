"""The event loop on which a user's coroutines run."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_starting = threading.Lock()


@contextmanager
def loop_for_coroutines() -> Iterator[Callable[[], asyncio.AbstractEventLoop]]:
    """A notebook's sessions, locks and queues work only on its own loop, which stands still while a cell calls us.

    So, from the first coroutine on, another thread turns that loop until the call ends. asyncio has no public way to.
    """
    loop: Any = asyncio._get_running_loop()
    if not isinstance(loop, asyncio.BaseEventLoop):
        yield _shared_loop
        return
    yield from _lent(loop)


def _lent(loop: Any) -> Iterator[Callable[[], asyncio.AbstractEventLoop]]:
    ended = threading.Event()

    def turn() -> None:
        asyncio._set_running_loop(loop)
        loop._thread_id = threading.get_ident()
        while not ended.is_set():
            loop._run_once()

    def started() -> Any:
        with _starting:
            if thread.ident is None and not ended.is_set():
                thread.start()
        return loop

    thread = threading.Thread(target=turn, name="mathmark-notebook-loop", daemon=True)
    task, owner, waiting = asyncio.current_task(loop), loop._thread_id, len(loop._ready)
    if task:
        asyncio._leave_task(loop, task)
    try:
        yield started
    finally:
        with _starting:
            ended.set()
        if thread.ident is not None:
            loop.call_soon_threadsafe(ended.set)
            thread.join()
            loop._thread_id = owner
            # The turn that called us has counted its callbacks, and will take that many.
            for _ in range(waiting):
                loop.call_soon(ended.set)
        if task:
            asyncio._enter_task(loop, task)


def _shared_loop() -> asyncio.AbstractEventLoop:
    with _starting:
        return _loop_of_its_own()


@cache
def _loop_of_its_own() -> asyncio.AbstractEventLoop:
    """One for all runs, since a client that one run used is bound to it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="mathmark-coroutines", daemon=True).start()
    return loop

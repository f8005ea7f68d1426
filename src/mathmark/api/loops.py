"""The event loop on which a user's coroutines run.

A notebook's sessions, locks and queues work only on its own loop, which would stand still while a cell calls us.
"""

import asyncio
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import Context, copy_context
from functools import cache
from typing import Any, TypeVar

from mathmark.stages.context import ON_OPEN, RunContext

Result = TypeVar("Result")


def loop_for_coroutines() -> asyncio.AbstractEventLoop:
    return _callers_loop() or _loop_of_our_own()


def with_loop_turning(work: Callable[[], Result]) -> Result:
    """Make a run on another thread while this one turns its loop, which a kernel allows no other to do."""
    loop = _callers_loop()
    if loop is None:
        return work()
    result: Future[Result] = Future()
    result.add_done_callback(lambda _: loop.call_soon_threadsafe(_nothing))
    opened: Future[RunContext] = Future()

    def in_thread() -> None:
        ON_OPEN.set(opened.set_result)
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=copy_context().run, args=[in_thread], name="mathmark-run", daemon=True).start()
    try:
        _turn_until(loop, result)
    except BaseException:
        opened.add_done_callback(lambda run: run.result().abandon())
        _turn_until(loop, result)
        raise
    return result.result()


def _turn_until(loop: Any, result: Future[Any]) -> None:
    """asyncio has no public way to turn a loop from inside one of its callbacks."""
    task, waiting = asyncio.current_task(loop), len(loop._ready)
    postponed: list[asyncio.Handle] = []
    if task:
        asyncio._leave_task(loop, task)
    try:
        with _ctrl_c_noted(loop) as pressed:
            while not (result.done() or pressed):
                for _ in range(len(loop._ready)):
                    handle = loop._ready.popleft()
                    (loop._ready if _can_enter(handle._context) else postponed).append(handle)
                loop._run_once()
        if pressed:
            raise KeyboardInterrupt
    finally:
        loop._ready.extendleft(reversed(postponed))
        # The turn that called us has counted its callbacks, and will take that many.
        for _ in range(waiting):
            loop.call_soon(_nothing)
        if task:
            asyncio._enter_task(loop, task)


def _can_enter(context: Context) -> bool:
    """A kernel runs all cells in one context, so those that are queued must wait for the one that called us."""
    try:
        context.run(_nothing)
    except RuntimeError:
        return False
    return True


@contextmanager
def _ctrl_c_noted(loop: asyncio.AbstractEventLoop) -> Iterator[list[int]]:
    """Otherwise it would end whichever coroutine is running or, in a cell that has an `await`, go unnoticed."""
    pressed: list[int] = []
    usual = signal.getsignal(signal.SIGINT)
    if not callable(usual) or threading.current_thread() is not threading.main_thread():
        yield pressed
        return
    signal.signal(signal.SIGINT, lambda number, _: loop.call_soon_threadsafe(pressed.append, number))
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, usual)


def _nothing() -> None:
    pass


def _callers_loop() -> asyncio.BaseEventLoop | None:
    with suppress(RuntimeError):
        if isinstance(loop := asyncio.get_running_loop(), asyncio.BaseEventLoop):
            return loop
    return None


@cache
def _loop_of_our_own() -> asyncio.AbstractEventLoop:
    """One for all runs, since a client that one run used is bound to it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="mathmark-coroutines", daemon=True).start()
    return loop

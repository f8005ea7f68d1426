"""Spread CPU work over local cores or a Dask cluster. Rows travel with the work, so workers need no home folder."""

import gc
import os
import signal
import sys
import threading
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from functools import partial
from importlib import import_module
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from mathmark.errors import MathmarkError
from mathmark.processes import exit_with_parent

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_LOCAL_WORKERS = 16
# A piece takes about a second at most, so that grading never waits long behind step checks.
PIECE_ROWS = 250
PIECE_CHARACTERS = 500_000
# Less work than this is done sooner than a worker starts.
_PIECES_DONE_HERE = 6
# A run that knows its size starts them beside its calls. Each row is graded and checked.
_ROWS_DONE_HERE = _PIECES_DONE_HERE // 2 * PIECE_ROWS


def pieces(items: Iterable[Item], size: Callable[[Item], int], most: int = PIECE_CHARACTERS) -> Iterator[list[Item]]:
    piece, total = [], 0
    for item in items:
        piece.append(item)
        total += size(item)
        if len(piece) == PIECE_ROWS or total >= most:
            yield piece
            piece, total = [], 0
    if piece:
        yield piece


def local_cores() -> int:
    from loky import cpu_count

    return min(cpu_count(), MAX_LOCAL_WORKERS)


class Workers(ABC):
    def __init__(self, count: int) -> None:
        self.count = count
        self._lock = threading.Lock()
        self._places: dict[str, threading.Semaphore] = defaultdict(lambda: threading.Semaphore(self.count + 1))
        self._closed = False

    def map(
        self, kind: str, work: Callable[[Sequence[Item]], list[Result]], parts: Iterable[Sequence[Item]]
    ) -> Iterator[list[Result]]:
        """Each piece's results, in order. Every `kind` of work has its own few places in the workers' queue."""
        with self._lock:
            places = self._places[kind]
        futures: list[Future[list[Result]]] = []
        for piece in parts:
            places.acquire()
            try:
                futures.append(self._submit(partial(work, piece)))
            except BaseException:
                places.release()
                raise
            futures[-1].add_done_callback(lambda _: places.release())
            while futures and futures[0].done():
                yield self._result(futures.pop(0))
        yield from map(self._result, futures)

    def map_here(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[list[Result]]:
        """As `map`, for work that cannot leave this process. It may be slow, so each item is a piece."""
        for item in items:
            if self._closed:
                raise CancelledError
            yield [work(item)]

    def get_ready(self, rows: int, module: str) -> None:
        """Have the workers load this module now, if that many rows are worth their start."""
        if rows > _ROWS_DONE_HERE:
            for _ in range(self.count):
                self._submit(partial(_load, module))

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _submit(self, job: Callable[[], Result]) -> Future[Result]: ...

    @abstractmethod
    def _result(self, future: Future[Result]) -> Result: ...


class LocalWorkers(Workers):
    """Processes that never outlive the run."""

    def __init__(self) -> None:
        super().__init__(local_cores())
        self._submitted = 0
        self._pool: Any = None

    def get_ready(self, rows: int, module: str) -> None:
        if rows > _ROWS_DONE_HERE:
            self._submitted += _PIECES_DONE_HERE
        super().get_ready(rows, module)

    def close(self) -> None:
        with self._lock:
            pool, self._pool, self._closed = self._pool, None, True
        if pool:
            pool.shutdown(kill_workers=True)

    def _submit(self, job: Callable[[], Result]) -> Future[Result]:
        from loky import ProcessPoolExecutor

        with self._lock:
            if self._closed:
                raise CancelledError
            self._submitted += 1
            if self._submitted > _PIECES_DONE_HERE:
                if self._pool is None:
                    _start_quiet_tracker()
                    self._pipe = Pipe(duplex=False)
                    self._pool = ProcessPoolExecutor(self.count, initializer=_start_worker, initargs=[self._pipe[0]])
                return self._pool.submit(job)
        done: Future[Result] = Future()
        done.set_result(job())
        return done

    def _result(self, future: Future[Result]) -> Result:
        from loky import BrokenProcessPool

        try:
            return future.result()
        except BrokenProcessPool as error:
            raise MathmarkError(
                "A worker process died, perhaps for lack of memory. Continue with `mathmark resume`."
            ) from error


def _load(module: str) -> None:
    import_module(module)


def _start_quiet_tracker() -> None:
    """loky's tracker frees a killed run's semaphores, and would warn of that at the shell's next prompt."""
    from loky.backend import resource_tracker

    # A process of its own, which is started with this one's -W options.
    sys.warnoptions.append(quiet := "ignore:resource_tracker:UserWarning")
    try:
        resource_tracker.ensure_running()
    finally:
        sys.warnoptions.remove(quiet)


def _start_worker(pipe: Connection) -> None:
    # Ctrl-C is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(200_000, 20, 20)
    if hasattr(os, "nice"):
        # The process that talks to the models sets the run's speed, so it gets a core first.
        os.nice(10)
    exit_with_parent(pipe.recv_bytes)

"""A user's Python objects that serve as models or scorers. Settings hold only their names, and they stay here."""

import asyncio
import inspect
import sys
import threading
import traceback
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

from mathmark.hashing import digest


class Raised(Exception):
    """Says what a user's callable raised, and where. Even `SystemExit` ends only that one call."""

    def __init__(self, error: BaseException) -> None:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        where = "".join(f" ({Path(frame.filename).name}, line {frame.lineno})" for frame in frames[-1:])
        super().__init__(f"raised {traceback.format_exception_only(error)[0].strip()}{where}")


@dataclass(frozen=True)
class Held:
    function: Callable[..., Any]
    # The caller's context variables, and the event loop on which to await what the function returns.
    context: Context
    loop: asyncio.AbstractEventLoop

    def call(self, *args: Any, **kwargs: Any) -> Any:
        result: Future[Any] = Future()
        self.context.copy().run(self._call, result, args, kwargs)
        return result.result()

    def start(self, *args: Any, **kwargs: Any) -> Future[Any]:
        """On a thread that a stopped program does not wait for. Cancelling the result cancels a coroutine."""
        result: Future[Any] = Future()
        threading.Thread(target=self.context.copy().run, args=(self._call, result, args, kwargs), daemon=True).start()
        return result

    def _call(self, result: Future[Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        with suppress(InvalidStateError):
            try:
                value = self.function(*args, **kwargs)
            except BaseException as error:
                return result.set_exception(Raised(error))
            if not inspect.isawaitable(value):
                return result.set_result(value)
            awaiting = asyncio.run_coroutine_threadsafe(_settle(result, value), self.loop)
            result.add_done_callback(lambda _: result.cancelled() and awaiting.cancel())


async def _settle(result: Future[Any], awaitable: Awaitable[Any]) -> None:
    with suppress(InvalidStateError):
        try:
            value = await awaitable
        except BaseException as error:
            return result.set_exception(Raised(error))
        result.set_result(value)


# By the name that settings know it by: while its run is being made, and for as long as that is unfinished.
HELD: dict[str, Held] = {}
_objects_seen: Counter[str] = Counter()


def plain_name(function: Callable[..., Any]) -> str:
    while isinstance(function, partial):
        function = function.func
    if inspect.ismethod(function):
        return f"{type(function.__self__).__name__}.{function.__name__}"
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def importable_name(function: Callable[..., Any]) -> str | None:
    """`module:function`, if that leads to this very object."""
    module, name = getattr(function, "__module__", ""), getattr(function, "__qualname__", "")
    return f"{module}:{name}" if getattr(sys.modules.get(module), name, None) is function else None


def unique_name(prefix: str, function: Callable[..., Any]) -> str:
    """A name that no other object has, since two with the same code can hold different weights or settings.

    A script that is started again with the same arguments gives its objects the same names, and so resumes its runs.
    """
    for name, held in list(HELD.items()):
        is_same = held.function is function or (inspect.ismethod(function) and function == held.function)
        if is_same and name.startswith(f"{prefix}#"):
            return name
    kind = digest([prefix, code_digest(function), sys.argv])
    _objects_seen[kind] += 1
    return f"{prefix}#{digest([kind, _objects_seen[kind]], 8)}"


def code_digest(function: Callable[..., Any]) -> str:
    """Of the function's own code, wherever in a file or notebook it stands."""
    while isinstance(function, partial):
        function = function.func
    function = inspect.unwrap(function)
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    return digest(list(_parts(code)), 8)


def _parts(value: object) -> Iterator[str]:
    if isinstance(value, CodeType):
        yield from (value.co_code.hex(), *value.co_names)
        for constant in value.co_consts:
            yield from _parts(constant)
    else:
        yield repr(sorted(map(repr, value)) if isinstance(value, frozenset) else value)

"""The process behind `sandbox.run_sandboxed`: it answers requests on its standard input until that closes."""

import faulthandler
import pickle
import pkgutil
import sys
import threading
from contextlib import suppress
from typing import Any, BinaryIO

from mathmark.grading.maths.tree import DepthError, LimitError

MAX_MEMORY = 1 << 30
_STACK_BYTES = 128 << 20
_MAX_FRAMES = 100_000


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    with suppress(EOFError, BrokenPipeError):
        while True:
            name, args, seconds = pickle.load(requests)
            function = pkgutil.resolve_name(name)
            # This watchdog needs no interpreter lock, so it also ends one long multiplication.
            faulthandler.dump_traceback_later(seconds, exit=True)
            reply = pickle.dumps(_outcome(function, args))
            faulthandler.cancel_dump_traceback_later()
            replies.write(reply)
            replies.flush()


def _outcome(function: Any, args: tuple[Any, ...]) -> tuple[Any, Exception | None]:
    try:
        return function(*args), None
    except MemoryError:
        return None, LimitError("working it out takes too much memory")
    except (DepthError, RecursionError):
        return None, LimitError("it is nested too deeply")
    except LimitError as error:
        return None, error
    except Exception as error:
        return None, ValueError(str(error) or type(error).__name__)


def main() -> None:
    # Windows has no such limit, and macOS refuses it.
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    sys.setrecursionlimit(_MAX_FRAMES)
    sys.set_int_max_str_digits(0)
    threading.stack_size(_STACK_BYTES)
    server = threading.Thread(target=serve, args=(sys.stdin.buffer, replies), daemon=True)
    server.start()
    server.join()


if __name__ == "__main__":
    main()

"""What the command does to its own process, which a user's program is spared."""

import atexit
import ctypes
import gc
import os
import platform
import signal
import sys

from mathmark.processes import IS_COMMAND

_START_A_FLOW = ("run", "resume", "import", "probe", "regrade", "judge")
_START_NOTHING = {"-h", "--help", "--dry-run", "--transcriber"}
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def main() -> None:
    IS_COMMAND.set()
    arguments = [argument.partition("=")[0] for argument in sys.argv[1:]]
    if arguments and arguments[0] in _START_A_FLOW and _START_NOTHING.isdisjoint(arguments):
        from mathmark.flows.hosting.session import warm_up

        # Prefect's server takes longer to load than all the rest, so it begins before the arguments are read.
        warm_up()
    # Imports and rows make millions of objects that stay alive; looking for cycles among them is wasted.
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)
    # Replies arrive on one thread while others compute; each read of a socket would wait 5 ms for its turn.
    sys.setswitchinterval(0.0005)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _give_freed_memory_back()
    from mathmark.cli.app import cli, log_to_terminal

    log_to_terminal()
    cli(prog_name="mathmark")


def _give_freed_memory_back() -> None:
    # Arrow's own allocator keeps what a finished stage has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # So does glibc's, in each thread, for blocks under a size that it raises as it goes unless it is given one.
    if platform.libc_ver()[0] == "glibc":
        for option, size in ((_M_MMAP_THRESHOLD, 1 << 19), (_M_TRIM_THRESHOLD, 1 << 22)):
            ctypes.CDLL(None).mallopt(option, size)

"""Child processes that end with their parent, even when it is killed.

The parent holds one end of a pipe and never writes to it. The system closes that end however the parent dies.
"""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

# Set where this process is the `mathmark` command, and not a program of the user's.
IS_COMMAND = threading.Event()

_GRACE_S = 5
# `kill 0` signals the shell's whole process group.
_WATCHER = f"trap '' TERM; read _; kill -TERM 0; sleep {_GRACE_S}; kill -KILL 0"


def exit_with_parent(wait_on_pipe: Callable[[], object], clean_up: Callable[[], object] = lambda: None) -> None:
    """For a child that runs our own code. `wait_on_pipe` blocks until the parent's end is closed."""

    def watch() -> None:
        try:
            wait_on_pipe()
        finally:
            clean_up()
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def child_process(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Run any command, on Linux or macOS. It and its own children end with the block, or with this process.

    `options` are those of `subprocess.Popen`. A descendant that starts a process group of its own is out of reach.
    """
    quiet = subprocess.DEVNULL
    watch = ["/bin/sh", "-c", _WATCHER]
    with subprocess.Popen(watch, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0) as watcher:
        process = subprocess.Popen(command, stdin=quiet, process_group=watcher.pid, **options)
        try:
            yield process
        finally:
            for stop in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                    os.killpg(watcher.pid, stop)
                    process.wait(_GRACE_S)


def bypass_proxy(url: str) -> None:
    """A proxy cannot reach a child's server. Only that port is exempted; other addresses still use the proxy."""
    from urllib.request import getproxies

    address = urlsplit(url)
    proxies = getproxies()
    exempt = proxies.pop("no", "").split(",")
    if proxies and address.hostname in ("127.0.0.1", "localhost") and not {address.netloc, "*"} & set(exempt):
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(filter(None, [*exempt, address.netloc]))

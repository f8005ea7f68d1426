"""Run a local Prefect server and a worker for the deployments in a prefect.yaml."""

import logging
import os
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import httpx2
from tenacity import RetryError, Retrying, stop_after_delay, wait_fixed

from mathmark.analysis.formats import counted
from mathmark.errors import InputError, MathmarkError
from mathmark.flows.hosting.passwords import SignIn, saved_password
from mathmark.flows.hosting.session import SERVER_COMMAND, configured_server, keep_analytics_off, talking_to
from mathmark.home import Home
from mathmark.processes import child_process
from mathmark.warehouse.layout import require_writable

if TYPE_CHECKING:
    from mathmark.flows.hosting.nightly import Nightly

logger = logging.getLogger(__name__)

ARRIVAL_EVENT = "mathmark.arrival"
_PREFECT = [sys.executable, "-P", "-m", "prefect"]
_START_TIMEOUT_S = 180
_LOOK_EVERY_S = 3


def serve(home: Home, wanted: "Path | Nightly", port: int, *, now: bool = False) -> None:
    """Returns only by an exception: Ctrl-C, or the death of the server or the worker.

    `wanted` may be a prefect.yaml, whose folder the runs then work in. With `now`, whatever has a schedule
    also runs at once.
    """
    keep_analytics_off()
    address, log = f"http://127.0.0.1:{port}", home.root / "prefect" / "serve.log"
    if isinstance(wanted, Path):
        file, folder, content = wanted.resolve(), wanted.resolve().parent, None
    else:
        wanted.check()
        file, folder, content = log.with_name("prefect.yaml"), Path.cwd(), wanted.prefect_file()
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise InputError(f"Port {port} is in use. Stop what uses it, or choose another with --port.") from error
    require_writable(home)
    log.parent.mkdir(parents=True, exist_ok=True)
    if content:
        file.write_text(content, encoding="utf-8")
    os.environ |= {
        "PREFECT_API_URL": f"{address}/api",
        "PREFECT_HOME": os.environ.get("PREFECT_HOME") or str(log.parent),
        "MATHMARK_HOME": str(home.root),
        "PWD": str(folder),
    }
    logger.info("Starting Prefect; its log is %s", log)
    with saved_password(port) as sign_in:
        os.environ["PREFECT_API_AUTH_STRING"] = os.environ["PREFECT_SERVER_API_AUTH_STRING"] = sign_in.password
        with _running([*SERVER_COMMAND, str(port)], folder, log) as server:
            from mathmark.flows.hosting.pool import WORK_POOL, open_pool

            _wait_for(address, server, log)
            with talking_to(f"{address}/api", sign_in.password), open_pool() as pool:
                _run(["--no-prompt", "deploy", "--all", "--prefect-file", str(file)], folder)
                if missed := pool.skip_missed_runs():
                    logger.info("Skipping %s that fell due while nothing was served.", counted(missed, "run"))
                if now:
                    pool.start_scheduled_deployments()
                with _running([*_PREFECT, "worker", "start", "--pool", WORK_POOL], folder, log) as worker:
                    logger.info("Serving these deployments at %s. Stop with Ctrl-C.", address)
                    logger.info("%s\n%s", pool.listing(), _ways_in(address, sign_in))
                    while server.poll() is None and worker.poll() is None:
                        for news in pool.news():
                            logger.info("%s", news)
                        time.sleep(_LOOK_EVERY_S)
    raise MathmarkError(f"Prefect stopped by itself. See {log}.")


def announce_arrival(payload: Mapping[str, str]) -> None:
    keep_analytics_off()
    from prefect.events import emit_event

    with configured_server():
        emit_event(ARRIVAL_EVENT, resource={"prefect.resource.id": "mathmark.arrivals"}, payload=dict(payload))


def _ways_in(address: str, sign_in: SignIn) -> str:
    # Output that goes to a file may be read by others.
    link = sign_in.link if sys.stderr.isatty() else sign_in.page.as_uri()
    password = f'"$(cat {shlex.quote(str(sign_in.password_file))})"'
    return (
        f"In a browser: {link}\n"
        f"In another terminal: export PREFECT_API_URL={address}/api PREFECT_API_AUTH_STRING={password}"
    )


@contextmanager
def _running(command: list[str], folder: Path, log: Path) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("ab") as output, child_process(command, cwd=folder, stdout=output, stderr=output) as process:
        yield process


def _run(arguments: list[str], folder: Path) -> None:
    done = subprocess.run(
        [*_PREFECT, *arguments], cwd=folder, capture_output=True, text=True, errors="replace", check=False
    )
    if done.returncode:
        raise MathmarkError(f"`prefect {' '.join(arguments)}` failed:\n{(done.stdout + done.stderr)[-1500:]}")


def _wait_for(address: str, server: subprocess.Popen[bytes], log: Path) -> None:
    patience = Retrying(
        stop=lambda state: server.poll() is not None or stop_after_delay(_START_TIMEOUT_S)(state),
        wait=wait_fixed(0.5),
    )
    try:
        patience(lambda: httpx2.get(f"{address}/api/health", trust_env=False).raise_for_status())
    except RetryError as error:
        raise MathmarkError(f"The Prefect server did not start. See {log}.") from error

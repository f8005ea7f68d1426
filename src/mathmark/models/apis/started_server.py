"""A client that runs the user's own server command when the first request is due, and stops it at the end."""

import asyncio
import logging
import os
import re
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from mathmark.models.apis.base import Client, Json, Meter
from mathmark.models.apis.lookup import entries, get_json, is_ready
from mathmark.models.faults import TRANSIENT, Cause, RequestFault, scrub
from mathmark.models.providers import Target
from mathmark.models.records import Reply
from mathmark.models.spec import ModelSpec
from mathmark.processes import bypass_proxy, child_process

log = logging.getLogger(__name__)

_LOOK_EVERY_S = 0.25
_LINES_SHOWN = 20
_TAIL_BYTES = 16_000
# vLLM and llama.cpp ask for the key that they find here.
_KEY_VARIABLES = ("MATHMARK_KEY", "VLLM_API_KEY", "LLAMA_API_KEY")


class StartedServer(Client):
    def __init__(self, target: Target, open_client: Callable[[Target], Client]) -> None:
        super().__init__(target)
        self._open_client = open_client
        self._key = target.api_key() or secrets.token_urlsafe(24)
        self._starting = asyncio.Lock()
        self._running = ExitStack()
        self._process: subprocess.Popen[bytes] | None = None
        self._client: Client | None = None
        self._fault: RequestFault | None = None

    async def start(self) -> None:
        async with self._starting:
            if self._client is None and self._fault is None:
                if self._process is None:
                    self._launch()
                await self._wait_until_loaded()
                self._name = await asyncio.to_thread(self._served_name)
                self._client = self._open_client(self._at_port)
        self._require_alive()

    async def answer(self, body: Json, meter: Meter, spec: ModelSpec) -> Reply:
        assert self._client
        try:
            return await self._client.answer(body | {"model": self._name}, meter, spec)
        except RequestFault as fault:
            if fault.cause in TRANSIENT:
                self._require_alive()
            raise

    async def close(self) -> None:
        try:
            if self._client:
                await self._client.close()
        finally:
            self._running.close()
            if self._process and not self._fault:
                self._log.unlink(missing_ok=True)

    def _launch(self) -> None:
        spec = self._target.spec
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self._at_port = replace(self._target, endpoint=f"http://127.0.0.1:{port}/v1", key=self._key)
        bypass_proxy(self._at_port.endpoint)
        # The shell gets each value in a variable, so that no folder's name is ever read as a command.
        command = re.sub(
            r"\{(port|checkpoint|key)\}", lambda name: f'"${{MATHMARK_{name[1].upper()}}}"', str(spec.start_server)
        )
        values = {"MATHMARK_PORT": str(port), "MATHMARK_CHECKPOINT": "".join(spec.checkpoint)}
        environment = os.environ | values | dict.fromkeys(_KEY_VARIABLES, self._key)
        with tempfile.NamedTemporaryFile(prefix="mathmark-server-", suffix=".log", delete=False) as output:
            self._log = Path(output.name)
            log.info("Starting the server of %s on port %d. Its log is %s", spec.title, port, self._log)
            shell = child_process(["/bin/sh", "-c", command], env=environment, stdout=output, stderr=output)
            self._process = self._running.enter_context(shell)

    async def _wait_until_loaded(self) -> None:
        """For as long as it keeps writing to its log, as a download or a load does."""
        timeout, written, heard_at = self._target.spec.timeout, 0, time.monotonic()
        while not await asyncio.to_thread(is_ready, self._at_port):
            self._require_alive()
            if (size := self._log.stat().st_size) != written:
                written, heard_at = size, time.monotonic()
            elif time.monotonic() - heard_at > timeout:
                raise self._give_up(f"was silent for {timeout:g} s (--timeout), and does not answer on its port")
            await asyncio.sleep(_LOOK_EVERY_S)

    def _served_name(self) -> str:
        """The command decides what is loaded, so its one model answers, whatever the server calls it."""
        listed = entries(get_json(self._at_port, f"{self._at_port.endpoint}/models"), "data")
        return str(listed[0].get("id", self._target.model)) if len(listed) == 1 else self._target.model

    def _require_alive(self) -> None:
        if self._fault:
            raise self._fault
        if self._process and (code := self._process.poll()) is not None:
            raise self._give_up(f"ended with exit code {code}")

    def _give_up(self, what: str) -> RequestFault:
        lines = []
        with suppress(OSError), self._log.open("rb") as file:
            file.seek(max(0, self._log.stat().st_size - _TAIL_BYTES))
            lines = [scrub(line, self._key) for line in file.read().decode(errors="replace").splitlines()]
        ending = list(filter(None, lines))[-_LINES_SHOWN:] or ["(nothing)"]
        title = self._target.spec.title
        log.warning("The server of %s %s. %s ends:\n  %s", title, what, self._log, "\n  ".join(ending))
        self._fault = RequestFault(Cause.SERVER_ENDED, f"its server {what}: {ending[-1]}", refused=True)
        return self._fault

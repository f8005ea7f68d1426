"""A model on this machine, run by mistralrs in a child process."""

import asyncio
import json
import logging
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress

from mathmark.models.apis import local_worker
from mathmark.models.apis.base import Json, OnHeaders, Receive, to_json
from mathmark.models.apis.exchange import Exchange
from mathmark.models.faults import Cause, RequestFault
from mathmark.models.providers import Target

log = logging.getLogger(__name__)

LONGEST_LINE = 1 << 26


class ApiClient(Exchange):
    """Takes one request at a time, which the model's single slot ensures."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._model = str(target.folder or target.model)
        self._process: Process | None = None

    async def start(self) -> None:
        if self._process:
            return
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", local_worker.__file__, self._model),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            limit=LONGEST_LINE,
            # Ctrl-C is for the caller, who then ends this process.
            start_new_session=True,
        )
        news = json.loads(await self._next_line(Cause.CANNOT_LOAD))
        if news.get("downloading"):
            log.info("Downloading %s from Hugging Face. This happens once.", self._model)
            news = json.loads(await self._next_line(Cause.CANNOT_LOAD))
        if "error" in news:
            await self.close()
            raise RequestFault(Cause.CANNOT_LOAD, f"it cannot be loaded: {news['error']}")

    async def transmit(self, body: Json, stream: bool, receive: Receive, on_headers: OnHeaders) -> None:
        assert self._process and self._process.stdin
        self._process.stdin.write(to_json(body).encode() + b"\n")
        try:
            while (line := await self._next_line(Cause.CRASHED)).startswith(b"data: {"):
                receive(line)
        except RequestFault:
            # The rest of this reply would be taken for the next.
            await self.close()
            raise
        receive(line)

    async def _next_line(self, cause_if_none: Cause) -> bytes:
        process = self._process
        assert process and process.stdout
        line = b""
        try:
            line = await process.stdout.readline()
        finally:
            # After a timeout too: ending the process is the only way to stop a reply.
            if not line:
                await self.close()
        if not line:
            raise RequestFault(cause_if_none, f"the embedded engine ended with exit code {process.returncode}")
        return line

    async def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

"""A response's bytes as they arrive, made into an answer: server-sent events, or one JSON body."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from mathmark.models.apis.base import BYTES_PER_TOKEN, NOT_A_REPLY, ApiFormat, no_reply, parse_json, read_reply
from mathmark.models.faults import Cause, RequestFault, from_response
from mathmark.models.records import Reply

# No timeout stops a model that never stops writing. This is some nine million tokens.
LONGEST_REPLY = 32 << 20

_IGNORED_LINES = (b":", b"event:", b"id:", b"retry:")


class Receiver:
    """Goes by the lines themselves, since a server may not answer in the form that was asked for or that it names."""

    def __init__(self, format: ApiFormat) -> None:
        self._read = format.read
        self.assembly = format.Assembly()
        self._unended_line = bytearray()
        self._unended_event = b""
        # Whatever is no event: the whole body if the server did not stream, and else an error.
        self._plain = bytearray()
        self._output_bytes = self._output_events = 0
        self.streamed = False
        # The stream has said that nothing follows.
        self.ended = False

    @property
    def size(self) -> int:
        """Grows with the reply, and not with keep-alives or empty events."""
        unended = self._unended_line
        return self._output_bytes + len(self._plain) + (len(unended) if unended.startswith(b"{") else 0)

    @property
    def tokens(self) -> int:
        return max(self._output_events, round(self._output_bytes / BYTES_PER_TOKEN), self.assembly.tokens)

    def feed(self, chunk: bytes) -> None:
        *lines, rest = chunk.split(b"\n")
        if lines and self._unended_line:
            lines[0] = bytes(self._unended_line) + lines[0]
            self._unended_line.clear()
        self._unended_line += rest
        if lines and not self.streamed:
            lines[0] = lines[0].removeprefix(BOM_UTF8)
        self._take(self._events_in(lines))
        if self._output_bytes + len(self._plain) + len(self._unended_line) + len(self._unended_event) > LONGEST_REPLY:
            raise RequestFault(Cause.OUTPUT_LIMIT, f"the reply passed {LONGEST_REPLY >> 20} MB and was broken off")

    def _events_in(self, lines: list[bytes]) -> Iterator[Any]:
        for line in lines:
            if not line or line.isspace():
                if self._unended_event:
                    raise no_reply(self._unended_event)
            elif line[:5] == b"data:":
                self.streamed = True
                if line[5:].strip() == b"[DONE]":
                    self.ended = True
                    continue
                data, self._unended_event = self._unended_event + line[5:], b""
                try:
                    yield parse_json(data)
                except ValueError:
                    # An event may take several lines.
                    self._unended_event = data.strip()
            elif not line.startswith(_IGNORED_LINES):
                self._plain += line + b"\n"

    def _take(self, events: Iterable[Any]) -> None:
        add = self.assembly.add
        for event in events:
            try:
                if event.get("error"):
                    raise from_response(200, event)
                if size := add(event):
                    self._output_bytes += size
                    self._output_events += 1
            except NOT_A_REPLY:
                raise no_reply(event) from None

    def answer(self) -> Reply:
        """Call it when the response is over. A stream that stopped short is a RequestFault."""
        self.feed(b"\n")
        plain: Any = bytes(self._plain)
        with suppress(ValueError):
            plain = parse_json(plain) if plain else plain
        if not self.streamed and not isinstance(plain, list):
            return read_reply(plain, self._read)
        if plain and not self.assembly.is_whole:
            # Gemini writes an error in mid-stream as bare JSON, and without `alt=sse` its events as an array.
            self._take(plain if isinstance(plain, list) else [plain])
        payload = self.assembly.payload()
        if payload is None:
            raise RequestFault(Cause.SERVER, "the stream ended before the reply did; if they all do, try --no-stream")
        return read_reply(payload, self._read)

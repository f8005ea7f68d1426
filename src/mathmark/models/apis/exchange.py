"""One request and its reply, for every API: streamed where the server allows, and given up when it falls silent."""

import logging
import re
from abc import abstractmethod

from mathmark.models.apis.amendments import Amendment, amendment_for, with_reasoning_back
from mathmark.models.apis.base import Client, Json, Meter, OnHeaders, Receive, format_of, merged, reply_in
from mathmark.models.apis.receiver import Receiver
from mathmark.models.apis.silence import Watch
from mathmark.models.faults import Cause, RequestFault, stated_context
from mathmark.models.providers import Target
from mathmark.models.records import Reply
from mathmark.models.spec import ModelSpec

log = logging.getLogger(__name__)

# Reading a response to its end frees the connection for the next request, but is not worth a long wait.
LINGER_S = 1.0

_CHAT_CAPS = ("max_tokens", "max_completion_tokens")
_STREAM = re.compile(r"(?<![a-z])stream", re.IGNORECASE)
_STREAM_OPTION = re.compile(r"stream_options|include_usage")
_UNABLE = re.compile(r"unsupported|not (support|implement)", re.IGNORECASE)


class Exchange(Client):
    """A client but for the carrying of bytes, which each SDK does in its own way."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._speak(target.api)
        self._amendments: list[Amendment] = [with_reasoning_back] if target.provider.wants_reasoning_back else []
        self._warned: set[str] = set()

    def _speak(self, api: str) -> None:
        self.api, self._format = api, format_of(self._target, api)
        # A way to ask is an index into the format's STREAMING; the one past its end asks for no stream.
        self._unstreamed = len(self._format.STREAMING)
        self._way = 0
        # Until a stream has come, or a request was refused both ways, any refusal may be a refusal to stream.
        self._in_doubt = True

    @abstractmethod
    async def transmit(self, body: Json, stream: bool, receive: Receive, on_headers: OnHeaders) -> None:
        """Send the body once, and hand on the response's bytes as they come. An error status is a RequestFault."""

    async def answer(self, body: Json, meter: Meter, spec: ModelSpec) -> Reply:
        needs_cap = self._target.provider.max_tokens or self._target.api_traits.max_tokens
        while True:
            for amend in self._amendments:
                body = amend(body)
            try:
                return await self._answer_in_some_way(body, meter, spec)
            except RequestFault as fault:
                if answer := reply_in(fault, meter.tokens):
                    return answer
                if fault.refused and (asked := amendment_for(fault.error, body)):
                    self._amendments += [] if asked in self._amendments else [asked]
                else:
                    body = _fitted_to_context(body, fault, may_omit_cap=not needs_cap)

    async def _answer_in_some_way(self, body: Json, meter: Meter, spec: ModelSpec) -> Reply:
        first = way = self._way if spec.stream else self._unstreamed
        while True:
            try:
                answer = await self._ask(body, way, meter, spec.timeout)
            except RequestFault as fault:
                plainer = None if meter.tokens or amendment_for(fault.error, body) else self._plainer_way(way, fault)
                if plainer is None:
                    if way != first and _is_rejection(fault):
                        self._in_doubt = False
                    raise
                way = plainer
            else:
                # Only an answer shows that the way was at fault: an error may quote a problem about a stream.
                if way != first:
                    self._learn(way)
                return answer

    def _plainer_way(self, way: int, fault: RequestFault) -> int | None:
        if way == self._unstreamed:
            return None
        rejected = _is_rejection(fault)
        if _STREAM.search(fault.error) and (rejected or _UNABLE.search(fault.error)):
            return way + 1 if _STREAM_OPTION.search(fault.error) else self._unstreamed
        names_the_model = fault.cause is Cause.NO_MODEL and "model" in fault.error.lower()
        return self._unstreamed if rejected and self._in_doubt and not names_the_model else None

    def _learn(self, way: int) -> None:
        self._way = max(self._way, way)
        if way == self._unstreamed:
            self._warn_once("refuses to stream, so each reply must come whole within --timeout.")

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning("%s %s", self._target.spec.title, message)

    async def _ask(self, body: Json, way: int, meter: Meter, timeout: float) -> Reply:
        stream = way != self._unstreamed
        receiver, watch = Receiver(self._format), Watch(self._target.endpoint, timeout)

        def receive(chunk: bytes) -> None:
            before = receiver.size
            try:
                receiver.feed(chunk)
            finally:
                meter.tokens = receiver.tokens
            meter.on_output(meter.tokens)
            watch.heard(output=receiver.size > before)
            if receiver.ended:
                watch.end_within(LINGER_S)
            if receiver.streamed:
                self._in_doubt = False

        sent = merged(self._format.STREAMING[way], body) if stream else body
        meter.may_be_billed = True
        try:
            try:
                async with watch:
                    await self.transmit(sent, stream, receive, meter.on_headers)
            except RequestFault:
                # What broke after the reply's last word has spoilt nothing but the token counts.
                if not receiver.assembly.is_whole:
                    raise
            answer = receiver.answer()
        except RequestFault as fault:
            meter.may_be_billed = bool(meter.tokens) or not fault.refused
            raise
        meter.tokens = answer.output_tokens or meter.tokens
        if receiver.streamed and answer.output_tokens is None:
            self._warn_once("streamed a reply without token counts, so its cost is estimated. Try --no-stream.")
        return answer


def _fitted_to_context(body: Json, fault: RequestFault, *, may_omit_cap: bool) -> Json:
    """The body without a cap that left no room for its prompt. Any other fault is raised."""
    context, cap = stated_context(fault), next(filter(None, map(body.get, _CHAT_CAPS)), None)
    if not (context and isinstance(cap, int)):
        raise fault
    if cap >= context:
        detail = f"--max-tokens {cap} leaves no room for any prompt, as the server's limit is {context} tokens"
        raise RequestFault(Cause.BAD_SETTING, detail, refused=True)
    if not may_omit_cap:
        raise fault
    # Less than the cap is left of the context, so that is now the tighter bound.
    return {name: value for name, value in body.items() if name not in _CHAT_CAPS}


def _is_rejection(fault: RequestFault) -> bool:
    return fault.cause in (Cause.REJECTED, Cause.BAD_SETTING, Cause.NO_MODEL)

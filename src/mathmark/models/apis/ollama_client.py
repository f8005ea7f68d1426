"""Ollama, which by default cuts prompts, writes past its context and drops images, all without a word."""

import asyncio
from dataclasses import replace

from mathmark.models.apis import openai_client
from mathmark.models.apis.base import Json, Meter, OnHeaders, Receive, no_reply
from mathmark.models.faults import Cause, RequestFault
from mathmark.models.providers import Target
from mathmark.models.records import Reply
from mathmark.models.spec import ModelSpec

LOOK_UP_S = 30.0
_ABSENT = (Cause.NO_MODEL, Cause.MALFORMED, Cause.AUTH)


class ApiClient(openai_client.ApiClient):
    def __init__(self, target: Target) -> None:
        self._root = target.endpoint.removesuffix("/v1")
        super().__init__(replace(target, endpoint=f"{self._root}/v1"))
        self._starting = asyncio.Lock()
        self._shown: Json | None = None
        self._context: int | None = None

    async def start(self) -> None:
        async with self._starting:
            if self._shown is not None:
                return
            try:
                self._shown = await self._look_up("/api/show", {"model": self._target.model})
            except RequestFault as fault:
                if fault.cause not in _ABSENT or "model" in fault.error or self.api == "completions":
                    raise
                self._shown = {}
                # A proxy may pass on /v1 alone, where Ollama's checks cannot be turned on.
                if not self._target.spec.api or self.api == "chat":
                    self._speak("chat")
            if self.api == "chat":
                self._warn_once("is asked through /v1, where Ollama can drop earlier turns to fit its context, unseen.")

    async def _look_up(self, path: str, body: Json | None = None) -> Json:
        url = self._root + path
        asked = self._sdk.post(url, cast_to=Json, body=body) if body else self._sdk.get(url, cast_to=Json)
        shown = await self.timed(asked, min(LOOK_UP_S, self._target.spec.timeout), Cause.UNREACHABLE)
        if not isinstance(shown, dict):
            raise no_reply(shown)
        return shown

    async def transmit(self, body: Json, stream: bool, receive: Receive, on_headers: OnHeaders) -> None:
        if self.api == "chat":
            return await super().transmit(body, stream, receive, on_headers)
        # It streams unless it is told not to, and its events are bare lines.
        posted = self._post(body | {"stream": stream}, stream, self._root + self._format.PATH)
        await self.received(posted, _as_events(receive) if stream else receive, on_headers)

    async def answer(self, body: Json, meter: Meter, spec: ModelSpec) -> Reply:
        abilities = (self._shown or {}).get("capabilities")
        turns = body.get("messages", ())
        has_images = any(turn.get("images") or isinstance(turn["content"], list) for turn in turns)
        if has_images and abilities and "vision" not in abilities:
            raise RequestFault(Cause.NO_IMAGES, "it cannot see, and Ollama would leave the images out", refused=True)
        answer = await super().answer(body, meter, spec)
        # On /v1, and in versions that ignore `truncate` and `shift`, only the counts show what happened.
        prompt, output = answer.input_tokens or 0, answer.output_tokens or 0
        chosen = body.get("options", {}).get("num_ctx") if self.api != "chat" else None
        if context := chosen or await self._loaded_context(prompt + output):
            if prompt >= context:
                raise RequestFault(Cause.CONTEXT_FULL, f"the prompt was cut to the context of {context:,} tokens")
            if prompt + output > context + 1 and answer.finish_reason != "refusal":
                # What it wrote after losing the start of the problem is no answer to it.
                thinking = "\n\n".join(filter(None, (answer.reasoning, answer.text)))
                return replace(answer, text="", reasoning=thinking, tool_calls=(), finish_reason="length")
        return answer

    async def _loaded_context(self, used: int) -> int | None:
        """Asked for again whenever it seems to be passed, since the model may have been loaded anew."""
        if self._shown and (self._context is None or used >= self._context):
            try:
                loaded = (await self._look_up("/api/ps")).get("models") or ()
            except RequestFault:
                return None
            names = (self._target.model, f"{self._target.model}:latest")
            self._context = next((each.get("context_length") for each in loaded if each.get("name") in names), None)
        return self._context


def _as_events(receive: Receive) -> Receive:
    at_line_start = True

    def with_prefixes(chunk: bytes) -> None:
        nonlocal at_line_start
        marked = (b"data:" if at_line_start else b"") + chunk[:-1].replace(b"\n", b"\ndata:") + chunk[-1:]
        at_line_start = chunk.endswith(b"\n")
        receive(marked)

    return with_prefixes

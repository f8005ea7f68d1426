"""What goes to a model and what comes back, in no provider's terms."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from mathmark.models.spec import ModelSpec

FinishReason = Literal["stop", "length", "refusal", "tool_calls"]


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    # JSON Schema
    parameters: dict[str, Any]


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    # JSON text, as the model wrote it.
    arguments: str


@dataclass(frozen=True, slots=True)
class Image:
    """A picture, known by its checksum. Its file is read only when a request is sent."""

    # The SHA-256 of the file's bytes, in hex.
    checksum: str
    # image/png, image/jpeg or image/webp, which every API takes.
    media_type: str
    width: int
    height: int
    path: Path = field(compare=False)


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    # On a tool's result: the call that it answers.
    answers: ToolCall | None = None
    # On an assistant's turn: see Reply.echo.
    echo: str | None = None
    # On a user's turn: shown in this order, before the text.
    images: tuple[Image, ...] = ()


@dataclass(frozen=True, slots=True)
class ModelCall:
    model: ModelSpec
    messages: tuple[Message, ...]
    # Calls that differ only here get independent replies.
    sample: int = 0
    json_schema: dict[str, Any] | None = None
    tools: tuple[Tool, ...] = ()
    # The reply ends before the first of these, with the finish reason "stop".
    stop: tuple[str, ...] = ()
    # Where a base model begins another problem, unless the user says where it stops. No part of the cache key.
    run_on_stops: tuple[str, ...] = ()
    # Set by the gateway alone: the reply so far, when the provider ended a request before the reply's end.
    continues: "Reply | None" = None

    @property
    def images(self) -> list[Image]:
        return [image for message in self.messages for image in message.images]


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """What a request used, or is taken to use."""

    # Includes the tokens read from and written to the provider's prompt cache.
    input_tokens: int | None = None
    # Includes reasoning tokens, whichever way the provider counts.
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    # From the provider, its own figure; once priced, what it cost then. None when the price is unknown.
    cost_usd: float | None = None
    # These three only set the price, and are not stored. The tier is a level of service, such as flex or priority.
    cache_read: int = field(default=0, compare=False)
    cache_write: int = field(default=0, compare=False)
    tier: str | None = field(default=None, compare=False)


# What adds up when several requests make one reply.
SUMMED_FIELDS = ("input_tokens", "output_tokens", "reasoning_tokens", "latency_s", "cost_usd")


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply(Usage):
    """One record from an API's reader, through the cache, to a row of the warehouse."""

    text: str
    reasoning: str | None = None
    finish_reason: FinishReason
    tool_calls: tuple[ToolCall, ...] = ()
    # The model name that the provider gave in its reply.
    answered_by: str | None = None
    # The body that was sent, as JSON, with each image named by its checksum.
    request: str = ""
    latency_s: float | None = None
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC), compare=False)
    # Not paid for by this run.
    cached: bool = False
    # Opaque state that the provider wants back with a tool's result, such as thought signatures.
    echo: str | None = None

    @property
    def continuation(self) -> str | None:
        """The provider's token for going on with this reply in a further request."""
        return json.loads(self.echo).get("continuation") if self.echo and self.finish_reason == "length" else None

    def as_message(self) -> Message:
        """This reply as a turn of the conversation that continues it."""
        return Message("assistant", self.text, self.tool_calls, echo=self.echo)


@dataclass(frozen=True, slots=True)
class Failure:
    """A call that got no reply. The message gives the cause and the remedy."""

    kind: str
    message: str

"""What the rest of the package needs from a provider's API.

An API is a format module, which imports no SDK and so serves cached work, and a client that carries its bytes.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, Protocol

from pydantic_core import from_json

from mathmark.finish_reasons import CUT_OFF_BY, ending_of
from mathmark.models.faults import Cause, RequestFault, from_response
from mathmark.models.providers import Target
from mathmark.models.records import Message, ModelCall, Reply, ToolCall
from mathmark.models.spec import ModelSpec

Json = dict[str, Any]
Receive = Callable[[bytes], object]
OnHeaders = Callable[[Mapping[str, str]], None]

# Between a model's name and that of the host that a router such as OpenRouter chose for it.
VIA = " via "
# A rule of thumb for maths, which splits into more tokens than prose does.
BYTES_PER_TOKEN = 3.5
# What reading JSON of the wrong shape raises.
NOT_A_REPLY = (ValueError, LookupError, TypeError, AttributeError)

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


@dataclass(slots=True)
class Meter:
    """What one attempt has used so far. The caller makes it and may read it at any time."""

    # Output tokens, thinking included: estimated as they arrive, and the provider's count at the end.
    tokens: int = 0
    # The request has left and was not refused, so this stays true after a timeout or a broken stream.
    may_be_billed: bool = False
    # Told of each response's headers as soon as they come.
    on_headers: OnHeaders = lambda headers: None
    # Told of `tokens` as they grow. It ends the reply by raising a RequestFault.
    on_output: Callable[[int], None] = lambda tokens: None


class StreamAssembly(ABC):
    """Puts a stream's events together as the response that would have come unstreamed."""

    # The output tokens that the provider has counted so far.
    tokens = 0
    # The reply is whole, whatever now becomes of the connection.
    is_whole = False

    @abstractmethod
    def add(self, event: Json) -> int:
        """Take an event, and give the bytes of output in it."""

    @abstractmethod
    def payload(self) -> Json | None:
        """None if no finish reason has come."""


class ApiFormat(Protocol):
    """What a format module defines."""

    # Where requests go, under the endpoint.
    PATH: str
    # The sets of fields that ask for a stream, the best first. Later ones are for servers that refuse it.
    STREAMING: tuple[Json, ...]
    Assembly: Callable[[], StreamAssembly]
    build: Callable[[ModelCall, Target], Json]
    read: Callable[[Json], Reply]


class Client(ABC):
    """Sends each request once. Every method raises RequestFault for what the network or the provider did."""

    def __init__(self, target: Target) -> None:
        self._target = target
        # The API that bodies must be written for, which changes if `start` finds the server without it.
        self.api = target.api

    async def start(self) -> None:  # noqa: B027
        """Get ready to send; this is not counted against a request's timeout."""

    @abstractmethod
    async def answer(self, body: Json, meter: Meter, spec: ModelSpec) -> Reply:
        """One whole request, with the `timeout` and `stream` of `spec`."""

    async def close(self) -> None: ...  # noqa: B027


@cache
def api_module(name: str) -> Any:
    return import_module(f"{__package__}.{name}")


def format_of(target: Target, api: str | None = None) -> ApiFormat:
    return api_module(target.provider.apis[api or target.api].format)


def read_reply(response: str | bytes | Json, read: Callable[[Json], Reply]) -> Reply:
    """Read a response that came under status 200, which does not make it a reply."""
    try:
        payload: Any = parse_json(response) if isinstance(response, str | bytes) else response
        if payload.get("error"):
            raise from_response(200, payload)
        return read(payload)
    except NOT_A_REPLY:
        raise no_reply(response) from None


def reply_of(
    text: str,
    reasoning: str | None,
    calls: Sequence[ToolCall],
    *,
    model: str | None,
    usage: Json,
    word: str | None,
    echo: Json,
    status: str | None = None,
    may_be_empty: bool = False,
) -> Reply:
    """`word` is the API's for how it ended, and `status` stands in for one that is not known.

    A reply that was broken off, or says nothing, is a RequestFault.
    """
    by_word = ending_of(word or "")
    ending = by_word or ending_of(status or "")
    if ending == "interrupted":
        raise RequestFault(Cause.SERVER, f"the provider broke off the reply ({word if by_word else status})")
    if ending in (None, "stop") and not (calls or text.strip() or reasoning or may_be_empty):
        raise RequestFault(Cause.SERVER, "the reply is empty")
    # The word is kept where it says more than the finish reason does.
    kept = chosen(**echo, ending=word if word and (word in CUT_OFF_BY or not by_word) else None)
    return Reply(
        text=storable(text),
        reasoning=storable(reasoning or "") or None,
        finish_reason=ending if ending in ("length", "refusal") else "tool_calls" if calls else "stop",
        tool_calls=tuple(ToolCall(*map(storable, (call.id, call.name, call.arguments))) for call in calls),
        answered_by=storable(model or "") or None,
        echo=to_json(kept) if kept else None,
        **usage,
    )


def reply_in(fault: RequestFault, received: int = 0) -> Reply | None:
    """The reply that an error stands for, if it tells of a refusal or a cut-off. `received` is in tokens."""
    if fault.cause is Cause.DECLINED:
        return Reply(text="", finish_reason="refusal", input_tokens=None if received else 0, output_tokens=received)
    if fault.cause is Cause.OUTPUT_LIMIT:
        return Reply(text="", finish_reason="length", output_tokens=received or None)
    return None


def no_reply(response: object) -> RequestFault:
    shown = response.decode(errors="replace") if isinstance(response, bytes) else str(response)
    return RequestFault(Cause.MALFORMED, f"the response is no reply: {shown.strip() or 'it is empty'}")


def parse_json(data: str | bytes) -> Any:
    """A reply is paid for, so a bad byte, half a surrogate pair or a raw control character does not spoil it."""
    try:
        return from_json(data, cache_strings="keys")
    except (ValueError, TypeError):
        return json.loads(data if isinstance(data, str) else data.decode("utf-8-sig", "replace"), strict=False)


def count(value: object) -> int | None:
    """A token count, if the provider gave a usable one."""
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**31 else None


def storable(text: str) -> str:
    """JSON can carry half of a surrogate pair, which UTF-8 cannot. Halves from two events are joined again."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass").encode(errors="replace").decode()


def to_json(value: object) -> str:
    return storable(_ENCODER.encode(value))


def echoed(message: Message, api: str) -> Any:
    """What this API wanted back with an assistant's turn, if the turn came from it."""
    return json.loads(message.echo).get(api) if message.echo else None


def turns_of(call: ModelCall, assistant: str, field: str, parts_of: Callable[[Message], list[Json]]) -> list[Json]:
    """For APIs that have the system prompt apart, and want the results of parallel tool calls in one turn."""
    turns: list[Json] = []
    for message in (each for each in call.messages if each.role != "system"):
        if not (message.answers and turns and turns[-1]["role"] == "user"):
            turns.append({"role": assistant if message.role == "assistant" else "user", field: []})
        turns[-1][field] += parts_of(message)
    return turns


def chosen(**settings: object) -> Json:
    """The settings that have a value: a null is not the same to a provider as leaving one out."""
    return {name: value for name, value in settings.items() if value is not None}


def merged(base: Json, extra: Json) -> Json:
    return base | {
        name: merged(base[name], value) if isinstance(value, dict) and isinstance(base.get(name), dict) else value
        for name, value in extra.items()
    }

"""What the rest of the package needs from a provider's API.

An API is a format module, which imports no SDK and so serves cached work, and a client that carries its bytes.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, Protocol

from pydantic_core import from_json

from mathmark.finish_reasons import CUT_OFF_BY, ending_of
from mathmark.models.faults import Cause, RequestFault, from_response
from mathmark.models.providers import Target
from mathmark.models.records import FinishReason, Message, ModelCall, Reply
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


def finish_for(word: str | None, *, has_calls: bool, has_text: bool) -> FinishReason:
    """How a reply ended, by the API's word for it. One that was broken off, or says nothing, is a RequestFault."""
    ending = ending_of(word) if word else None
    if ending == "interrupted":
        raise RequestFault(Cause.SERVER, f"the provider broke off the reply ({word})")
    if ending in ("length", "refusal"):
        return ending
    if not (has_calls or has_text):
        raise RequestFault(Cause.SERVER, "the reply is empty")
    return "tool_calls" if has_calls else "stop"


def echo_of(word: str | None, **state: object) -> str | None:
    """A reply's `echo`. It keeps the API's word for the ending where that says more than the finish reason does."""
    kept = chosen(**state, ending=word if word and (word in CUT_OFF_BY or not ending_of(word)) else None)
    return to_json(kept) if kept else None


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


def chosen(**settings: object) -> Json:
    """The settings that have a value: a null is not the same to a provider as leaving one out."""
    return {name: value for name, value in settings.items() if value is not None}


def merged(base: Json, extra: Json) -> Json:
    return base | {
        name: merged(base[name], value) if isinstance(value, dict) and isinstance(base.get(name), dict) else value
        for name, value in extra.items()
    }

"""A model that is a Python function in this process. This module is its format too."""

import asyncio
import inspect
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from mathmark.callables import HELD, Raised
from mathmark.maths.thinking import split_thinking
from mathmark.models.apis import openai_format
from mathmark.models.apis.base import Client, Json, Meter, storable
from mathmark.models.faults import Cause, RequestFault
from mathmark.models.providers import Target
from mathmark.models.records import ModelCall, Reply
from mathmark.models.spec import ModelSpec


def build(call: ModelCall, target: Target) -> Json:
    chat = openai_format.build(call, target)
    return {name: chat[name] for name in ("messages", "stop", "tools") if name in chat} | {"sample": call.sample}


def takes_sample(function: Callable[..., Any]) -> bool:
    """Only by that name: a wrapper's `**kwargs` may lead to a function that has no use for it."""
    try:
        return "sample" in inspect.signature(function).parameters
    except ValueError:
        return False


class ApiClient(Client):
    async def answer(self, body: Json, meter: Meter, spec: ModelSpec) -> Reply:
        if "tools" in body:
            raise RequestFault(
                Cause.BAD_SETTING, "a function is offered no tools; the strategy python-fenced needs none"
            )
        held, seconds = HELD[spec.name], spec.timeout
        sample = {"sample": body["sample"]} if takes_sample(held.function) else {}
        try:
            async with asyncio.timeout(seconds):
                # An agent may add to its messages, and the request is stored as it was made.
                text = await asyncio.wrap_future(held.start(deepcopy(body["messages"]), **sample))
        except Raised as error:
            raise RequestFault(Cause.RAISED, f"the function {error}") from None
        except TimeoutError:
            raise RequestFault(
                Cause.RAISED, f"the function gave no reply within the timeout of {seconds:g} s"
            ) from None
        if not isinstance(text, str) or not text.strip():
            what = "no text" if text is None or isinstance(text, str) else f"a {type(text).__name__}, and not text"
            raise RequestFault(Cause.RAISED, f"the function returned {what}")
        for stop in body.get("stop", ()):
            text = text.partition(stop)[0]
        text, reasoning = split_thinking(storable(str(text)))
        return Reply(text=text, reasoning=reasoning or None, finish_reason="stop")

"""Changes to a request that a server may ask for, and that leave the reply as it would have been."""

import re
from collections.abc import Callable

from mathmark.models.apis.base import Json

Amendment = Callable[[Json], Json]


def _with_newer_cap(body: Json) -> Json:
    """The name of a deployment, or of a model behind a gateway, does not show that it is a reasoning model."""
    return {"max_completion_tokens" if name == "max_tokens" else name: value for name, value in body.items()}


def _without_summary(body: Json) -> Json:
    """OpenAI shows summaries of reasoning only to organisations that it has verified."""
    if not isinstance(reasoning := body.get("reasoning"), dict):
        return body
    return body | {"reasoning": {name: value for name, value in reasoning.items() if name != "summary"}}


def _thinking_between_tools(body: Json) -> Json:
    """Claude Sonnet 5.5's word for no thinking before the answer."""
    return body | {"thinking": {"type": "between_tools"}} if body.get("thinking") == {"type": "disabled"} else body


def with_reasoning_back(body: Json) -> Json:
    """Turns before a correction are stored without their thinking, and DeepSeek accepts an empty one."""
    if "tools" not in body or "messages" not in body:
        return body
    turns = [{"reasoning_content": ""} | turn if turn["role"] == "assistant" else turn for turn in body["messages"]]
    return body | {"messages": turns}


_ASKED_BY = {
    r"[Uu]se \W?max_completion_tokens": _with_newer_cap,
    r"reasoning[. ]summar": _without_summary,
    r"between_tools": _thinking_between_tools,
    r"reasoning_content.*passed back|[Mm]issing \W?reasoning_content": with_reasoning_back,
}


def amendment_for(error: str, body: Json) -> Amendment | None:
    return next((amend for words, amend in _ASKED_BY.items() if re.search(words, error) and amend(body) != body), None)

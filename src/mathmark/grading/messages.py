"""The text of a reply or a prompt that comes as chat messages."""

from collections.abc import Mapping, Sequence
from typing import Any

from mathmark.maths.thinking import ends_on_opening_tag

Chat = str | Mapping[str, Any] | Sequence[Mapping[str, Any]] | None


def text_of(chat: Chat, role: str) -> str:
    """What the last message in this role says. A tool's output is never taken for the model's answer."""
    if isinstance(chat, str):
        return chat
    message = _last_message(chat, role)
    content = chat if message is None else message.get("content")
    if isinstance(content, list | tuple) and message is not None:
        parts = (
            part if isinstance(part, str) else part.get("type", "text").endswith("text") and part.get("text")
            for part in content
        )
        return "".join(filter(None, parts))
    return "" if content is None else str(content)


def has_thinking_apart(chat: Chat) -> bool:
    """Whether a server or trainer has already moved the reply's thinking to a field of its own."""
    message = _last_message(chat, "assistant") or {}
    return any(message.get(field) for field in ("reasoning_content", "reasoning", "thinking"))


def opens_thinking(prompt: Chat) -> bool:
    """Whether the prompt ends on a tag that opens a thinking block, as some chat templates and prefills do."""
    messages = None if isinstance(prompt, str) else _messages(prompt)
    if messages and messages[-1].get("role") != "assistant":
        return False
    return ends_on_opening_tag(text_of(prompt, "assistant"))


def _last_message(chat: Chat, role: str) -> Mapping[str, Any] | None:
    messages = _messages(chat)
    if messages is None:
        return None
    return next((message for message in reversed(messages) if message.get("role", role) == role), {})


def _messages(chat: Chat) -> Sequence[Mapping[str, Any]] | None:
    # A column read from Parquet holds arrays.
    messages = [chat] if isinstance(chat, Mapping) else getattr(chat, "tolist", lambda: chat)()
    if not isinstance(messages, list | tuple):
        return None
    is_chat = all(isinstance(each, Mapping) and ("role" in each or "content" in each) for each in messages)
    return messages if is_chat else None

"""The text in a cell that may be a chat, a message or a list."""

from collections.abc import Sequence
from typing import Any

from mathmark.files.cells import read_text
from mathmark.files.nesting import unpacked
from mathmark.files.rows import listed, name_key

_ROLE_KEYS = ("role", "from", "speaker")
TEXT_KEYS = ("content", "text", "value", "prompt", "message", "generated_text")
_ROLES = {"human": "user", "prompter": "user", "gpt": "assistant", "bot": "assistant", "model": "assistant"}
_CHAT_OPENINGS = tuple(f"[{{{quote}{key}{quote}" for key in (*_ROLE_KEYS, *TEXT_KEYS) for quote in "\"'")


def turns(cell: Any) -> list[tuple[str, Any]]:
    """A chat's roles and contents; nothing for any other cell."""
    cell = unpacked(cell, _CHAT_OPENINGS)
    if not isinstance(cell, list) or not all(isinstance(item, dict) for item in cell):
        return []
    roles = [next((name_key(str(item[key])) for key in _ROLE_KEYS if item.get(key)), "") for item in cell]
    return [(_ROLES.get(role, role), _content(item)) for role, item in zip(roles, cell, strict=True) if role]


def is_chat(cell: Any) -> bool:
    return any(role == "user" for role, _ in turns(cell))


def message_text(cell: Any, role: str) -> str:
    """A cell's text or, where it holds a chat, that of its last question or of the reply to that."""
    if type(cell) is str and not cell.startswith("[{"):
        return cell
    if chat := turns(cell):
        latest = reversed(chat[_last_question(chat) :])
        return message_text(next((said for speaker, said in latest if speaker == role), ""), role)
    if isinstance(cell, dict) and (content := _content(cell)) is not None:
        return message_text(content, role)
    if isinstance(cell, list):
        if all(isinstance(item, dict) for item in cell):
            return "\n".join(read_text(part["text"]) for part in cell if part.get("text") is not None)
        return "\n\n".join(map(_line, cell))
    return read_text(cell)


def earlier_turns(cell: Any) -> str:
    """What a chat says before its last question, to be shown above that."""
    chat = turns(cell)
    said = [(role, text) for role, each in chat[: _last_question(chat)] if (text := message_text(each, role).strip())]
    if all(role != "assistant" for role, _ in said):
        return "\n\n".join(text for _, text in said)
    earlier = "\n\n".join(f"{role.title()}: {text}" for role, text in said)
    return f"The conversation so far, for context only:\n\n{earlier}\n\nAnswer only this message:"


def object_in(cell: Any) -> str | None:
    """Describes an object that is no message, and so has no text that could stand for it."""
    for item in cell if isinstance(cell, list) else [cell]:
        if isinstance(item, dict) and item and _content(item) is None and item.keys().isdisjoint({*_ROLE_KEYS, "type"}):
            return f"an object with {listed(item, 8)}"
    return None


def _last_question(chat: Sequence[tuple[str, Any]]) -> int:
    return max((place for place, (speaker, _) in enumerate(chat) if speaker == "user"), default=0)


def _content(message: dict[str, Any]) -> Any:
    given = [key for key in TEXT_KEYS if key in message]
    return next((message[key] for key in given if message[key] is not None), "" if given else None)


def _line(item: Any) -> str:
    """A paragraph, or a table's row."""
    return " | ".join(map(read_text, item)) if isinstance(item, list) else read_text(item)

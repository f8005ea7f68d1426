"""What a column holds, and the text in a cell that may be a chat, a message or a list."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from mathmark.files.cells import read_text
from mathmark.files.columns import FileTable
from mathmark.files.nesting import last_name, unpacked
from mathmark.files.rows import Cell, header_keys, listed, name_key

_ROLE_KEYS = ("role", "from", "speaker")
TEXT_KEYS = ("content", "text", "value", "prompt", "message", "generated_text")
_ROLES = {"human": "user", "prompter": "user", "gpt": "assistant", "bot": "assistant", "model": "assistant"}
_CHAT_OPENINGS = tuple(f"[{{{quote}{key}{quote}" for key in (*_ROLE_KEYS, *TEXT_KEYS) for quote in "\"'")
_WORD = re.compile(r"(?<![\\\w{])[^\W\d_]{2,}(?=[\s,.?!:;]|$)|[\u3040-\u9fff]{2}")
_MIN_PROSE_WORDS = 5
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ENDING_CHARACTERS = 60


class SampledColumn:
    """A column, or a value inside objects, in a table's first rows. `roles` are those given so far."""

    def __init__(self, table: FileTable, path: str, roles: Mapping[str, Sequence["SampledColumn"]]) -> None:
        self._table, self.path, self.roles = table, path, roles
        self.is_inside = path not in table.headers
        self.words = name_words(path)
        self._keys = header_keys(last_name(path) if self.is_inside else path)

    def place_among(self, names: Sequence[str]) -> tuple[int, int] | None:
        """Where its name stands among these, and whether only without its closing hint."""
        keys = list(map(name_key, names))
        return min(((keys.index(key), hinted) for hinted, key in enumerate(self._keys) if key in keys), default=None)

    def is_called(self, *names: str) -> bool:
        return self.place_among(names) is not None

    def is_beside(self, *names: str) -> bool:
        return not set(map(name_key, names)).isdisjoint(map(name_key, self._table.headers))

    def differs_from(self, other: "SampledColumn") -> bool:
        return any(own and theirs and own != theirs for own, theirs in zip(self.by_row, other.by_row, strict=True))

    @cached_property
    def cells(self) -> list[Cell]:
        return self._table.cells(self.path)

    @cached_property
    def filled(self) -> list[Cell]:
        return self._table.filled(self.path)

    @cached_property
    def by_row(self) -> list[str]:
        """Each row's text. That of a list is its first item's, and that of a chat its last message's."""
        cells = (unpacked(cell, ('["', "['")) for cell in self.cells)
        firsts = (cell[0] if cell and isinstance(cell, list) and not turns(cell) else cell for cell in cells)
        return [(message_text(cell, "assistant") or message_text(cell, "user")).strip() for cell in firsts]

    @cached_property
    def texts(self) -> list[str]:
        return list(filter(None, self.by_row))

    @property
    def holds_objects(self) -> bool:
        return most(self.filled, lambda cell: isinstance(unpacked(cell), dict))


def name_words(name: str) -> set[str]:
    return {word.lower() for word in _NAME_WORD.findall(name)}


def most(cells: Sequence[Any], test: Callable[[Any], object], share: float = 0.5) -> bool:
    return bool(cells) and sum(bool(test(cell)) for cell in cells) > share * len(cells)


def ends_on(text: str, answer: str) -> bool:
    ending = text.rstrip()[-len(answer) - _ENDING_CHARACTERS :]
    return re.search(rf"(?<![\d.]){re.escape(answer)}(?!\d)", ending) is not None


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


def is_prose(text: str, words: int = _MIN_PROSE_WORDS) -> bool:
    return len(_WORD.findall(text[:1000])) >= words


def _last_question(chat: Sequence[tuple[str, Any]]) -> int:
    return max((place for place, (speaker, _) in enumerate(chat) if speaker == "user"), default=0)


def _content(message: dict[str, Any]) -> Any:
    given = [key for key in TEXT_KEYS if key in message]
    return next((message[key] for key in given if message[key] is not None), "" if given else None)


def _line(item: Any) -> str:
    """A paragraph, or a table's row."""
    return " | ".join(map(read_text, item)) if isinstance(item, list) else read_text(item)

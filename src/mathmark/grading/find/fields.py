"""Answers in a field of their own: a JSON key or an answer tag."""

import re
from collections import deque

from mathmark.grading.find.found import Found
from mathmark.grading.find.wording import PLACEHOLDER
from mathmark.grading.patterns import lazy

_MAX_LENGTH = 25_000
_TAGS = ("answer", "final_answer", "solution")
_STRING = lazy(r"""(["'])((?:\\.|(?!\1\s*(?:[,}\n]|\Z)).)*+)\1""", re.DOTALL)
_ESCAPE = lazy(r"""\\(u[0-9a-fA-F]{4}|[\\"/]|n(?!eq?\b|u\b|ot))""")


def tagged(text: str) -> Found | None:
    for tag in _TAGS:
        end = text.rfind(f"</{tag}>")
        if end >= 0 and (start := text.rfind(f"<{tag}>", 0, end) + len(tag) + 2) >= len(tag) + 2:
            value = text[start:end].strip()
            return None if PLACEHOLDER.fullmatch(value) else Found(value, value, start, end + len(tag) + 3)
    return None


def json_field(text: str, name: str) -> Found | None:
    """Read by pattern, since models' JSON is seldom valid once it holds LaTeX. It ends where its object does."""
    if '":' not in text and "':" not in text and '" :' not in text:
        return None
    keys = deque(re.finditer(rf"""(?i)["'](?:final[_ ]?)?{name}["']\s{{0,9}}:\s*(?:\{{\s*"value"\s*:\s*)?""", text), 1)
    if not keys:
        return None
    rest = text[keys[0].end() : keys[0].end() + _MAX_LENGTH]
    if string := _STRING.match(rest):
        # JSON that is typeset leaves its text command around the mathematics.
        value = re.sub(r'^\}(.*)\\text\{"?$', r"\1", _ESCAPE.sub(_unescaped, string[2]).strip())
    elif rest.startswith(("[", "{")):
        # An array is a bracketed list, and an object has named parts.
        inside = re.sub(r'"\s*:', " =", rest[: _end_of_brackets(rest[1:]) + 1]).replace('"', "")
        value = " ".join(_ESCAPE.sub(_unescaped, inside).split())
        value = value[1:-1].strip() if rest[0] == "{" else value
    else:
        value = re.split(r"""[,}\n"']""", rest, maxsplit=1)[0].strip()
    skipped = string.end() if string else 0
    end = keys[0].end() + skipped + _end_of_brackets(rest[skipped:])
    return Found(value, value, max(0, text.rfind("{", 0, keys[0].start())), end) if value else None


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] != "u":
        return "\n" if code == "n" else code
    return chr(int(code[1:], 16)).encode(errors="replace").decode()


def _end_of_brackets(text: str) -> int:
    """Where the bracket that was open at the start closes."""
    depth = 1
    for bracket in re.finditer(r"[\[\]{}]", text):
        depth += 1 if bracket[0] in "[{" else -1
        if depth == 0:
            return bracket.end()
    return len(text)

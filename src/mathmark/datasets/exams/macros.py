"""Spell out an exam's own LaTeX commands, which a model that sees one question cannot know."""

import re
from dataclasses import dataclass

from mathmark.datasets.exams.outline import ExamError

_DEFINITION = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|def|(DeclareMathOperator))\*?\s*\{?\\([A-Za-z]+)\}?\s*"
    r"(?:\[(\d)\]|((?:#\d)*))\s*(?=\{)"
)
_COMMAND = re.compile(r"\\(?:\\|([A-Za-z]+))")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_ARGUMENT_START = re.compile(r"\s*(\\[A-Za-z]+|\S)")
_MAX_NESTING = 5
_MAX_CHARACTERS = 20_000_000


@dataclass(frozen=True, slots=True)
class _Macro:
    arguments: int
    body: str


def braced(text: str, start: int) -> tuple[str, int]:
    """What is inside the group that opens at `start`, and where the group ends."""
    depth = 0
    for token in _BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return text[start + 1 : token.start()], token.end()
    line = text.count("\n", 0, start) + 1
    raise ExamError(line, "a brace is never closed. Check that the file compiles.")


def expand_macros(text: str, keep: frozenset[str]) -> str:
    """Drop the definitions and expand their uses, except those named in `keep`. Line numbers stay."""
    macros: dict[str, _Macro] = {}
    pieces, position = [], 0
    while found := _DEFINITION.search(text, position):
        body, end = braced(text, found.end())
        if found[2] not in keep:
            body = rf"\operatorname{{{body}}}" if found[1] else body.replace("\n", " ")
            macros[found[2]] = _Macro(int(found[3] or (found[4] or "").count("#")), body)
        pieces += [text[position : found.start()], "\n" * text.count("\n", found.start(), end)]
        position = end
    text = "".join([*pieces, text[position:]])
    for _ in range(_MAX_NESTING):
        text = _expand_once(text, macros)
    return text


def _expand_once(text: str, macros: dict[str, _Macro]) -> str:
    pieces, position, size = [], 0, len(text)
    for use in _COMMAND.finditer(text):
        macro = macros.get(use[1])
        if macro is None or use.start() < position:
            continue
        pieces.append(text[position : use.start()])
        position, body = use.end(), macro.body
        for number in range(1, macro.arguments + 1):
            if start := _ARGUMENT_START.match(text, position):
                argument, position = braced(text, start.start(1)) if start[1] == "{" else (start[1], start.end())
                size += len(argument) * body.count(f"#{number}")
                body = body.replace(f"#{number}", argument) if size <= _MAX_CHARACTERS else ""
        size += len(macro.body)
        if size > _MAX_CHARACTERS:
            line = text.count("\n", 0, use.start()) + 1
            raise ExamError(line, f"\\{use[1]} expands past {_MAX_CHARACTERS:,} characters.")
        pieces.append(body)
    return "".join([*pieces, text[position:]])

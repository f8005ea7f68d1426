"""Collect a format's text into blocks."""

from dataclasses import replace
from typing import Any

from mathmark.files.reading import require_file
from mathmark.files.rows import SourceFile
from mathmark.papers import words
from mathmark.papers.blocks import Block, Frame, PaperError
from mathmark.papers.labels import cut_at_labels
from mathmark.papers.text import is_empty

MAX_PAPER_BYTES = 5_000_000
MAX_NESTING = 60


def source_text(source: SourceFile) -> str:
    require_file(source)
    source.refuse_past(MAX_PAPER_BYTES, source.path.stat().st_size)
    with source.text() as stream:
        return stream.read().replace("\r\n", "\n").replace("\r", "\n")


def frame_called(name: str, **details: Any) -> Frame:
    """An environment, a div or a call, by what its name says."""
    bare = words.folded(name).rstrip("*").removeprefix("my").removesuffix("-box")
    if bare in words.QUESTION:
        return Frame("question", name, **details)
    if bare in words.PART or bare.removeprefix("sub") in words.QUESTION:
        return Frame("part", name, **details)
    if bare in words.RUBRIC:
        return Frame("rubric", name)
    if bare in words.ANSWER:
        return Frame("answer", name)
    if bare in words.SOLUTION or bare in words.KEY or bare.startswith(("solution", "answerbox")):
        return Frame("solution", name)
    return Frame("box", name, **details)


class Builder:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.frames: list[Frame] = []
        # Where the text that is added stands.
        self.file, self.line = "", 1
        self._open = Block("", 1, 1)
        self._pieces: list[str] = []
        self._has_text, self._last_line = False, 1

    def has_words(self) -> bool:
        return self._has_text and not is_empty("".join(self._pieces[:200]))

    def add(self, text: str) -> None:
        if text.strip():
            if not self._has_text and self._open.opens is None:
                self.note(file=self.file, line=self.line)
            last = self.line + text.rstrip().count("\n")
            self._has_text, self._last_line = True, last if self.file == self._open.file else self._open.line
        self._pieces.append(text)

    def note(self, **details: Any) -> None:
        """About the block that is being collected."""
        self._open = replace(self._open, **details)

    def blank(self, answer: str, sign: str) -> None:
        self.note(blanks=(*self._open.blanks, answer))
        self.add(sign)

    def cut(self, *, even_if_empty: bool = False) -> None:
        """An item's first block stays open until it has text."""
        if not self._has_text and not (even_if_empty and self._open.opens):
            return
        whole = "".join(self._pieces)
        text, last = whole.strip(), self._last_line if self._has_text else self._open.line
        self.note(text=text, gap=whole[: len(whole) - len(whole.lstrip())], inside=tuple(self.frames))
        self.blocks += cut_at_labels(replace(self._open, last_line=max(last, self._open.line)))
        self._open, self._has_text = Block("", self.line, self.line, self.file), False
        self._pieces = [whole[len(whole.rstrip()) :]] if text else []

    def enter(self, frame: Frame) -> None:
        self.cut(even_if_empty=True)
        self.frames.append(frame)
        if len(self.frames) > MAX_NESTING:
            raise PaperError(self.line, f"it is nested more than {MAX_NESTING} deep.", self.file)
        self.note(opens=None if frame.kind == "list" else frame, file=self.file, line=self.line)

    def leave(self, frame: Frame) -> None:
        """With whatever is still open inside it."""
        if frame in self.frames:
            self.cut(even_if_empty=True)
            del self.frames[self.frames.index(frame) :]

    def leave_called(self, name: str) -> None:
        """A command that opens a question also ends the last."""
        self.leave(next((each for each in self.frames if each.name == name), Frame("box")))

    def finish(self) -> list[Block]:
        self.cut(even_if_empty=True)
        return self.blocks

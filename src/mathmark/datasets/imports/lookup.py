"""Find a data set's problem by its id, its position or its text, and say whether a row agrees with it."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from mathmark.datasets.building import UNIT_REQUEST
from mathmark.datasets.records import Problem, ProblemSet
from mathmark.datasets.text import standardise, without_diagrams

_PREFIX_LENGTH = 8
# Where a question can start and end inside a prompt.
_BOUNDARY = re.compile(r"\n|(?<=[.?!:$\]>])\s|(?<=>)|(?=<\|)")
_BRACKETED_PART = re.compile(r"\(([a-z]{1,4})\)")


def bare(text: str) -> str:
    return "".join(text.split())


def id_key(label: str) -> str:
    """A spreadsheet may have turned 007 or 7 into 7.0, and 1(a) is 1a."""
    label = _BRACKETED_PART.sub(r"\1", bare(label).casefold())
    number = label.removesuffix(".0")
    return (number.lstrip("0") or "0") if number.isdecimal() else label


class Lookup:
    def __init__(self, problem_set: ProblemSet) -> None:
        self._problems = problem_set.problems
        originals = {problem.problem_id: problem for problem in problem_set.problems}
        listed = [*problem_set.problems, *problem_set.duplicates]
        by_row: dict[int, Problem | None] = {row.source_row: None for row in problem_set.rejected}
        by_row |= {problem.source_row: originals.get(problem.problem_id) for problem in listed}
        # Rejected rows keep their places, since whoever numbered the replies counted them.
        self.by_position = [by_row[row] for row in sorted(by_row)]
        self.by_id: dict[str, Problem | None] = dict(originals)
        for problem in listed:
            if problem.source_id:
                key, original = id_key(problem.source_id), originals.get(problem.problem_id)
                # An id that two problems share names neither.
                self.by_id[key] = original if self.by_id.get(key, original) is original else None
        self.asked_in = lru_cache(maxsize=4096)(self._asked_in)

    @cached_property
    def _by_text(self) -> dict[str, list[Problem]]:
        index: dict[str, list[Problem]] = {}
        for problem in self._problems:
            for text in {bare(form) for form in _forms(problem)}:
                index.setdefault(text, []).append(problem)
        return index

    @cached_property
    def _lengths_by_prefix(self) -> dict[str, set[int]]:
        index: dict[str, set[int]] = {}
        for text in self._by_text:
            index.setdefault(text[:_PREFIX_LENGTH], set()).add(len(text))
        return index

    def _asked_in(self, prompt: str) -> list[Problem]:
        """The problems with this text or, in a longer prompt, with the last question that it quotes."""
        prompt = standardise(prompt)
        text = bare(prompt)
        if text in self._by_text:
            return self._by_text[text]
        boundaries = {0}
        position = 0
        for piece in _BOUNDARY.split(prompt):
            position += len(bare(piece))
            boundaries.add(position)
        spans = [
            (start + length, length)
            for start in boundaries
            for length in self._lengths_by_prefix.get(text[start : start + _PREFIX_LENGTH], ())
            if start + length in boundaries and text[start : start + length] in self._by_text
        ]
        if not spans:
            return []
        end, length = max(spans)
        return self._by_text[text[end - length : end]]


def _forms(problem: Problem) -> Iterator[str]:
    """The texts under which another tool may have recorded a problem."""
    yield from (problem.full_text, problem.question)
    if UNIT_REQUEST in problem.question:
        yield from (text.rpartition(UNIT_REQUEST)[0] for text in (problem.full_text, problem.question))
    # Each tool sets out the options in its own way.
    if (options := problem.question.rfind("\n\n(A) ")) > 0:
        yield from (problem.question[:options], problem.full_text[: options - len(problem.question)])
    if problem.has_diagram:
        yield from (without_diagrams(problem.full_text), standardise(problem.original_question))

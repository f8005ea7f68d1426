"""Check every calculation that a solution's steps assert."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from mathmark.reasoning.steps.claims import Claim, find_claims
from mathmark.reasoning.steps.context import Context
from mathmark.reasoning.steps.passages import passages
from mathmark.reasoning.steps.verdict import find_fault

# Raise it whenever the same steps could give other findings.
CHECKER_VERSION = "1"
MAX_CHARACTERS = 400_000
MAX_CPU_SECONDS = 2.0

_REPEATED_LABEL = re.compile(
    r"(?:^|\n|\\\[) ?+(\\text\{[^{}\n]{4,80}\}|[A-Z][a-z][A-Za-z ']{2,80}?) = [^=\n]{1,200}?"
    r"(?:\n|\\\]\s{0,4}\\\[\s?)\1(?= [=≈])"
)
_CALCULATOR_NOTE = re.compile(r"<<([^<>\n]{1,200})>>")


@dataclass(frozen=True, slots=True)
class Finding:
    """`claim` stands word for word in the step numbered `step`, counting from 0."""

    step: int
    claim: str
    true_value: str


def check_steps(steps: Sequence[str]) -> list[Finding]:
    """The false calculations, in reading order. What lies past the limits above is left unchecked."""
    deadline = time.thread_time() + MAX_CPU_SECONDS
    solution = "\n".join(steps)
    if len(solution) > MAX_CHARACTERS:
        # Cutting at a line's end leaves no half of a calculation.
        solution = solution[: solution.rfind("\n", 0, MAX_CHARACTERS) + 1]
    prose = _CALCULATOR_NOTE.sub(lambda note: " " * len(note[0]), solution)
    findings: list[Finding] = []
    start = 0
    for number, step in enumerate(steps):
        faults: dict[tuple[int, int], str] = {}
        for text, offset, claim in _claims(solution, prose, start, start + len(step)):
            if time.thread_time() > deadline:
                break
            with suppress(ValueError, ArithmeticError, RecursionError):
                if fault := find_fault(claim, partial(Context, text, offset, claim)):
                    span = offset + claim.left.start, offset + claim.right.end + fault.overhang
                    faults[span] = fault.true_value
        findings += [Finding(number, step[a - start : b - start], value) for (a, b), value in _outermost(faults)]
        start += len(step) + 1
        if start > len(solution) or time.thread_time() > deadline:
            break
    return findings


def _claims(solution: str, prose: str, start: int, end: int) -> Iterator[tuple[str, int, Claim]]:
    """One step's claims, each with the text it is read in and the offset there that its positions count from.

    `prose` is the solution with its calculator notes blanked out; each note is a claim of its own.
    """
    for offset, passage in passages(_without_repeated_labels(prose[start:end])):
        yield from ((prose, start + offset, claim) for claim in find_claims(passage))
    for note in _CALCULATOR_NOTE.finditer(solution, start, end):
        yield from ((solution, note.start(1), claim) for claim in find_claims(note[1]))


def _without_repeated_labels(step: str) -> str:
    """Blank the second "Area" of "Area = 4 x 6" and "Area = 24" on the next line, which makes a chain."""
    if step.count(" = ") < 2:
        return step
    return _REPEATED_LABEL.sub(lambda match: match[0][: -len(match[1])] + " " * len(match[1]), step)


def _outermost(faults: dict[tuple[int, int], str]) -> Iterator[tuple[tuple[int, int], str]]:
    """A false calculator note inside a false claim is the same slip."""
    reached = 0
    for (start, end), value in sorted(faults.items()):
        if end > reached:
            reached = end
            yield (start, end), value

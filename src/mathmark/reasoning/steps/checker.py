"""Check every calculation that a solution's steps assert."""

import re
import time
from collections.abc import Iterator, Sequence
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
    solution = _without_notes("\n".join(steps)[:MAX_CHARACTERS])
    findings: list[Finding] = []
    offset = 0
    for number, step in enumerate(steps):
        if offset + len(step) > MAX_CHARACTERS:
            # Cutting at a line's end leaves no half of a number.
            step = step[: max(step.rfind("\n", 0, max(MAX_CHARACTERS - offset, 0)), 0)]
        faults: dict[tuple[int, int], str] = {}
        for start, claim in _claims(step):
            if time.thread_time() > deadline:
                break
            try:
                fault = find_fault(claim, partial(Context, solution, offset + start, claim))
            except (ValueError, ArithmeticError, RecursionError):
                continue
            if fault:
                faults[start + claim.left.start, start + claim.right.end + fault.overhang] = fault.true_value
        findings += [Finding(number, step[start:end], value) for (start, end), value in _outermost(faults)]
        offset += len(steps[number]) + 1
    return findings


def _without_notes(text: str) -> str:
    return _CALCULATOR_NOTE.sub(lambda note: " " * len(note[0]), text) if "<<" in text else text


def _without_repeated_labels(step: str) -> str:
    """Blank the second "Area" of "Area = 4 x 6" and "Area = 24" on the next line, which makes them a chain."""
    return _REPEATED_LABEL.sub(lambda match: match[0][: -len(match[1])] + " " * len(match[1]), step)


def _claims(step: str) -> Iterator[tuple[int, Claim]]:
    """Each claim, and the position in the step that its own positions count from."""
    for start, passage in passages(_without_repeated_labels(_without_notes(step))):
        yield from ((start, claim) for claim in find_claims(passage))
    for note in _CALCULATOR_NOTE.finditer(step):
        yield from ((note.start(1), claim) for claim in find_claims(note[1]))


def _outermost(faults: dict[tuple[int, int], str]) -> Iterator[tuple[tuple[int, int], str]]:
    """A false calculator note inside a false claim is the same slip."""
    reached = 0
    for (start, end), value in sorted(faults.items()):
        if end > reached:
            reached = end
            yield (start, end), value

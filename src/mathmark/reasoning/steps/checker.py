"""The step checker's entry points, and what they return."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

# Raise it whenever the same steps could give other findings.
CHECKER_VERSION = "3"


@dataclass(frozen=True, slots=True)
class Finding:
    """`claim` stands word for word in the step numbered `step`, counting from 0. `witness` shows that it is false."""

    step: int
    claim: str
    true_value: str
    kind: str = "calculation"
    witness: str = field(default="", compare=False)
    rule: str = field(default="", compare=False)


class StepCheck(NamedTuple):
    findings: list[Finding]
    # Whether a limit on length or work left some of the solution unchecked.
    is_partial: bool


@dataclass(frozen=True, slots=True)
class Audit:
    findings: list[Finding]
    is_partial: bool
    # How many claims were found to hold or to be false. With none, the lack of findings says nothing.
    checked_claims: int


def check_steps(steps: Sequence[str], question: str | None = None) -> list[Finding]:
    """The false claims, in reading order. The question tells what is given, and what is only to be solved."""
    return audit(steps, question).findings


def check_working(steps: Sequence[str], question: str | None = None) -> StepCheck:
    """Like `check_steps`, and says whether everything was checked."""
    result = audit(steps, question)
    return StepCheck(result.findings, result.is_partial)


def audit(steps: Sequence[str], question: str | None = None) -> Audit:
    # Compiling the rules' patterns takes 70 ms, which a process that only hands out the work need not spend.
    from mathmark.reasoning.steps import auditing

    return auditing.audit(steps, question)

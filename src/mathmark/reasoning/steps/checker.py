"""The step checker's entry points."""

from collections.abc import Sequence

from mathmark.reasoning.steps.findings import Audit, Finding, StepCheck

# Raise it whenever the same steps could give other findings.
CHECKER_VERSION = "3"


def check_steps(steps: Sequence[str], question: str | None = None) -> list[Finding]:
    """The false claims, in reading order. The question tells what is given, and what is only to be solved."""
    return audit(steps, question).findings


def check_working(steps: Sequence[str], question: str | None = None) -> StepCheck:
    """Like `check_steps`, and says whether everything was checked."""
    result = audit(steps, question)
    return StepCheck(result.findings, result.is_partial)


def audit(steps: Sequence[str], question: str | None = None) -> Audit:
    # Compiling the rules' patterns takes 70 ms, which a process that only hands out the work need not spend.
    from mathmark.reasoning.steps.auditing import audit_solution

    return audit_solution(steps, question)

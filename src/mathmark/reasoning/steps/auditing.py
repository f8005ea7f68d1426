"""Put each claim of a solution to the rules, and place what they find in its steps."""

import math
from collections.abc import Iterator, Sequence

from mathmark.maths.tree import LimitError
from mathmark.maths.work import limited
from mathmark.reasoning.steps.findings import Audit, Finding
from mathmark.reasoning.steps.read.claims import Claim, Fact, Solution
from mathmark.reasoning.steps.read.stance import Stance
from mathmark.reasoning.steps.rules import judge
from mathmark.reasoning.steps.rules.ruling import KINDS, Refutation

# In the steps of `maths.work`. One claim that is too much work must not use up the share of those after it.
_WORK_A_REPLY = 120_000
_WORK_A_CLAIM = 70_000


def audit_solution(steps: Sequence[str], question: str | None) -> Audit:
    solution = Solution(steps, question)
    refuted: list[tuple[Claim | Fact, Refutation]] = []
    held, work, is_partial = 0, 0, solution.is_cut_short
    with limited(_WORK_A_CLAIM, seconds=math.inf) as budget:
        for claim in solution.claims():
            if work > _WORK_A_REPLY:
                is_partial = True
                break
            try:
                ruling = judge(claim)
                if ruling is True:
                    held += 1
                elif ruling and _is_meant(claim):
                    refuted.append((claim, ruling))
            except LimitError:
                is_partial = True
            work, budget.left = work + _WORK_A_CLAIM - budget.left, _WORK_A_CLAIM
    if refuted and _gives_false_arithmetic(solution):
        refuted = []
    return Audit(list(_findings(solution, refuted)), is_partial, held + len(refuted))


def _is_meant(claim: Claim | Fact) -> bool:
    solution = claim.solution
    is_ordinary = not solution.setting.changes(solution.canvas[claim.start : claim.end])
    return is_ordinary and claim.is_whole and claim.stance is Stance.ASSERTED


def _gives_false_arithmetic(solution: Solution) -> bool:
    """Such a question counts in another base, or by a rule of its own."""
    given = (claim for formula in solution.given for claim in solution.links(formula, None))
    numeric = (claim for claim in given if claim.left.is_numeric and claim.right.is_numeric)
    try:
        with limited(_WORK_A_CLAIM, seconds=math.inf):
            return any(isinstance(judge(claim), Refutation) and _is_meant(claim) for claim in numeric)
    except LimitError:
        return False


def _findings(solution: Solution, refuted: list[tuple[Claim | Fact, Refutation]]) -> Iterator[Finding]:
    """A claim that is repeated, or that lies inside another as a calculator note does, is the same slip."""
    reached, seen = 0, set()
    for claim, refutation in sorted(refuted, key=lambda pair: (pair[0].start, -pair[0].end)):
        end = refutation.end or claim.end
        # A claim that runs over two steps is false in the second.
        step = solution.step_at(end - 1)
        text = solution.text[max(claim.start, solution.starts[step]) : end].strip()
        key = "".join(text.split())
        if end > reached and key not in seen:
            yield Finding(
                step, text, refutation.true_value, KINDS[refutation.rule], refutation.witness, refutation.rule
            )
        reached = max(reached, end)
        seen.add(key)

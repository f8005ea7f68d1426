"""The ways of choosing one answer from k samples."""

from collections.abc import Iterable
from dataclasses import dataclass

from mathmark.warehouse.runs import Run


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    rule: str
    # What ranks or weighs the samples.
    score: str | None = None


METHODS = (
    Method("pass", "pass@k", "any"),
    Method("majority", "Majority vote", "vote"),
    Method("best-reward", "Best of k by reward", "best", "reward"),
    Method("weighted-reward", "Vote weighted by reward", "vote", "reward"),
    Method("best-judge", "Best of k by judge's mark", "best", "mark"),
    Method("weighted-judge", "Vote weighted by judge's mark", "vote", "mark"),
    Method("step-product", "Best product of step scores", "best", "step_product"),
    Method("step-minimum", "Best minimum step score", "best", "step_minimum"),
    Method("best-checker", "Best of k by the step checker", "best", "clean"),
    Method("weighted-checker", "Vote of those the step checker passes", "vote", "clean"),
    Method("step-product-judge", "Best product of the judge's step scores", "best", "judged_product"),
    Method("step-minimum-judge", "Best minimum of the judge's step scores", "best", "judged_minimum"),
)


def judge_caveat(runs: Iterable[Run]) -> str:
    if any(run.settings.get("judge_reference", True) for run in runs):
        return "The judge sees the reference when there is one, so choosing by its mark is guided by the reference."
    return "The judge saw no reference, so choosing by its mark is fair, except where that mark also scores a proof."

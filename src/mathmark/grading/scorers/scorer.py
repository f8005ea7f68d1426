"""A way of marking a reply, under its name and version."""

from collections.abc import Callable
from dataclasses import dataclass

from mathmark.grading.scorers.case import Case
from mathmark.grading.scorers.dates import unsure_of_dates
from mathmark.grading.verdict import Verdict


@dataclass(frozen=True)
class Scorer:
    """`version` changes whenever a verdict might."""

    name: str
    version: str
    mark: Callable[[Case], Verdict]
    # It exists only in this process, so no worker can run it.
    in_process: bool = False
    # It reads `Case.columns`.
    takes_columns: bool = False

    def __call__(self, case: Case) -> Verdict:
        return unsure_of_dates(case, self.mark(case))

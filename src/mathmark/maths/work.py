"""A limit on work that is counted, not timed, so that a text gets the same result on any machine under any load."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from mathmark.maths.tree import LimitError

_STEPS_BETWEEN_CLOCKS = 2_000


@dataclass(slots=True)
class WorkBudget:
    """The clock starts at the first check, since reading it costs more than most blocks do."""

    left: int
    seconds: float
    next_check: int
    deadline: float | None = None

    def check(self) -> None:
        if self.left < 0:
            raise LimitError("it takes too many steps to work out")
        now = time.thread_time()
        self.deadline = self.deadline or now + self.seconds
        if now > self.deadline:
            raise LimitError("it takes too long to work out")
        self.next_check = max(0, self.left - _STEPS_BETWEEN_CLOCKS)


_budget: ContextVar[WorkBudget | None] = ContextVar("budget", default=None)


@contextmanager
def limited(steps: int, seconds: float = 10.0) -> Iterator[WorkBudget]:
    """Raise LimitError once the block has spent `steps`, each about one operation on small fractions.

    It is raised at the end even if the block caught it. The CPU `seconds` only guard against work that no one counts.
    """
    budget = WorkBudget(steps, seconds, max(0, steps - _STEPS_BETWEEN_CLOCKS))
    token = _budget.set(budget)
    try:
        yield budget
    finally:
        _budget.reset(token)
    if budget.left < budget.next_check:
        budget.check()


def spend(steps: int = 1) -> None:
    """Count work against the innermost `limited` block, if there is one."""
    budget = _budget.get()
    if budget is not None:
        budget.left -= steps
        if budget.left < budget.next_check:
            budget.check()

"""A limit on work that is counted, not timed, so that a text gets the same result on any machine under any load."""

import time
from contextvars import ContextVar
from typing import Self

from mathmark.maths.tree import LimitError

_STEPS_BETWEEN_CLOCKS = 2_000


class limited:
    """Raise LimitError once the block has spent `steps`, each about one operation on small fractions.

    It is raised at the end even if the block caught it. The CPU `seconds` only guard against work that no one counts.
    Their clock starts at the first check, since reading it costs more than most blocks do.
    """

    deadline: float | None = None

    def __init__(self, steps: int, seconds: float = 10.0) -> None:
        self.left, self.seconds, self.next_check = steps, seconds, max(0, steps - _STEPS_BETWEEN_CLOCKS)

    def __enter__(self) -> Self:
        self.token = _budget.set(self)
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        _budget.reset(self.token)
        if error is None and self.left < self.next_check:
            self.check()

    def check(self) -> None:
        if self.left < 0:
            raise LimitError("it takes too many steps to work out")
        now = time.thread_time()
        self.deadline = self.deadline or now + self.seconds
        if now > self.deadline:
            raise LimitError("it takes too long to work out")
        self.next_check = max(0, self.left - _STEPS_BETWEEN_CLOCKS)


_budget: ContextVar[limited | None] = ContextVar("budget", default=None)


def spend(steps: int = 1) -> None:
    """Count work against the innermost `limited` block, if there is one."""
    budget = _budget.get()
    if budget is not None:
        budget.left -= steps
        if budget.left < budget.next_check:
            budget.check()

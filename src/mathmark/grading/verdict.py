"""What a grader says about one reply."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Verdict:
    """`outcome` is one of SCORER_OUTCOMES; `extracted` is the final answer as the reply wrote it.

    `sure` is False where a person or a model should look, and `rule` names the rule that decided. A verdict is true
    when it is `correct`.
    """

    outcome: str
    extracted: str | None = None
    reason: str = ""
    sure: bool = True
    rule: str = ""

    def __post_init__(self) -> None:
        if self.outcome == "undecided":
            object.__setattr__(self, "sure", False)

    def __bool__(self) -> bool:
        return self.correct

    @property
    def correct(self) -> bool:
        return self.outcome == "correct"


def quoted(text: str, limit: int = 80) -> str:
    """An answer as it appears in a reason: on one line, and shortened if long."""
    line = " ".join(text[: limit * 2].split())
    return f"“{line}”" if len(line) <= limit else f"“{line[: limit - 1]}…”"


def missing_answer(cut_off: bool) -> Verdict:
    if cut_off:
        return Verdict("truncated", None, "The reply was cut off before it stated a final answer.", rule="no-answer")
    return Verdict("no_answer", None, "The reply states no final answer.", rule="no-answer")


def missing_reference(extracted: str | None) -> Verdict:
    return Verdict("ungradable", extracted, "There is no usable reference answer to mark against.", rule="no-reference")

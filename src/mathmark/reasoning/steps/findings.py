"""What the step checker returns."""

from dataclasses import dataclass, field
from typing import NamedTuple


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

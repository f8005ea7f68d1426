"""What one comparison knows, and what it has to say about its result."""

from dataclasses import dataclass

from mathmark.grading.question import Question
from mathmark.grading.tolerance import Tolerance


@dataclass
class Context:
    """`rounding` lets a decimal stand for a nearby value.

    `remark` is for the verdict's reason. A doubt counts only if the verdict comes out on its side, since a comparison
    tries many readings.
    """

    question: Question
    tolerance: Tolerance | None = None
    rounding: bool = True
    # The reference itself says that its letters are arbitrary constants.
    declares_constants: bool = False
    remark: str = ""
    doubt_if_right: str = ""
    doubt_if_wrong: str = ""

    def accept(self, remark: str, doubt: str = "") -> bool:
        self.remark = remark
        self.doubt_if_right = doubt or self.doubt_if_right
        return True

    def refuse(self, remark: str, doubt: str = "") -> bool:
        self.remark = remark
        self.doubt_if_wrong = doubt or self.doubt_if_wrong
        return False

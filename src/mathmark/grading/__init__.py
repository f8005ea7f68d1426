"""Mark a reply against a reference: `find` its final answer, `read` both as mathematics, `compare` them."""

from mathmark.grading.grader import GRADER_VERSION, grade, same_answer
from mathmark.grading.verdict import Verdict

__all__ = ["GRADER_VERSION", "Verdict", "grade", "same_answer"]

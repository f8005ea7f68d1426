"""Find false calculations in a worked solution, with no model.

`pieces` cuts a step up, `claims` finds its equalities, `values` evaluates their sides with the grader's
parser, and `verdict` calls one false only when no `readings`, `rounding` or `context` can explain it.
"""

from mathmark.reasoning.steps.checker import CHECKER_VERSION, Finding, check_steps
from mathmark.reasoning.steps.splitting import split_steps

__all__ = ["CHECKER_VERSION", "Finding", "check_steps", "split_steps"]

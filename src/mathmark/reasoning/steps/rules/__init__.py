"""The rules, and which of them a claim goes to. `ruling.KINDS` names them."""

from mathmark.maths.floats import UNDEFINED
from mathmark.maths.work import spend
from mathmark.reasoning.steps.read.claims import Claim, Fact
from mathmark.reasoning.steps.rules import algebra, arithmetic, calculus, matrices, whole_numbers
from mathmark.reasoning.steps.rules.ruling import Ruling

# By the claim's sign.
_CHECKS = {
    "=": (
        whole_numbers.check_division,
        whole_numbers.check_congruence,
        matrices.check,
        arithmetic.check,
        calculus.check_operator,
        calculus.check_function,
        algebra.check_root,
        algebra.check_next_line,
        algebra.check_rewriting,
    ),
    "~": (arithmetic.check, calculus.check_operator),
    "==": (whole_numbers.check_congruence,),
    "<": (algebra.check_next_line,),
    ">": (algebra.check_next_line,),
}


def judge(claim: Claim | Fact) -> Ruling:
    """The first ruling that a check gives. One that meets something with no value gives none."""
    if isinstance(claim, Fact):
        return whole_numbers.check_fact(claim)
    spend(2 * (len(claim.left.source) + len(claim.right.source)))
    for check in _CHECKS.get(claim.sign, ()):
        try:
            if ruling := check(claim):
                return ruling
        except UNDEFINED:
            continue
    return None

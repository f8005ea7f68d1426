"""Named ways of marking a reply: ours, those behind published numbers, and a user's own function."""

from functools import cache

from mathmark.errors import InputError
from mathmark.grading.grader import GRADER_VERSION, grade
from mathmark.grading.scorers import published
from mathmark.grading.scorers.case import Case
from mathmark.grading.scorers.scorer import Scorer
from mathmark.grading.verdict import Verdict

__all__ = ["SCORER_NAMES", "Case", "Scorer", "load_scorer"]


def _mathmark(case: Case) -> Verdict:
    return grade(case.reference, case.response, case.question, tolerance=case.tolerance, cut_off=case.cut_off)


_BUILT_IN = {
    "mathmark": (GRADER_VERSION, _mathmark),
    "exact": (published.VERSION, published.exact),
    "sympy": (f"{published.VERSION}.{GRADER_VERSION}", published.sympy),
    "last-number": (published.VERSION, published.last_number),
}
SCORER_NAMES = (*_BUILT_IN, "math-verify")


@cache
def load_scorer(name: str) -> Scorer:
    """One of SCORER_NAMES, or a function given as `package.module:function` or `path/to/file.py:function`."""
    if name in _BUILT_IN:
        return Scorer(name, *_BUILT_IN[name])
    if name == "math-verify":
        import importlib.metadata

        try:
            return Scorer(name, importlib.metadata.version(name), published.math_verify)
        except importlib.metadata.PackageNotFoundError:
            raise InputError(
                "The math-verify scorer needs an optional package. Install 'mathmark[math-verify]'."
            ) from None
    if ":" in name:
        # It needs asyncio, which a worker that has no such scorer need not load.
        from mathmark.grading.scorers.custom import load_function

        return load_function(name)
    raise InputError(
        f"There is no scorer named {name!r}. Choose from {', '.join(SCORER_NAMES)}, "
        "or give your own as package.module:function or path/to/file.py:function."
    )

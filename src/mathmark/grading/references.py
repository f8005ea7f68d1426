"""References as files hold them: in a printed list, or at the end of a worked solution."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from mathmark.grading.find import stated_answer
from mathmark.grading.find.box_groups import asserted_boxes
from mathmark.grading.patterns import lazy
from mathmark.grading.question import Question

Reference = str | int | float | Decimal | Fraction | Sequence[str] | None

_NO_REFERENCE = frozenset({"", "nan", "null", "n/a", r"\boxed", r"\text", "-", "?", "[]"})
_QUOTED_LIST = lazy(r"""\[\s*(?:'[^']*'|"[^"]*")(?:\s*,?\s*(?:'[^']*'|"[^"]*"))*\s*,?\s*\]""")
_QUOTED = lazy(r"""'([^']*)'|"([^"]*)\"""")
_SOLUTION = lazy(r"\\(?:boxed|fbox)|####|(?i:answer(?: is|:))|\nA:")
_EXAMPLE = lazy(
    r"^\W*(?:\\text\{)?(?:e\.g\.?|for (?:example|instance)|(?:one|an) (?:example|possible answer)(?: is)?"
    r"|answers (?:may|will) vary\W+(?:e\.g\.?|for example)?)[,: ]*(?:\}|(?=[^{}]*$|[^{}]*\{))"
    r"|\s*\((?:give an example|answers (?:may|will) vary|not unique)\)\W*$",
    re.IGNORECASE,
)
_MAX_LIST = 20_000


def reference_text(reference: Reference) -> str | None:
    """The reference as text, or None if there is nothing to mark against."""
    # A column read from Parquet holds NumPy's arrays and numbers.
    reference = getattr(reference, "tolist", lambda: reference)()
    if isinstance(reference, list | tuple) and all(isinstance(part, str) for part in reference):
        reference = ", ".join(reference)
    if isinstance(reference, float) and math.isfinite(reference) and reference.is_integer() and abs(reference) < 1e15:
        reference = int(reference)
    text = "" if reference is None else str(Decimal(reference) if type(reference) is int else reference).strip()
    return None if text.strip("${}. \t\n'\"").lower() in _NO_REFERENCE or text in ("['']", '[""]') else text


def split_example(reference: str) -> tuple[str, bool]:
    """The reference without its "e.g.", and whether it had one."""
    bare = _EXAMPLE.sub("", reference).strip()
    return (bare, True) if bare and bare != reference else (reference, False)


def final_answers(reference: str, question: Question) -> list[str]:
    """What the reference gives as the answer. There are two readings if it is not clear which of its boxes count."""
    if len(reference) < _MAX_LIST and _QUOTED_LIST.fullmatch(reference):
        # Doubled backslashes show that it was printed by a program.
        parts = [single or double for single, double in _QUOTED.findall(reference)]
        is_escaped = "\\" not in reference.replace("\\\\", "")
        reference = ", ".join(part.replace("\\\\", "\\") if is_escaped else part for part in parts)
    found = stated_answer(reference, question) if _SOLUTION.search(reference) else None
    if found is None:
        return [reference]
    boxed = list(dict.fromkeys(box.content for box in asserted_boxes(reference)))
    return [found.text] if all(box in found.text for box in boxed) else [", ".join(boxed), found.text]

"""Answers that a spreadsheet has made into dates. Day and month cannot be told apart, so none is turned back."""

import re
from dataclasses import replace

from mathmark.grading.patterns import lazy
from mathmark.grading.references import reference_text
from mathmark.grading.scorers.case import Case
from mathmark.grading.verdict import Verdict, quoted

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_WRITTEN = lazy(
    rf"""
      \d\d?[-./]\ ?{_MONTH}(?:-\d\d|-20\d\d)?                  # 2-Mar
    | {_MONTH}-\d\d                                            # Mar-50
    | (?: \d\d?([-./])\d\d?\1 20\d\d | \d\d?/\d\d?/\d\d        # 04/03/2025, 4/3/25
        | 20\d\d([-/])\d\d?\2\d\d?                             # 2025-03-04
      ) (?:[ T]0?0:00(?::00)?)?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SERIAL = lazy(r"(4\d{4})(?:\.0)?")
# 1 January 2015 to the end of 2035: a spreadsheet puts 3/2 in the year when it was typed.
_RECENT_SERIALS = range(42_005, 49_675)


def looks_like_date(answer: str) -> bool:
    if serial := _SERIAL.fullmatch(answer):
        # Round numbers are far likelier to be sums of money.
        return int(serial[1]) in _RECENT_SERIALS and int(serial[1]) % 100 != 0
    return _WRITTEN.fullmatch(answer) is not None


def unsure_of_dates(case: Case, verdict: Verdict) -> Verdict:
    """What was typed in the cell is lost, so the verdict stands only where the reply gives the same date."""
    reference, response = (reference_text(case.reference) or "").strip(), case.response.strip()
    date = next(filter(looks_like_date, (response, reference)), None)
    if date is None or verdict.outcome == "ungradable" or (verdict.correct and looks_like_date(reference)):
        return verdict
    doubt = f"This is not sure: {quoted(date)} may be a fraction that a spreadsheet made into a date."
    return replace(verdict, reason=f"{verdict.reason} {doubt}", sure=False)

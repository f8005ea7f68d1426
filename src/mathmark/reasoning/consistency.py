"""Group a problem's sampled answers by mathematical equality, without looking at the reference."""

import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from mathmark.grading import same_answer

# Enough to compare every pair of 64 different answers. Past it, the commonest groups are tried first.
MAX_COMPARISONS = 4096

_DIGITS = r"(-?\d{1,100})"
_RATIONAL = re.compile(
    rf"-?\d{{1,100}}(?:\.\d{{1,100}})?|(-?)\\[dt]?frac\{{{_DIGITS}\}}\{{{_DIGITS}\}}|{_DIGITS}/{_DIGITS}"
)


def group_answers(answers: Sequence[str], question: str | None = None) -> list[int]:
    """A group number for each answer, from 0 for the group of the commonest one."""
    distinct = [answer for answer, _ in Counter(answers).most_common()]
    tries = max(1, MAX_COMPARISONS // len(distinct))
    leaders: list[tuple[str, Fraction | None]] = []
    by_value: dict[Fraction | None, int] = {}
    group_of: dict[str, int] = {}
    for answer in distinct:
        value = _rational(answer)
        group = by_value.get(value)
        if group is None:
            equal = (
                number
                for number, (leader, leading_value) in enumerate(leaders[:tries])
                if (value is None or leading_value is None) and same_answer(leader, answer, question)
            )
            group = next(equal, len(leaders))
        if group == len(leaders):
            leaders.append((answer, value))
        if value is not None:
            by_value[value] = group
        group_of[answer] = group
    return [group_of[answer] for answer in answers]


def group_answer_lists(problems: Sequence[tuple[Sequence[str], str]]) -> list[list[int]]:
    return [group_answers(answers, question) for answers, question in problems]


def _rational(answer: str) -> Fraction | None:
    """Plain numbers, which are most answers, group by value with no comparison."""
    match = _RATIONAL.fullmatch(answer)
    if not match:
        return None
    sign, *terms = match.groups()
    given = [int(term) for term in terms if term]
    if not given:
        return Fraction(answer)
    return Fraction(*given) * (-1 if sign else 1) if given[1] else None

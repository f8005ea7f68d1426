"""Deals problems from the families in turn."""

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

from mathmark.datasets.fresh import (
    algebra,
    counting,
    geometry,
    intermediate_algebra,
    number_theory,
    prealgebra,
    precalculus,
    word_problems,
)
from mathmark.datasets.fresh.drafts import Dice, Family
from mathmark.datasets.fresh.notation import number
from mathmark.errors import InputError

# Raise it whenever a seed would give other rows than before.
FRESH_VERSION = "1"
MAX_COUNT = 100_000
# A family is spent after this many draws in a row that bring nothing new.
PATIENCE = 500
LEVELS = (1, 2, 3, 4, 5)

# One family for each level, easiest first.
FAMILIES: dict[str, Sequence[Family]] = {
    "Word Problems": word_problems.FAMILIES,
    "Prealgebra": prealgebra.FAMILIES,
    "Algebra": algebra.FAMILIES,
    "Number Theory": number_theory.FAMILIES,
    "Counting & Probability": counting.FAMILIES,
    "Geometry": geometry.FAMILIES,
    "Intermediate Algebra": intermediate_algebra.FAMILIES,
    "Precalculus": precalculus.FAMILIES,
}

Row = dict[str, Any]


def generate(count: int, seed: int = 0, subjects: Sequence[str] = (), levels: Sequence[int] = ()) -> list[Row]:
    """`count` different problems. A smaller count gives the first rows of a larger one."""
    if not 0 <= count <= MAX_COUNT:
        raise InputError(f"fresh makes up to {MAX_COUNT:,} problems at once; {count:,} were asked for.")
    streams = [
        _rows(subject, level, seed)
        for subject, level in _spread(_chosen("subject", subjects, list(FAMILIES)), _chosen("level", levels, LEVELS))
    ]
    rows = list(islice((row for turn in zip_longest(*streams) for row in turn if row), count))
    if len(rows) < count:
        raise InputError(
            f"fresh found only {len(rows):,} different problems for these subjects and levels, not {count:,}. "
            "Ask for fewer, or add a subject or a level."
        )
    return rows


def _chosen(kind: str, wanted: Sequence[Any], known: Sequence[Any]) -> list[Any]:
    for value in wanted:
        if value not in known:
            raise InputError(f"fresh has no {kind} {value!r}. Choose from: {', '.join(map(str, known))}.")
    return [value for value in known if not wanted or value in wanted]


def _spread(subjects: list[str], levels: list[int]) -> list[tuple[str, int]]:
    """Every pair, along diagonals, so that even a few rows mix subjects and levels."""
    return [
        (subject, levels[(shift + place) % len(levels)])
        for shift in range(len(levels))
        for place, subject in enumerate(subjects)
    ]


def _rows(subject: str, level: int, seed: int) -> Iterator[Row]:
    family = FAMILIES[subject][level - 1]
    name = family.__name__.replace("_", "-")
    dice = Dice(f"{seed}/{name}")
    seen: set[str] = set()
    misses = 0
    while misses < PATIENCE:
        draft = family(dice)
        if draft is None or draft.problem in seen:
            misses += 1
            continue
        misses = 0
        seen.add(draft.problem)
        answer = number(draft.answer)
        yield {
            "id": f"{name}/{seed}/{len(seen)}",
            "problem": draft.problem,
            "solution": "\n".join([*draft.working, rf"The answer is $\boxed{{{answer}}}$."]),
            "answer": answer,
            "subject": subject,
            "level": level,
            "family": name,
        }

"""Choose the problems to ask: filter, shuffle, balance, then limit."""

import logging
from collections.abc import Sequence
from itertools import zip_longest

from mathmark.datasets.labels import subject_name
from mathmark.datasets.questions import question_number, questions_of
from mathmark.datasets.records import Problem
from mathmark.datasets.specs import Selection
from mathmark.errors import InputError
from mathmark.files.rows import name_key
from mathmark.hashing import digest

logger = logging.getLogger(__name__)


def select(problems: Sequence[Problem], selection: Selection) -> list[Problem]:
    chosen = _filtered(problems, selection)
    if selection.shuffle is True or selection.balance:
        chosen = _shuffled([[problem] for problem in chosen], selection.seed)
    elif selection.shuffle is None and len(chosen) > (selection.limit or len(chosen)):
        # A part may build on the one before it, so the numbered parts of a question are drawn together.
        chosen = _shuffled(questions_of(chosen, _place_in_paper), selection.seed)
    if selection.balance:
        chosen = _balanced(chosen, selection)
    return chosen[: selection.limit]


def _shuffled(groups: Sequence[Sequence[Problem]], seed: int) -> list[Problem]:
    """Ordering by digest gives the same sample on any Python, however the file is sorted."""
    return [each for group in sorted(groups, key=lambda group: digest([seed, group[0].problem_id])) for each in group]


def _place_in_paper(problem: Problem) -> tuple[int, str, str | None]:
    is_numbered = question_number(problem.source_id)
    return problem.source_row, problem.stem_id if is_numbered else problem.problem_id, problem.source_id


def _subject_key(subject: str | None) -> str:
    return name_key(subject_name(subject or ""))


def _filtered(problems: Sequence[Problem], selection: Selection) -> list[Problem]:
    subjects = set(map(_subject_key, selection.subjects))
    chosen = [
        problem
        for problem in problems
        if (not subjects or _subject_key(problem.subject) in subjects)
        and (not selection.levels or problem.level in selection.levels)
    ]
    found_subjects = {_subject_key(problem.subject) for problem in chosen}
    found_levels = {problem.level for problem in chosen}
    unmet = [f"subject {name!r}" for name in selection.subjects if _subject_key(name) not in found_subjects]
    unmet += [f"level {level}" for level in selection.levels if level not in found_levels]
    if not chosen:
        raise InputError(f"No problem matches {' and '.join(unmet) or 'the selection'}. {_on_offer(problems)}")
    if unmet:
        logger.warning("No chosen problem has %s. %s", " or ".join(unmet), _on_offer(problems))
    return chosen


def _on_offer(problems: Sequence[Problem]) -> str:
    subjects = sorted({problem.subject for problem in problems if problem.subject})
    levels = sorted({problem.level for problem in problems if problem.level is not None})
    return (
        f"The data set's subjects: {', '.join(subjects) or 'none'}. "
        f"Its levels: {', '.join(map(str, levels)) or 'none'}."
    )


def _balanced(problems: list[Problem], selection: Selection) -> list[Problem]:
    """Deal from each group in turn. Without a limit, stop when the smallest group runs out."""
    groups: dict[tuple[object, ...], list[Problem]] = {}
    for problem in problems:
        groups.setdefault(tuple(getattr(problem, label) for label in selection.balance), []).append(problem)
    smallest = min(map(len, groups.values()))
    limit = selection.limit or smallest * len(groups)
    dealt = [problem for turn in zip_longest(*groups.values()) for problem in turn if problem][:limit]
    if len(dealt) > smallest * len(groups) + sum(len(group) > smallest for group in groups.values()):
        logger.warning(
            "The sample is not fully balanced over %s: its smallest group has only %d problem(s).",
            " and ".join(selection.balance),
            smallest,
        )
    return dealt

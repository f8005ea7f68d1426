"""The CPU work of the score stage, a piece at a time. Workers import this and nothing heavier."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from mathmark.errors import MathmarkError
from mathmark.grading import Verdict
from mathmark.grading.scorers import Case, Scorer, load_scorer
from mathmark.maths.thinking import visible_text
from mathmark.reasoning.steps import CHECKER_VERSION, Audit, audit, split_steps

if TYPE_CHECKING:
    from mathmark.datasets.records import Problem

_PYTHON_BLOCK = re.compile(r"```python\n(?:[^`]++|`(?!``))*+```")


def case_of(problem: "Problem", response: str, finish_reason: str | None = None) -> Case:
    # A conversation stopped at its turn limit is as unfinished as a reply stopped at its token limit.
    cut_off = finish_reason in ("length", "tool_calls")
    return Case(problem.reference, response, problem.full_text, problem.tolerance, cut_off)


def settled_without_scorer(error: str | None, finish_reason: str | None, marked_by: str) -> Verdict | None:
    """The verdict on a reply that holds nothing for a scorer to compare."""
    if error is not None:
        outcome, reason = "call_failed", error
    elif marked_by == "judge":
        outcome, reason = (
            "ungradable",
            "A proof or open question has no final answer to compare; a judge marks it.",
        )
    elif finish_reason == "refusal":
        outcome, reason = "refused", "The model or its provider declined to answer."
    else:
        return None
    return Verdict(outcome, reason=reason)


@dataclass(frozen=True)
class PortableScorer:
    """What a worker on any machine needs to grade as this process would. A user's own file travels along."""

    name: str
    version: str
    source: bytes | None

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(name, load_scorer(name).version, _source_of(name))


def grade_cases(scorer: PortableScorer, cases: Sequence[Case]) -> list[Verdict]:
    return list(map(_loaded(scorer), cases))


@cache
def _loaded(wanted: PortableScorer) -> Scorer:
    # A cluster's worker lives on while the user's file is edited.
    load = load_scorer.__wrapped__ if wanted.source else load_scorer
    if wanted.source in (None, _source_of(wanted.name)):
        scorer = load(wanted.name)
    else:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "scorer.py")
            copy.write_bytes(wanted.source or b"")
            scorer = load(f"{copy}:{wanted.name.rpartition(':')[2]}")
    _require_version(f"the {wanted.name} scorer", wanted.version, scorer.version)
    return scorer


def _source_of(scorer: str) -> bytes | None:
    file = Path(scorer.rpartition(":")[0]).expanduser()
    return file.read_bytes() if file.suffix == ".py" and file.is_file() else None


def _require_version(what: str, wanted: str, found: str) -> None:
    if found != wanted:
        raise MathmarkError(
            f"A worker has version {found} of {what}, and this run uses {wanted}. Install the same version on the "
            "workers and restart them, then continue with `mathmark resume`."
        )


def steps_of(response: str) -> list[str]:
    """The steps that the checker, judges and the report all count by."""
    return split_steps(visible_text(response))


def check_responses(version: str, replies: Sequence[tuple[str, str]]) -> list[tuple[int, int, Audit]]:
    """For each question and response: the response's words, its steps and what the checker found."""
    _require_version("the step checker", version, CHECKER_VERSION)
    return [_checked(question, visible_text(response)) for question, response in replies]


def _checked(question: str, text: str) -> tuple[int, int, Audit]:
    steps = split_steps(text)
    if "```python" in text:
        # In code, `2^3 == 1` is true, and what it printed is not the model's claim.
        steps = [_PYTHON_BLOCK.sub("```\n```", step) for step in steps]
    return len(text.split()), len(steps), audit(steps, question)

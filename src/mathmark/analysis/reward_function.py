"""Score stored replies with the user's own function, such as a call to a served reward model."""

import inspect
import math
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from mathmark.analysis.entries import IS_ENTRY, Entry
from mathmark.datasets.records import with_stem
from mathmark.errors import InputError, MathmarkError
from mathmark.grading.scorers.custom import import_function
from mathmark.home import Home
from mathmark.maths.thinking import visible_text
from mathmark.reasoning.steps import split_steps
from mathmark.warehouse.queries import execute
from mathmark.warehouse.texts import reply_texts

_REPLIES = f"""
    SELECT response_id, dataset, problem_id FROM results
    WHERE {IS_ENTRY} AND attempt = 0 AND counted
"""
_QUESTIONS = "SELECT dataset, problem_id, stem, question FROM problems WHERE run_id = $1"


class Score(NamedTuple):
    response_id: str
    reward: float | None
    step_scores: list[float] | None


class RewardFunction:
    """A function of (question, steps), or its name as a scorer's is given. One of (question, response) gets text."""

    def __init__(self, given: str | Callable[..., Any]) -> None:
        self.name = name = given if isinstance(given, str) else getattr(given, "__name__", repr(given))
        try:
            self.function: Callable[..., Any] = import_function(given)[1] if isinstance(given, str) else given
            signature = inspect.signature(self.function)
            signature.bind("question", "steps")
            self.wants_text = list(signature.parameters)[1:2] == ["response"]
        except Exception as error:
            raise InputError(
                f"The reward {name!r} could not be loaded ({type(error).__name__}: {error}). "
                "Give file.py:function or module:function, for a function of (question, steps)."
            ) from error

    def scores(self, home: Home, connection: DuckDBPyConnection, entry: Entry) -> Iterator[Score]:
        problems = {row[:2]: with_stem(*row[2:]) for row in execute(connection, _QUESTIONS, [entry.run_id]).fetchall()}
        questions = {row[0]: problems[row[1:]] for row in execute(connection, _REPLIES, list(entry)).fetchall()}
        for key, response in reply_texts(home, entry.run_id, questions, ["response"]):
            yield self._score(key, questions[key], visible_text(response or ""))

    def _score(self, key: str, question: str, text: str) -> Score:
        try:
            result = self.function(question, text if self.wants_text else split_steps(text))
        except Exception as error:
            raise MathmarkError(
                f"The reward {self.name!r} raised {type(error).__name__} on reply {key}: {error}"
            ) from error
        result = result.tolist() if hasattr(result, "tolist") else result
        if result is None or _is_score(result):
            return Score(key, None if result is None else float(result), None)
        if isinstance(result, list | tuple) and all(map(_is_score, result)):
            return Score(key, None, [float(score) for score in result] or None)
        raise InputError(
            f"The reward {self.name!r} returned {result!r:.80} for reply {key}. "
            "It must return a finite number, a list with one for each step, or None."
        )


def _is_score(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)

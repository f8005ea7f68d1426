"""The grader as a reward, in the signatures of TRL and verl. See docs/rewards.md."""

from collections.abc import Mapping, Sequence
from typing import Any

from mathmark.errors import InputError
from mathmark.grading import grade
from mathmark.grading.messages import Chat
from mathmark.grading.references import Reference

__all__ = ["accuracy_reward", "compute_score"]

Score = float | dict[str, Any]


def accuracy_reward(
    completions: Sequence[Chat],
    solution: Sequence[Reference],
    prompts: Sequence[Chat] | None = None,
    *,
    strict: bool = True,
    starts_in_thinking: bool = False,
    **columns: Any,
) -> list[float | None]:
    """For TRL: 1.0 or 0.0 for each completion, or None where there is no usable reference.

    The question is the data set's `problem` or `question` column, or else the prompt's last user message. A
    `tolerance` column is used too.
    """
    nothing = [None] * len(completions)
    asked = (columns.get("problem"), columns.get("question"), prompts, nothing)
    questions = next(column for column in asked if column is not None)
    tolerances = nothing if columns.get("tolerance") is None else columns["tolerance"]
    if isinstance(solution, str) or not len(completions) == len(solution) == len(questions) == len(tolerances):
        raise InputError(
            f"Give a list with one solution, and one prompt, for each of the {len(completions)} completions."
        )
    verdicts = (
        grade(reference, reply, question, tolerance=tolerance, strict=strict, starts_in_thinking=starts_in_thinking)
        for reference, reply, question, tolerance in zip(solution, completions, questions, tolerances, strict=True)
    )
    return [None if verdict.outcome == "ungradable" else float(verdict.correct) for verdict in verdicts]


def compute_score(
    data_source: Any = None,
    solution_str: Chat | None = None,
    ground_truth: Reference = None,
    extra_info: Mapping[str, Any] | None = None,
    *,
    solution_strs: Sequence[Chat] | None = None,
    ground_truths: Sequence[Reference] = (),
    extra_infos: Sequence[Mapping[str, Any] | None] | None = None,
    as_dict: bool = False,
    strict: bool = True,
    starts_in_thinking: bool = False,
    **unused: Any,
) -> Score | list[Score]:
    """For verl: 1.0 or 0.0, or `as_dict` its `score`, `acc` and `pred`.

    `extra_info` may hold the `question` and a `tolerance`. verl's batch manager gives the plural arguments, and gets a
    list.
    """

    def score(reply: Chat | None, reference: Reference, extra: Mapping[str, Any] | None) -> Score:
        question, tolerance = ((extra or {}).get(key) for key in ("question", "tolerance"))
        verdict = grade(
            reference, reply or "", question, tolerance=tolerance, strict=strict, starts_in_thinking=starts_in_thinking
        )
        reward = float(verdict.correct)
        return {"score": reward, "acc": verdict.correct, "pred": verdict.extracted or ""} if as_dict else reward

    if solution_strs is None:
        return score(solution_str, ground_truth, extra_info)
    extras = [None] * len(solution_strs) if extra_infos is None else extra_infos
    if not len(solution_strs) == len(ground_truths) == len(extras):
        raise InputError(f"Give one ground truth, and one extra_info, for each of the {len(solution_strs)} replies.")
    return list(map(score, solution_strs, ground_truths, extras))

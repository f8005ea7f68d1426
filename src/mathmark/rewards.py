"""The grader as a reward, in the signatures of TRL and verl. See docs/rewards.md."""

from collections.abc import Mapping, Sequence
from typing import Any

from mathmark.errors import InputError
from mathmark.grading import Verdict, grade
from mathmark.grading.messages import Chat, opens_thinking
from mathmark.grading.references import Reference

__all__ = ["accuracy_reward", "compute_score"]

Score = float | dict[str, Any]

_FIELDS = ("problem", "question", "prompt", "tolerance")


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
    given = {name: column for name in _FIELDS if (column := (columns | {"prompt": prompts}).get(name)) is not None}
    if isinstance(solution, str) or any(len(column) != len(completions) for column in (solution, *given.values())):
        raise InputError(
            f"Give a list with one solution, and one prompt, for each of the {len(completions)} completions."
        )
    verdicts = (
        _verdict(reply, reference, dict(zip(given, row, strict=True)), strict, starts_in_thinking)
        for reply, reference, *row in zip(completions, solution, *given.values(), strict=True)
    )
    return [
        None if verdict.outcome == "ungradable" else float(verdict.correct and verdict.sure) for verdict in verdicts
    ]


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

    `extra_info` may hold the `problem`, `question` or `prompt`, and a `tolerance`. verl's batch manager gives the
    plural arguments, and gets a list.
    """

    def score(reply: Chat | None, reference: Reference, extra: Mapping[str, Any] | None) -> Score:
        verdict = _verdict(reply, reference, extra or {}, strict, starts_in_thinking)
        is_paid = verdict.correct and verdict.sure
        return {"score": float(is_paid), "acc": is_paid, "pred": verdict.extracted or ""} if as_dict else float(is_paid)

    if solution_strs is None:
        return score(solution_str, ground_truth, extra_info)
    extras = [None] * len(solution_strs) if extra_infos is None else extra_infos
    if not len(solution_strs) == len(ground_truths) == len(extras):
        raise InputError(f"Give one ground truth, and one extra_info, for each of the {len(solution_strs)} replies.")
    return list(map(score, solution_strs, ground_truths, extras))


def _verdict(reply: Chat, reference: Reference, row: Mapping[str, Any], strict: bool, is_thinking: bool) -> Verdict:
    problem, question, prompt, tolerance = map(row.get, _FIELDS)
    asked = next((text for text in (problem, question) if text is not None), prompt)
    is_thinking = is_thinking or opens_thinking(prompt)
    return grade(reference, reply, asked, tolerance=tolerance, strict=strict, starts_in_thinking=is_thinking)

"""Judge: have a panel of models mark the reasoning."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

from mathmark.datasets.records import Problem
from mathmark.hashing import digest
from mathmark.models.spec import ModelSpec
from mathmark.pipeline.asking import summarise_failures
from mathmark.pipeline.marking import steps_of
from mathmark.reasoning.judge import JUDGE_VERSION, Judgement, judge_inquiry
from mathmark.reasoning.structured import MAX_TRIES, Inquiry, inquire
from mathmark.schemas.vocabulary import DIMENSIONS
from mathmark.tasks.context import RunContext, auxiliary_rows
from mathmark.tasks.stage import Output, stage
from mathmark.warehouse.problem_index import PROBLEM_COLUMNS, ProblemIndex
from mathmark.warehouse.store import Part

logger = logging.getLogger(__name__)


def judge_all(run: RunContext, responses: Sequence[Part]) -> None:
    if not run.settings.judges:
        return
    _warn_of_self_judging(run, responses)
    panel = run.record.protocol["judges"]
    for part in responses:
        judge(run, part, panel)


@stage(version=JUDGE_VERSION)
def judge(run: RunContext, responses: Part, panel: dict[str, Any]) -> Output:
    """`panel` describes the judges, so that a change to it has the replies judged again."""
    replies = run.store.rows([responses], ["response_id", "dataset", "problem_id", "response"])
    replies = [reply for reply in replies if reply["response"] is not None]
    problems = ProblemIndex(run.store, PROBLEM_COLUMNS).problems_of(replies)
    judges = [each for each in run.settings.judges if each.title in panel]
    inquiries: dict[str, dict[str, Inquiry[Judgement]]] = {each.title: {} for each in judges}
    for reply, problem in zip(replies, problems, strict=True):
        steps = steps_of(reply["response"])
        for each in judges if steps else ():
            inquiries[each.title][reply["response_id"]] = judge_inquiry(each, Problem(**problem), steps)
    everything = [inquiry for by_reply in inquiries.values() for inquiry in by_reply.values()]
    inquire(everything, partial(run.ask, doing="judging with"))

    parts = []
    for title, by_reply in inquiries.items():
        name = f"judge-{digest(title, 12)}-{responses.name}"
        rows = [
            {"response_id": reply["response_id"], "judge": title, "judge_version": JUDGE_VERSION}
            | _judgement_row(by_reply.get(reply["response_id"]))
            for reply in replies
        ]
        calls = [row for key, each in by_reply.items() for row in auxiliary_rows("judge", title, key, each.replies)]
        parts += [
            run.store.publish("auxiliary_calls", name, calls),
            run.store.publish("judgements", name, rows),
        ]
    return Output(parts, summarise_failures((each.call.model.title, each.failure) for each in everything))


def _judgement_row(inquiry: Inquiry[Judgement] | None) -> dict[str, Any]:
    if inquiry is None:
        return {"status": "unjudged", "comment": "The reply shows no working or answer."}
    if inquiry.failure:
        return {"status": "call_failed", "comment": inquiry.failure.message}
    if inquiry.value is None:
        return {"status": "unjudged", "comment": f"No usable reply in {MAX_TRIES} tries: {inquiry.fault}."}
    found = inquiry.value
    return {
        "status": "judged",
        **found.model_dump(include={*DIMENSIONS, "rubric_marks", "comment"}),
        "error_types": sorted(set(found.error_types)),
        "step_verdicts": [step.verdict for step in found.steps],
        "step_comments": [step.comment for step in found.steps],
        "first_wrong_step": found.first_wrong_index,
    }


def _warn_of_self_judging(run: RunContext, responses: Sequence[Part]) -> None:
    solvers: list[ModelSpec] = list(getattr(run.settings, "models", []))
    names = {solver.name for solver in solvers}
    for part in responses:
        for column in run.store.read(part, ["model", "answered_by"]).columns:
            names.update(column.drop_null().unique().to_pylist())
    bare_names = {_bare(name) for name in names}
    for each in run.settings.judges:
        if _bare(each.name) in bare_names:
            logger.warning("%s is judging itself; models tend to favour their own work. Add another judge.", each.title)


def _bare(name: str) -> str:
    return name.rpartition("/")[2].lower()

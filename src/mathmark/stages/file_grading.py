"""Grade a file of replies with no run and no warehouse."""

from collections import Counter
from dataclasses import replace
from typing import Any

from mathmark.analysis.caveats import accuracy_bounds, unsure_caveat
from mathmark.datasets.imports import read_replies
from mathmark.datasets.records import RejectedRow
from mathmark.datasets.sources import load_unkept
from mathmark.datasets.specs import Selection
from mathmark.errors import InputError
from mathmark.experiment.settings import Import
from mathmark.grading.scorers import load_scorer
from mathmark.schemas.vocabulary import NOT_GRADED
from mathmark.stages.marking import case_of, settled_without_scorer
from mathmark.warehouse.intervals import share_with_interval


def grade_file(settings: Import) -> tuple[list[dict[str, Any]], list[RejectedRow]]:
    scorer = load_scorer(settings.scorers[0])
    if scorer.takes_columns:
        raise InputError(f"{scorer.name} takes the problem's own columns, which need a run. Use `mathmark import`.")
    known = load_unkept(settings.dataset, Selection()) if settings.dataset else None
    rows: list[dict[str, Any]] = []
    rejected = []
    for reply in read_replies(settings.file, known, join=settings.join):
        if isinstance(reply, RejectedRow):
            rejected.append(reply)
            continue
        problem = replace(reply.problem, tolerance=reply.problem.tolerance or settings.tolerance)
        case = case_of(problem, reply.text, reply.finish_reason)
        settled = settled_without_scorer(reply.error, reply.finish_reason, problem.marked_by)
        verdict = scorer(case) if settled is None else settled
        rows.append(
            {"reply": len(rows) + 1, "id": problem.source_id, "problem_id": problem.problem_id}
            | {"reference": problem.reference, "extracted": verdict.extracted, "outcome": verdict.outcome}
            | {"correct": verdict.correct, "reason": verdict.reason, "file_verdict": reply.correct}
            | {"model": reply.title(), "sure": verdict.sure, "cluster_id": problem.cluster or problem.stem_id}
            | {"rule": verdict.rule or None}
        )
    if not rows:
        cause = "".join(f" Row {row.source_row}: {row.reason}" for row in rejected[:1])
        raise InputError(f"{settings.file.source} has no reply that can be graded.{cause}")
    return rows, rejected


def accuracy(rows: list[dict[str, Any]]) -> tuple[float | None, float | None, float | None]:
    """With its 95% interval, clustered as in a run: the parts of a question, and their samples, are one cluster."""
    tries = Counter(row["cluster_id"] for row in rows if row["outcome"] not in NOT_GRADED)
    hits = Counter(row["cluster_id"] for row in rows if row["correct"])
    return share_with_interval((hits[stem], count) for stem, count in tries.items())


def unsure_note(rows: list[dict[str, Any]]) -> str | None:
    counted = [row for row in rows if row["outcome"] not in NOT_GRADED]
    unsure = [row["correct"] for row in counted if not row["sure"]]
    if not unsure:
        return None
    bounds = accuracy_bounds(sum(row["correct"] for row in counted), len(counted), len(unsure), sum(unsure))
    return unsure_caveat(len(unsure), *bounds)

"""Judge: have a panel of models mark the reasoning."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from mathmark.datasets.records import Problem
from mathmark.errors import InputError
from mathmark.hashing import digest
from mathmark.judging.judge import (
    JUDGE_VERSION,
    PAPER_VERSION,
    EarlierPart,
    Judgement,
    has_scheme,
    is_part,
    judge_inquiry,
)
from mathmark.judging.structured import MAX_TRIES, Inquiry, inquire
from mathmark.models.apis.base import VIA
from mathmark.models.spec import ModelSpec
from mathmark.prompts.images import images_of
from mathmark.schemas.vocabulary import DIMENSIONS
from mathmark.stages.asking import Failures, auxiliary_rows
from mathmark.stages.context import Output, RunContext
from mathmark.stages.earlier_parts import earlier_parts
from mathmark.stages.marking import steps_of
from mathmark.warehouse.references import corrections, corrections_digest
from mathmark.warehouse.store import TableFile

logger = logging.getLogger(__name__)

# The shards that are judged together: enough to fill the connections or a batch job, and few enough to hold.
ROUND_ROWS = 10_000
ROUND_BYTES = 32_000_000


def rounds(run: RunContext, shards: Sequence[TableFile]) -> Iterator[list[TableFile]]:
    together, rows, size = [], 0, 0
    for shard in shards:
        together.append(shard)
        texts = run.store.read(shard, ["response"])
        rows, size = rows + texts.num_rows, size + texts.nbytes
        if rows >= ROUND_ROWS or size >= ROUND_BYTES:
            yield together
            together, rows, size = [], 0, 0
    if together:
        yield together


def cache_key(run: RunContext, shards: Sequence[TableFile]) -> str:
    """Changes with what a judge may be shown from outside a round's own shards."""
    return digest([PAPER_VERSION, corrections_digest(run.store), sorted(shard.sha256 for shard in shards)], 16)


def judge(run: RunContext, shards: Sequence[TableFile], panel: dict[str, Any], cache_key: str, renew: bool) -> Output:
    """`panel` describes the judges. A change to it or to `cache_key` has the task look again for work.

    With `renew`, judgements by format 1's prompt give way wherever today's asks more.
    """
    earlier, corrected = earlier_parts(run, shards), corrections(run.store)
    judges = []
    without_question, with_question = 0, 0
    for shard in shards:
        own = [_ShardJudge(run, each, panel[each.title], shard, renew) for each in run.settings.judges]
        for batch in run.store.batches(shard, ["response_id", "dataset", "problem_id", "response"]):
            replies = [reply for reply in batch if reply["response"] is not None]
            for reply, problem in zip(replies, run.problems.problems_of(replies), strict=True):
                if not problem.has_question:
                    without_question += 1
                    continue
                with_question += 1
                steps = steps_of(reply["response"])
                key, is_corrected = reply["response_id"], (reply["dataset"], reply["problem_id"]) in corrected
                for shard_judge in own:
                    shard_judge.consider(key, problem, steps, earlier.get(key, []), is_corrected=is_corrected)
        judges += own
    inquiries = [inquiry for shard_judge in judges for inquiry in shard_judge.inquiries.values() if inquiry]
    if without_question:
        message = (
            f"{without_question:,} replies were imported without their question's text, so no judge can mark them. "
            "Import the file again with --dataset, or with --column question=HEADER."
        )
        if not with_question and not run.store.files("judgements"):
            raise InputError(message)
        logger.warning("%s", message)
    inquire(inquiries, partial(run.ask, doing="judging with"))
    files = [file for shard_judge in judges for file in shard_judge.publish()]
    if outdated := sum(shard_judge.outdated for shard_judge in judges):
        logger.warning(
            "%s judgements were made by an earlier version's prompt, which marks no criteria and shows no earlier "
            "parts. To pay for new ones: mathmark judge %s --renew",
            f"{outdated:,}",
            run.run_id,
        )
    return Output(files, Failures((each.call.model.title, each.failure) for each in inquiries))


class _ShardJudge:
    """One judge's work on one shard. What it judged earlier is kept, even if the cache has been pruned since."""

    def __init__(
        self, run: RunContext, model: ModelSpec, description: dict[str, Any], responses: TableFile, renew: bool
    ) -> None:
        self._store, self._model, self._raw_dir = run.store, model, run.home.raw
        self._renew = renew
        self._name = f"judge-{digest(model.title, 12)}-{responses.name}"
        self._version = f"{JUDGE_VERSION}-{digest(description, 8)}"
        stored = run.store.stored("judgements", self._name)
        self._rows = {row["response_id"]: row for row in stored if row["status"] != "call_failed"}
        self.inquiries: dict[str, Inquiry[Judgement] | None] = {}
        self._terms: dict[str, dict[str, str | None]] = {}
        # How many stored judgements are kept though today's prompt would ask more.
        self.outdated = 0

    def consider(
        self, response_id: str, problem: Problem, steps: list[str], earlier: list[EarlierPart], *, is_corrected: bool
    ) -> None:
        asks_more = has_scheme(problem) or bool(earlier)
        version = self._version + (f"-{PAPER_VERSION}-{digest(earlier, 8)}" if asks_more or is_part(problem) else "")
        corrected, row = problem.reference if is_corrected else None, self._rows.get(response_id)
        if row and row["corrected_reference"] == corrected:
            if row["judge_version"] == version:
                return
            # Format 1 gave every problem the plain prompt, and so the plain version.
            if row["judge_version"] == self._version and not (asks_more and self._renew):
                self.outdated += bool(asks_more and steps)
                return
        self._terms[response_id] = {"judge_version": version, "corrected_reference": corrected}
        images = images_of(problem, self._raw_dir)
        self.inquiries[response_id] = judge_inquiry(self._model, problem, steps, images, earlier) if steps else None

    def publish(self) -> list[TableFile]:
        title, rows = self._model.title, dict(self._rows)
        calls = self._store.stored("auxiliary_calls", self._name)
        for key, inquiry in self.inquiries.items():
            # A failed call never takes the place of marks given under other settings.
            if not (key in rows and inquiry and inquiry.failure):
                rows[key] = {"response_id": key, "judge": title, **self._terms[key]}
                rows[key] |= _judgement_row(inquiry)
            calls += auxiliary_rows("judge", title, key, inquiry.replies if inquiry else [])
        distinct_calls = {(call["about"], call["request"], call["created_at"]): call for call in calls}
        return [
            self._store.publish("auxiliary_calls", self._name, distinct_calls.values()),
            self._store.publish("judgements", self._name, rows.values()),
        ]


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
        "criteria": [each.criterion for each in found.criteria] or None,
        "criteria_awarded": [each.awarded for each in found.criteria] or None,
        "criteria_available": [each.out_of for each in found.criteria] or None,
        "criteria_comments": [each.comment for each in found.criteria] or None,
    }


def warn_of_self_judging(run: RunContext, responses: Sequence[TableFile]) -> None:
    solvers: list[ModelSpec] = list(getattr(run.settings, "models", []))
    names = {solver.name for solver in solvers}
    for file in responses:
        for column in run.store.read(file, ["model", "answered_by"]).columns:
            names.update(column.drop_null().unique().to_pylist())
    bare_names = {_bare(name) for name in names}
    for each in run.settings.judges:
        if _bare(each.name) in bare_names:
            logger.warning("%s is judging itself; models tend to favour their own work. Add another judge.", each.title)


def _bare(name: str) -> str:
    return name.partition(VIA)[0].rpartition("/")[2].lower()

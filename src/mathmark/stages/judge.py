"""Judge: have a panel of models mark the reasoning."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

from mathmark.errors import InputError
from mathmark.experiment.preflight import is_absent_function
from mathmark.hashing import digest
from mathmark.judging.judge import JUDGE_VERSION, PAPER_VERSION, has_scheme, is_part
from mathmark.judging.panels import SAMPLE_SIGN, Submission, inquiry_about, is_same_model, judgement_row
from mathmark.judging.structured import Inquiry, inquire
from mathmark.models.records import Failure
from mathmark.models.spec import ModelSpec
from mathmark.prompts.images import images_of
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
    shown = [PAPER_VERSION, corrections_digest(run.store), sorted(shard.sha256 for shard in shards)]
    return digest([*shown, *run.settings.judging_protocol().items()], 16)


def judge(run: RunContext, shards: Sequence[TableFile], panel: dict[str, Any], cache_key: str, renew: bool) -> Output:
    """`panel` describes the judges. A change to it or to `cache_key` has the task look again for work.

    With `renew`, judgements by format 1's prompt give way wherever today's asks more.
    """
    earlier, corrected = earlier_parts(run, shards), corrections(run.store)
    judges = []
    without_question, with_question = 0, 0
    for shard in shards:
        seats = product(run.settings.judges, range(run.settings.judge_samples))
        own = [_ShardJudge(run, each, sample, panel[each.title], shard, renew) for each, sample in seats]
        for batch in run.store.batches(shard, ["response_id", "dataset", "problem_id", "response"]):
            replies = [reply for reply in batch if reply["response"] is not None]
            for reply, problem in zip(replies, run.problems.problems_of(replies), strict=True):
                if not problem.has_question:
                    without_question += 1
                    continue
                with_question += 1
                key, is_corrected = reply["response_id"], (reply["dataset"], reply["problem_id"]) in corrected
                solution = Submission(problem, reply["response"], steps_of(reply["response"]), (), earlier.get(key, []))
                for shard_judge in own:
                    shard_judge.consider(key, solution, is_corrected=is_corrected)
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
    absent = {each.title for each in run.settings.judges if is_absent_function(each)}
    for inquiry in inquiries:
        if inquiry.call.model.title in absent:
            remedy = f"It is a Python function, so give it again: mathmark.resume({run.run_id!r}, judge=function)."
            inquiry.failure = Failure("absent", remedy)
    inquire([each for each in inquiries if not each.failure], partial(run.ask, doing="judging with"))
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
        self,
        run: RunContext,
        model: ModelSpec,
        sample: int,
        description: dict[str, Any],
        responses: TableFile,
        renew: bool,
    ) -> None:
        self._store, self._model, self._raw_dir = run.store, model, run.home.raw
        self._renew, self._how, self._sample = renew, run.settings, sample
        self._title = f"{model.title}{SAMPLE_SIGN}{sample + 1}" if sample else model.title
        self._name = f"judge-{digest(self._title, 12)}-{responses.name}"
        description = description | run.settings.judging_protocol(without=("judge_samples", "panel"))
        self._version = f"{JUDGE_VERSION}-{digest(description, 8)}"
        stored = run.store.stored("judgements", self._name)
        self._rows = {row["response_id"]: row for row in stored if row["status"] != "call_failed"}
        self.inquiries: dict[str, Inquiry[Any] | None] = {}
        self._marks: dict[str, float | None] = {}
        self._terms: dict[str, dict[str, Any]] = {}
        # How many stored judgements are kept though today's prompt would ask more.
        self.outdated = 0

    def consider(self, response_id: str, solution: Submission, *, is_corrected: bool) -> None:
        problem, _, steps, _, earlier = solution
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
        self._marks[response_id] = problem.bonus_marks or problem.marks
        solution = solution._replace(images=images_of(problem, self._raw_dir))
        self.inquiries[response_id] = inquiry_about(solution, self._model, self._how, self._sample) if steps else None

    def publish(self) -> list[TableFile]:
        title, rows = self._model.title, dict(self._rows)
        calls = self._store.stored("auxiliary_calls", self._name)
        for key, inquiry in self.inquiries.items():
            # A failed call never takes the place of marks given under other settings.
            if not (key in rows and inquiry and inquiry.failure):
                rows[key] = {"response_id": key, "judge": self._title, "saw_reference": self._how.judge_reference}
                rows[key] |= self._terms[key] | judgement_row(inquiry, self._marks[key])
            calls += auxiliary_rows("judge", title, key, inquiry.replies if inquiry else [])
        distinct_calls = {(call["about"], call["request"], call["created_at"]): call for call in calls}
        return [
            self._store.publish("auxiliary_calls", self._name, distinct_calls.values()),
            self._store.publish("judgements", self._name, rows.values()),
        ]


def warn_of_self_judging(run: RunContext, responses: Sequence[TableFile]) -> None:
    solvers: list[ModelSpec] = list(getattr(run.settings, "models", []))
    names = {solver.name for solver in solvers}
    for file in responses:
        for column in run.store.read(file, ["model", "answered_by"]).columns:
            names.update(column.drop_null().unique().to_pylist())
    for each in run.settings.judges:
        if any(is_same_model(each.name, name) for name in names):
            logger.warning("%s is judging itself; models tend to favour their own work. Add another judge.", each.title)

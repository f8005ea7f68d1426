"""Score: grade the final answers of a shard, and check its working."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import partial

from mathmark.experiment.protocol import scorer_version
from mathmark.experiment.settings import MODEL_SCORERS
from mathmark.grading import Verdict
from mathmark.grading.scorers import Case, Scorer, load_scorer
from mathmark.hashing import digest
from mathmark.judging.model_scorer import ask_grader, equivalence_inquiry, failure_of, verdict_of
from mathmark.reasoning.steps import CHECKER_VERSION
from mathmark.stages.asking import Failures, auxiliary_rows
from mathmark.stages.context import Output, RunContext
from mathmark.stages.marking import PortableScorer, case_of, check_responses, grade_cases, settled_without_scorer
from mathmark.stages.own_columns import with_own_columns
from mathmark.stages.workers import PIECE_CHARACTERS, pieces
from mathmark.warehouse.references import corrections_digest
from mathmark.warehouse.store import TableFile

_REPLY_COLUMNS = ["response_id", "dataset", "problem_id", "response", "finish_reason", "error"]


@dataclass(frozen=True)
class Grading:
    """One scorer's pass over a run. The views show its verdicts from the moment that it is recorded."""

    scorer: str
    scorer_version: str
    grading_id: str


def grading_for(run: RunContext, scorer: str, *, anew: bool = False) -> Grading:
    """The scorer's newest pass, unless its version has changed or a new one is wanted."""
    version = scorer_version(scorer, run.settings)
    if corrected := corrections_digest(run.store):
        version += f", corrected references {corrected}"
    earlier = [row for row in run.store.stored("gradings") if row["scorer"] == scorer]
    newest = max(earlier, key=lambda row: row["graded_at"], default=None)
    if newest and newest["scorer_version"] == version and not anew:
        return Grading(scorer, version, newest["grading_id"])
    return Grading(scorer, version, "g" + digest([scorer, version, len(earlier)], 11))


def record_grading(run: RunContext, grading: Grading) -> TableFile:
    if recorded := run.store.files("gradings", grading.grading_id):
        return recorded[0]
    return run.store.publish("gradings", grading.grading_id, [asdict(grading) | {"graded_at": datetime.now(UTC)}])


def current_gradings(run: RunContext) -> list[Grading]:
    """One for each of the run's scorers. They are recorded at once, so each verdict shows as it is published."""
    gradings = [grading_for(run, scorer) for scorer in run.settings.scorers]
    for grading in gradings:
        record_grading(run, grading)
    return gradings


def score(run: RunContext, shard: TableFile, grading: Grading) -> Output:
    verdicts: dict[str, Verdict] = {}
    for_model: dict[str, Case] = {}
    by_model = grading.scorer in MODEL_SCORERS
    scorer = load_scorer("mathmark" if by_model else grading.scorer)
    for replies in run.store.batches(shard, _REPLY_COLUMNS):
        cases = {}
        for reply, problem in zip(replies, run.problems.problems_of(replies), strict=True):
            settled = settled_without_scorer(reply["error"], reply["finish_reason"], problem.marked_by)
            if settled is not None:
                verdicts[reply["response_id"]] = settled
            else:
                cases[reply["response_id"]] = case_of(problem, reply["response"], reply["finish_reason"])
        if scorer.takes_columns:
            cases = with_own_columns(run, cases, replies)
        by_rules = _by_rules(run, scorer, list(cases.values()))
        verdicts |= zip(cases, by_rules, strict=True)
        if by_model:
            for_model |= {
                key: case
                for key, case in cases.items()
                if not verdicts[key].sure or (grading.scorer == "model" and case.reference)
            }
    name = f"{grading.grading_id}-{shard.name}"
    output = _by_model(run, grading.scorer, name, for_model, verdicts) if for_model else Output([])
    rows = [
        {
            "grading_id": grading.grading_id,
            "response_id": key,
            "outcome": verdict.outcome,
            "extracted": verdict.extracted,
            "reason": verdict.reason,
            "sure": verdict.sure,
            "rule": verdict.rule or None,
        }
        for key, verdict in verdicts.items()
    ]
    return Output([run.store.publish("verdicts", name, rows), *output.files], output.failures)


def check_steps(run: RunContext, shard: TableFile) -> list[TableFile]:
    checks, findings = [], []
    for batch in run.store.batches(shard, ["response_id", "dataset", "problem_id", "response"]):
        replies = [row for row in batch if row["response"] is not None]
        asked = zip(run.problems.problems_of(replies), replies, strict=True)
        texts = pieces(((problem.full_text, reply["response"]) for problem, reply in asked), lambda pair: len(pair[1]))
        done = run.workers.map("checking", partial(check_responses, CHECKER_VERSION), texts)
        results = run.progress.tracked("checking steps", len(replies), done)
        for reply, (words, steps, audit) in zip(replies, results, strict=True):
            key = {"response_id": reply["response_id"]}
            kinds = [finding.kind for finding in audit.findings]
            counts = {
                "words": words,
                "steps": steps,
                "checked_claims": audit.checked_claims,
                "false_claims": len(kinds) - kinds.count("rounding"),
                "false_calculations": kinds.count("calculation"),
                "rounding_slips": kinds.count("rounding"),
            }
            checks.append(key | counts | {"checker_version": CHECKER_VERSION, "partly_checked": audit.is_partial})
            findings += [key | asdict(finding) for finding in audit.findings]
    if not findings:
        run.store.remove("step_findings", shard.name)
    tables = {"step_findings": findings, "step_checks": checks}
    return [run.store.publish(table, shard.name, rows) for table, rows in tables.items() if rows]


def _by_rules(run: RunContext, scorer: Scorer, cases: Sequence[Case]) -> Iterator[Verdict]:
    if scorer.in_process:
        return run.progress.tracked("grading", len(cases), run.workers.map_here(scorer, cases))
    # Grading reads little of a long reply.
    batches = pieces(cases, lambda case: len(case.response), 8 * PIECE_CHARACTERS)
    done = run.workers.map("grading", partial(grade_cases, PortableScorer.named(scorer.name)), batches)
    return run.progress.tracked("grading", len(cases), done)


def _by_model(run: RunContext, scorer: str, name: str, cases: dict[str, Case], verdicts: dict[str, Verdict]) -> Output:
    grader = run.settings.grader_model
    assert grader is not None
    inquiries = {key: equivalence_inquiry(grader, case) for key, case in cases.items()}
    ask_grader(list(inquiries.values()), partial(run.ask, doing="grading with"))
    # Where the model was only a second opinion and gave none, the rules' unsure verdict stands.
    answered = {key: each for key, each in inquiries.items() if each.value is not None or scorer == "model"}
    verdicts |= {key: verdict_of(inquiry, cases[key]) for key, inquiry in answered.items()}
    calls = [
        row for key, each in inquiries.items() for row in auxiliary_rows("scorer", grader.title, key, each.replies)
    ]
    return Output(
        [run.store.publish("auxiliary_calls", name, calls)],
        Failures((grader.title, failure_of(each)) for each in inquiries.values()),
    )

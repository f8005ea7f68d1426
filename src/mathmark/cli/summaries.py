"""What is printed about a run that has ended or stopped."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mathmark.analysis.accuracy import planned_replies
from mathmark.analysis.caveats import input_caveat, marks_caveat, open_range, unsure_caveat
from mathmark.analysis.checkpoints import with_steps
from mathmark.analysis.entries import Row
from mathmark.analysis.formats import accuracy_text, counted, dollars, estimate, flagged
from mathmark.analysis.listings import reply_sources, reviewed_twins
from mathmark.cli.marks import print_papers
from mathmark.cli.output import note, print_json, print_rows
from mathmark.errors import MathmarkError
from mathmark.home import Home
from mathmark.report.source import Source
from mathmark.schemas.vocabulary import DIMENSIONS, OUTCOMES
from mathmark.stages.summary import RunIncomplete, RunSummary
from mathmark.warehouse.queries import connect
from mathmark.warehouse.runs import Run, find_run

logger = logging.getLogger(__name__)

_ENTRY = ("model", "dataset", "strategy")
_SPENT_ON = {"solver": "solving", "judge": "judging", "scorer": "grading", "other": "requests with no usable reply"}


def finish(summary: RunSummary, as_json: bool) -> None:
    home = Home.at()
    # While one connection is open, DuckDB keeps the views loaded for the others.
    with connect(home) as connection:
        run = find_run(home, summary.run_id)
        print_summary(home, run, summary, as_json)
        for twin in reviewed_twins(home, run.run_id):
            logger.warning(
                "Reviewers' verdicts on the same questions are in run %(twin)s, and apply there only. To use them "
                "here: mathmark review carry %(twin)s --to %(run)s",
                {"twin": twin, "run": run.run_id},
            )
        spending = _spending(Source(home, connection, [run], known=summary.known).costs)
        note("\n".join(["", *_provenance(home, summary), *filter(None, [spending])]))
    note(f"Report: {summary.report}")
    if not summary.complete:
        raise RunIncomplete(summary)


def finish_series(summaries: Sequence[RunSummary], as_json: bool) -> None:
    """One table for the runs of several checkpoints."""
    if len(summaries) == 1:
        return finish(summaries[0], as_json)
    home = Home.at()
    runs = {each.run_id: find_run(home, each.run_id) for each in summaries}
    rows = [{"run": runs[each.run_id].name, **row} for each in summaries for row in each.leaderboard]
    if as_json:
        print_json(rows)
    else:
        rows = with_steps(rows, runs.values())
        shown = [{"run": row["run"], **_entry_cells(row), "accuracy": accuracy_text(row)} for row in rows]
        print_rows(shown, title="Accuracy, with 95% intervals")
    note(f"\nFor their curves: mathmark report {' '.join(each.run_id for each in summaries)}")
    if unfinished := [str(RunIncomplete(each)) for each in summaries if not each.complete]:
        raise MathmarkError("\n".join(unfinished))


def _spending(rows: Sequence[Row]) -> str | None:
    """What the run has paid in all its commands, by role."""
    by_role: dict[str, float] = defaultdict(float)
    for row in rows:
        if row["spent_usd"]:
            by_role[row["role"]] += row["spent_usd"]
    if not by_role:
        return None
    shares = ", ".join(f"{dollars(usd)} on {_SPENT_ON.get(role, f'the {role}')}" for role, usd in by_role.items())
    unpriced = ", ".join(dict.fromkeys(row["model"] for row in rows if row["spent_usd"] is None))
    return "".join(
        [
            f"Spent in all: {dollars(sum(by_role.values()))}",
            f" ({shares})" if len(by_role) > 1 else "",
            f", and an unknown amount on {unpriced}." if unpriced else ".",
        ]
    )


def _provenance(home: Home, summary: RunSummary) -> Iterator[str]:
    """Where each model's replies came from."""
    rows = reply_sources(home, summary.run_id)
    for row in rows:
        facts = counted(row["replies"], "reply", "replies")
        if row["cached"]:
            facts += f", {row['cached']:,} from the cache (the oldest made {row['oldest']:%Y-%m-%d %H:%M} UTC)"
        if rate := summary.tokens_a_second.get(row["model"]):
            facts += f"; {rate:,.0f} tokens/s"
        if row["cached"] or rate:
            yield f"{row['model']}: {facts}."
    if any(row["cached"] for row in rows):
        yield "If a model has changed behind its name since then, ask it again with --new-replies."


def print_summary(home: Home, run: Run, summary: RunSummary, as_json: bool) -> None:
    """The answer, then what bears on it, and last the other figures."""
    rows, is_table = summary.leaderboard, not as_json and run.kind != "probe"
    if is_table:
        rows = with_steps(rows, [run])
    with connect(home) as connection:
        source = Source(home, connection, [run], known=summary.known)
        if is_table:
            if marks := source.marks.get(run.run_id):
                print_papers(run, marks.papers)
                note("\n".join([*marks.notes, f"By question: mathmark marks {run.run_id}"]))
            _print_leaderboard(run, rows)
        else:
            print_json(rows) if as_json else _print_probe(run, rows)
        for caveat in (*source.caveats.values(), input_caveat(connection, run), *_doubts(run, rows, is_table)):
            if caveat:
                note(caveat)
        if source.fetch("SELECT 1 FROM rejected_rows WHERE run_id = $1 LIMIT 1"):
            note(f"For the rows that were set aside, and why: mathmark errors {run.run_id} --rejected")
        if is_table:
            _print_sections(source, run)


def _doubts(run: Run, rows: Sequence[Row], is_table: bool) -> Iterator[str]:
    for row in rows:
        entry = f"{row['model']} on {row['dataset']} ({row.get('strategy')}): " if len(rows) > 1 else ""
        if row.get("cut_off"):
            remedy = " A higher --max-tokens, or a longer context, may raise its accuracy."
            yield (
                f"{entry}{counted(row['cut_off'], 'reply was', 'replies were')} cut off, and {row['truncated']} of "
                f"them had stated no answer.{remedy if run.kind == 'evaluation' else ''}"
            )
        if is_table and row["unsure"]:
            yield entry + unsure_caveat(row["unsure"], *open_range(row))
        if is_table and row["marked"]:
            yield marks_caveat(row)
    if is_table and any(row["unsure"] for row in rows):
        yield f"To settle the unsure verdicts: mathmark view {run.run_id}, under Review"


def _entry_cells(row: Row) -> dict[str, Any]:
    return {key: row[key] for key in _ENTRY} | {"model": flagged(row["model"], row)}


def _print_entries(rows: Sequence[Row], title: str, cells: Callable[[Row], dict[str, Any]]) -> None:
    print_rows([_entry_cells(row) | cells(row) for row in rows], title=title)


def _print_leaderboard(run: Run, rows: Sequence[Row]) -> None:
    def cells(row: Row) -> dict[str, Any]:
        others = [f"{row[outcome]:,} {outcome}" for outcome in OUTCOMES[1:] if row[outcome]]
        if row["marked"] is not None:
            lacks = {"open": row["unmarked"], "call_failed": row["call_failed"]}
            others = [f"{count:,} {what}" for what, count in lacks.items() if count]
        if (to_come := (row["missing"] or 0) - row["call_failed"]) > 0:
            others.append(f"{to_come:,} to come")
        return {
            "accuracy": accuracy_text(row),
            "correct": f"mean mark of {row['marked']:,}" if row["marked"] else f"{row['correct']}/{row['graded']}",
            "the rest": ", ".join(others) if is_mixed else None,
            "cost": dollars(row["cost_usd"]) if is_priced else None,
        }

    is_mixed = any(row["marked"] is not None or row["wrong"] != planned_replies(row) - row["correct"] for row in rows)
    is_priced = run.kind != "import" and any(row["cost_usd"] is not None for row in rows)
    figure = "mean marks" if all(row["marked"] is not None for row in rows) else f"accuracy by the {run.scorer} scorer"
    _print_entries(rows, f"Run {run.run_id}: {figure}, with 95% intervals", cells)


def _print_probe(run: Run, rows: Sequence[Row]) -> None:
    print_rows(
        [
            {
                "model": row["model"],
                "dataset": row["dataset"],
                "problems": row["problems"],
                "words reproduced": estimate(row["overlap"], row["overlap_ci_low"], row["overlap_ci_high"]),
                "word for word": estimate(row["verbatim"], row["verbatim_ci_low"], row["verbatim_ci_high"]),
            }
            for row in rows
        ],
        title=f"Run {run.run_id}: how much of the withheld text came back, with 95% intervals",
    )
    note("\nFigures well above the control's suggest that the model saw the problems in training.")


def _print_sections(source: Source, run: Run) -> None:
    def view(name: str) -> list[dict[str, Any]]:
        return with_steps(source.view(name), [run])

    def interval(row: Row, share: str, prefix: str = "") -> str:
        return "" if row[share] is None else estimate(row[share], row[f"{prefix}ci_low"], row[f"{prefix}ci_high"])

    _print_entries(
        with_steps(source.by_scorer, [run]),
        "By scorer",
        lambda row: {"scorer": row["scorer"], "accuracy": interval(row, "accuracy")},
    )
    working = view("false_working")
    _print_entries(
        working if any(row["with_false_claim"] or row["with_judged_wrong_step"] for row in working) else [],
        "False working",
        lambda row: {
            "replies with a false claim": f"{row['with_false_claim']}/{row['checked']}",
            "slip in the last digits": row["with_rounding_slip"] or None,
            "not checked": row["not_checked"] or None,
            "right answer, false working": interval(row, "rate") if row["checked"] else "not checked",
        },
    )
    if run.settings.get("self_correct"):
        _print_entries(
            view("self_correction"),
            "Self-correction, guided by the reference: being asked again tells the model that it was wrong",
            lambda row: {
                "first try": interval(row, "first_try_accuracy", "first_try_"),
                "after correction": interval(row, "corrected_accuracy", "corrected_"),
                "correction rate": interval(row, "correction_rate", "correction_"),
            },
        )
    open_questions = view("open_questions") if any(row["ungradable"] for row in source.leaderboard) else []
    _print_entries(
        open_questions,
        "Proofs and open questions, apart from accuracy",
        lambda row: {
            "marked": row["marked"],
            "unmarked": row["unmarked"],
            "accepted": interval(row, "accepted_rate"),
        },
    )
    if run.settings.get("judges"):
        _print_judging(source, has_dimensions=not run.settings.get("judge_template"))
    elif open_questions:
        note(f"To mark them: mathmark judge {run.run_id} --judge PROVIDER/NAME")


def _print_judging(source: Source, *, has_dimensions: bool) -> None:
    marks: dict[tuple[str, ...], dict[str, Any]] = {}
    for row in with_steps(source.view("scot_scores"), source.runs) if has_dimensions else []:
        if row["marked"]:
            key = _entry_cells(row) | {"problems": "open" if row["marked_by"] == "judge" else "closed"}
            cells = marks.setdefault(tuple(key.values()), key | dict.fromkeys(DIMENSIONS))
            cells[row["dimension"]] = f"{row['mean_mark']:.1f} ({row['ci_low']:.1f}-{row['ci_high']:.1f})"
    print_rows(
        [{name.replace("_", " "): cell for name, cell in row.items()} for row in marks.values()],
        title="Reasoning, marked from 1 to 5",
    )
    agreement = ("judge_a", "judge_b", "dimension", "replies", "same_mark", "within_one", "kappa")
    print_rows(
        [
            {name: row[name] for name in agreement}
            for row in source.fetch("SELECT * FROM judge_agreement WHERE run_id = $1 ORDER BY ALL")
        ],
        title="The panel's agreement",
    )
    if unjudged := len(source.fetch("SELECT run_id FROM judgements WHERE run_id = $1 AND status = 'unjudged'")):
        logger.warning(
            "%s no marks; the judgements table says why.",
            counted(unjudged, "judgement has", "judgements have"),
        )

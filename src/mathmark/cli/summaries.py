"""What is printed about a run that has ended or stopped."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from mathmark.analysis.caveats import changes_caveat, entry_unsure_caveat, marks_caveat, unfinished_caveat
from mathmark.analysis.checkpoints import with_steps
from mathmark.analysis.formats import accuracy_text, counted, dollars, estimate, flagged
from mathmark.analysis.listings import reply_sources, reviewed_twins
from mathmark.analysis.marks import run_marks
from mathmark.cli.marks import print_papers
from mathmark.cli.output import note, print_json, print_rows
from mathmark.errors import MathmarkError
from mathmark.home import Home
from mathmark.schemas.vocabulary import DIMENSIONS, OUTCOMES
from mathmark.stages.summary import RunIncomplete, RunSummary
from mathmark.warehouse.queries import connect, fetch
from mathmark.warehouse.runs import Run, find_run

logger = logging.getLogger(__name__)

Row = Mapping[str, Any]
Rows = Callable[[str], list[dict[str, Any]]]

_ENTRY = ("model", "dataset", "strategy")
_SPENT_ON = {"solver": "solving", "judge": "judging", "scorer": "grading", "other": "requests with no usable reply"}


def finish(summary: RunSummary, as_json: bool) -> None:
    home = Home.at()
    run = find_run(home, summary.run_id)
    print_summary(home, run, summary.leaderboard, as_json)
    with connect(home) as connection:
        if changes := changes_caveat(connection, run):
            note(f"\n{changes}")
        if run.is_partial:
            logger.warning(unfinished_caveat(connection, run))
    for twin in reviewed_twins(home, summary.run_id):
        logger.warning(
            "Reviewers' verdicts on the same questions are in run %(twin)s, and apply there only. To use them here: "
            "mathmark review carry %(twin)s --to %(run)s",
            {"twin": twin, "run": run.run_id},
        )
    note("")
    for line in _provenance(home, summary):
        note(line)
    if spending := _spending(home, run):
        note(spending)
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


def _spending(home: Home, run: Run) -> str | None:
    """What the run has paid in all its commands, by role."""
    with connect(home) as connection:
        rows = fetch(connection, "FROM costs WHERE run_id = ? ORDER BY role <> 'solver', role", [run.run_id])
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
        rate = summary.tokens_a_second.get(row["model"])
        facts = [
            f"{counted(row['replies'], 'reply', 'replies')}, {row['cached']:,} from the cache"
            + (f" (the oldest made {row['oldest']:%Y-%m-%d %H:%M} UTC)" if row["cached"] else ""),
            *([f"{rate:,.0f} tokens/s"] if rate else []),
        ]
        yield f"{row['model']}: {'; '.join(facts)}."
    if any(row["cached"] for row in rows):
        yield "If a model has changed behind its name since then, ask it again with --new-replies."


def print_summary(home: Home, run: Run, leaderboard: Sequence[Row], as_json: bool) -> None:
    if as_json:
        print_json(leaderboard)
    elif run.kind == "probe":
        _print_probe(run, leaderboard)
    else:
        leaderboard = with_steps(leaderboard, [run])
        with connect(home) as connection:
            if marks := run_marks(connection, run):
                print_papers(run, marks.papers)
                note(
                    "\n".join(
                        [
                            *marks.notes,
                            f"By question, and whether it passes: mathmark marks {run.run_id} --pass-mark 50",
                        ]
                    )
                )
            _print_leaderboard(run, leaderboard)
            _print_unsure(run, leaderboard)
            _print_sections(
                run,
                leaderboard,
                lambda view: with_steps(
                    fetch(connection, f"FROM {view} WHERE run_id = ? ORDER BY ALL", [run.run_id]), [run]
                ),
            )
    for row in leaderboard:
        if row.get("cut_off"):
            logger.warning(
                "%s on %s: %s cut off, and %d of them had stated no answer.%s",
                row["model"],
                row["dataset"],
                counted(row["cut_off"], "reply was", "replies were"),
                row["truncated"],
                " A higher --max-tokens, or a longer context, may raise its accuracy." * (run.kind == "evaluation"),
            )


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
            "the rest": ", ".join(others),
        } | ({} if run.kind == "import" else {"cost": dollars(row["cost_usd"])})

    figure = "mean marks" if all(row["marked"] is not None for row in rows) else f"accuracy by the {run.scorer} scorer"
    _print_entries(rows, f"Run {run.run_id}: {figure}, with 95% intervals", cells)


def _print_unsure(run: Run, rows: Sequence[Row]) -> None:
    unsure = [row for row in rows if row.get("unsure")]
    for row in unsure:
        entry = f"{row['model']} on {row['dataset']} ({row['strategy']}): " * (len(rows) > 1)
        note(entry + entry_unsure_caveat(row))
    if unsure:
        by_model = f"mathmark regrade {run.run_id} --scorer model-if-undecided --main --grader-model PROVIDER/NAME"
        note(
            f"To settle them: {f'mathmark view {run.run_id}, under Review' if run.settings.get('judges') else by_model}"
        )
    for row in rows:
        if row["marked"] and row["unmarked"]:
            note(marks_caveat(row))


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


def _print_sections(run: Run, leaderboard: Sequence[Row], rows_of: Rows) -> None:
    def interval(row: Row, share: str, prefix: str = "") -> str:
        return estimate(row[share], row[f"{prefix}ci_low"], row[f"{prefix}ci_high"])

    if len(rows_of("current_gradings")) > 1:
        _print_entries(
            rows_of("scorer_accuracy"),
            "By scorer (the view scorer_disagreements lists where they differ)",
            lambda row: {"scorer": row["scorer"], "accuracy": interval(row, "accuracy")},
        )
    working = rows_of("false_working")
    _print_entries(
        working if any(row["with_false_claim"] or row["with_judged_wrong_step"] for row in working) else [],
        "False working (the view false_working_kinds counts it by kind)",
        lambda row: {
            "replies with a false claim": f"{row['with_false_claim']}/{row['checked']}",
            "slip in the last digits": row["with_rounding_slip"],
            "not checked": row["not_checked"],
            "right answer, false working": interval(row, "rate") if row["checked"] else "not checked",
        },
    )
    if run.settings.get("self_correct"):
        _print_entries(
            rows_of("self_correction"),
            "Self-correction, guided by the reference: being asked again tells the model that it was wrong",
            lambda row: {
                "first try": interval(row, "first_try_accuracy", "first_try_"),
                "after correction": interval(row, "corrected_accuracy", "corrected_"),
                "correction rate": interval(row, "correction_rate", "correction_"),
            },
        )
    open_questions = rows_of("open_questions") if any(row["ungradable"] for row in leaderboard) else []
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
        _print_judging(rows_of, has_dimensions=not run.settings.get("judge_template"))
    elif open_questions:
        note(f"To mark them: mathmark judge {run.run_id} --judge PROVIDER/NAME")
    if rejected := len(rows_of("(SELECT run_id FROM rejected_rows)")):
        note(f"\n{counted(rejected, 'row was', 'rows were')} set aside. See why: mathmark errors --rejected")


def _print_judging(rows_of: Rows, *, has_dimensions: bool) -> None:
    marks: dict[tuple[str, ...], dict[str, Any]] = {}
    for row in rows_of("scot_scores") if has_dimensions else []:
        key = _entry_cells(row) | {"problems": "open" if row["marked_by"] == "judge" else "closed"}
        cells = marks.setdefault(tuple(key.values()), key | dict.fromkeys(DIMENSIONS, "not measured"))
        if row["marked"]:
            cells[row["dimension"]] = f"{row['mean_mark']:.1f} ({row['ci_low']:.1f}-{row['ci_high']:.1f})"
    print_rows(
        [{name.replace("_", " "): cell for name, cell in row.items()} for row in marks.values()],
        title="Reasoning, marked from 1 to 5",
    )
    agreement = ("judge_a", "judge_b", "dimension", "replies", "same_mark", "within_one", "kappa")
    print_rows(
        [{name: row[name] for name in agreement} for row in rows_of("judge_agreement")],
        title="The panel's agreement",
    )
    if unjudged := len(rows_of("(SELECT run_id FROM judgements WHERE status = 'unjudged')")):
        logger.warning(
            "%s no marks; the judgements table says why.",
            counted(unjudged, "judgement has", "judgements have"),
        )

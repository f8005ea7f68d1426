"""What must be said beside figures that are partial or unsure, rest on a doubtful input, or were changed by people."""

from collections.abc import Mapping, Sequence
from typing import Any

from duckdb import DuckDBPyConnection

from mathmark.analysis.audits import unaudited_caveat
from mathmark.analysis.entries import fetch_by_run
from mathmark.analysis.formats import counted, percent, span
from mathmark.warehouse.queries import fetch
from mathmark.warehouse.runs import Run

_GRADED = """
    SELECT count(*) AS replies FROM responses
    SEMI JOIN (FROM current_verdicts WHERE run_id = $1 AND is_main) USING (response_id)
    WHERE run_id = $1 AND attempt = 0 AND error IS NULL
"""
_PROBED = "SELECT count(completion) AS replies FROM probes WHERE run_id = $1"
_TOUCHED = """
    SELECT run_id FROM reviews WHERE run_id = $1 UNION ALL SELECT run_id FROM reference_corrections WHERE run_id = $1
    LIMIT 1
"""
_DISPUTED = "SELECT DISTINCT response_id FROM review_conflicts WHERE run_id = $1"
_WITH_MARKS = "SELECT 1 FROM problems WHERE run_id = $1 AND coalesce(marks, bonus_marks) IS NOT NULL LIMIT 1"
_INPUT_DOUBTS = """
    SELECT
        $1 AS run_id,
        (SELECT count(*) FROM input_warnings WHERE run_id = $1) AS warnings,
        (SELECT count(*) FROM rejected_rows WHERE run_id = $1 AND reason NOT LIKE 'duplicate of row%') AS set_aside
"""
_CHANGES = ("verdicts_reviewed", "verdicts_changed", "marks_changed", "references_changed")


def replies_in(connection: DuckDBPyConnection, run: Run) -> int:
    """The first attempts that the run's figures rest on."""
    [row] = fetch(connection, _PROBED if run.kind == "probe" else _GRADED, [run.run_id])
    return int(row["replies"])


def progress(run: Run, replies: int) -> str:
    if run.expected_replies is None:
        return f"{replies:,} of its replies"
    return f"{replies:,} of {run.expected_replies:,} expected replies"


def changes_by_people(connection: DuckDBPyConnection, run_id: str) -> dict[str, int]:
    """The run's row of that view, which is not worth its joins unless someone has reviewed or corrected."""
    if not fetch(connection, _TOUCHED, [run_id]):
        return dict.fromkeys(_CHANGES, 0)
    counts = f"count_changes({bool(fetch(connection, _WITH_MARKS, [run_id]))})"
    [row] = fetch(connection, f"SELECT {', '.join(_CHANGES)} FROM {counts} WHERE run_id = $1", [run_id])
    return row


def _changes_caveat(connection: DuckDBPyConnection, run: Run) -> str:
    changes = changes_by_people(connection, run.run_id)
    if not any(changes.values()):
        return ""
    reviewed, verdicts, marks, references = (changes[name] for name in _CHANGES)
    return (
        f"In run {run.run_id}, people changed {counted(verdicts, 'verdict')}"
        + (f" (of {reviewed:,} reviewed)" if reviewed else "")
        + (f", the marks of {counted(marks, 'reply', 'replies')}" if marks else "")
        + f" and {counted(references, 'reference')}."
    )


def _disputes_caveat(connection: DuckDBPyConnection, run: Run) -> str:
    if not (disputed := len(fetch(connection, _DISPUTED, [run.run_id]))):
        return ""
    return (
        f"In run {run.run_id}, {counted(disputed, 'reply is', 'replies are')} disputed. Reviewers disagree, so no "
        "review counts there until one settles it; `mathmark review conflicts` says who said what."
    )


def _unfinished_caveat(connection: DuckDBPyConnection, run: Run) -> str:
    if run.is_whole:
        return ""
    if run.is_partial and (replies := replies_in(connection, run)) != run.expected_replies:
        return (
            f"Run {run.run_id} is partial: it has {progress(run, replies)}. An accuracy that lacks replies is not "
            "ranked, and is given as the range that it could end in."
        )
    return f"Run {run.run_id} is incomplete, so its figures may change."


def input_caveat(connection: DuckDBPyConnection, runs: Sequence[Run]) -> str:
    found = fetch_by_run(connection, _INPUT_DOUBTS, [run.run_id for run in runs])
    if not (found := [row for row in found if row["warnings"] or row["set_aside"]]):
        return ""
    warnings, set_aside = (sum(row[key] for row in found) for key in ("warnings", "set_aside"))
    doubts = [f"gave {counted(warnings, 'warning')}"] if warnings else []
    doubts += [f"set {counted(set_aside, 'row')} aside"] if set_aside else []
    if len(found) > 1:
        return f"Reading the input of {len(found)} runs {' and '.join(doubts)}; their reports list them."
    return f"Reading the input of run {found[0]['run_id']} {' and '.join(doubts)}; its report lists them."


def caveats(connection: DuckDBPyConnection, runs: Sequence[Run], *, of_input: bool = True) -> dict[str, str]:
    """By id, what must go with each run's figures. The doubts about all their inputs are said once, with the last."""
    kinds = (_changes_caveat, _disputes_caveat, unaudited_caveat, _unfinished_caveat)
    said = {run.run_id: [kind(connection, run) for kind in kinds] for run in runs}
    if of_input and runs:
        said[runs[-1].run_id].append(input_caveat(connection, runs))
    return {run_id: " ".join(filter(None, sentences)) for run_id, sentences in said.items() if any(sentences)}


def accuracy_bounds(correct: float, graded: int, unsure: int, unsure_correct: int) -> tuple[float, float]:
    """Accuracy if every unsure reply turned out wrong, and if every one turned out right."""
    return (correct - unsure_correct) / graded, (correct - unsure_correct + unsure) / graded


def open_range(row: Mapping[str, Any]) -> tuple[float, float]:
    """Where a leaderboard row could end once its missing replies have come and its unsure verdicts are settled."""
    if row["missing"] is None:
        return 0.0, 1.0
    missing = row["missing"]
    if row.get("marked"):
        undecided = row["unmarked"] + missing
        return accuracy_bounds(row["points"], row["marked"] + undecided, undecided, 0)
    unsure, unsure_correct = row["unsure"] or 0, row["unsure_correct"] or 0
    return accuracy_bounds(row["correct"], row["graded"] + missing, unsure + missing, unsure_correct)


def unsure_caveat(verdicts: int, low: float, high: float) -> str:
    return (
        f"{counted(verdicts, 'verdict is', 'verdicts are')} unsure, so a review could move accuracy "
        f"to between {percent(low)} and {percent(high)}."
    )


def marks_caveat(row: Mapping[str, Any]) -> str:
    """What must be said of a leaderboard row's proofs that have no mark."""
    if not row["unmarked"]:
        return ""
    these = f"{counted(row['unmarked'], 'reply', 'replies')} of {row['model']} on {row['dataset']}"
    if row["accuracy"] is None and not row["partial"]:
        remedy = f"mathmark judge {row['run_id']} --judge PROVIDER/NAME"
        return f"There is no mean mark while {these} are open. To mark them: {remedy}"
    return (
        f"The judge gave no usable mark to {these}. The mean mark leaves them out, and a review could move it "
        f"within {span(*open_range(row))}."
    )


def marks_caveats(leaderboard: Sequence[Mapping[str, Any]]) -> list[str]:
    """Which of the rows' figures are mean marks, and what they leave out."""
    names = ", ".join(dict.fromkeys(row["dataset"] for row in leaderboard if row["marked"]))
    measure = names and f"On {names} the figure is the mean share of each problem's marks."
    return list(filter(None, [measure, *map(marks_caveat, leaderboard)]))

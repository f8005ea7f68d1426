"""Print what there is to say about a run that has ended or stopped."""

from collections.abc import Iterable, Sequence

from mathmark.analysis.checkpoints import with_steps
from mathmark.analysis.formats import accuracy_text
from mathmark.cli.output import note, print_json, print_rows, print_table
from mathmark.errors import MathmarkError
from mathmark.report.content import Printed
from mathmark.stages.summary import RunIncomplete, RunSummary
from mathmark.warehouse.runs import find_run


def finish(summary: RunSummary, as_json: bool) -> None:
    print_summary(summary, as_json)
    note("\n".join(["", *summary.provenance, f"Report: {summary.report}"]))
    if not summary.complete:
        raise RunIncomplete(summary)


def finish_series(summaries: Sequence[RunSummary], as_json: bool) -> None:
    """One table for the runs of several checkpoints."""
    if len(summaries) == 1:
        return finish(summaries[0], as_json)
    runs = {each.run_id: find_run(each.home, each.run_id) for each in summaries}
    rows = [{"run": runs[each.run_id].name, **row} for each in summaries for row in each.leaderboard]
    if as_json:
        print_json(rows)
    else:
        shown = [
            {key: row[key] for key in ("run", "model", "dataset", "strategy")} | {"accuracy": accuracy_text(row)}
            for row in with_steps(rows, runs.values())
        ]
        print_rows(shown, title="Accuracy, with 95% intervals")
    note(f"\nFor their curves: mathmark report {' '.join(runs)}")
    if unfinished := [str(RunIncomplete(each)) for each in summaries if not each.complete]:
        raise MathmarkError("\n".join(unfinished))


def print_summary(summary: RunSummary, as_json: bool) -> None:
    if as_json:
        print_json(summary.leaderboard)
    print_all(each for each in summary.findings if isinstance(each, str) or not as_json)


def print_all(tables_and_notes: Iterable[Printed | str]) -> None:
    for each in tables_and_notes:
        if isinstance(each, str):
            note(each)
        elif each.rows:
            print_table(each.headings, each.rows, title=each.title)

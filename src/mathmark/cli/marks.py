"""The mark that each model gets on a paper."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mathmark.analysis.formats import flagged
from mathmark.cli.options import FILE, pass_mark_option, run_argument
from mathmark.cli.output import json_option, note, print_json, print_rows, print_table
from mathmark.errors import InputError
from mathmark.home import Home

if TYPE_CHECKING:
    from mathmark.analysis.entries import Entry
    from mathmark.warehouse.runs import Run

Row = dict[str, Any]

_MAX_TABLE_ROWS = 200


@click.command()
@run_argument
@pass_mark_option
@click.option("--out", type=FILE, help="Write a .csv, .xlsx or .jsonl file.")
@click.option("--script", type=FILE, help="Write the marked scripts as an .html page, for a moderator.")
@click.option("--sitting", type=click.IntRange(1), metavar="N", help="Only this sitting's scripts; 1 is sample 0.")
@json_option
def marks(
    wanted: str | None,
    pass_mark: float | None,
    out: Path | None,
    script: Path | None,
    sitting: int | None,
    as_json: bool,
) -> None:
    """Show each model's mark on a paper, by question and part.

    Marks that nobody has given yet, such as those of a proof with no judge, are shown as open.

    \b
    Example:
      mathmark marks --pass-mark 50 --out marks.xlsx --script scripts.html
    """
    from mathmark.analysis.caveats import caveats, changes_by_people
    from mathmark.analysis.entries import Entry
    from mathmark.analysis.marks import by_question, run_marks, sheet_rows, with_results
    from mathmark.files.writing import write_rows
    from mathmark.warehouse.queries import connect
    from mathmark.warehouse.redaction import Redaction
    from mathmark.warehouse.runs import find_run

    if script and script.suffix.lower() not in (".html", ".htm"):
        raise InputError("--script writes a page, so its name must end in .html. Print that from a browser for a PDF.")
    if sitting and not script:
        raise InputError("--sitting chooses among the marked scripts. Add --script FILE.html.")
    home = Home.at()
    run = find_run(home, wanted)
    with connect(home) as connection:
        found = run_marks(connection, run)
        if found is None:
            raise InputError(
                f"Run {run.run_id} has no reply to a problem with marks. Give the paper a marks column, or name "
                "it with --column marks=HEADER; `mathmark leaderboard` gives accuracy."
            )
        papers = found.papers if pass_mark is None else with_results(connection, found.papers, pass_mark)
        questions = by_question(connection, run.run_id)
        notes = [*found.notes, *caveats(connection, [run]).values()]
        shared = changes_by_people(connection, run.run_id) | {"caveat": " ".join(notes)}
    if script:
        from mathmark.report.script import write_script

        write_script(home, run.run_id, script, pass_mark, sitting - 1 if sitting else None)
    if out:
        rows = Redaction([run], home.root)(sheet_rows(papers, questions, shared))
        write_rows(out, list(rows[0]), ([row.get(column) for column in rows[0]] for row in rows))
    if as_json:
        print_json([paper | shared | {"questions": questions[Entry.of(paper)]} for paper in papers])
    else:
        print_papers(run, papers)
        _print_questions(run, papers, questions)
    note("\n".join(["", *notes, *(f"Wrote {path}" for path in (out, script) if path)]))


def print_papers(run: "Run", papers: Sequence[Row]) -> None:
    from mathmark.analysis.marks import mark_text, passes_text, percent_text, result_text, spread_text

    sampled = any(paper["samples"] > 1 for paper in papers)

    def cells(paper: Row) -> Row:
        row = {key: paper[key] for key in ("model", "dataset", "strategy")} | {"model": flagged(paper["model"], paper)}
        row |= {"mark": mark_text(paper), "percent": percent_text(paper)}
        if sampled:
            row |= {"samples": paper["samples"], "lowest to highest": spread_text(paper)}
        if "result" in paper:
            row[f"at {paper['pass_mark']:g}%"] = result_text(paper)
            if sampled:
                row["samples that pass"] = passes_text(paper)
        return row

    basis = "the mean over samples" if sampled else "from one sample (--samples N shows how they vary)"
    title = f"Run {run.run_id}: {'partial ' if run.is_partial else ''}marks, {basis}"
    print_rows(list(map(cells, papers)), title=title)


def _print_questions(run: "Run", papers: Sequence[Row], questions: Mapping["Entry", list[Row]]) -> None:
    from mathmark.analysis.entries import Entry, entry_labels
    from mathmark.analysis.marks import line_name, mark_text, spread_text

    labels = entry_labels(list(map(Entry.of, papers)), [run])
    for dataset in dict.fromkeys(entry.dataset for entry in labels):
        entries = [entry for entry in labels if entry.dataset == dataset]
        rows = [
            [
                line_name(line[0], "  "),
                *(mark_text(cell) + (f" ({spread_text(cell)})" if spread_text(cell) else "") for cell in line),
            ]
            for line in zip(*(questions[entry] for entry in entries), strict=True)
        ]
        print_table(
            ["question", *map(labels.__getitem__, entries)], rows[:_MAX_TABLE_ROWS], title=f"{dataset}, by question"
        )
        if len(rows) > _MAX_TABLE_ROWS:
            note(f"These are the first {_MAX_TABLE_ROWS} rows. --out FILE gives them all.")

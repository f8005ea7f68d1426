"""The mark that each model gets on a paper."""

from pathlib import Path

import click

from mathmark.cli.options import FILE, pass_mark_option, run_argument
from mathmark.cli.output import json_option, note, print_json, print_table
from mathmark.errors import InputError
from mathmark.home import Home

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
    from mathmark.analysis.marks import sheet_rows
    from mathmark.files.writing import write_rows
    from mathmark.report.outline import opened
    from mathmark.report.sections.marks import marks as marks_section

    if script and script.suffix.lower() not in (".html", ".htm"):
        raise InputError("--script writes a page, so its name must end in .html. Print that from a browser for a PDF.")
    if sitting and not script:
        raise InputError("--sitting chooses among the marked scripts. Add --script FILE.html.")
    with opened(Home.at(), [wanted] if wanted else [], pass_mark) as source:
        [run_id] = source.run_ids
        if not source.marks or not (section := marks_section(source)):
            raise InputError(
                f"Run {run_id} has no reply to a problem with marks. Give the paper a marks column, or name "
                "it with --column marks=HEADER; `mathmark leaderboard` gives accuracy."
            )
        [found] = source.marks
        caveat = " ".join([*found.notes, *caveats(source.connection, source.runs).values()])
        shared = changes_by_people(source.connection, run_id) | {"caveat": caveat}
        if script:
            from mathmark.report.script import write_script

            write_script(source, script, sitting - 1 if sitting else None)
    if out:
        rows = source.redacted(sheet_rows(found, shared))
        write_rows(out, list(rows[0]), ([row.get(column) for column in rows[0]] for row in rows))
    if as_json:
        print_json([paper | shared | {"questions": found.questions[Entry.of(paper)]} for paper in found.papers])
    for table in [] if as_json else section.tables:
        title, headings, lines = table.printed(f"Run {run_id}. {section.lead}" if table.name == "marks" else None)
        print_table(headings, lines[:_MAX_TABLE_ROWS], title=title)
        if len(lines) > _MAX_TABLE_ROWS:
            note(f"These are the first {_MAX_TABLE_ROWS} rows. --out FILE gives them all.")
    note("\n".join(["", *found.notes, *source.caveats.values(), *(f"Wrote {path}" for path in (out, script) if path)]))

"""Commands that read the warehouse. None of them loads Prefect."""

import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import click

from mathmark.cli.options import FILE, run_argument
from mathmark.cli.output import SafeOutput, clipped, json_option, note, print_json, print_rows, print_table
from mathmark.errors import InputError
from mathmark.home import Home

MAX_TABLE_ROWS = 1000
_ROWS_A_BATCH = 500
_EMPTY_QUERY = 'The query is empty. Try: mathmark sql "FROM leaderboard"'

_REPLY_KEY = ("model", "dataset", "strategy", "sample", "attempt")
_format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json", "jsonl"]),
    default="table",
    help="How to print.",
)
_out_option = click.option(
    "--out",
    type=FILE,
    help="Write a .csv, .tsv, .xlsx, .jsonl or .json file; from `sql`, also .parquet.",
)


@click.command()
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only runs with this tag. Repeats.")
@json_option
def runs(tags: tuple[str, ...], as_json: bool) -> None:
    """List the runs, newest first.

    A run can be named by its id, by the last four characters of its id, or by its name.

    \b
    Example:
      mathmark runs --json
    """
    from mathmark.analysis.caveats import progress
    from mathmark.analysis.listings import run_row
    from mathmark.warehouse.queries import connect
    from mathmark.warehouse.runs import list_runs

    home = Home.at()
    records = {run.run_id: run for run in list_runs(home) if set(tags) <= set(run.tags or ())}
    with connect(home) as connection:
        rows = [run_row(home, connection, run) for run in records.values()]
    if as_json:
        return print_json(rows)
    if not rows:
        note("No run has these tags." if tags else f"There are no runs in {home.root}. Start one with `mathmark run`.")
    print_rows(
        [
            {key: row[key] for key in ("run_id", "name", "kind", "status")}
            | {
                "models": ", ".join(row["protocol"].get("models") or [row["settings"].get("model") or ""]),
                "datasets": ", ".join(row["protocol"].get("datasets", [])),
                "note": clipped(row["note"] if row["status"] == "incomplete" else ""),
            }
            | {
                "tags": ", ".join(row["tags"] or ()),
                "partial": progress(records[row["run_id"]], row["replies_so_far"]) if row["partial"] else None,
            }
            for row in rows
        ]
    )


@click.command()
@run_argument
@json_option
def leaderboard(wanted: str | None, as_json: bool) -> None:
    """Show a run's accuracy and reasoning scores.

    \b
    Example:
      mathmark leaderboard nightly
    """
    from mathmark.cli.summaries import print_summary
    from mathmark.stages.summary import summarise
    from mathmark.warehouse.runs import find_run

    home = Home.at()
    run = find_run(home, wanted)
    print_summary(summarise(home, run, brief=as_json), as_json)
    if run.note and not run.is_whole:
        note(f"\n{run.note}")


@click.command()
@run_argument
@_format_option
@_out_option
@json_option
def results(wanted: str | None, form: str, out: Path | None, as_json: bool) -> None:
    """Show each problem's verdict, and where the working fails.

    The table is an outline; the other formats have the full text.

    \b
    Example:
      mathmark results --out results.xlsx
    """
    from mathmark.analysis.listings import RESULTS

    def outline(row: dict[str, Any]) -> dict[str, Any]:
        outcome = row["outcome"]
        if outcome == "ungradable" and row["score"] is not None:
            outcome = f"judged {row['score'] * row['marks']:.3g}/{row['marks']:g}" if row["marks"] else "judged"
            outcome += ", accepted" if row["machine_correct"] else ", not accepted"
        elif row["decided_by"] not in (None, "grader"):
            outcome += f" (by the {row['decided_by']})"
        faults = [row["findings"], row["comment"] if row["error_types"] else None]
        return _identify(row) | {
            "outcome": outcome,
            "fault in the working": "; ".join(clipped(fault, 100) for fault in faults if fault),
            "response_id": row["response_id"],
        }

    _show_run(RESULTS, wanted, "json" if as_json else form, out, outline)


@click.command()
@run_argument
@click.option("--rejected", is_flag=True, help="Show instead the rows of the source files that were set aside.")
@_format_option
@_out_option
@json_option
def errors(wanted: str | None, rejected: bool, form: str, out: Path | None, as_json: bool) -> None:
    """Show the error log: each reply that was not right, and each failed call.

    The table is an outline; the other formats have the full text.

    \b
    Example:
      mathmark errors --out errors.csv
    """
    from mathmark.analysis.listings import ERRORS, REJECTED

    def outline(row: dict[str, Any]) -> dict[str, Any]:
        if rejected:
            return {key: row[key] for key in ("source", "source_row", "reason")} | {"content": clipped(row["content"])}
        return _identify(row) | {key: clipped(row[key], 30) for key in ("reference", "extracted", "outcome")}

    query = REJECTED if rejected else ERRORS
    _show_run(query, wanted, "json" if as_json else form, out, outline, has_replies=not rejected)


@click.command()
@click.argument("query")
@_format_option
@_out_option
@json_option
def sql(query: str, form: str, out: Path | None, as_json: bool) -> None:
    """Query the warehouse, in DuckDB's SQL.

    Start with the views results and leaderboard; SHOW TABLES lists them all. QUERY may be - for standard input.

    \b
    Example:
      mathmark sql "SELECT model, accuracy, ci_low, ci_high FROM leaderboard" --format csv
    """
    from mathmark.warehouse.queries import execute, user_connection

    with user_connection(Home.at()) as connection:
        query = sys.stdin.read() if query == "-" else query
        if out and out.suffix.lower() == ".parquet":
            return _write_parquet(connection.sql(query), out)
        cursor = execute(connection, query)
        if cursor is None or cursor.description is None:
            raise InputError(_EMPTY_QUERY)
        _show(*_result(cursor), "json" if as_json else form, out)


def _write_parquet(relation: Any, out: Path) -> None:
    from mathmark.files.atomic import published
    from mathmark.warehouse.parquet import write_batches

    if relation is None:
        raise InputError(_EMPTY_QUERY)
    with published(out.expanduser()) as temporary:
        write_batches(temporary, relation.to_arrow_reader(_ROWS_A_BATCH))
    note(f"Wrote {out}")


def _identify(row: dict[str, Any]) -> dict[str, Any]:
    number = row.get("source_id") or f"row {row['source_row']}"
    return {
        **{key: row[key] for key in _REPLY_KEY},
        "problem": clipped(number, 30),
        "question": clipped(row["question"], 50),
    }


def _show_run(
    query: str, wanted: str | None, form: str, out: Path | None, outline: Any, has_replies: bool = True
) -> None:
    from mathmark.analysis.caveats import caveats, changes_by_people
    from mathmark.warehouse.queries import connect, execute
    from mathmark.warehouse.redaction import Redaction
    from mathmark.warehouse.runs import find_run

    home = Home.at()
    run = find_run(home, wanted)
    redacted = Redaction([run], home.root) if out else lambda row: row
    with connect(home) as connection:
        caveat = caveats(connection, [run], of_input=False).get(run.run_id)
        if form == "table" and not out:
            cursor = execute(connection, f"{query} LIMIT {MAX_TABLE_ROWS + 1}", [run.run_id])
            _show(*_result(cursor), form, out, outline)
        elif has_replies:
            from mathmark.warehouse.texts import with_responses

            found = with_responses(home, connection, run.run_id, query, [run.run_id])
            changes = changes_by_people(connection, run.run_id)
            _show([*found.columns, *changes], (redacted([*row, *changes.values()]) for row in found.rows), form, out)
        else:
            columns, rows = _result(execute(connection, query, [run.run_id]))
            _show(columns, map(redacted, rows), form, out)
    if caveat:
        note(caveat)


def _result(cursor: Any) -> tuple[list[str], Iterator[Sequence[Any]]]:
    from mathmark.warehouse.queries import stream

    return [column[0] for column in cursor.description], stream(cursor)


def _show(columns: list[str], found: Iterator[Sequence[Any]], form: str, out: Path | None, outline: Any = None) -> None:
    from mathmark.files import writing

    if out:
        writing.write_rows(out, columns, found)
        return note(f"Wrote {out}")
    if form != "table":
        writers: dict[str, Any] = {
            "csv": writing.write_csv,
            "json": writing.write_json,
            "jsonl": writing.write_jsonl,
        }
        return writers[form](SafeOutput(), columns, found)
    rows = list(islice(found, MAX_TABLE_ROWS))
    if outline:
        print_rows([outline(dict(zip(columns, row, strict=True))) for row in rows], factor_out=_REPLY_KEY)
    else:
        print_table(columns, rows)
    if not rows:
        note("No rows.")
    if next(found, None):
        note(f"These are the first {MAX_TABLE_ROWS:,} rows. --format csv or --out FILE gives them all.")

"""`mathmark calibrate`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from mathmark.cli import options as shared
from mathmark.cli.marking import JUDGING
from mathmark.cli.output import json_option, note, print_json, print_rows
from mathmark.errors import InputError, MathmarkError
from mathmark.home import Home

Row = Mapping[str, Any]


@shared.settings_command(*JUDGING, "Files", "Sampling", "Endpoint", "Limits", kind="RunSettings")
@click.argument("file", metavar="[FILE|RUN]", required=False)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Sample N of the file's solutions.")
@click.option("--seed", type=int, default=0, metavar="N", help="Chooses the sample.")
@json_option
def calibrate(limit: int | None, seed: int, as_json: bool, **options: Any) -> None:
    """Measure judges against people's verdicts or marks.

    FILE has the columns question, response, and correct or marks_given (out of marks). A column judge_correct or
    judge_marks stands in for --judge. With steps (a list) and first_error (counted from 0; empty or -1 if every step
    is right), it measures how often a judge finds the first wrong step. With no FILE, a run's reviews are the ratings.

    \b
    Examples:
      mathmark calibrate examples/labelled_steps.jsonl --judge openai/gpt-6-luna
      mathmark calibrate
    """
    from mathmark.analysis.agreement import agreement
    from mathmark.experiment.files import checked
    from mathmark.experiment.options import given_only, take_file, with_marking_options
    from mathmark.experiment.preflight import check_settings
    from mathmark.experiment.settings import RunSettings
    from mathmark.stages import calibration, step_calibration
    from mathmark.warehouse.runs import find_run

    home, named, failures, show = Home.at(), options["file"], None, _print_agreement
    if named is None or not (Path(named).suffix[1:].isalpha() or Path(named).is_file()):
        if limit or given_only(options).keys() - {"file"}:
            raise InputError("Those options are for a file. A run is measured as it was judged; see `mathmark judge`.")
        rows = agreement(calibration.rated_in_run(home, find_run(home, named)))
    else:
        table = calibration.read_table(take_file(options))
        settings = checked(RunSettings, with_marking_options({}, options))
        check_settings(settings)
        if "steps" in table.columns and not {"correct", "marks_given"} & table.columns.keys():
            rows, failures = step_calibration.calibrate_steps(home, settings, table, limit, seed)
            show = _print_steps
        else:
            rated, failures = calibration.rated_in_file(home, settings, table, limit, seed)
            rows = agreement(rated)
    print_json(rows) if as_json else show(rows)
    if failures:
        raise MathmarkError("\n".join([*failures.lines(), "Repeat the command to continue from the cache."]))


def _figure(row: Row, name: str, written: Callable[[float], str]) -> str:
    if row[name] is None:
        return "not measured"
    low, high = row[f"{name}_ci"]
    return written(row[name]) + (" (no interval)" if low is None else f" ({written(low)} to {written(high)})")


def _print_steps(rows: Sequence[Row]) -> None:
    from mathmark.analysis.formats import estimate, percent

    shown = [
        {
            "judge": row["judge"],
            "first wrong step found": estimate(row["first_error_accuracy"], *row["first_error_ci"]),
            "wrong solutions": row["first_error_count"],
            "right solution passed": estimate(row["right_solution_accuracy"], *row["right_solution_ci"]),
            "right solutions": row["right_solution_count"],
            "F1": percent(row["f1"]),
            "unusable replies": row["unusable"],
        }
        for row in rows
    ]
    print_rows(shown, title="Calibration, with 95% intervals")


def _print_agreement(rows: Sequence[Row]) -> None:
    from mathmark.analysis.formats import percent, points, probability

    plain, signed = "{:.2f}".format, "{:+.2f}".format
    figures = {
        "accuracy": ("accuracy", percent),
        "kappa": ("kappa", plain),
        "false_accept_rate": ("wrong solutions accepted", percent),
        "false_reject_rate": ("right solutions rejected", percent),
        "mean_absolute_error": ("mean absolute error, in marks", plain),
        "bias": ("bias: judge less people, in marks", signed),
        "favours_own": ("favour to its own model, in points", points),
        "favours_longer": ("favour to the longer half, in points", points),
    }
    counts = {"solutions": "solutions", "problems": "problems", "unusable": "left out: no usable mark"}
    lines = [{"": title} | {row["judge"]: row[name] for row in rows} for name, title in counts.items()] + [
        {"": title} | {row["judge"]: _figure(row, name, written) for row in rows}
        for name, (title, written) in figures.items()
        if any(row[name] is not None for row in rows)
    ]
    print_rows(lines, title="Agreement with people, with 95% intervals clustered by problem")
    pairs = [
        {
            "judge": pair["judge"],
            "less": pair["other"],
            "in": figures[pair["measure"]][0],
            "difference": _figure(pair, "difference", points if pair["measure"] == "accuracy" else signed),
            "p": probability(pair["p_value"]),
        }
        for row in rows
        for pair in row["against"]
    ]
    print_rows(pairs, title="Judges in pairs, on the solutions that both marked")
    for row in rows:
        worst = [{key: value for key, value in each.items() if key != "out_of"} for each in row["worst"]]
        print_rows(worst, title=f"The worst disagreements of {row['judge']}")
    note("\nA favour is how much more of the marks the judge gives that group, where people give the same.")

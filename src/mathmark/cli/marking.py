"""Commands that mark a stored run again, and the one that tests a judge."""

from typing import Any

import click

from mathmark.cli import options as shared
from mathmark.cli.output import json_option, print_json, print_rows
from mathmark.errors import InputError, MathmarkError
from mathmark.home import Home


@shared.settings_command("scorer", "grader_model", "judge_max_tokens", "step_checks", "scheduler", "Endpoint", "Limits")
@shared.run_argument
@click.option("--main", is_flag=True, help="Make the first --scorer the one that results and leaderboard use.")
@shared.trust_option
@json_option
def regrade(wanted: str | None, scorer: tuple[str, ...], main: bool, as_json: bool, **options: Any) -> None:
    """Grade a run's stored replies again, keeping the old verdicts.

    The run's models are not called. Without --scorer, its main scorer grades again.

    \b
    Example:
      mathmark regrade --scorer exact --scorer last-number
    """
    from mathmark.cli.summaries import finish
    from mathmark.flows import launch

    finish(launch.regrade(Home.at(), wanted, scorer, options, as_main=main), as_json)


@shared.settings_command("judge", "Sampling", "Endpoint", "Limits", kind="RunSettings")
@shared.run_argument
@click.option("--renew", is_flag=True, help="Pay to replace judgements that an earlier version's prompt made.")
@shared.trust_option
@json_option
def judge(wanted: str | None, renew: bool, as_json: bool, **options: Any) -> None:
    """Have models mark the reasoning in a stored or imported run.

    They join the run's earlier judges, if it has any. Without --judge, those mark whatever is left.

    \b
    Example:
      mathmark judge --judge gemini/gemini-4-hydrogen --budget 2
    """
    from mathmark.cli.summaries import finish
    from mathmark.flows import launch

    finish(launch.judge(Home.at(), wanted, options, renew=renew), as_json)


@shared.settings_command("judge", "Files", "Sampling", "Endpoint", "Limits", kind="RunSettings")
@click.argument("file")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Sample N solutions, half of them right.")
@click.option("--seed", type=int, default=0, metavar="N", help="Chooses the sample.")
@json_option
def calibrate(limit: int | None, seed: int, as_json: bool, **options: Any) -> None:
    """Measure how often a judge finds the first wrong step.

    FILE has the columns question, steps (a list) and first_error (counted from 0; empty or -1 if every step
    is right), and optionally reference.

    \b
    Example:
      mathmark calibrate examples/labelled_steps.jsonl --judge openai/gpt-6-luna
    """
    from mathmark.analysis.formats import estimate, percent
    from mathmark.experiment.files import checked
    from mathmark.experiment.options import take_file, with_marking_options
    from mathmark.experiment.preflight import check_settings
    from mathmark.experiment.settings import RunSettings
    from mathmark.stages.calibration import balanced_sample, calibrate_judges, read_labelled

    file = take_file(options)
    settings = checked(RunSettings, with_marking_options({}, options))
    if not settings.judges:
        raise InputError("Name the judge to measure with --judge PROVIDER/NAME.")
    check_settings(settings)
    rows, failures = calibrate_judges(Home.at(), settings, balanced_sample(read_labelled(file), limit, seed))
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
    print_json(rows) if as_json else print_rows(shown, title="Calibration, with 95% intervals")
    if failures:
        raise MathmarkError("\n".join([*failures.lines(), "Repeat the command to continue from the cache."]))

"""Commands that mark a stored run again."""

from typing import Any

import click

from mathmark.cli import options as shared
from mathmark.cli.output import json_option
from mathmark.home import Home

JUDGING = ("judge", "judge_template", "judge_pattern", "judge_out_of", "judge_reference", "judge_samples", "panel")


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


@shared.settings_command(*JUDGING, "Sampling", "Endpoint", "Limits", kind="RunSettings")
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

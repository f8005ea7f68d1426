"""Commands that look after the cache, the warehouse and the keys."""

import sys
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from mathmark.cli import options as shared
from mathmark.cli.output import json_option, note, print_json, print_rows
from mathmark.errors import InputError, MathmarkError
from mathmark.home import Home
from mathmark.warehouse.checked import Checked


@click.group()
def cache() -> None:
    """Inspect or prune the cache of replies.

    To get new replies without deleting any, use `mathmark run --new-replies`.

    \b
    Example:
      mathmark cache show
    """


@cache.command()
@json_option
def show(as_json: bool) -> None:
    """Count the cached replies of each model.

    \b
    Example:
      mathmark cache show --json
    """
    from mathmark.models.cache.upkeep import cache_summary

    rows = cache_summary(Home.at().cache)
    print_json(rows) if as_json else print_rows(rows)
    if not rows:
        note("The cache is empty.")


@cache.command()
@click.option("--model", metavar="PROVIDER/NAME", help="Only this model's replies.")
@click.option("--older-than", type=click.FloatRange(0, 36500), metavar="DAYS", help="Only replies older than this.")
@click.option("--all", "everything", is_flag=True, help="Every reply.")
@click.option("--yes", is_flag=True, help="Do not ask before deleting replies that no stored run holds.")
def prune(model: str | None, older_than: float | None, everything: bool, yes: bool) -> None:
    """Delete cached replies, except those of unfinished runs. Finished runs keep theirs in the warehouse.

    \b
    Example:
      mathmark cache prune --model openai/gpt-4o --older-than 30
    """
    from mathmark.stages.pruning import Pruning

    if everything == (model is not None or older_than is not None):
        raise InputError("Say what to delete: either --all, or --model, --older-than or both.")
    pruning = Pruning(Home.at(), model, timedelta(days=older_than or 0))
    if pruning.only_copies:
        note(f"Replies whose run is not in this home, and which will be lost for good: {pruning.only_copies:,}.")
        if sys.stdin.isatty() and not (yes or click.confirm("Delete them?", err=True)):
            raise InputError("Nothing was deleted. Answer y, or give --yes.")
    has_shrunk = pruning.carry_out()
    note(f"Replies deleted: {pruning.replies:,}.")
    if pruning.replies:
        cost = f" They cost ${pruning.cost_usd:,.2f}." if pruning.cost_usd >= 0.005 else ""
        note(f"Repeating or repairing their runs now asks the models again, and may get other replies.{cost}")
    for run_id, replies in pruning.spared.items():
        note(f"Replies kept until the unfinished run {run_id} is resumed or deleted: {replies:,}.")
    if not has_shrunk:
        note("There was no room to shrink the file; new replies will reuse the space in it.")


@shared.settings_command("Endpoint")
@click.argument("experiment", metavar="[EXPERIMENT.toml]", required=False, type=click.Path(path_type=Path))
@click.option("--model", multiple=True, metavar="PROVIDER/NAME", help="Check this model's key and endpoint. Repeats.")
@click.option("--repair", is_flag=True, help="Set damaged files aside, and make them again from the cache.")
@click.option("--all", "everything", is_flag=True, help="Read every file, not only those changed since the last check.")
@shared.trust_option
@json_option
def doctor(experiment: Path | None, repair: bool, everything: bool, as_json: bool, **options: Any) -> None:
    """Check keys, endpoints, the cache and the warehouse.

    It spends nothing, and contacts only the models that are named or are in the experiment file.

    \b
    Example:
      mathmark doctor --model openai/gpt-6-luna
    """
    from mathmark.stages.doctor import check_cache, check_keys, check_models, check_warehouse

    def rebuild(run_id: str) -> bool:
        from mathmark.flows import launch

        return launch.rebuild(home, run_id, trust=options["trust"]).complete

    home = Home.at()
    checked = Checked(home, anew=everything or repair)
    if experiment or options["model"]:
        from mathmark.experiment.options import experiment_from

        findings = check_models(experiment_from(experiment, options | {"dataset": "fresh"}).all_models())
    else:
        findings = list(check_keys())
    findings += [*check_warehouse(home, checked, rebuild if repair else None), check_cache(home, checked)]
    checked.save()
    if checked.passed_over:
        note(f"{checked.passed_over:,} files are unchanged since they were found sound; --all reads them again.")
    if as_json:
        print_json([{"check": check, "ok": ok, "detail": detail} for check, ok, detail in findings])
    else:
        print_rows([{"check": check, "": "ok" if ok else "FAULT", "detail": detail} for check, ok, detail in findings])
    if faults := sum(not ok for _, ok, _ in findings):
        raise MathmarkError(f"{faults} of {len(findings)} checks found a fault.")

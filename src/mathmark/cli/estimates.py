"""What a dry run prints."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

import click

from mathmark.analysis.formats import dollars, percent
from mathmark.cli.output import note, print_rows, printable
from mathmark.experiment.effects import effects_of, input_effects
from mathmark.experiment.settings import Experiment

Row = Mapping[str, Any]


def print_effects(experiment: Experiment, *, as_note: bool) -> None:
    lines = "".join(f"\n  {effect}" for effect in [*effects_of(experiment), *input_effects(experiment)])
    click.echo(printable(f"When it is run, it{lines}"), err=as_note)


def print_estimate(rows: Sequence[Row], experiment: Experiment | None = None) -> None:
    is_priced = any(row["cost_usd"] is not None for row in rows)
    print_rows(
        [
            {
                "role": row["role"],
                "model": row["model"],
                "requests": f"{row['requests']:,}",
                "cached": percent(row["cached"] / row["requests"]),
                "tokens in": f"{row['input_tokens']:,}",
                "tokens out": f"{row['output_tokens']:,}",
                "cost": dollars(row["cost_usd"]) if is_priced else None,
                "at most": _at_most(row),
                "time": str(timedelta(seconds=round(row["seconds"]))),
            }
            for row in rows
        ],
        title="Estimate; nothing was sent",
    )
    costs = [row["cost_usd"] for row in rows]
    if None in costs:
        note("\nA model's price is not known. Give it with --price IN,OUT, in dollars for a million tokens.")
    else:
        note(f"\nAbout {dollars(sum(costs))} in all, for what is not cached.")
    note("Reply lengths, and so the time, are a guess. A model that thinks at length may write many times more.")
    if experiment and (experiment.self_correct or any(each.tools or each.python for each in experiment.all_strategies)):
        note("Corrections and further turns with tools depend on the replies, and come on top.")
    if experiment and any(strategy.parts_together for strategy in experiment.all_strategies):
        note("Later parts are counted as not cached, and the earlier replies in their prompts come on top.")


def _at_most(row: Row) -> str:
    if row["max_cost_usd"] is not None:
        return dollars(row["max_cost_usd"])
    if row["max_tokens"] is None:
        return "no cap"
    return f"{row['max_tokens'] * (row['requests'] - row['cached']):,} tokens"

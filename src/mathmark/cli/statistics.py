"""`mathmark accuracy` and `mathmark scaling`."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

import click

from mathmark.analysis.formats import PARTIAL, could_end, percent, percent_range, span
from mathmark.analysis.methods import METHODS
from mathmark.cli.options import OpenChoice, runs_argument
from mathmark.cli.output import json_option, note, print_json, print_table
from mathmark.home import Home

_LABELS = {
    "subject": "subject",
    "level": "level",
    "type": "problem_type",
    "tier": "tier",
    "length-level": "length_level",
}


@click.command()
@runs_argument
@click.option(
    "--by",
    multiple=True,
    type=OpenChoice(list(_LABELS), case_sensitive=False),
    help="Split by this label, or by another column of the problems' file. Repeat it for a cross table.",
)
@json_option
def accuracy(wanted: tuple[str, ...], by: tuple[str, ...], as_json: bool) -> None:
    """Accuracy with its count and 95% interval, split by subject, level or any column.

    There is a row for each model, data set and strategy of each RUN (default: the newest run).

    \b
    Example:
      mathmark accuracy --by subject --by level
    """
    from mathmark.analysis.accuracy import accuracy_by, label_heading
    from mathmark.analysis.caveats import caveats
    from mathmark.analysis.checkpoints import with_steps
    from mathmark.analysis.entries import find_runs
    from mathmark.warehouse.queries import connect

    home = Home.at()
    runs = find_runs(home, wanted)
    run_ids = [run.run_id for run in runs]
    labels = list(dict.fromkeys(_LABELS.get(name, name) for name in by))
    with connect(home) as connection:
        for caveat in caveats(connection, runs, of_input=False).values():
            note(caveat)
        rows = accuracy_by(connection, run_ids, labels)
    if as_json:
        return print_json(rows)
    if not rows:
        return note("No reply here was graded by rule. `mathmark report` shows failed calls and judged proofs.")
    keys = (["run_id"] if len(run_ids) > 1 else []) + [
        "model",
        "dataset",
        "strategy",
        *map(label_heading, labels),
        "problems",
    ]
    print_table(
        [*keys, "correct", "accuracy", "95% interval"],
        [
            [
                *("(none)" if row[key] is None else row[key] for key in keys),
                f"{row['correct']}/{row['graded']}",
                *_estimate(row),
            ]
            for row in with_steps(rows, runs)
        ],
    )


@click.command()
@runs_argument
@click.option(
    "--k",
    "-k",
    "ks",
    multiple=True,
    type=click.IntRange(min=1),
    help="A number of samples; repeatable. Default: every k up to 10 samples, else powers of two.",
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    type=click.Choice([method.name for method in METHODS], case_sensitive=False),
    help="Repeatable. Default: all that the run has the scores for.",
)
@click.option("--model", "models", multiple=True, help="Only this model; repeatable.")
@click.option("--scorer", help="Use this scorer's verdicts; `imported` means an imported file's own.")
@click.option(
    "--reward",
    metavar="FILE.py:FUNCTION",
    help="Score each reply with your function of (question, steps), which returns a number or one for each step.",
)
@json_option
def scaling(
    wanted: tuple[str, ...],
    ks: tuple[int, ...],
    methods: tuple[str, ...],
    models: tuple[str, ...],
    scorer: str | None,
    reward: str | None,
    as_json: bool,
) -> None:
    """pass@k, majority vote and best-of-k, from the stored samples.

    Each figure is the mean over the ways to draw k of a problem's samples, so the same run always gives the
    same figures. No model is called, unless by your own --reward.

    \b
    Example:
      mathmark scaling --k 1 --k 8 --method pass --method majority
    """
    from mathmark.analysis.checkpoints import with_steps
    from mathmark.analysis.entries import Entry, find_runs
    from mathmark.analysis.scaling import scaling_of_runs

    rows = scaling_of_runs(Home.at(), wanted, note, ks=ks, methods=methods, models=models, scorer=scorer, reward=reward)
    if as_json:
        return print_json(rows)
    for entry, curve in groupby(with_steps(rows, find_runs(Home.at(), wanted)), key=Entry.of):
        print_table(
            ["method", "k", "problems", "accuracy", "95% interval"],
            [[row["method"], row["k"], row["problems"], *_estimate(row)] for row in curve],
            title=f"{entry.model} on {entry.dataset} ({entry.strategy}), run {entry.run_id}",
        )


def _estimate(row: Mapping[str, Any]) -> tuple[str, str]:
    if ends := could_end(row):
        return f"{span(*ends)} {PARTIAL}", ""
    return percent(row["accuracy"]), percent_range(row["ci_low"], row["ci_high"])

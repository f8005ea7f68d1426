"""`mathmark compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mathmark.analysis.formats import PARTIAL, counted, percent, points, probability
from mathmark.cli.options import FILE, marks_option
from mathmark.cli.output import clipped, json_option, note, print_json, print_table, printable
from mathmark.errors import InputError
from mathmark.home import Home

if TYPE_CHECKING:
    from mathmark.analysis.averages import AverageComparison
    from mathmark.analysis.compare import Comparison

_TEXT_WIDTH = 60


@click.command()
@click.argument("names", metavar="[BASELINE [OTHER]...]", nargs=-1)
@click.option(
    "--run",
    "wanted",
    multiple=True,
    help="Look only in this run; repeatable. Default: for each benchmark, the newest that fits.",
)
@click.option("--dataset", "datasets", multiple=True, help="Compare only on this data set; repeatable.")
@click.option(
    "--threshold",
    type=float,
    metavar="SHARE",
    help="Exit with 1 if OTHER is significantly below BASELINE, by more than this: 0.02 is two points. "
    "Exit with 3 if it fell by more, on too few problems to tell.",
)
@click.option(
    "--floor",
    "floors",
    multiple=True,
    metavar="[NAME=]SHARE",
    help="Exit with 1 if OTHER is below this on any benchmark, or on NAME, which may be `average`. Repeats.",
)
@click.option(
    "--save-baseline",
    type=FILE,
    metavar="FILE.json",
    help="Write the one argument's scores to a file that can later be the BASELINE.",
)
@click.option(
    "--flips",
    type=click.IntRange(min=0),
    metavar="N",
    help="List this many flipped problems each way. Default: 5 for a single pair. --json has them all.",
)
@marks_option
@json_option
def compare(
    names: tuple[str, ...],
    wanted: tuple[str, ...],
    datasets: tuple[str, ...],
    threshold: float | None,
    floors: tuple[str, ...],
    save_baseline: Path | None,
    flips: int | None,
    marks: bool,
    as_json: bool,
) -> None:
    """Is the gap between two models, strategies or runs more than noise?

    Each argument is a MODEL, a STRATEGY, MODEL+STRATEGY, any of these followed by @RUN, a RUN, or a model's TAG,
    which stands for the mean of its seeds at its last step. They are compared on every benchmark that they share,
    and on the average of those. One RUN alone, or no argument, compares every pair within a run. The BASELINE may
    be a saved .json file.

    \b
    Examples:
      mathmark compare openai/gpt-4o deepseek/deepseek-chat
      mathmark compare zero-shot cot
      mathmark compare 'ppo (step 200)' grpo
      mathmark compare last-week latest --threshold 0.02
      mathmark compare latest --save-baseline baseline.json
      mathmark compare baseline.json latest --threshold 0.02 --floor average=0.5
    """
    from mathmark.analysis import comparing
    from mathmark.analysis.gate import parse_floors

    least = parse_floors(floors)
    asked = comparing.Asked(names, wanted, datasets, marks)
    if save_baseline:
        if len(names) > 1 or least or threshold is not None or save_baseline.suffix.lower() != ".json":
            raise InputError(
                "--save-baseline takes one run or model and no gate: compare latest --save-baseline FILE.json"
            )
        count = comparing.save_as_baseline(Home.at(), asked, save_baseline)
        return note(f"Wrote {counted(count, 'result')} to {save_baseline}")
    with_flips = as_json or (None if flips is None else flips > 0)
    found = comparing.compare_asked(Home.at(), asked, note, threshold=threshold, floors=least, with_flips=with_flips)
    comparisons = found.comparisons
    if as_json:
        print_json(found.as_rows())
    elif comparisons:
        _print_comparisons(comparisons, found.averages, (5 if len(comparisons) == 1 else 0) if flips is None else flips)
    for sentence in found.left_out:
        note(sentence)
    if found.gate:
        found.gate.enforce()
        note("The gate is passed.")


def _print_comparisons(
    comparisons: Sequence["Comparison"], averages: Sequence["AverageComparison"], flips: int
) -> None:
    print_table(
        ["dataset", "baseline", "other", "shared", "accuracy", "points", "95% interval", "p"],
        [
            [
                c.dataset,
                c.baseline_label,
                c.label,
                c.problems,
                PARTIAL if c.partial else f"{percent(c.baseline_accuracy)} → {percent(c.accuracy)}",
                c.in_points,
                f"{points(c.ci_low)} to {points(c.ci_high)}",
                probability(c.p_value),
            ]
            for c in (*comparisons, *averages)
        ],
    )
    for average in averages:
        click.echo("\n" + printable("\n  ".join(filter(None, [average.sentence, average.advice]))))
    for comparison in comparisons:
        click.echo("\n" + printable("\n  ".join(_account(comparison))))
        if flips and comparison.flips:
            _print_flips(comparison, flips)


def _account(comparison: "Comparison") -> list[str]:
    from mathmark.analysis.protocols import setting_text

    runs = dict.fromkeys(" and ".join(side) for side in comparison.run_ids)
    differences = [each for each in comparison.protocol_differences if each.setting != "model.name"]
    lines = [
        comparison.sentence,
        *filter(None, [comparison.advice]),
        f"Better on {counted(comparison.gained, 'problem')}, worse on {comparison.lost:,}. "
        f"Run {' against run '.join(reversed(runs))}.",
        "The protocols differ:" if differences else "The recorded settings are the same.",
    ]
    for setting, before, after in differences:
        lines.append(f"  {setting}: {' → '.join(_excerpts(setting_text(before), setting_text(after)))}")
    return lines


def _excerpts(before: str, after: str) -> list[str]:
    """Long texts, such as prompts, are shown from just before the place where they part."""
    same = next((at for at, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), None)
    same = min(len(before), len(after)) if same is None else same
    start = max(0, same - 15) if max(len(before), len(after)) > _TEXT_WIDTH else 0
    # White space stays as it is, since it may be all that differs.
    rests = (text[start:].replace("\n", "\\n") for text in (before, after))
    return [
        ("…" if start > 0 else "") + (rest if len(rest) <= _TEXT_WIDTH else f"{rest[: _TEXT_WIDTH - 1]}…")
        for rest in rests
    ]


def _print_flips(comparison: "Comparison", limit: int) -> None:
    flips = [flip for flip in comparison.flips or [] if flip["kind"] in ("lost", "gained")]
    if slight := len(comparison.flips or []) - len(flips):
        click.echo(f"  On {counted(slight, 'problem')} the change is within the noise of the samples.")
    if not flips:
        return
    lost = [flip for flip in flips if flip["change"] < 0][:limit]
    gained = sorted((flip for flip in flips if flip["change"] > 0), key=lambda flip: -flip["change"])[:limit]
    print_table(
        ["", "number" if any(flip["label"] for flip in flips) else "row", "problem", "right", "question"],
        [
            [
                flip["kind"],
                flip["label"] or flip["source_row"],
                flip["problem_id"],
                "{baseline_correct}/{baseline_graded} → {correct}/{graded}".format_map(flip),
                clipped(flip["question"], _TEXT_WIDTH),
            ]
            for flip in (*lost, *gained)
        ],
        title=f"Flipped problems ({len(lost) + len(gained)} of {len(flips):,}; --flips N lists more)",
    )

"""`mathmark compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mathmark.analysis.formats import PARTIAL, counted, percent, points, probability, verdict
from mathmark.cli.options import FILE, marks_option
from mathmark.cli.output import clipped, json_option, note, print_json, print_rows, printable
from mathmark.errors import InputError
from mathmark.home import Home

if TYPE_CHECKING:
    from mathmark.analysis.compare import Comparison
    from mathmark.analysis.gaps import Gap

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
        _print_gaps([*comparisons, *found.averages])
        _print_settings(comparisons)
        for each in comparisons:
            _print_flips(each, (5 if len(comparisons) == 1 else 0) if flips is None else flips)
    for sentence in found.left_out:
        note(sentence)
    if found.gate:
        found.gate.enforce()
        note("The gate is passed.")


def _print_gaps(gaps: Sequence["Gap"]) -> None:
    """One gap is put into words, and several into a table."""
    if len(gaps) == 1:
        [gap], [row] = gaps, map(_row, gaps)
        counts = f"Accuracy {row['accuracy']}; problems better / worse: {row['better / worse']}."
        return click.echo(printable("\n".join(filter(None, [gap.sentence, counts, gap.advice]))))
    rows = list(map(_row, gaps))
    print_rows(rows)
    click.echo("\nEach p has Holm's correction, among the benchmarks' rows or among the averages.")
    if any(row["problems needed"] for row in rows):
        click.echo("The problems needed would show a gap as large as the measured one with 80% power.")


def _row(gap: "Gap") -> dict[str, object]:
    figures = gap.as_dict()
    return {
        "dataset": gap.dataset,
        "baseline": gap.baseline_label,
        "other": gap.label,
        "seeds": f"{gap.baseline_seeds} → {gap.seeds}" if gap.has_seeds else None,
        "shared": gap.problems,
        "accuracy": PARTIAL if gap.partial else f"{percent(gap.baseline_accuracy)} → {percent(gap.accuracy)}",
        "better / worse": "{gained:,} / {lost:,}".format_map(figures) if "gained" in figures else None,
        "points": gap.in_points,
        "95% interval": f"{points(gap.ci_low)} to {points(gap.ci_high)}",
        "p": probability(gap.p_value),
        "the gap": verdict(figures),
        "problems needed": gap.needed and gap.needed.problems,
    }


def _print_settings(comparisons: Sequence["Comparison"]) -> None:
    """The runs that were used, and how the two sides' protocols differ. What holds for several pairs is said once."""
    from mathmark.analysis.protocols import setting_text

    pairs: dict[str, list[Comparison]] = {}
    for each in comparisons:
        runs = " against run ".join(reversed(dict.fromkeys(" and ".join(side) for side in each.run_ids)))
        differences = "".join(
            f"\n  {setting}: {' → '.join(_excerpts(setting_text(before), setting_text(after)))}"
            for setting, before, after in each.protocol_differences
            if setting != "model.name"
        )
        said = f"The protocols differ:{differences}" if differences else "The recorded settings are the same."
        pairs.setdefault(f"Run {runs}. {said}", []).append(each)
    for said, alike in pairs.items():
        click.echo(printable(said if len(pairs) == 1 else f"\n{'; '.join(map(_pair_name, alike))}:\n{said}"))


def _pair_name(comparison: "Comparison") -> str:
    return f"{comparison.label} against {comparison.baseline_label} on {comparison.dataset}"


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
    if not (limit and comparison.flips):
        return
    flips = [flip for flip in comparison.flips if flip["kind"] in ("lost", "gained")]
    lost = [flip for flip in flips if flip["change"] < 0][:limit]
    gained = sorted((flip for flip in flips if flip["change"] > 0), key=lambda flip: -flip["change"])[:limit]
    rows = [
        {
            "": flip["kind"],
            "number" if any(each["label"] for each in flips) else "row": flip["label"] or flip["source_row"],
            "problem": flip["problem_id"],
            "right": "{baseline_correct}/{baseline_graded} → {correct}/{graded}".format_map(flip),
            "question": clipped(flip["question"], _TEXT_WIDTH),
        }
        for flip in (*lost, *gained)
    ]
    shown = f"{len(rows)} of {len(flips):,}; --flips N lists more"
    print_rows(rows, title=f"Flipped problems ({shown}): {_pair_name(comparison)}")
    if slight := len(comparison.flips) - len(flips):
        click.echo(f"On {counted(slight, 'problem')} the change is within the noise of the samples.")

"""Options that several commands share. Each is named as `mathmark.experiment.options.with_options` expects it."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from mathmark.models.registry import PROVIDERS

Decorator = Callable[[Any], Any]

_COUNT = click.IntRange(min=1)
_RATE = click.FloatRange(min=0, min_open=True)


class OpenChoice(click.Choice[str]):
    """The usual values, and any other as it was typed."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return super().convert(value, param, ctx)
        except click.BadParameter:
            return str(value)

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return f"[{'|'.join(self.choices)}|...]"


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _percentage(text: str) -> float:
    if not 0 <= (number := float(text.strip().removesuffix("%"))) <= 100:
        raise ValueError(f"{text} is not a percentage from 0 to 100.")
    if 0 < number < 1:
        raise ValueError(f"it is a percentage, so write {100 * number:g} for {100 * number:g}%.")
    return number


pass_mark_option = click.option(
    "--pass-mark", type=_percentage, metavar="PERCENT", help="Say whether each model passes a paper with marks."
)


def _price(_context: click.Context, _option: click.Parameter, text: str | None) -> dict[str, float] | None:
    from mathmark.models.spec import Price

    try:
        return Price.model_validate(text).model_dump() if text else None
    except ValueError:
        raise click.BadParameter("give dollars for a million input and output tokens, such as 0.15,0.60") from None


def _stops(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
    """A typed \\n is a line break, unless it begins a LaTeX command."""
    return tuple(re.sub(r"\\n(?![a-z])", "\n", text) for text in texts)


def _columns(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if any("=" not in pair for pair in pairs):
        raise click.BadParameter('write FIELD=HEADER, such as "question=Problem text"')
    return {field.strip(): header.strip() for field, _, header in (pair.partition("=") for pair in pairs)}


FILE = click.Path(dir_okay=False, path_type=Path)

run_argument = click.argument("wanted", metavar="[RUN]", required=False)
runs_argument = click.argument("wanted", metavar="[RUN]...", nargs=-1)
new_replies_option = click.option(
    "--new-replies", is_flag=True, default=None, help="Ask again even where the cache has a reply."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what it would do and cost; run and send nothing.")
trust_option = click.option(
    "--trust", is_flag=True, help="Agree to the addresses, keys and code that another person's pack or file names."
)
name_option = click.option("--name", metavar="TEXT", help="A name that stands for the run wherever RUN is asked for.")
tolerance_option = click.option("--tolerance", metavar="X", help="Accept numbers within 0.01, say, or within 1%.")
scorer_option = click.option(
    "--scorer",
    multiple=True,
    metavar="NAME",
    help="mathmark (default), exact, sympy, last-number, math-verify, model, model-if-undecided or "
    "file.py:function. Repeats.",
)
grader_option = click.option("--grader-model", metavar="PROVIDER/NAME", help="The model behind the model scorers.")
judge_option = click.option(
    "--judge",
    multiple=True,
    metavar="PROVIDER/NAME",
    help="A model that marks the reasoning. Repeat for a panel.",
)
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Score on this Dask cluster.")
join_option = click.option(
    "--join",
    type=click.Choice(["auto", "id", "row", "question"]),
    default="auto",
    help="How replies find their problems in --dataset.",
)

file_options = together(
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="FIELD=HEADER",
        callback=_columns,
        help="Map a column. Repeats.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--encoding", metavar="NAME", help="The file's encoding, if not UTF-8: cp1252, utf-16..."),
)

selection_options = together(
    click.option("--limit", type=_COUNT, metavar="N", help="A seeded sample of N problems from each data set."),
    click.option("--subject", multiple=True, metavar="S", help="Only this subject. Repeats."),
    click.option("--level", multiple=True, type=int, metavar="N", help="Only this level. Repeats."),
    click.option("--seed", type=int, metavar="N", help="Chooses the problems, not the replies; see --model-seed."),
    click.option(
        "--shuffle/--no-shuffle",
        default=None,
        help="With --no-shuffle, --limit takes the first problems.",
    ),
    click.option(
        "--balance",
        multiple=True,
        metavar="LABEL",
        help="Sample evenly over subject, level, length_level, problem_type or tier. Repeats.",
    ),
    click.option("--split", type=OpenChoice(["test", "train"]), help="The split of a named set or a hub data set."),
    click.option(
        "--strip-diagrams", is_flag=True, default=None, help="Ask problems without pictures or diagram source."
    ),
    click.option("--solutions", metavar="FILE", help="An exam paper's solutions, if they are in a file of their own."),
)

subject_options = together(
    click.option(
        "--model",
        multiple=True,
        metavar="PROVIDER/NAME",
        help=f"Providers: {', '.join(PROVIDERS)}. Repeats.",
    ),
    click.option(
        "--dataset",
        multiple=True,
        metavar="NAME|PATH",
        help="A named set (gsm8k, math500, aime26...), fresh, your own file, or "
        "hf:OWNER/NAME[:CONFIG[:SPLIT]][@REVISION]. Repeats.",
    ),
)

sampling_options = together(
    click.option("--temperature", type=click.FloatRange(min=0), metavar="T", help="Sent only if given."),
    click.option("--top-p", type=float, metavar="P", help="Sent only if given."),
    click.option("--max-tokens", type=_COUNT, metavar="N", help="The cap on a reply, reasoning included."),
    click.option("--reasoning-effort", metavar="LEVEL", help="Such as none, low or high."),
    click.option("--stop", multiple=True, metavar="TEXT", callback=_stops, help="End a reply before this. Repeats."),
    click.option("--extra", metavar="JSON", help="Further fields for each request, in the provider's own words."),
    click.option("--api", metavar="NAME", help="chat, responses, or completions for a base model."),
)

checkpoint_options = together(
    click.option("--revision", metavar="TEXT", help="Names the model's weights; each revision has its own cache."),
    click.option("--step", type=click.IntRange(min=0), metavar="N", help="The model's training step, for curves."),
    click.option("--model-tag", multiple=True, metavar="TAG", help="Such as the name of its training. Repeats."),
)

endpoint_options = together(
    click.option("--base-url", multiple=True, metavar="URL", help="The provider's endpoint. Repeat for replicas."),
    click.option("--api-key-env", metavar="VARIABLE", help="The environment variable that holds the key."),
    click.option("--deployment", metavar="NAME", help="Call an openai/ model on Azure, in this deployment."),
    click.option("--api-version", metavar="DATE", help="A dated version of Azure's API, in place of v1."),
    click.option("--project", metavar="ID", help="Call a gemini/ model on Vertex AI, in this project."),
    click.option("--location", metavar="REGION", help="The region of Vertex AI (global)."),
)

limit_options = together(
    click.option("--concurrency", type=_COUNT, metavar="N", help="Requests at once for each model (16; 2 for Ollama)."),
    click.option("--rpm", type=_RATE, metavar="N", help="Requests a minute for each model."),
    click.option("--tpm", type=_RATE, metavar="N", help="Tokens a minute for each model."),
    click.option("--timeout", type=_RATE, metavar="SECONDS", help="The longest silence in a request (600)."),
    click.option("--stream/--no-stream", default=None, help="Receive replies as they are written (on)."),
    click.option("--retries", type=click.IntRange(min=0), metavar="N", help="For one request's passing faults (6)."),
    click.option(
        "--budget", type=click.FloatRange(min=0), metavar="USD", help="The most that the whole run may spend."
    ),
    click.option("--price", metavar="IN,OUT", callback=_price, help="Dollars for a million tokens, where not known."),
    click.option(
        "--batch/--no-batch", default=None, help="Use the provider's batch API: half the price, within a day."
    ),
)

judge_price_option = click.option(
    "--judge-price",
    metavar="IN,OUT",
    callback=_price,
    help="As --price, for judges, grader and labeller alone.",
)
judge_account_options = together(
    click.option("--judge-base-url", metavar="URL", help="As --base-url, for judges, grader and labeller alone."),
    judge_price_option,
)

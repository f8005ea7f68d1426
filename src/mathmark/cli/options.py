"""The flags that are made from the settings' fields, and the other options that several commands share."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args, get_origin

import click

if TYPE_CHECKING:
    from mathmark.experiment.options import Option

FILE = click.Path(dir_okay=False, path_type=Path)
# Stands, in place of a command's headings, for every setting that a resume may change.
MAY_CHANGE = "may change"


class Flag(click.Option):
    """An option that `--help` lists under a heading."""

    def __init__(self, *arguments: Any, heading: str | None, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.heading = heading


class SettingsCommand(click.Command):
    """Its flags are made when it is used, so that the other commands start without loading the settings."""

    def __init__(self, *arguments: Any, kind: str, chosen: Sequence[str], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._kind, self._chosen = kind, chosen

    @cached_property
    def _flags(self) -> list[click.Parameter]:
        from mathmark.experiment import settings
        from mathmark.experiment.options import options_of

        options = filter(self._takes, options_of(getattr(settings, self._kind)))
        return list(map(_flag, sorted(options, key=lambda option: not option.info.is_required())))

    def _takes(self, option: "Option") -> bool:
        if MAY_CHANGE in self._chosen:
            return option.setting.role.may_change
        return not self._chosen or option.name in self._chosen or option.heading in self._chosen

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*self._flags, *super().get_params(ctx)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from mathmark.settings import Heading

        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        for heading in (None, *get_args(Heading)):
            listed = [each.get_help_record(ctx) for each in options if getattr(each, "heading", None) == heading]
            if listed:
                with formatter.section(heading or "Options"):
                    formatter.write_dl(list(filter(None, listed)))


def settings_command(
    *chosen: str, kind: str = "Experiment", name: str | None = None
) -> Callable[[Callable[..., Any]], click.Command]:
    """A command with the flags of this class in `experiment.settings`: all, or those `chosen` by heading or name."""
    return click.command(name, cls=SettingsCommand, kind=kind, chosen=chosen)


def _flag(option: "Option") -> Flag:
    from mathmark.settings import types_in

    setting, default, flag = option.setting, option.info.default, option.name.replace("_", "-")
    types = {get_origin(each) or each for each in types_in(option.info.annotation) if get_args(each) or each is bool}
    # A table is typed either as JSON, or as pairs that the setting parses.
    is_switch, repeats = bool in types, tuple in types or (dict in types and setting.parse is not None)
    can_be_off = is_switch and (default is not False or setting.role.may_change)
    usual = " (on)" if default is True else f" ({default})" if type(default) in (int, float, str) else ""

    def parse(_context: click.Context, _option: click.Parameter, typed: Any) -> Any:
        try:
            return typed if typed is None or typed == () else option.value_of(typed)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return Flag(
        [f"--{flag}/--no-{flag}" if can_be_off else f"--{flag}"],
        heading=None if option.is_common else option.heading,
        is_flag=is_switch or None,
        multiple=repeats,
        default=None,
        metavar=setting.metavar,
        callback=parse,
        help=f"{option.help}{usual}.{' Repeats.' if repeats else ''}",
    )


class OpenChoice(click.Choice[str]):
    """The usual values, and any other as it was typed."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return super().convert(value, param, ctx)
        except click.BadParameter:
            return str(value)

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return f"[{'|'.join(self.choices)}|...]"


def _percentage(text: str) -> float:
    if not 0 <= (number := float(text.strip().removesuffix("%"))) <= 100:
        raise ValueError(f"{text} is not a percentage from 0 to 100.")
    if 0 < number < 1:
        raise ValueError(f"it is a percentage, so write {100 * number:g} for {100 * number:g}%.")
    return number


pass_mark_option = click.option(
    "--pass-mark", type=_percentage, metavar="PERCENT", help="Say whether each model passes a paper with marks."
)
marks_option = click.option("--marks", is_flag=True, help="Take the mean share of each problem's marks, not accuracy.")
run_argument = click.argument("wanted", metavar="[RUN]", required=False)
runs_argument = click.argument("wanted", metavar="[RUN]...", nargs=-1)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what it would do and cost; run and send nothing.")
trust_option = click.option(
    "--trust", is_flag=True, help="Agree to the addresses, keys and code that another person's pack or file names."
)

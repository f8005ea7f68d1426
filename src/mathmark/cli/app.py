"""The list of commands, and how errors and warnings reach the terminal."""

import errno
import logging
from typing import Any

import click

from mathmark.cli import (
    calibrate,
    compare,
    demo,
    files,
    maintenance,
    marking,
    marks,
    overlap,
    reading,
    report,
    review,
    running,
    select,
    statistics,
    table,
    transcribing,
    unattended,
    upkeep,
    view,
)
from mathmark.cli.output import escape_what_cannot_be_encoded, note
from mathmark.cli.overwriting import keeping_its_inputs
from mathmark.errors import MathmarkError

_SECTIONS: dict[str, list[click.Command]] = {
    "Evaluate": [demo.demo, running.run, running.resume, running.import_, running.probe, transcribing.transcribe],
    "Mark": [marking.regrade, marking.judge, calibrate.calibrate, review.review, files.grade],
    "Look": [
        reading.runs,
        reading.leaderboard,
        table.table,
        marks.marks,
        reading.results,
        reading.errors,
        statistics.accuracy,
        statistics.scaling,
        compare.compare,
        view.view,
        report.report,
        report.export,
        reading.sql,
        files.problems,
        overlap.overlap,
        select.select,
    ],
    "Keep": [upkeep.tag, upkeep.rename, upkeep.delete, upkeep.pack, upkeep.unpack],
    "Operate": [unattended.serve, unattended.notify, maintenance.cache, maintenance.doctor],
}
_RESUME = "What was done is kept; a run continues with `mathmark resume`."


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        escape_what_cannot_be_encoded()
        return super().main(*arguments, **options)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{each.name:11}", each.get_short_help_str(100)) for each in commands])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MathmarkError as error:
            note(f"Error: {error}")
            ctx.exit(error.exit_code)
        except (KeyboardInterrupt, RuntimeError) as error:
            # DuckDB raises this in place of the KeyboardInterrupt.
            if isinstance(error, RuntimeError) and str(error) != "Query interrupted":
                raise
            has_work = self.commands.get(ctx.invoked_subcommand or "") in _SECTIONS["Evaluate"] + _SECTIONS["Mark"]
            note(f"\nStopped. {_RESUME}" if has_work else "\nStopped.")
            ctx.exit(1)
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            remedy = f" Make room on the disk. {_RESUME}" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
            note(f"Error: {error}.{remedy}")
            ctx.exit(1)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(f"{'Warning: ' if record.levelno >= logging.WARNING else ''}{record.getMessage()}")


@click.group(
    cls=_Commands,
    commands=[keeping_its_inputs(command) for commands in _SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Data is kept in MATHMARK_HOME (./data by default). Exit codes: 0 complete, 1 incomplete, 2 bad input.",
)
@click.version_option(package_name="mathmark", prog_name="mathmark")
def cli() -> None:
    """Measure how good a language model is at maths, and where it goes wrong.

    \b
    Examples:
      mathmark demo
      mathmark run --model openai/gpt-6-luna --dataset math500 --limit 50
    """


def log_to_terminal() -> None:
    logger = logging.getLogger("mathmark")
    logger.addHandler(_Notes())
    logger.setLevel(logging.INFO)
    logger.propagate = False

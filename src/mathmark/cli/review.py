"""Commands for people's verdicts."""

import getpass
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mathmark.cli import options as shared
from mathmark.cli.output import json_option, note, print_json, print_rows
from mathmark.errors import InputError
from mathmark.home import Home

if TYPE_CHECKING:
    from mathmark.warehouse.reviews import Review

_settle_option = click.option("--settle", is_flag=True, help="Let this verdict end any disagreement among reviewers.")
_run_option = click.option("--run", "wanted", metavar="RUN", help="The run, if not the newest.")
_note_option = click.option("--note", metavar="TEXT", help="Why.")
_reviewer_option = click.option(
    "--reviewer", default=getpass.getuser, metavar="NAME", help="Who you are, if not your login name."
)


@click.group()
def review() -> None:
    """Check verdicts, marks and references by hand, and override them.

    A reviewer's verdict overrides the grader's without erasing it, and survives a regrade.

    \b
    Example:
      mathmark review export --out review.xlsx
      mathmark review import review.xlsx --reviewer marker-1
    """


@review.command()
@shared.run_argument
@click.option("--out", type=shared.FILE, default="review.xlsx", show_default=True)
@click.option("--errors", type=click.IntRange(min=0), default=20, show_default=True, help="Errors to sample as well.")
@click.option("--proofs", type=click.IntRange(min=0), default=10, show_default=True, help="Accepted proofs to sample.")
@click.option("--seed", type=click.IntRange(-(10**14), 10**14), default=0, metavar="N", help="Chooses the sample.")
@click.option("--all", "everything", is_flag=True, help="Export every reply.")
@click.option(
    "--audit",
    type=click.IntRange(1, 10**9),
    metavar="N",
    help="Export N random replies instead, without their verdicts. Marking them corrects the machine's figures.",
)
@click.option("--dataset", metavar="NAME", help="Audit only this data set.")
@click.option("--model", metavar="NAME", help="Audit only this model.")
def export(
    wanted: str | None, out: Path, audit: int | None, dataset: str | None, model: str | None, **choices: Any
) -> None:
    """Write a run's doubtful rows, or a random sample for an audit, to a spreadsheet.

    \b
    Examples:
      mathmark review export --out review.xlsx --errors 50
      mathmark review export --out audit.xlsx --audit 100
    """
    from mathmark.analysis.caveats import caveats
    from mathmark.warehouse.queries import connect
    from mathmark.warehouse.review_sheet import export_audit, export_sheet
    from mathmark.warehouse.runs import find_run

    if choices["everything"] if audit else dataset or model:
        raise click.UsageError("--dataset and --model go with --audit, and --all does not.")
    home = Home.at()
    run = find_run(home, wanted)
    if audit:
        if not (
            count := export_audit(home, run.run_id, out, audit, seed=choices["seed"], dataset=dataset, model=model)
        ):
            of = " of that model and data set, as `mathmark accuracy` names them," if dataset or model else ""
            raise InputError(f"Run {run.run_id} has no reply{of} that is left to audit.")
        note(
            f"Wrote {count:,} random replies to {out}. Mark them from the top, skipping none: write correct or wrong "
            f"under `verdict`, and a proof's marks under `marks`. Then: mathmark review import {out}"
        )
        return
    with connect(home) as connection:
        caveat = caveats(connection, [run]).get(run.run_id)
    if count := export_sheet(home, run.run_id, out, caveat=caveat, **choices):
        note(
            f"Wrote {count:,} rows to {out}. Write correct or wrong under `verdict`, and any part marks under "
            f"`marks`. Then: mathmark review import {out}"
        )
    else:
        note("No verdict is in doubt, so nothing was written. --all exports every reply.")


@shared.settings_command("Files", name="import")
@click.argument("file")
@click.option("--reviewer", metavar="NAME", help="Who gave the verdicts, where the sheet does not say.")
@_settle_option
def import_(reviewer: str | None, settle: bool, **options: Any) -> None:
    """Take in the verdicts and marks of a filled spreadsheet.

    \b
    Example:
      mathmark review import review.xlsx --reviewer marker-1
    """
    from mathmark.experiment.options import take_file
    from mathmark.warehouse.review_sheet import read_sheet

    _record(read_sheet(take_file(options), reviewer), settle)


review.add_command(import_)


@review.command(name="set")
@click.argument("response_id")
@click.argument("verdict", required=False, type=click.Choice(["correct", "wrong"], case_sensitive=False))
@click.option("--marks", type=float, metavar="N", help="The marks that the reply earns, of its problem's.")
@_run_option
@_reviewer_option
@_note_option
@_settle_option
def set_(response_id: str, verdict: str | None, marks: float | None, settle: bool, **given: Any) -> None:
    """Give one reply a verdict, marks or both, by the id that `mathmark results` shows.

    Without --marks, agreeing leaves the marks as they are, and disagreeing gives all of them or none.

    \b
    Example:
      mathmark review set r3fa85f6457174c2 wrong --marks 3 --reviewer marker-1 --note "right method"
    """
    if verdict is None and marks is None:
        raise click.UsageError("Give a verdict (correct or wrong), --marks N, or both.")
    _record_one(response_id, settle, correct=verdict and verdict == "correct", marks=marks, **given)


@review.command()
@click.argument("response_id")
@_run_option
@_reviewer_option
def undo(response_id: str, **given: Any) -> None:
    """Take back a reviewer's last review of a reply.

    Their review before that one stands again, if there is one.

    \b
    Example:
      mathmark review undo r3fa85f6457174c2 --reviewer marker-1
    """
    _record_one(response_id, False, correct=None, note=None, undo=True, **given)


@review.command()
@click.argument("source", metavar="FROM_RUN")
@click.option("--to", "wanted", metavar="RUN", help="The run that gets them, if not the newest.")
def carry(source: str, wanted: str | None) -> None:
    """Copy a run's reviews to another run, wherever the reply is identical.

    The problem, its reference, scheme and marks must be the same too.

    \b
    Example:
      mathmark review carry first-try --to second-try
    """
    from mathmark.warehouse.carrying import CARRIED, carry_reviews
    from mathmark.warehouse.runs import find_run

    home = Home.at()
    target = find_run(home, wanted).run_id
    with _telling_what_changed([target]):
        counts = carry_reviews(home, find_run(home, source).run_id, target)
        note(f"Reviews carried to run {target}: {counts.pop(CARRIED, 0):,}.")
        for reason, count in counts.most_common():
            note(f"Not carried, since {reason}: {count:,}.")


@review.command(context_settings={"ignore_unknown_options": True})
@click.argument("problem")
@click.argument("answer", required=False)
@click.option("--undo", is_flag=True, help="Take back the problem's last correction.")
@click.option("--dataset", metavar="NAME", help="The problem's data set, if the run has several.")
@_run_option
@_reviewer_option
@_note_option
@shared.trust_option
def reference(problem: str, answer: str | None, undo: bool, wanted: str | None, trust: bool, **given: Any) -> None:
    """Correct a problem's reference in a stored run, and grade its replies again.

    PROBLEM is the paper's label for it, "row 7", or the id of a reply to it. The run's models are not called.

    \b
    Example:
      mathmark review reference 1b "27/4" --reviewer marker-1 --note "the key had 27/2"
    """
    if undo == (answer is not None):
        raise click.UsageError("Give either the right answer or --undo.")
    # Unknown options are let through so that an answer can be negative.
    if answer and re.fullmatch(r"--[a-z][-a-z]+", answer):
        raise click.NoSuchOption(answer)

    from mathmark.analysis.listings import problem_standing
    from mathmark.cli.summaries import finish
    from mathmark.flows import launch
    from mathmark.warehouse.references import correction_of, find_problem
    from mathmark.warehouse.runs import find_run
    from mathmark.warehouse.store import RunStore

    home = Home.at()
    run = find_run(home, wanted)
    found = find_problem(home, run.run_id, problem, given.pop("dataset"))
    correction = correction_of(RunStore(home, run.run_id), found, answer, **given)
    own = (run.run_id, found["dataset"], found["problem_id"])
    before = problem_standing(home, *own)
    summary = launch.correct_reference(home, run.run_id, correction, trust=trust)
    after = problem_standing(home, *own)
    note(
        f"The reference of problem {found['label']} was {before['reference'] or 'missing'}, and is "
        f"{after['reference'] or 'missing'}. Right replies: {before['right']:,} before, {after['right']:,} now, "
        f"of {after['replies']:,}."
    )
    if after["reviewed"]:
        note(
            f"Reviewers' verdicts still stand on {after['reviewed']:,} of them; `mathmark review undo` takes one back."
        )
    if run.settings.get("judges"):
        note(
            "A judge's marks count only under the reference that it saw. To renew them, paying for this question "
            f"alone: mathmark judge {run.run_id}"
        )
    finish(summary, as_json=False)


@review.command()
@json_option
def conflicts(as_json: bool) -> None:
    """List the replies on which reviewers still disagree.

    \b
    Example:
      mathmark review conflicts
    """
    from mathmark.warehouse.queries import query

    rows = query("FROM review_conflicts ORDER BY ALL")
    print_json(rows) if as_json else print_rows(rows)
    note("Settle each with `mathmark review set ... --settle`." if rows else "No reviewers disagree.")


def _record_one(response_id: str, settle: bool, wanted: str | None, **given: Any) -> None:
    from mathmark.analysis.listings import reply_standing
    from mathmark.warehouse.reviews import Review
    from mathmark.warehouse.runs import find_run

    run_id = find_run(Home.at(), wanted).run_id
    _record([Review(run_id, response_id, place="RESPONSE_ID", **given)], settle)
    row = reply_standing(Home.at(), run_id, response_id)
    print_rows([{key: value for key, value in row.items() if value is not None or "marks" not in key}])


def _record(reviews: Sequence["Review"], settle: bool) -> None:
    from mathmark.warehouse.reviews import record_reviews

    undone = sum(each.undo for each in reviews)
    with _telling_what_changed(list(dict.fromkeys(each.run_id for each in reviews))):
        record_reviews(Home.at(), reviews, settles=settle)
        counts = {"Verdicts recorded": len(reviews) - undone, "Reviews undone": undone}
        note(" ".join(f"{what}: {count:,}." for what, count in counts.items() if count))


@contextmanager
def _telling_what_changed(run_ids: Sequence[str]) -> Iterator[None]:
    """Around a change to these runs' reviews: renew their reports, and name each mark on a paper that moved."""
    from mathmark.analysis.audits import audit_text, audits_of
    from mathmark.analysis.entries import Entry
    from mathmark.analysis.listings import disputed_replies
    from mathmark.analysis.marks import mark_text, papers_of
    from mathmark.stages.summary import write_outputs
    from mathmark.warehouse.queries import connect
    from mathmark.warehouse.runs import find_run

    home = Home.at()

    def marks() -> dict[Entry, str]:
        with connect(home) as connection:
            return {Entry.of(row): mark_text(row) for run_id in run_ids for row in papers_of(connection, run_id)}

    before = marks()
    yield
    after = marks()
    for entry, mark in after.items():
        if mark != before.get(entry, mark):
            note(f"The mark of {entry.model} on {entry.dataset} ({entry.strategy}) was {before[entry]}, and is {mark}.")
    if after and after == before:
        note("No paper's mark changed.")
    with connect(home) as connection:
        for entry, audit in audits_of(connection, run_ids).items():
            note(audit_text(f"{entry.model} on {entry.dataset} ({entry.strategy})", audit))
    for run_id in run_ids:
        note(f"Report: {write_outputs(home, find_run(home, run_id)).report}")
    if disputed := disputed_replies(home, run_ids):
        note(f"Reviewers disagree on {disputed:,}. No review of a disputed reply counts: mathmark review conflicts")

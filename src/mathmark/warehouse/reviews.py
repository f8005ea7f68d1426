"""Record people's verdicts and marks. Nothing is erased: a change or an undo is one more row."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.warehouse.queries import connect, fetch
from mathmark.warehouse.runs import new_run_id
from mathmark.warehouse.store import RunStore

Row = dict[str, Any]

_STANDING = """
    SELECT
        response_id, coalesce(problems.marks, nullif(bonus_marks, 0)) AS available, review.marks, review.all_or_none,
        review.agreed_marks, review.correct IS NOT NULL AS overridden, outcome,
        dataset IN (SELECT dataset FROM marked_sets WHERE run_id = $run) AS by_marks,
        verdict_before_review(outcome, sure, answer_passed, proof_passed) AS before_review,
        coalesce(review.correct, before_review) AS correct
    FROM (FROM responses WHERE run_id = $run AND response_id IN (SELECT unnest($ids)) AND error IS NULL)
    LEFT JOIN (FROM problems WHERE run_id = $run) AS problems USING (dataset, problem_id)
    LEFT JOIN (FROM current_verdicts WHERE run_id = $run AND is_main AND response_id IN (SELECT unnest($ids)))
        USING (response_id)
    LEFT JOIN (FROM panel_outcomes WHERE run_id = $run) USING (response_id)
    LEFT JOIN (FROM overrides WHERE run_id = $run) AS review USING (response_id)
"""
_MARKS = """
    SELECT response_id, marks_before_review FROM reply_marks
    WHERE run_id = $run AND response_id IN (SELECT unnest($ids))
"""
_HISTORY = """
    SELECT * EXCLUDE (reviewed_at) FROM reviews
    WHERE run_id = $run AND response_id IN (SELECT unnest($ids)) ORDER BY reviewed_at
"""


@dataclass(frozen=True)
class Review:
    run_id: str
    response_id: str
    reviewer: str
    # With None, `marks` are given, and the verdict stays unless they decide a proof's.
    correct: bool | None
    # With None, the reviewer's earlier note stays, unless the review turns their verdict.
    note: str | None
    # Where it was given, for messages.
    place: str
    # With None, a verdict that agrees leaves the marks alone, and one that differs gives all or none.
    marks: float | None = None
    # Take back this reviewer's last review of the reply, so that the one before it, if any, stands again.
    undo: bool = False
    # The seed of the audit that drew the reply, and hid the machine's verdict.
    audit_seed: int | None = None


def record_reviews(home: Home, reviews: Sequence[Review], *, settles: bool) -> list[str]:
    """Store them all or none, and return the runs that they touch."""
    by_run: dict[str, dict[tuple[str, str], Review]] = defaultdict(dict)
    for review in reviews:
        earlier = by_run[review.run_id].setdefault((review.response_id, review.reviewer.lower()), review)
        if (earlier.correct, earlier.marks, earlier.undo) != (review.correct, review.marks, review.undo):
            raise InputError(f"{review.place} contradicts {earlier.place}, by the same reviewer. Keep one of them.")
    rows = {run_id: list(_rows(home, run_id, list(given.values()), settles)) for run_id, given in by_run.items()}
    now = {"reviewed_at": datetime.now(UTC)}
    for run_id, own in rows.items():
        RunStore(home, run_id).publish("reviews", new_run_id(), (row | now for row in own))
    return list(by_run)


def _rows(home: Home, run_id: str, reviews: Sequence[Review], settles: bool) -> Iterator[Row]:
    chosen = {"run": run_id, "ids": [review.response_id for review in reviews]}
    with connect(home) as connection:
        replies = {row["response_id"]: row for row in fetch(connection, _STANDING, chosen)}
        if any(reply["available"] is not None for reply in replies.values()):
            for row in fetch(connection, _MARKS, chosen):
                replies.get(row["response_id"], {}).update(row)
        histories = defaultdict(list)
        for row in fetch(connection, _HISTORY, chosen):
            histories[row["response_id"], row["reviewer"].lower()].append(row)
    for review in reviews:
        if review.response_id not in replies:
            raise InputError(
                f"{review.place}: run {run_id!r} in {home.root} has no reply {review.response_id!r}. "
                "Use the ids as `mathmark results` or `mathmark review export` gives them."
            )
        own = not_undone(histories[review.response_id, review.reviewer.lower()])
        if review.undo:
            yield _undoing(review, own)
        else:
            yield _giving(review, replies[review.response_id], own, settles)


def not_undone(history: Iterable[Row]) -> list[Row]:
    """The rows that still stand, of a history in which each row that `undoes` takes back the last of the others."""
    standing: list[Row] = []
    for row in history:
        standing = standing[:-1] if row["undoes"] else [*standing, row]
    return standing


def _undoing(review: Review, own: Sequence[Row]) -> Row:
    if not own:
        raise InputError(f"{review.place}: {review.reviewer} has no review of reply {review.response_id} to undo.")
    nothing = {"response_id": review.response_id, "reviewer": review.reviewer, "settles": False, "all_or_none": False}
    return (own[-2] if len(own) > 1 else nothing) | {"undoes": True}


def _giving(review: Review, reply: Row, own: Sequence[Row], settles: bool) -> Row:
    _check_marks(review, reply["available"])
    if review.correct is None and review.marks is None:
        raise InputError(f"{review.place} gives neither a verdict nor marks.")
    last = own[-1] if own else {}
    if review.audit_seed is not None:
        review = _without_the_machine(review, reply, last)
    correct = _verdict_of_marks(review, reply, last) if review.correct is None else review.correct
    keeps_note = review.note is None and review.correct in (None, last.get("correct"))
    row = vars(review) | _meaning(correct, reply)
    row |= {
        "correct": correct,
        "settles": settles,
        "note": last.get("note") if keeps_note else review.note or None,
        # To correct a slip does not take the reply out of the audit.
        "audit_seed": last.get("audit_seed") if review.audit_seed is None else review.audit_seed,
    }
    # Agreeing changes no marks, so a review that takes another's place keeps the marks that the other gave.
    for replaced in [*[reply] * (settles and reply["overridden"]), *own[-1:]]:
        if review.marks is None and replaced["correct"] == correct:
            return row | {key: replaced[key] for key in ("marks", "all_or_none", "agreed_marks")}
    return row


def _without_the_machine(review: Review, reply: Row, last: Row) -> Review:
    """An audit's review must give the reply's score by itself, since agreeing would keep the machine's."""
    if reply["by_marks"] and reply["available"] and review.marks is None:
        repeats = last.get("audit_seed") is not None and last["correct"] == review.correct
        return replace(review, marks=last["marks"] if repeats else reply["available"] if review.correct else 0.0)
    if not reply["by_marks"] and review.correct is None:
        raise InputError(f"{review.place}: the audit is of final answers, so say whether this one is right or wrong.")
    return review


def _verdict_of_marks(review: Review, reply: Row, last: Row) -> bool:
    """A proof is right with all the marks and wrong with none. Otherwise the verdict that stands is kept."""
    standing = last.get("correct", reply["correct"])
    if reply["outcome"] == "ungradable":
        if review.marks in (0, reply["available"]):
            return bool(review.marks)
        if last.get("marks") in (0, reply["available"]):
            standing = reply["before_review"]
    return review.marks == reply["available"] if standing is None else standing


def _meaning(correct: bool, reply: Row) -> Row:
    """What the verdict does to the marks is fixed now, so that no regrade or further judge changes it."""
    if correct == reply["before_review"]:
        return {"all_or_none": False, "agreed_marks": reply.get("marks_before_review")}
    # To decide an answer says nothing of its working, which a judge may yet mark.
    return {"all_or_none": reply["before_review"] is not None or reply["outcome"] == "ungradable"}


def _check_marks(review: Review, available: float | None) -> None:
    if review.marks is None:
        return
    if available is None:
        raise InputError(f"{review.place}: this problem carries no marks, so give it a verdict alone.")
    if not 0 <= review.marks <= available:
        raise InputError(
            f"{review.place}: this problem is out of {available:g}, so it cannot get {review.marks:g} marks. "
            f"Give a number from 0 to {available:g}."
        )

"""The marked scripts of a run, for a moderator to read or print: one HTML file that needs no network."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from mathmark.analysis.entries import Entry, Row
from mathmark.analysis.marks import amount, mark_text, part_label
from mathmark.errors import InputError
from mathmark.report.html import STYLES, static_text, write_page
from mathmark.report.libraries import library
from mathmark.report.pictures import embedded_pictures
from mathmark.report.replies import HEAD_COLUMNS, criteria_of, whole_rows
from mathmark.report.sections.marks import marks
from mathmark.report.source import Source
from mathmark.warehouse.queries import execute
from mathmark.warehouse.texts import reply_texts

MAX_REPLIES = 5_000

_CHOSEN = f"""
    CREATE OR REPLACE TEMP TABLE chosen AS
    SELECT {HEAD_COLUMNS}, sure FROM results
    WHERE attempt = 0 AND coalesce(marks, bonus_marks) IS NOT NULL AND coalesce(sample = $1, true)
"""
_PARTS = "FROM current_problems WHERE run_id = $1 AND coalesce(marks, bonus_marks) IS NOT NULL ORDER BY source_row"
_SITTINGS = """
    SELECT sitting.*, paper.marks_available,
        round(paper.marks_available - sitting.marks_awarded - marks_lost, 6) AS marks_open
    FROM sample_marks AS sitting JOIN paper_marks AS paper USING (run_id, model, dataset, strategy)
    WHERE run_id = $1 ORDER BY sample
"""
_UNCOUNTED = "FROM choice_marks WHERE run_id = $1 AND NOT counted"
_REVIEWS = "FROM current_reviews WHERE run_id = $1 ORDER BY reviewed_at"


def write_script(source: Source, out: Path, sample: int | None) -> None:
    """`source` is one run's, from `opened`. With `sample`, only that sitting's scripts are written."""
    [run_id] = source.run_ids
    [(count,)] = execute(source.connection, _CHOSEN, [sample]).fetchall()
    if not count:
        raise InputError(f"Run {run_id} has no sitting {(sample or 0) + 1}.")
    if count > MAX_REPLIES:
        raise InputError(
            f"The scripts would hold {count:,} replies, and the limit is {MAX_REPLIES:,}. "
            "Choose one sitting with --sitting N, or read them with `mathmark view`."
        )
    parts = source.fetch(_PARTS)
    scripts = [static_text("page.js"), static_text("maths.js"), library("mathjax"), static_text("script.js")]
    pictures = embedded_pictures(source.home, ({"images": part["images"] or ()} for part in parts))
    values = {"summary": marks(source), "sittings": list(_sittings(source, run_id, parts)), "pictures": pictures}
    write_page(source, out, "script.html", scripts, (*STYLES, "script.css"), amount=amount, **values)


def _sittings(source: Source, run_id: str, parts: list[Row]) -> Iterator[Row]:
    reviews = defaultdict(list)
    for review in source.fetch(_REVIEWS):
        reviews[review["response_id"]].append(review)
    replies: dict[tuple[Entry, int], dict[str, Row]] = defaultdict(dict)
    for row in whole_rows(source.connection, run_id, partial(reply_texts, source.home, run_id), source.has):
        replies[Entry.of(row), row["sample"]][row["problem_id"]] = row | {"reviews": reviews[row["response_id"]]}
    uncounted = {
        (Entry.of(row), row["sample"], row["choice_group"], row["question_label"]) for row in source.fetch(_UNCOUNTED)
    }
    for sitting in source.labelled(source.fetch(_SITTINGS)):
        if own := replies.get(key := (Entry.of(sitting), sitting["sample"])):
            answers, stem = [], None
            for part in (part for part in parts if part["dataset"] == sitting["dataset"]):
                is_counted = (*key, part["choice_group"], part["question_label"]) not in uncounted
                shown = {"label": _heading(part), "is_counted": is_counted, "shows_stem": part["stem"] != stem}
                answers.append(part | shown | _marked(own.get(part["problem_id"]), part))
                stem = part["stem"]
            yield sitting | {"mark": mark_text(sitting), "answers": answers}


def _heading(part: Row) -> str:
    label = part_label(part)
    return f"Question {label}" if label[0].isdecimal() else label[0].upper() + label[1:]


def _marked(reply: Row | None, part: Mapping[str, float]) -> Row:
    available = part["marks"] or part["bonus_marks"] or 0
    unmarked = {"marks_awarded": 0, "marks_open": available, "marks_from": "open"}
    earned = next(iter(reply["reply_marks"]), unmarked) if reply else unmarked
    judges = [
        each | {"lines": criteria_of(each)}
        for each in (reply["judgements"] if reply else ())
        if each["status"] == "judged"
    ]
    mark = mark_text(earned | {"marks_available": available})
    return {"reply": reply, "mark": mark, "marks_from": earned["marks_from"], "judges": judges}

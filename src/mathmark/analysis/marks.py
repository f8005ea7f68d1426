"""A paper's marks: the total, each question and part, whether it passes, and what must be said beside it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from mathmark.analysis.entries import Entry, Row
from mathmark.analysis.formats import counted
from mathmark.datasets.questions import question_number, questions_of
from mathmark.warehouse.queries import fetch
from mathmark.warehouse.runs import Run

AMOUNTS = ("marks_awarded", "marks_open", "marks_available")

# Sums of thirds and tenths must not fail a paper that is exactly on the pass mark.
_SLACK = 1e-9
_PAPERS = """
    SELECT dataset, count(*) - count(coalesce(marks, bonus_marks)) AS without_marks, count(bonus_marks) AS bonus
    FROM problems
    WHERE run_id = $1 GROUP BY dataset HAVING sum(marks) > 0 ORDER BY dataset
"""
_BY_PART = """
    SELECT *, false AS bonus FROM question_marks WHERE run_id = $1
    UNION ALL SELECT *, true FROM bonus_question_marks WHERE run_id = $1
    ORDER BY bonus
"""
_BY_SAMPLE = "FROM sample_marks WHERE run_id = $1 ORDER BY sample"
_BY_REPLY = """
    SELECT model, dataset, strategy, problem_id, sample, marks_awarded FROM reply_marks
    WHERE run_id = $1 AND attempt = 0 AND marks_from <> 'open'
"""
_SOURCES = """
    SELECT
        count(*) FILTER (marks_from = 'judge') AS judged,
        count(*) FILTER (marks_from = 'answer') AS by_answer,
        count(*) FILTER (marks_from = 'answer' AND NOT sure) AS unsure,
        sum(marks_available) FILTER (marks_from = 'answer' AND NOT sure) AS unsure_marks,
        count(*) FILTER (
            marks_from = 'open' AND NOT call_failed
            AND response_id NOT IN (SELECT response_id FROM review_conflicts WHERE run_id = $1)
        ) AS unmarked,
        count(*) FILTER (all_or_none AND marks_awarded <> marks_before_review AND agrees) AS all_or_none
    FROM reply_marks
    LEFT JOIN (
        SELECT response_id, all_or_none AND marks IS NULL AS all_or_none,
            correct = verdict_before_review(outcome, sure, answer_passed, proof_passed) AS agrees
        FROM (FROM current_verdicts WHERE run_id = $1 AND is_main)
        JOIN overrides USING (run_id, response_id) JOIN panel_outcomes USING (run_id, response_id)
    ) USING (response_id)
    WHERE run_id = $1 AND attempt = 0
"""
# Today's prompt for a scheme adds to the two words of format 1's version.
_BY_FORMAT_1 = r"""
    SELECT count(DISTINCT response_id) AS replies
    FROM (FROM judgements WHERE run_id = $1 AND status = 'judged' AND regexp_full_match(judge_version, '\w+-\w+'))
    JOIN responses USING (run_id, response_id) JOIN problems USING (run_id, dataset, problem_id)
    WHERE attempt = 0 AND rubric IS NOT NULL AND marks > 0
"""
_HENCE = r"""
    SELECT 1 FROM problems WHERE run_id = $1 AND stem_id <> problem_id
        AND regexp_matches(question, '(?i)\b(hence|deduce|your (answer|result)s?)\b')
    LIMIT 1
"""
_CHOICES = """
    SELECT choice_group, count(*) FILTER (source_row IS NULL) AS unasked FROM choice_questions
    WHERE run_id = $1 AND dataset = $2 GROUP BY choice_group ORDER BY min(source_row), choice_group
"""
_SET_ASIDE = """
    SELECT count(*) AS rows, count(*) FILTER (reason LIKE 'duplicate of row%') AS repeats
    FROM rejected_rows WHERE run_id = $1 AND source = $2
"""


@dataclass(frozen=True)
class Marks:
    """One run's marks. `papers` are rows of `paper_marks`, the best of each data set first."""

    papers: list[Row]
    questions: Mapping[Entry, list[Row]]
    notes: list[str]


def papers_of(connection: DuckDBPyConnection, run_id: str) -> list[Row]:
    """A run whose problems carry no marks costs one look at them, and none at its replies."""
    order = "ORDER BY dataset, marks_awarded DESC, model, strategy"
    sql = f"FROM paper_marks WHERE run_id = $1 AND marks_available > 0 {order}"
    return fetch(connection, sql, [run_id]) if fetch(connection, _PAPERS, [run_id]) else []


def run_marks(connection: DuckDBPyConnection, run: Run, pass_mark: float | None) -> Marks | None:
    """None if no problem carries marks."""
    papers = papers_of(connection, run.run_id)
    if not papers:
        return None
    notes: list[str] = []
    for dataset in fetch(connection, _PAPERS, [run.run_id]):
        if paper := next((each for each in papers if each["dataset"] == dataset["dataset"]), None):
            notes += _about_the_total(connection, run, paper, dataset)
    papers = papers if pass_mark is None else _with_results(connection, papers, pass_mark)
    return Marks(papers, _by_question(connection, run.run_id), [*notes, *_about_the_marking(connection, run)])


def _by_question(connection: DuckDBPyConnection, run_id: str) -> dict[Entry, list[Row]]:
    """In the paper's order, a row for each question, and after one that has several parts a row for each of them.

    Bonus questions come last.
    """
    parts = defaultdict(list)
    given: dict[tuple[Entry, str], dict[int, float]] = defaultdict(dict)
    for row in fetch(connection, _BY_PART, [run_id]):
        parts[Entry.of(row), row["bonus"]].append(row)
    for row in fetch(connection, _BY_REPLY, [run_id]):
        given[Entry.of(row | {"run_id": run_id}), row["problem_id"]][row["sample"]] = row["marks_awarded"]
    rows = defaultdict(list)
    for (entry, _), own in parts.items():
        for question in questions_of(own, _place):
            labels = list(map(part_label, question))
            samples = [given[entry, part["problem_id"]] for part in question]
            if len(question) == 1:
                rows[entry].append(_line(labels[0], None, question, samples))
                continue
            number = question[0]["question_label"] or question_number(question[0]["source_id"])
            number = number or f"{labels[0]} to {labels[-1]}"
            rows[entry].append(_line(number, None, question, samples))
            rows[entry] += [
                _line(number, label, [part], [marks])
                for label, part, marks in zip(labels, question, samples, strict=True)
            ]
    return rows


def _with_results(connection: DuckDBPyConnection, papers: Sequence[Row], pass_mark: float) -> list[Row]:
    """Whether each mean mark passes, and how many of the samples do. It is open while open marks could decide."""
    sittings = defaultdict(list)
    for row in fetch(connection, _BY_SAMPLE, [papers[0]["run_id"]]):
        sittings[Entry.of(row)].append(row)
    judged = []
    for paper in papers:
        total = paper["marks_available"]
        needed = total * pass_mark / 100
        results = [
            _result(each["marks_awarded"], total - each["marks_lost"], needed) for each in sittings[Entry.of(paper)]
        ]
        result = _result(paper["marks_awarded"], paper["marks_awarded"] + paper["marks_open"], needed)
        counts = {"samples_passed": results.count("pass"), "samples_failed": results.count("fail")}
        judged.append(paper | {"pass_mark": pass_mark, "result": result} | counts)
    return judged


def sheet_rows(marks: Marks, shared: Row) -> list[Row]:
    """`level` tells totals from their parts, so that a filter on it gives rows that add up."""

    def level(line: Row) -> str:
        return ("bonus " if line["bonus"] else "") + ("part" if line["part"] else "question")

    rows = []
    for paper in marks.papers:
        entry = Entry.of(paper)
        rows.append(entry._asdict() | {"level": "paper", "question": None, "part": None} | paper | shared)
        rows += [
            entry._asdict() | {"level": level(line), "partial": paper["partial"]} | line | shared
            for line in marks.questions[entry]
        ]
    return rows


def part_label(part: Row) -> str:
    return part["source_id"] or f"row {part['source_row']}"


def amount(marks: float) -> str:
    return f"{marks:,.2f}".rstrip("0").rstrip(".")


def mark_text(row: Row) -> str:
    """Such as 28/50, or 14/50 with 20 open. What nobody has marked is never written as 0."""
    awarded, still_open, available = (amount(row[key]) for key in AMOUNTS)
    if not row["marks_open"]:
        return f"{awarded}/{available}"
    return f"{available} open" if still_open == available else f"{awarded}/{available}, {still_open} open"


def _place(part: Row) -> tuple[int, str, str | None]:
    if part["question_label"]:
        return part["source_row"], f"{part['choice_group']} {part['question_label']}", None
    return part["source_row"], part["stem_id"], part["source_id"]


def _result(least: float, most: float, needed: float) -> str:
    return "pass" if least >= needed - _SLACK else "fail" if most < needed - _SLACK else "open"


def _line(question: str, part: str | None, parts: Sequence[Row], given: Sequence[dict[int, float]]) -> Row:
    """`given` has each part's marks by sample. The spread is over the samples in which all of them are marked."""
    totals = [sum(marks[sample] for marks in given) for sample in set(given[0]).intersection(*given)]
    return (
        {"question": question, "part": part, "bonus": parts[0]["bonus"]}
        | {key: sum(each[key] for each in parts) for key in AMOUNTS}
        | {"samples": max(each["samples"] for each in parts), "whole_samples": len(totals)}
        | {"marks_low": min(totals, default=None), "marks_high": max(totals, default=None)}
    )


def _about_the_total(connection: DuckDBPyConnection, run: Run, paper: Row, problems: Row) -> Iterator[str]:
    name, total = paper["dataset"], amount(paper["marks_available"])
    [aside] = fetch(connection, _SET_ASIDE, [run.run_id, name])
    for rule in fetch(connection, _CHOICES, [run.run_id, name]):
        unasked = f" The run lacks {rule['unasked']} of them, and what those could add is open."
        best = rule["choice_group"].replace(" of ", " of questions ", 1)
        yield (
            f"Each sitting of {name} counts only its {best}, so the questions' marks do not add up to "
            f"the paper's.{unasked if rule['unasked'] else ''}"
        )
    if paper["marks_unasked"]:
        why = "have no reply in the imported file" if run.kind == "import" else "were not selected for this run"
        unasked = amount(paper["marks_unasked"])
        yield f"Of the {total} marks of {name}, {unasked} are for problems that {why}, and are open."
    if paper["marks_set_aside"]:
        yield (
            f"Of the {total} marks of {name}, {amount(paper['marks_set_aside'])} are on rows that were set aside, and "
            "are open. See `mathmark errors --rejected`."
        )
    if paper["marks_unasked"] is None:
        selection = run.protocol.get("selection", {})
        selected = any(selection.get(key) for key in ("limit", "subjects", "levels", "balance"))
        if run.kind == "import" or selected or aside["rows"]:
            remedy = "Import it with `--dataset PAPER`" if run.kind == "import" else "Repeat the run, from the cache,"
            yield (
                f"The total of {total} for {name} is that of the problems in this run, and the paper may have more. "
                f"{remedy} to count the rest."
            )
    elif aside["repeats"]:
        yield f"The total of {name} leaves out {counted(aside['repeats'], 'row')} repeating an earlier one."
    if problems["without_marks"]:
        yield f"The total of {name} leaves out {counted(problems['without_marks'], 'problem')} with no marks."
    if problems["bonus"]:
        yield f"The mark and the total of {name} leave out {counted(problems['bonus'], 'bonus problem')}."


def _about_the_marking(connection: DuckDBPyConnection, run: Run) -> Iterator[str]:
    [count] = fetch(connection, _SOURCES, [run.run_id])
    judge_them = f"`mathmark judge {run.run_id}{'' if run.settings.get('judges') else ' --judge PROVIDER/NAME'}`"
    if run.is_partial:
        yield "These marks are partial: the marks of missing replies are open."
    strategies = (run.protocol.get("strategies") or {}).values()
    if (
        strategies
        and not any(each.get("parts_together") for each in strategies)
        and fetch(connection, _HENCE, [run.run_id])
    ):
        yield 'Each part was asked alone. With `--parts-together`, "hence" can use the model\'s own earlier result.'
    if count["judged"]:
        yield f"A model, as judge, gave the marks of {counted(count['judged'], 'reply', 'replies')}."
        if outdated := fetch(connection, _BY_FORMAT_1, [run.run_id])[0]["replies"]:
            yield (
                f"An earlier version's prompt marked {outdated:,} of those, with no criteria and no follow-through. "
                f"To pay for new marks, add `--renew` to {judge_them}."
            )
    if count["by_answer"]:
        yield (
            f"The final answer alone decided {counted(count['by_answer'], 'reply', 'replies')}: "
            "all the marks or none, with none for method."
        )
    if count["unsure"]:
        yield (
            f"The grader is not sure of {count['unsure']:,} of those, worth {amount(count['unsure_marks'])} marks "
            "in all. Check them with `mathmark review export`."
        )
    if count["unmarked"]:
        yield (
            f"Nobody has marked {counted(count['unmarked'], 'reply', 'replies')} yet. "
            f"Use {judge_them}, or `mathmark review export`."
        )
    if count["all_or_none"]:
        yield (
            "Reviews from an earlier version, or from before the verdict changed, give all the marks or none. They "
            f"replace the judge's part marks on {counted(count['all_or_none'], 'reply', 'replies')}. "
            "Use `mathmark review undo`, or give `--marks`."
        )

"""The mark on a paper, where problems carry marks."""

import logging
from collections.abc import Sequence
from functools import partial

from mathmark.analysis.entries import Entry, Row
from mathmark.analysis.marks import (
    amount,
    by_question,
    line_name,
    mark_text,
    passes_text,
    percent_text,
    result_text,
    spread_text,
    with_results,
)
from mathmark.report.content import Cell, Column, Section, Table, number, text
from mathmark.report.source import Source

logger = logging.getLogger(__name__)

_SPREAD = "the lowest and highest of the samples"
_FOLD_OVER_ROWS = 60


def marks(source: Source) -> Section | None:
    found = source.marks
    papers = source.labelled([paper for each in found.values() for paper in _judged(source, each.papers)])
    if not papers:
        if source.pass_mark is not None:
            logger.warning("No problem here carries marks, so the pass mark is not used.")
        return None
    papers.sort(key=lambda paper: (paper["dataset"], -paper["marks_awarded"]))
    notes = list(dict.fromkeys(note for each in found.values() for note in each.notes))
    sampled = any(paper["samples"] > 1 for paper in papers)
    columns = [
        *source.who,
        Column("Mark", _total_cell),
        *_pass_columns(source.pass_mark, sampled),
        *(
            [Column("Still open", lambda row: Cell(amount(row["marks_open"])))]
            if any(p["marks_open"] for p in papers)
            else []
        ),
        Column("Percent", _percent_cell, axis=("0", "50", "100%")),
        *([number("Samples", "samples")] if sampled else []),
    ]
    caveat = " ".join(notes).replace("`", "")
    tables = [Table("marks", "Marks on the paper", columns, papers, brackets=_SPREAD, caveat=caveat)]
    questions = {entry: rows for run_id in found for entry, rows in by_question(source.connection, run_id).items()}
    for dataset, group in source.by_dataset(papers):
        tables.append(_question_table(source, dataset, group, questions, caveat))
    basis = (
        f"Each is the mean over the samples, with {_SPREAD} in brackets."
        if sampled
        else "Each rests on one sample, and another may differ."
    )
    lead = f"Marks out of the paper's total. {basis}"
    if any(paper["marks_open"] for paper in papers):
        lead += " Open marks have been neither given nor refused yet, and the bar shows what they could add."
    if any(paper.get("result") == "open" for paper in papers):
        lead += " Where they could decide between a pass and a fail, neither is given."
    return Section("marks", "Marks", lead, tables=tables, notes=notes)


def _judged(source: Source, papers: list[Row]) -> list[Row]:
    return papers if source.pass_mark is None else with_results(source.connection, papers, source.pass_mark)


def _pass_columns(pass_mark: float | None, sampled: bool) -> list[Column]:
    if pass_mark is None:
        return []
    return [
        Column(f"At {pass_mark:g}%", lambda row: Cell(result_text(row), strong=row["result"] != "open"), "name"),
        *([Column("Samples that pass", lambda row: Cell(passes_text(row)))] if sampled else []),
    ]


def _question_table(
    source: Source, dataset: str, papers: Sequence[Row], questions: dict[Entry, list[Row]], caveat: str
) -> Table:
    # Runs may have asked different parts of the paper, and a paper may use one label twice.
    rows: dict[tuple[str, str, int], Row] = {}
    records = []
    for paper in papers:
        entry = Entry.of(paper)
        for line in questions[entry]:
            name = line_name(line)
            key = (line["question"], name, 0)
            while entry in rows.get(key, {}).get("marks", {}):
                key = (*key[:2], key[2] + 1)
            rows.setdefault(key, {"name": name, "marks": {}})["marks"][entry] = line
            records.append(entry._asdict() | line)
    columns = [
        text("Question", "name", "name"),
        *(Column(paper["label"], partial(_question_cell, Entry.of(paper))) for paper in papers),
    ]
    return Table(
        source.name("marks-by-question", dataset),
        f"Marks on {dataset}, by question and part",
        columns,
        list(rows.values()),
        records,
        folded=len(rows) > _FOLD_OVER_ROWS,
        brackets=_SPREAD,
        caveat=caveat,
    )


def _spread(row: Row) -> str:
    return f"[{spread}]" if (spread := spread_text(row)) else ""


def _total_cell(row: Row) -> Cell:
    return Cell(f"{amount(row['marks_awarded'])} / {amount(row['marks_available'])}", _spread(row), strong=True)


def _percent_cell(row: Row) -> Cell:
    least, most = ((row["marks_awarded"] + more) / row["marks_available"] for more in (0, row["marks_open"]))
    return Cell(percent_text(row), bar=(least, least, most))


def _question_cell(entry: Entry, row: Row) -> Cell:
    line = row["marks"].get(entry)
    return Cell(mark_text(line), _spread(line), strong=not line["part"]) if line else Cell("not asked")

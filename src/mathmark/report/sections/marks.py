"""The mark on a paper, where problems carry marks."""

import logging
from collections import Counter
from collections.abc import Sequence

from mathmark.analysis.entries import Entry, Row
from mathmark.analysis.marks import amount, mark_text
from mathmark.report.content import PERCENT_AXIS, Cell, Column, Section, Table, number, part, pivoted, text
from mathmark.report.source import Source

logger = logging.getLogger(__name__)

_SPREAD = "the lowest and highest of the samples"
_FOLD_OVER_ROWS = 60


def marks(source: Source) -> Section | None:
    if not (papers := source.labelled([paper for each in source.marks for paper in each.papers])):
        if source.pass_mark is not None:
            logger.warning("No problem here carries marks, so the pass mark is not used.")
        return None
    papers.sort(key=lambda paper: (paper["dataset"], -paper["marks_awarded"]))
    notes = list(dict.fromkeys(note for each in source.marks for note in each.notes))
    is_sampled = any(paper["samples"] > 1 for paper in papers)
    columns = [*source.who, Column("Mark", _mark_cell)]
    if source.pass_mark is not None:
        columns += [Column(f"At {source.pass_mark:g}%", _result_cell, "name")]
        columns += [Column("Samples that pass", _passes)] if is_sampled else []
    columns += [Column("Percent", _percent_cell, axis=PERCENT_AXIS)]
    columns += [number("Samples", "samples")] if is_sampled else []
    caveat = " ".join(notes).replace("`", "")
    tables = [Table("marks", "Marks on the paper", columns, papers, brackets=_SPREAD, caveat=caveat)]
    tables += [_by_question(source, dataset, group, caveat) for dataset, group in source.by_dataset(papers)]
    lead = "Marks out of the paper's total. Each "
    lead += (
        f"is the mean over the samples, with {_SPREAD} in brackets."
        if is_sampled
        else "rests on one sample, and another may differ."
    )
    if any(paper["marks_open"] for paper in papers):
        lead += " Open marks have been neither given nor refused yet."
    if any(paper.get("result") == "open" for paper in papers):
        lead += " Where they could decide between a pass and a fail, neither is given."
    return Section("marks", "Marks", lead, tables, notes=notes)


def _by_question(source: Source, dataset: str, papers: Sequence[Row], caveat: str) -> Table:
    questions = {entry: lines for each in source.marks for entry, lines in each.questions.items()}
    records = [entry._asdict() | line for entry in map(Entry.of, papers) for line in questions[entry]]
    # Runs may have asked different parts of the paper, and a paper may use one label twice.
    uses: Counter[tuple[object, ...]] = Counter()
    lines = []
    for line in records:
        name = f"  {line['part']}" if line["part"] else line["question"] + (" (bonus)" if line["bonus"] else "")
        uses[key := (Entry.of(line), line["question"], name)] += 1
        lines.append(line | {"entry": Entry.of(line), "name": name, "place": (*key[1:], uses[key])})
    rows = pivoted(lines, lambda line: line["place"], "entry")
    columns = [text("Question", "name", "name"), *(part(each["label"], Entry.of(each), _mark_cell) for each in papers)]
    name, title = source.name("marks-by-question", dataset), f"Marks on {dataset}, by question and part"
    return Table(name, title, columns, rows, records, len(rows) > _FOLD_OVER_ROWS, _SPREAD, caveat=caveat)


def _mark_cell(row: Row | None) -> Cell:
    if row is None:
        return Cell("not asked")
    spread = (amount(row["marks_low"]), amount(row["marks_high"])) if row["whole_samples"] > 1 else ()
    return Cell(mark_text(row), spread, strong=not row.get("part"))


def _percent_cell(paper: Row) -> Cell:
    """A range while marks are open."""
    least, most = ((paper["marks_awarded"] + more) / paper["marks_available"] for more in (0, paper["marks_open"]))
    share = f"{least:.1%} to {most:.1%}" if paper["marks_open"] else f"{least:.1%}"
    is_all_open = amount(paper["marks_open"]) == amount(paper["marks_available"])
    return Cell("open" if is_all_open else share, bar=(least, least, most))


def _result_cell(paper: Row) -> Cell:
    return Cell("not decided") if paper["result"] == "open" else Cell(paper["result"], strong=True)


def _passes(paper: Row) -> str:
    """Such as 3 of 8, 1 not decided."""
    rest = paper["samples"] - paper["samples_passed"] - paper["samples_failed"]
    return f"{paper['samples_passed']} of {paper['samples']}" + (f", {rest} not decided" if rest else "")

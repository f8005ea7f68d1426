"""The sections of a report, in order. A new section is one function and one line here."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from mathmark.analysis.entries import find_runs
from mathmark.analysis.session import analysis_session
from mathmark.home import Home
from mathmark.report.charts import DASHED, has_ranges
from mathmark.report.content import Figure, Section, Table
from mathmark.report.sections import (
    breakdown,
    conduct,
    length,
    marks,
    ranking,
    reasoning,
    repeats,
    soundness,
    suites,
    training,
)
from mathmark.report.source import Source
from mathmark.warehouse.queries import connect

_Named = TypeVar("_Named", Table, Figure)

SECTIONS = (
    marks.marks,
    suites.suite,
    training.training_curves,
    ranking.leaderboard,
    soundness.audit,
    ranking.pairwise,
    breakdown.heat_maps,
    breakdown.by_label,
    reasoning.open_questions,
    reasoning.dimensions,
    reasoning.error_types,
    repeats.self_correction,
    repeats.consistency,
    repeats.scaling,
    length.answering_style,
    length.reply_length,
    conduct.cost,
    conduct.failures,
    conduct.input_warnings,
    ranking.scorers,
    soundness.suspect_references,
    conduct.contamination,
    conduct.protocol,
)


@contextmanager
def opened(home: Home, run_ids: Sequence[str], pass_mark: float | None = None) -> Iterator[Source]:
    # While one connection is open, DuckDB keeps the views loaded for the others.
    with connect(home):
        runs = find_runs(home, run_ids)
        with analysis_session(home, runs) as connection:
            yield Source(home, connection, runs, pass_mark)


def build_sections(source: Source) -> list[Section]:
    """Names are made unique, since two models' names can differ only in what a file name leaves out."""
    tables: Counter[str] = Counter()
    figures: Counter[str] = Counter()
    sections = []
    for build in SECTIONS:
        if (section := build(source)) and (filled := [table for table in section.tables if table.rows]):
            is_dashed = any(figure.on_page and has_ranges(figure.spec) for figure in section.figures)
            notes = list(filter(None, dict.fromkeys([DASHED if is_dashed else "", *section.notes])))
            drawn = _numbered(section.figures, figures)
            sections.append(replace(section, tables=_numbered(filled, tables), figures=drawn, notes=notes))
    return sections


def _numbered(items: Sequence[_Named], uses: Counter[str]) -> list[_Named]:
    numbered = []
    for item in items:
        uses[item.name] += 1
        numbered.append(replace(item, name=f"{item.name}--{uses[item.name]}") if uses[item.name] > 1 else item)
    return numbered

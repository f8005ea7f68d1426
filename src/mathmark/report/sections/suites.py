"""The results table of a paper: models as rows, benchmarks as columns, and their average."""

from dataclasses import replace
from functools import partial

from mathmark.analysis.accuracy import planned_replies
from mathmark.analysis.entries import Row
from mathmark.analysis.formats import PARTIAL
from mathmark.analysis.suites import SuiteTable, suite_table
from mathmark.report.content import Cell, Column, Section, Table, number, share_cell, text
from mathmark.report.source import Source

AVERAGE = "Average"
_METHOD = (
    "The average weighs each benchmark equally, and its interval is Price and Bonett's. avg@k is the mean over k "
    "samples of each problem."
)


def suite(source: Source) -> Section | None:
    if len(source.datasets) < 2:
        return None
    results = suite_table(source.connection, source.runs, source.leaderboard)
    if len(results.datasets) < 2:
        return None
    table = results_table(results)
    lead = "Each model's accuracy on each benchmark, and the mean of those."
    return Section("suite", "Across benchmarks", lead, tables=[table], notes=[table.method, *results.warnings])


def results_table(results: SuiteTable, *, intervals: bool = True) -> Table:
    """Without `intervals`, only the average keeps its own."""
    rows = [
        {"label": row.suite.label, "step": row.suite.checkpoint.step, "cells": row.cells, "average": row.average}
        for row in results.rows
    ]
    columns = [
        text("Model", "label", "name"),
        *([number("Step", "step")] if any(row["step"] is not None for row in rows) else []),
        *(Column(_heading(results, name), partial(_cell, name, intervals)) for name in results.datasets),
        *([Column(AVERAGE, lambda row: share_cell(row["average"], "accuracy"))] if len(results.datasets) > 1 else []),
    ]
    method = " ".join([*([_METHOD] if len(results.datasets) > 1 else []), *_strategies(results)])
    caveat = " ".join(results.warnings)
    return Table("suite", "Accuracy by benchmark", columns, rows, results.records(), method=method, caveat=caveat)


def _cell(dataset: str, intervals: bool, row: Row) -> Cell:
    cell = share_cell(row["cells"].get(dataset), "accuracy")
    return cell if intervals or cell.interval == PARTIAL else replace(cell, interval="")


def _heading(results: SuiteTable, dataset: str) -> str:
    cells = [row.cells[dataset] for row in results.rows if dataset in row.cells]
    samples, *others = {planned_replies(cell) / cell["problems"] for cell in cells}
    return f"{dataset} (avg@{samples:.0f})" if samples > 1 and samples.is_integer() and not others else dataset


def _strategies(results: SuiteTable) -> list[str]:
    if all(len({entry.strategy for entry in row.suite.entries}) == 1 for row in results.rows):
        return []
    used = {
        name: dict.fromkeys(row.cells[name]["strategy"] for row in results.rows if name in row.cells)
        for name in results.datasets
    }
    return [f"Strategies: {'; '.join(' or '.join(each) + ' on ' + name for name, each in used.items())}."]

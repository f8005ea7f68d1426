"""The results table of a paper: models as rows, benchmarks as columns, and their average."""

from dataclasses import replace

from mathmark.analysis.accuracy import planned_replies
from mathmark.analysis.audits import AUDIT_METHOD
from mathmark.analysis.entries import Row
from mathmark.analysis.formats import percent
from mathmark.analysis.metrics import ACCURACY, Metric
from mathmark.analysis.suites import SuiteTable, seed_range, suite_table
from mathmark.report.content import Cell, Column, Section, Table, number, ranged, share_cell, slug, text
from mathmark.report.source import Source

AVERAGE = "Average"
_EQUAL_WEIGHTS = "The average weighs each benchmark equally."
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
    return Section("suite", "Across benchmarks", lead, [table], notes=[table.method, *results.warnings])


def results_table(results: SuiteTable, *, intervals: bool = True, bold: bool = True) -> Table:
    """Without `intervals`, only the average keeps its own. With `bold`, the best of each column is strong."""
    metric, has_average = results.metric, len(results.datasets) > 1
    rows: list[Row] = [
        {"label": row.suite.label, "step": row.suite.checkpoint.step, "figures": {**row.cells, "": row.average}}
        | {"audits": row.audits, "seeds": seed_range(list(map(len, row.seeds.values())))}
        for row in results.rows
    ]

    def column(heading: str, dataset: str = "") -> Column:
        whole = [each for row in rows if (each := row["figures"].get(dataset)) and not each["partial"]]
        best = (max if metric.is_about_answers else min)(whole, key=lambda each: each["accuracy"], default=None)
        # Figures that are printed alike are all the best, or none is.
        stands_out = bold and len({figure_cell(each, metric).text for each in whole}) > 1

        def cell(row: Row) -> Cell:
            found = figure_cell(row["figures"].get(dataset), metric)
            strong = stands_out and not found.partial and found.text == figure_cell(best, metric).text
            return replace(found, strong=strong, bounds=found.bounds if intervals or not dataset else ())

        return Column(heading, cell)

    def columns_of(dataset: str) -> list[Column]:
        """An audit's marks are reviews, so the usual figure is no longer the machine's alone."""
        of_audit = [
            Column(f"{dataset}, machine", lambda row: percent(row["audits"].get(dataset, {}).get("machine")) or "–"),
            Column(f"{dataset}, audited", lambda row: share_cell(row["audits"].get(dataset), "estimate")),
        ]
        return [column(_heading(results, dataset), dataset), *(of_audit if results.is_audited(dataset) else [])]

    columns = [
        text("Model", "label", "name"),
        *([number("Step", "step")] if any(row["step"] is not None for row in rows) else []),
        *([text("Seeds", "seeds", "number")] if results.has_seeds else []),
        *(each for name in results.datasets for each in columns_of(name)),
        *([column(AVERAGE)] if has_average else []),
    ]
    method = [_METHOD if metric == ACCURACY else _EQUAL_WEIGHTS] if has_average else []
    if any(map(results.is_audited, results.datasets)):
        method.append(AUDIT_METHOD)
    if any(each.cell(row).strong for each in columns for row in rows):
        method.append(f"The {'highest' if metric.is_about_answers else 'lowest'} is in bold, even if within noise.")
    return Table(
        "suite" if metric == ACCURACY else slug("suite", metric.name),
        f"{metric.title} by benchmark",
        columns,
        rows,
        results.records(),
        method=" ".join([*method, *_strategies(results)]),
        caveat=" ".join(results.warnings),
    )


def figure_cell(figure: Row | None, metric: Metric) -> Cell:
    cell = (
        ranged(figure, ".0f", "accuracy", "ci_low", "ci_high") if figure and not metric.is_share else share_cell(figure)
    )
    return Cell(cell.text, partial=True) if figure and figure["partial"] else cell


def _heading(results: SuiteTable, dataset: str) -> str:
    cells = [seed for row in results.rows for seed in row.seeds.get(dataset, {}).values()]
    samples, *others = {planned_replies(cell) / cell["problems"] for cell in cells}
    is_mean = results.metric == ACCURACY and samples > 1 and samples.is_integer() and not others
    return f"{dataset} (avg@{samples:.0f})" if is_mean else dataset


def _strategies(results: SuiteTable) -> list[str]:
    if all(len({entry.strategy for entry in row.suite.entries}) == 1 for row in results.rows):
        return []
    used = {
        name: dict.fromkeys(row.cells[name]["strategy"] for row in results.rows if name in row.cells)
        for name in results.datasets
    }
    return [f"Strategies: {'; '.join(' or '.join(each) + ' on ' + name for name, each in used.items())}."]

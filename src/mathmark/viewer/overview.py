"""The list of runs with their figures so far, and the report's sections for some of them."""

import threading
from functools import lru_cache

from mathmark.analysis.accuracy import leaderboard_of, ranking
from mathmark.analysis.caveats import caveats, replies_in
from mathmark.analysis.entries import Entry, Row, entry_labels
from mathmark.analysis.formats import could_end, percent, percent_range, span
from mathmark.analysis.marks import mark_text, papers_of
from mathmark.home import Home
from mathmark.report.html import figure_specs, templates
from mathmark.report.outline import build_sections, opened
from mathmark.viewer.snapshots import Snapshot, is_running, known_runs
from mathmark.warehouse.queries import connect, fetch
from mathmark.warehouse.runs import Run

_COST = """
    SELECT
        if(count(cost_usd) = count(*), sum(cost_usd), NULL) AS cost,
        if(count(spent_usd) = count(*), sum(spent_usd), NULL) AS spent
    FROM costs WHERE run_id = $1
"""
# A large run's sections take all of DuckDB's memory, and a second request for them should find the first's.
_ONE_REPORT = threading.Lock()


def runs(home: Home, run_ids: list[str], most: int) -> Row:
    """These runs, or else the newest. A run's `stamp` changes when any of its files does."""
    known = known_runs(home)
    shown = Snapshot.of(home, run_ids).runs if run_ids else list(known.values())[:most]
    return {"home": str(home.root), "total": len(known), "runs": [_described(home, run) for run in shown]}


def _described(home: Home, run: Run) -> Row:
    status = "running" if is_running(home, run) else "complete" if run.is_whole else "incomplete"
    return {
        "id": run.run_id,
        "name": run.name,
        "kind": run.kind,
        "status": status,
        "note": run.note if status == "incomplete" else None,
        "canResume": status == "incomplete" and run.can_resume,
        "started": run.started_at.isoformat(),
        "expected": run.expected_replies,
        "stamp": Snapshot.of(home, [run.run_id]).stamp,
    }


@lru_cache(maxsize=256)
def figures(snapshot: Snapshot) -> Row:
    """How far the first of these runs has come, what it cost, and its leaderboard."""
    run = snapshot.runs[0]
    with connect(snapshot.home) as connection:
        rows = sorted(leaderboard_of(connection, run), key=ranking)
        [cost] = fetch(connection, _COST, [run.run_id])
        marks = {Entry.of(paper): mark_text(paper) for paper in papers_of(connection, run.run_id)}
        [warnings] = fetch(connection, "SELECT count(*) AS warnings FROM input_warnings WHERE run_id = ?", [run.run_id])
        caveat = caveats(connection, [run], of_input=False).get(run.run_id)
        replies = replies_in(connection, run) if run.kind == "probe" else None
    names = entry_labels([Entry.of(row) for row in rows], [run], brief=True)
    entries = [
        {
            "model": names[Entry.of(row)],
            "dataset": row["dataset"],
            "accuracy": span(*ends) if (ends := could_end(row)) else percent(row["accuracy"]),
            "interval": "partial" if ends else percent_range(row["ci_low"], row["ci_high"]),
            **{key: row[key] for key in ("correct", "graded", "call_failed", "unsure")},
            "mark": marks.get(Entry.of(row)),
        }
        for row in rows
    ]
    graded = sum(row["graded"] + row["ungradable"] for row in rows)
    return {"replies": graded if replies is None else replies, "entries": entries, "caveat": caveat} | cost | warnings


def results(snapshot: Snapshot, pass_mark: float | None) -> Row:
    running = tuple(run.run_id for run in snapshot.runs if is_running(snapshot.home, run))
    with _ONE_REPORT:
        return _results(snapshot, running, pass_mark)


@lru_cache(maxsize=4)
def _results(snapshot: Snapshot, running: tuple[str, ...], pass_mark: float | None) -> Row:
    with opened(snapshot.home, snapshot.run_ids, pass_mark) as source:
        sections = build_sections(source)
    template = templates("mathmark.viewer").get_template("results.html")
    return {
        "html": template.render(source=source, sections=sections, running=running),
        "specs": figure_specs(sections),
        "sections": [[section.name, section.title] for section in sections],
    }

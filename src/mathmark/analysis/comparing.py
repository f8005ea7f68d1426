"""What `mathmark compare` does: from the names that were typed to comparisons, and the gate that they face."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from mathmark.analysis import baselines
from mathmark.analysis.accuracy import has_accuracy, rows_of
from mathmark.analysis.audits import audit_text, audits_of
from mathmark.analysis.caveats import caveats, marks_caveat, marks_caveats
from mathmark.analysis.compare import AverageComparison, Comparison, compare_averages, compare_pairs
from mathmark.analysis.entries import Entry, Row, find_runs, runs_of
from mathmark.analysis.gate import Floors, Gate, check_floors, untested
from mathmark.analysis.pairing import pairs_between, wanted_sides
from mathmark.analysis.seeds import Seeds
from mathmark.analysis.session import use_marks
from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.warehouse.queries import connect
from mathmark.warehouse.runs import Run, list_runs

# Among so few, all but one may turn out to share no problem.
_FEW_PAIRS = 10


class NothingToCompare(InputError):
    """The sides have no problem in common."""


class Asked(NamedTuple):
    """What to compare, the first being the baseline; and the only runs and data sets to look in, if any."""

    names: Sequence[str]
    runs: Sequence[str] = ()
    datasets: Sequence[str] = ()
    # By every problem's marks, in place of accuracy.
    marks: bool = False

    def covers(self, entry: Entry) -> bool:
        return not self.datasets or entry.dataset in self.datasets


@dataclass(frozen=True)
class Compared:
    comparisons: list[Comparison]
    averages: list[AverageComparison]
    # A sentence on each data set or run that was asked for and not used.
    left_out: list[str]
    # None with neither a threshold nor a floor.
    gate: Gate | None

    def as_rows(self) -> list[Row]:
        average_of = {(part.baseline, part.entry): each.as_dict() for each in self.averages for part in each.parts}
        return [each.as_dict() | {"average": average_of.get((each.baseline, each.entry))} for each in self.comparisons]


def save_as_baseline(home: Home, asked: Asked, path: Path) -> int:
    """Gives the number of entries."""
    runs, saved = _sources(home, asked)
    with connect(home) as connection:
        sides, seeds = _sides(home, connection, asked, runs, saved)
        entries = list(filter(asked.covers, sides[0]))
        if any(len(own) > 1 for own in seeds.values()):
            raise InputError("A baseline file holds one model's scores, not the mean of seeds. Name one run.")
        if unfinished := _unfinished(runs_of(entries, runs)):
            raise InputError(f"A partial run makes no baseline. First: mathmark resume {unfinished[0]}")
        return baselines.save_baseline(connection, runs, entries, path, marks=asked.marks)


def compare_asked(
    home: Home,
    asked: Asked,
    warn: Callable[[str], None],
    *,
    threshold: float | None,
    floors: Floors,
    with_flips: bool | None,
) -> Compared:
    """`warn` hears the runs' caveats, also if nothing can be compared. By default, only a few pairs get flips."""
    if threshold is not None and not 0 <= threshold < 1:
        raise InputError("--threshold is a share from 0 up to 1: write 0.02 for two points.")
    if threshold is not None and len(asked.names) < 2:
        raise InputError("--threshold needs a direction. Name the baseline, then what to test against it.")
    runs, saved = _sources(home, asked)
    with connect(home) as connection:
        sides, seeds = _sides(home, connection, asked, runs, saved)
        chosen = [list(filter(asked.covers, side)) for side in sides]
        pairs = [pair for pair in pairs_between(sides) if any(map(asked.covers, pair))]
        with_flips = len(pairs) <= _FEW_PAIRS if with_flips is None else with_flips
        comparisons = compare_pairs(
            connection, runs, pairs, threshold=threshold or 0.0, with_flips=with_flips, saved=saved, seeds=seeds
        )
        compared = _with_seeds({entry for each in comparisons for entry in (each.baseline, each.entry)}, seeds)
        tested = _with_seeds(chain(*chosen[len(chosen) > 1 :]) if floors else (), seeds)
        used, named = runs_of(compared | tested, runs), set(chain(*chosen))
        rows = rows_of(connection, runs, named | tested)
        figures = [row for row in rows if Entry.of(row) in named]
        for caveat in [*caveats(connection, used).values(), *marks_caveats(figures)]:
            warn(caveat)
        for caveat in dict.fromkeys(each.caveat for entry, each in saved.items() if each.caveat and entry in compared):
            warn(f"Of the baseline: {caveat}")
        for entry, audit in audits_of(connection, [run.run_id for run in used]).items():
            if entry in compared | tested:
                said = audit_text(f"{entry.model} on {entry.dataset} in run {entry.run_id}", audit)
                warn(f"{said}\nThe figures that are compared, or held to a floor, are not corrected by an audit.")
        held = [row for row in rows if Entry.of(row) in tested]
        breaches, doubts = check_floors(connection, used, held, floors) if floors else ([], [])
    if not comparisons and not (floors and len(sides) == 1):
        raise NothingToCompare(
            "Nothing to compare: it takes two models, strategies or runs with graded problems in common"
            f"{' on ' + ', '.join(asked.datasets) if asked.datasets else ''}. "
            "Name two, as in `mathmark compare RUN_A RUN_B`; `mathmark runs` lists the runs."
        )
    averages = compare_averages(comparisons, runs, seeds)
    gaps = [*comparisons, *averages] if threshold is not None else []
    missing = untested({entry: saved[entry] for entry in chosen[0]}, comparisons) if saved and gaps else []
    missing += [marks_caveat(row) for row in figures if row["unmarked"] and row["marked"] and not has_accuracy(row)]
    gate = Gate(gaps, breaches, _unfinished(used), [*doubts, *missing])
    return Compared(
        comparisons,
        averages,
        list(_left_out(chosen, comparisons, averages, [run for run in runs if asked.runs and run not in used])),
        gate if threshold is not None or floors else None,
    )


def _sources(home: Home, asked: Asked) -> tuple[list[Run], dict[Entry, baselines.SavedEntry]]:
    """The runs to look in, and the baseline file's entries if the first name is one."""
    names = asked.names
    runs = find_runs(home, asked.runs) if asked.runs or not names else list_runs(home)
    if not (names and names[0].lower().endswith(baselines.SUFFIX) and names[0] not in [run.name for run in runs]):
        return runs, {}
    saved = baselines.read_baseline(Path(names[0]))
    if len(names) != 2:
        raise InputError(f"Name one run or model to set against the file, as in `mathmark compare {names[0]} latest`.")
    if any(each.marks != asked.marks for each in saved.values()):
        raise InputError(
            f"{names[0]} was saved {'without' if asked.marks else 'with'} --marks, so compare it likewise."
        )
    return runs, saved


def _sides(
    home: Home,
    connection: DuckDBPyConnection,
    asked: Asked,
    runs: Sequence[Run],
    saved: Mapping[Entry, baselines.SavedEntry],
) -> tuple[list[list[Entry]], Seeds]:
    from_file = [list(saved)] if saved else []
    sides, seeds = wanted_sides(home, connection, runs, asked.names[len(from_file) :])
    if asked.marks:
        use_marks(connection, list({entry.run_id for entry in _with_seeds(chain(*sides), seeds)}))
    return from_file + sides, seeds


def _with_seeds(entries: Iterable[Entry], seeds: Seeds) -> set[Entry]:
    return {seed for entry in entries for seed in (entry, *seeds.get(entry, {}).values())}


def _unfinished(runs: Sequence[Run]) -> list[str]:
    return [run.run_id for run in runs if run.is_partial and run.can_resume]


def _left_out(
    sides: Sequence[Sequence[Entry]],
    comparisons: Sequence[Comparison],
    averages: Sequence[AverageComparison],
    unused: Sequence[Run],
) -> Iterator[str]:
    compared = {entry for each in comparisons for entry in (each.baseline, each.entry)}
    tested = {each.entry for each in comparisons}
    if not averages and any(each.overlaps & tested for each in comparisons):
        yield "The average is not compared, since the benchmarks share problems. Choose among them with --dataset."
    datasets = {entry.dataset for side in sides for entry in side} - {entry.dataset for entry in compared}
    if datasets and len(sides) > 1:
        yield f"Not compared, since the sides share no graded problem there: {', '.join(sorted(datasets))}."
    for run in unused:
        yield f"Run {run.name or run.run_id} is not used: each benchmark is taken from the first --run that has it."

"""Pass or fail a model: against a baseline, and against floors that need none."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from duckdb import DuckDBPyConnection

from mathmark.analysis.baselines import SavedEntry
from mathmark.analysis.caveats import open_range
from mathmark.analysis.compare import Comparison
from mathmark.analysis.entries import Entry, Row
from mathmark.analysis.formats import could_end, percent, span
from mathmark.analysis.gaps import Gap
from mathmark.analysis.suites import suite_table
from mathmark.errors import InputError, MathmarkError
from mathmark.warehouse.runs import Run

AVERAGE = "average"

# By data set or AVERAGE; under None, the floor of every data set that has none of its own.
Floors = Mapping[str | None, float]


class TooFewToTell(MathmarkError):
    """The gate can neither pass nor fail."""

    exit_code = 3


def parse_floors(given: Iterable[str]) -> Floors:
    floors = {}
    for text in given:
        name, _, number = text.rpartition("=")
        try:
            share = float(number.strip().removesuffix("%")) / (100 if "%" in number else 1)
        except ValueError:
            share = -1
        if not 0 <= share <= 1:
            raise InputError(f"The floor {text!r} must be a share from 0 to 1, as in 0.5, aime24=0.3 or average=0.6.")
        floors[name.strip() or None] = share
    return floors


def check_floors(
    connection: DuckDBPyConnection, runs: Sequence[Run], rows: Sequence[Row], floors: Floors
) -> tuple[list[str], list[str]]:
    """A sentence for each accuracy under its floor, and for each that unsettled replies or an audit take there.

    A floor that nothing is held to is an error.
    """
    results = suite_table(connection, runs, rows, each_run=True)
    held, breaches, doubts = set(), [], []
    for row in results.rows:
        figures = ({AVERAGE: row.average} if row.average else {}) | row.cells
        lowest = {name: open_range(cell)[0] for name, cell in row.cells.items()}
        audited = {name: row.audits.get(name, {}).get("estimate", low) for name, low in lowest.items()}
        lowest, audited = ({AVERAGE: fmean(each.values())} | each for each in (lowest, audited))
        for name, cell in figures.items():
            key = name if name in floors or name not in row.cells else None
            if key not in floors:
                continue
            held.add(key)
            ends, floor = could_end(cell), f"below the floor of {percent(floors[key])}."
            has = f"{row.suite.label} has {span(*ends) if ends else percent(cell['accuracy'])} on {name}"
            if round((ends[1] if ends else cell["accuracy"]) - floors[key], 12) < 0:
                breaches.append(f"{has}, {floor}")
            elif round(lowest[name] - floors[key], 12) < 0:
                doubts.append(f"{has}, which missing or unsure replies could take to {percent(lowest[name])}, {floor}")
            elif round(audited[name] - floors[key], 12) < 0:
                doubts.append(f"{has}, which an audit puts at {percent(audited[name])}, {floor}")
        if AVERAGE in floors and AVERAGE not in figures:
            raise InputError(f"{row.suite.label} lacks a benchmark, so it has no average to hold to a floor.")
    if unused := [name for name in floors if name not in held and (name or not results.rows)]:
        known = ", ".join([*results.datasets, AVERAGE]) if results.rows else "none"
        where = f" on {unused[0]}" if unused[0] else ""
        raise InputError(f"There is no result{where} to hold to a floor. There are: {known}.")
    return breaches, doubts


def untested(saved: Mapping[Entry, SavedEntry], comparisons: Sequence[Comparison]) -> list[str]:
    """A baseline file says what is to be tested, so a run cannot pass by leaving out its problems."""
    sentences = []
    for dataset in dict.fromkeys(entry.dataset for entry in saved):
        made = [each for each in comparisons if each.baseline.dataset == dataset]
        if not made:
            sentences.append(f"No problem of the baseline's {dataset} was answered; --dataset names the ones to test.")
        sentences += [
            f"{each.label} answered {each.problems:,} of the baseline's {expected:,} problems of {dataset}."
            for each in made
            if each.problems < (expected := len(saved[each.baseline].scores))
        ]
    return sentences


@dataclass(frozen=True)
class Gate:
    gaps: Sequence[Gap]
    # A sentence for each accuracy under its floor.
    breaches: Sequence[str]
    # The ids of runs that a resume would add to.
    unfinished: Sequence[str]
    # A sentence for each floor, or part of the baseline, that could not be tested.
    doubts: Sequence[str]

    def enforce(self) -> None:
        """Raise unless the gate is passed. A failure outranks a doubt."""
        drops = [gap for gap in self.gaps if gap.regression]
        heading = [f"Accuracy fell by more than {100 * drops[0].threshold:g} points."] if drops else []
        if failures := [*heading, *(gap.sentence for gap in drops), *self.breaches]:
            raise MathmarkError(" ".join(failures))
        if self.unfinished:
            raise MathmarkError(
                "Partial figures cannot pass --threshold or --floor. "
                f"First finish the run: mathmark resume {self.unfinished[0]}"
            )
        falls = [f"{gap.sentence} {gap.advice}" for gap in self.gaps if gap.too_few_to_tell]
        if doubts := [*falls, *self.doubts]:
            raise TooFewToTell(" ".join(["Too few problems to tell." if falls else "The gate cannot tell.", *doubts]))

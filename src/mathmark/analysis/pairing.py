"""Work out which entries a user means to compare."""

import logging
import re
from collections.abc import Sequence
from itertools import combinations

from duckdb import DuckDBPyConnection

from mathmark.analysis.accuracy import has_accuracy, rows_of
from mathmark.analysis.compare import Pair
from mathmark.analysis.entries import Entry, checkpoints_of, list_entries, runs_of
from mathmark.analysis.seeds import Seeds, find_seeds
from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.warehouse.runs import Run, find_run

logger = logging.getLogger(__name__)


def all_pairs(entries: Sequence[Entry]) -> list[Pair]:
    return [pair for pair in combinations(entries, 2) if _comparable(*pair)]


def wanted_sides(
    home: Home, connection: DuckDBPyConnection, runs: Sequence[Run], names: Sequence[str]
) -> tuple[list[list[Entry]], Seeds]:
    """The entries that each argument of `mathmark compare` stands for, and their seeds. Earlier `runs` are preferred.

    Each data set comes from the first run in which every argument has it, or else from each one's own first.
    """
    entries = list_entries(connection, [run.run_id for run in runs])
    if not names:
        return [entries], {}
    sides: list[list[Entry]] = []
    seeds: Seeds = {}
    for name in names:
        try:
            sides.append(_named(home, entries, name))
        except InputError:
            if not (found := _checkpoints_called(connection, runs, entries, name)):
                raise
            sides.append(list(found))
            seeds = {**seeds, **found}
    if len(sides) == 1:
        return [_newest(sides[0])], seeds
    held = [{(entry.dataset, entry.run_id) for entry in side} for side in sides]
    common = {e.dataset: e.run_id for e in reversed(entries) if all((e.dataset, e.run_id) in each for each in held)}
    sides = [_newest([e for e in side if common.get(e.dataset, e.run_id) == e.run_id]) for side in sides]
    pooled = {entry for entry, own in seeds.items() if len(own) > 1}
    replies = [
        {seed for entry in side for seed in (seeds[entry].values() if entry in pooled else [entry])} for side in sides
    ]
    if any(a == b or any(a & b & set(seeds[e].values()) for e in pooled) for a, b in combinations(replies, 2)):
        raise InputError(f"Two of {', '.join(names)} stand for the same replies. `mathmark runs` lists the runs.")
    return sides, seeds


def pairs_between(sides: Sequence[Sequence[Entry]]) -> list[Pair]:
    """(baseline, entry) pairs: within a single side, or else from each side to each later one."""
    if len(sides) == 1:
        return all_pairs(sides[0])
    return list(dict.fromkeys(pair for before, after in combinations(sides, 2) for pair in _closest(before, after)))


def _named(home: Home, entries: Sequence[Entry], name: str) -> list[Entry]:
    """The entries that MODEL, STRATEGY, MODEL+STRATEGY, any of these @RUN, or RUN stands for."""
    if found := _called(entries, name):
        return found
    what, at, run = name.rpartition("@")
    if at and _called(entries, what):
        entries = _within(entries, find_run(home, run).run_id)
        if found := _called(entries, what):
            return found
        raise InputError(f"Run {run} has no {what!r}. {_choices(entries)}")
    try:
        return _within(entries, find_run(home, name).run_id)
    except InputError as error:
        if not entries:
            raise
        raise InputError(f"No model, tag or strategy is called {name!r}. {_choices(entries)} {error}") from error


def _checkpoints_called(
    connection: DuckDBPyConnection, runs: Sequence[Run], entries: Sequence[Entry], name: str
) -> Seeds:
    """What `MODEL (step N)` or `TAG (step N)` stands for, or a TAG at its last step."""
    stepped = re.fullmatch(r"(.+?) ?\(step (\d{1,19})\)", name)
    what, every = stepped[1] if stepped else name, checkpoints_of(entries, runs)
    found = {entry: each for entry, each in every.items() if what == each.method} or {
        entry: each for entry, each in every.items() if what in (*each.tags, each.model, each.model.rpartition("/")[2])
    }
    step = int(stepped[2]) if stepped else max((c.step for c in found.values() if c.step is not None), default=None)
    found = {entry: each for entry, each in found.items() if each.step == step}
    if step is not None and len(methods := sorted({each.method or each.model for each in found.values()})) > 1:
        raise InputError(f"{name!r} fits several trainings. Name one: {', '.join(methods)}.")
    seeds, left_out = find_seeds(list(filter(has_accuracy, rows_of(connection, runs, found))), runs_of(found, runs))
    for sentence in left_out:
        logger.warning("%s", sentence)
    return seeds


def _called(entries: Sequence[Entry], name: str) -> list[Entry]:
    def names(model: str, strategy: str) -> list[str]:
        return [model, strategy, f"{model}+{strategy}"]

    return [entry for entry in entries if name in names(entry.model, entry.strategy)] or [
        entry
        for entry in entries
        for model in {entry.model, entry.model.rpartition("/")[2]}
        if name.casefold() in names(model.casefold(), entry.strategy.casefold())
    ]


def _choices(entries: Sequence[Entry]) -> str:
    models = list(dict.fromkeys(entry.model for entry in entries))[:20]
    strategies = list(dict.fromkeys(entry.strategy for entry in entries))[:20]
    return f"Models: {', '.join(models)}. Strategies: {', '.join(strategies)}."


def _within(entries: Sequence[Entry], run_id: str) -> list[Entry]:
    return list(dict.fromkeys(entry for entry in entries if entry.run_id == run_id))


def _newest(entries: Sequence[Entry]) -> list[Entry]:
    return sorted({entry[1:]: entry for entry in reversed(entries)}.values(), key=lambda entry: entry[1:])


def _comparable(baseline: Entry, entry: Entry) -> bool:
    """Across runs one file may go by two names, so there the shared problems decide."""
    return baseline != entry and (baseline.run_id != entry.run_id or baseline.dataset == entry.dataset)


def _closest(before: Sequence[Entry], after: Sequence[Entry]) -> list[Pair]:
    """Pair like with like: an entry that has a close partner is not paired with more distant ones."""

    def likeness(pair: Pair) -> tuple[bool, bool, bool]:
        old, new = pair
        return old.dataset == new.dataset, old.model == new.model, old.strategy == new.strategy

    candidates = [(old, new) for old in before for new in after if _comparable(old, new)]
    taken: dict[Entry, tuple[bool, bool, bool]] = {}
    pairs = []
    for pair in sorted(candidates, key=likeness, reverse=True):
        if all(taken.get(entry, likeness(pair)) == likeness(pair) for entry in pair):
            taken |= dict.fromkeys(pair, likeness(pair))
            pairs.append(pair)
    return pairs

"""Make a run, finish one, or grade one again."""

from pathlib import Path
from typing import Any

from mathmark.api.naming import CALLABLE_FIELDS, MODEL_PREFIX, Names, field_of, require_model
from mathmark.callables import HELD
from mathmark.errors import InputError
from mathmark.experiment.files import as_list
from mathmark.experiment.options import experiment_from, import_settings
from mathmark.experiment.series import as_one_run
from mathmark.flows import launch
from mathmark.grading.scorers.custom import OBJECT_PREFIX
from mathmark.home import Home
from mathmark.stages.summary import RunSummary
from mathmark.warehouse.runs import Run, find_run

Folder = str | Path | None


def evaluate(experiment: str | Path | None = None, *, home: Folder = None, **options: Any) -> RunSummary:
    """Run an evaluation, or continue the unfinished one with the same settings.

    `experiment` is a TOML file. `options` are the flags of `mathmark run`, with underscores; one that repeats takes a
    value or a list, under its singular or plural name. A `model` can also be a function of `messages`, a `dataset` a
    list of dicts, a DataFrame or an Arrow table, and a `scorer` a function of `reference, response, question`.

    An incomplete run is returned with `complete` false, and bad input raises `InputError`.
    """
    place = Home.at(home)
    with Names(place) as names:
        settings = as_one_run(experiment_from(experiment, names.in_options(options)))
        return names.make(lambda: launch.start(place, settings))


def evaluate_checkpoints(
    experiment: str | Path | None = None, *, home: Folder = None, **options: Any
) -> list[RunSummary]:
    """As `evaluate`, with a run for each `checkpoint` of a list or a glob. A checkpoint that is done keeps its run."""
    place = Home.at(home)
    with Names(place) as names:
        runs = launch.start_each(place, experiment_from(experiment, names.in_options(options)))
        return list(iter(lambda: names.make(lambda: next(runs, None)), None))


def import_replies(rows: Any, *, model: str | None = None, home: Folder = None, **options: Any) -> RunSummary:
    """Make a run of replies from elsewhere: a file, a list of dicts, a DataFrame or an Arrow table.

    `model` names who replied, unless the rows do. `options` are the flags of `mathmark import`.
    """
    place = Home.at(home)
    with Names(place) as names:
        settings = import_settings(names.in_options(options) | {"file": names.source(rows), "model": model})
        return names.make(lambda: launch.start(place, settings))


def regrade(
    run: RunSummary | str | None = None, *, scorer: Any = None, main: bool = False, home: Folder = None, **options: Any
) -> RunSummary:
    """Grade a run's stored replies again with one scorer or a list of them, and keep the old verdicts.

    With `main`, the first becomes the one that `results` and `leaderboard` use.
    """
    place, wanted = _located(run, home)
    with Names(place) as names:
        _hold_again(names, find_run(place, wanted), {})
        given = names.in_options(options | {"scorers": scorer or options.get("scorers")})
        scorers = as_list(given.pop("scorers"))
        return names.make(lambda: launch.regrade(place, wanted, scorers, given, as_main=main))


def resume(run: RunSummary | str | None = None, *, home: Folder = None, **options: Any) -> RunSummary:
    """Finish a run, by default the newest unfinished one. `options` may change its limits and budget.

    If its model or scorer was a function, this process still has it. Another process, or a mended function, is given
    it again as `model=` or `scorer=`.
    """
    place, wanted = _located(run, home)
    record = launch.run_to_resume(place, wanted)
    with Names(place) as names:
        given = _hold_again(names, record, options)
        return names.make(lambda: launch.resume(place, record.run_id, given))


def _located(run: RunSummary | str | None, home: Folder) -> tuple[Home, str | None]:
    if isinstance(run, RunSummary):
        return Home.at(home) if home else run.home, run.run_id
    return Home.at(home), run


def _hold_again(names: Names, record: Run, options: dict[str, Any]) -> dict[str, Any]:
    """Give the run's callables back their stored names, in order. The other options are returned."""
    rest = dict(options)
    for role in CALLABLE_FIELDS:
        keys = [key for key in options if field_of(key) == role]
        stored = [each["name"] if isinstance(each, dict) else each for each in as_list(record.settings.get(role))]
        stored = [
            name for name in stored if name in HELD or name.startswith((MODEL_PREFIX, OBJECT_PREFIX, "__main__:"))
        ]
        given = [each["name"] if isinstance(each, dict) else each for key in keys for each in as_list(options.get(key))]
        functions = list(filter(callable, given))
        if not functions:
            for name in filter(HELD.__contains__, stored):
                names.hold(name, HELD[name].function)
        elif stored:
            if len(functions) != len(stored):
                raise InputError(f"Run {record.run_id} had {len(stored)} functions as {role}. Give each, in order.")
            for name, function in zip(stored, functions, strict=True):
                if role != "scorers":
                    require_model(function)
                names.hold(name, function)
            rest = {key: value for key, value in rest.items() if key not in keys}
    return names.in_options(rest)

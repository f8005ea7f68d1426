"""A list or a glob of checkpoints, as one experiment for each."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path

from mathmark.errors import InputError
from mathmark.experiment.plan import fetch_sources
from mathmark.experiment.protocol import fingerprint
from mathmark.experiment.settings import Experiment
from mathmark.home import Home
from mathmark.models.providers import resolve
from mathmark.models.spec import ModelSpec
from mathmark.models.weight_files import contents_digest, stamp_of, weight_files
from mathmark.models.weights import served_name
from mathmark.warehouse.runs import Run, stored_runs

_STEP = re.compile(r"(?:^(?=\d+$)|(?:step|checkpoint|ckpt|iter|iteration)s?[-_=.]?)(\d{1,15})(k?)(?![a-z\d])", re.I)
_SEED = re.compile(r"seed[-_=.]?\d", re.I)
# verl saves a model in global_step_200/actor/huggingface.
_NAMING_FOLDERS = 3


def each_checkpoint(experiment: Experiment) -> list[Experiment]:
    """In the order of their steps. Models with no checkpoint, such as a baseline, make a run of their own."""
    series = [each for model in experiment.models if model.checkpoint for each in _one_for_each(model)]
    if not series:
        return [experiment]
    runs = [
        experiment.model_copy(update={"models": (model,), "name": "-".join(filter(None, (experiment.name, name)))})
        for model, name in series
    ]
    others = tuple(model for model in experiment.models if not model.checkpoint)
    return [experiment.model_copy(update={"models": others}), *runs] if others else runs


def as_one_run(experiment: Experiment) -> Experiment:
    first, *others = each_checkpoint(experiment)
    if others:
        raise InputError("Each checkpoint is a run of its own. For several, use mathmark.evaluate_checkpoints.")
    return first


def sharing_budget(home: Home, series: list[Experiment]) -> Iterator[Experiment]:
    """Each with what the others' newest runs have left of the one budget, at the moment that it is taken."""
    budget = series[0].budget
    if budget is None or len(series) == 1:
        yield from series
        return
    fingerprints = [fingerprint(each, fetch_sources(home, each), None) for each in series]
    for each, own in zip(series, fingerprints, strict=True):
        spent = {run.fingerprint: run.spent_usd for run in reversed(stored_runs(home)) if not run.unpacked}
        left = budget - sum(spent.get(other) or 0 for other in fingerprints if other != own)
        yield each.model_copy(update={"budget": max(left, 0)})


def finished_run(home: Home, experiment: Experiment) -> Run | None:
    """A complete run that asked the same of the same checkpoint's files."""
    model = experiment.models[0]
    if not model.checkpoint or experiment.new_replies:
        return None
    wanted, files = fingerprint(experiment, fetch_sources(home, experiment), None), weight_files(model)
    for run in stored_runs(home):
        if run.fingerprint == wanted and run.status == "complete" and not run.unpacked:
            served = run.protocol["served"][served_name(resolve(model))]
            if served["stamp"] == stamp_of(files) or served["digest"] == contents_digest(files):
                return run
    return None


def step_in(path: Path) -> tuple[int | None, str]:
    """The step, and the name of the file or folder that gives it."""
    for name in reversed(path.parts[-_NAMING_FOLDERS:]):
        if found := _STEP.search(name):
            return int(found[1]) * (1000 if found[2] else 1), name
    return None, path.name


def _one_for_each(model: ModelSpec) -> list[tuple[ModelSpec, str]]:
    paths = list(dict.fromkeys(path for pattern in model.checkpoint for path in _matching(pattern)))
    if len(paths) > 1 and (model.step is not None or model.revision):
        raise InputError(f"{model.title} has {len(paths)} checkpoints, so it cannot have one --step or --revision.")
    series = []
    for path in paths:
        step, name = step_in(path)
        # Seeds have checkpoints of the same name. A run's name identifies it, so the other paths must not affect it.
        name = "-".join(dict.fromkeys([*filter(_SEED.search, path.parts), name]))
        own = {"checkpoint": (str(path),), "step": step if model.step is None else model.step}
        series.append((model.model_copy(update=own), name))
    return sorted(series, key=lambda each: (each[0].step is None, each[0].step or 0))


def _matching(pattern: str) -> list[Path]:
    path = Path(pattern).expanduser().absolute()
    found = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
    if not found:
        raise InputError(f"No checkpoint matches {pattern}.")
    return found

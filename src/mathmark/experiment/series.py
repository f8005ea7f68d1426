"""A list or a glob of checkpoints, as one experiment for each."""

import glob
import logging
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from mathmark.errors import InputError
from mathmark.experiment.plan import fetch_sources
from mathmark.experiment.protocol import fingerprint
from mathmark.experiment.settings import Experiment
from mathmark.experiment.stored import was_marked_further
from mathmark.files.rows import listed
from mathmark.home import Home
from mathmark.models.costs.ledger import Ledger
from mathmark.models.providers import resolve
from mathmark.models.spec import ModelSpec
from mathmark.models.weight_files import contents_digest, stamp_of, weight_files
from mathmark.models.weights import served_name
from mathmark.warehouse.runs import Run, stored_runs

logger = logging.getLogger(__name__)

_STEP = re.compile(r"(?:^(?=\d+$)|(?:step|checkpoint|ckpt|iter|iteration)s?[-_=.]?)(\d{1,15})(k?)(?![a-z\d])", re.I)
_SEED = re.compile(r"seed[-_=.]?\d+", re.I)
# Not the 7 of 7B, nor a part of 2.5.
_WHOLE_NUMBER = re.compile(r"(?<!\d)(?<!\d\.)(\d{1,15})(k?)(?![a-z\d]|\.\d)", re.I)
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


def in_turn(home: Home, experiment: Experiment) -> Iterator[Experiment | Run]:
    """Each checkpoint's run if that is done, or else its settings with what the others have left of the one budget."""
    if not any(model.checkpoint for model in experiment.models):
        yield experiment
        return
    series, sources, began = each_checkpoint(experiment), fetch_sources(home, experiment), datetime.now(UTC)
    fingerprints = [fingerprint(each, sources, None) for each in series]

    def runs_at(place: int, stored: Sequence[Run]) -> Iterator[Run]:
        for run in stored:
            # For new replies, what an earlier command finished is neither reused nor paid from this budget.
            if run.unpacked or (experiment.new_replies and not run.can_resume and run.started_at < began):
                continue
            if run.fingerprint == fingerprints[place] or was_marked_further(run, series[place], sources):
                yield run

    for place, each in enumerate(series):
        stored = stored_runs(home)
        if done := next((run for run in runs_at(place, stored) if _has_evaluated(run, each)), None):
            yield done
        elif each.budget is None:
            yield each
        else:
            others = (next(runs_at(other, stored), None) for other in range(len(series)) if other != place)
            # The ledger is right even if the run was killed. Its record is written only when a command ends.
            spent = sum(Ledger(home.ledger(run.run_id)).spent_usd for run in others if run)
            yield each.model_copy(update={"budget": max(each.budget - spent, 0)})


def _has_evaluated(run: Run, experiment: Experiment) -> bool:
    """Whether it is complete, and the checkpoint's files are as they were."""
    model = experiment.models[0]
    if run.status != "complete" or not model.checkpoint:
        return False
    served, files = run.protocol["served"][served_name(resolve(model))], weight_files(model)
    return bool(served["stamp"] == stamp_of(files) or served["digest"] == contents_digest(files))


def step_in(path: Path, series: Sequence[Path]) -> tuple[int | None, str]:
    """The step, and the name of the file or folder that gives it.

    Unless a number is called a step, it is the one in which the path differs from the others of its form.
    """
    names = path.parts[::-1][:_NAMING_FOLDERS]
    for name in names:
        if found := _STEP.search(name):
            return _count(*found.groups()), name
    siblings = [each for each in series if _form(each) == _form(path)]
    for depth, name in enumerate(names, 1):
        others = zip(*(_numbers(each.parts[-depth]) for each in siblings), strict=False)
        if differing := [own for own, column in zip(_numbers(name), others, strict=False) if len(set(column)) > 1]:
            return differing[0] if len(differing) == 1 else None, name
    return None, path.name


def _form(path: Path) -> list[str]:
    return re.split(r"\d+k?", str(path))


def _numbers(name: str) -> list[int]:
    return [_count(*found) for found in _WHOLE_NUMBER.findall(_SEED.sub("", name))]


def _count(digits: str, thousands: str) -> int:
    return int(digits) * (1000 if thousands else 1)


def _one_for_each(model: ModelSpec) -> list[tuple[ModelSpec, str]]:
    paths = list(dict.fromkeys(path for pattern in model.checkpoint for path in _matching(pattern)))
    if len(paths) > 1 and (model.step is not None or model.revision):
        raise InputError(f"{model.title} has {len(paths)} checkpoints, so it cannot have one --step or --revision.")
    found, series = {path: step_in(path, paths) for path in paths}, []
    for path, (step, name) in found.items():
        # A run's name identifies it, so the other paths affect it only where two would have the same.
        namesakes = [each for each in paths if found[each][1] == name]
        apart = [part for part in path.parts if _SEED.search(part) or any(part not in each.parts for each in namesakes)]
        own = {"checkpoint": (str(path),), "step": step if model.step is None else model.step}
        series.append((model.model_copy(update=own), "-".join(dict.fromkeys([*apart, name]))))
    if guessed := [
        f"{step} for {name}" for step, name in found.values() if step is not None and not _STEP.search(name)
    ]:
        logger.warning("The number in which the checkpoints differ is taken as the step: %s.", listed(guessed))
    if unknown := [name for each, name in series if each.step is None]:
        logger.warning("No step could be read from %s. For a place on a curve, run each with --step.", listed(unknown))
    return sorted(series, key=lambda each: (each[0].step is None, each[0].step or 0))


def _matching(pattern: str) -> list[Path]:
    path = Path(pattern).expanduser().absolute()
    found = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
    if not found:
        raise InputError(f"No checkpoint matches {pattern}.")
    return found

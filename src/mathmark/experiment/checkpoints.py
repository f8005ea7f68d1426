"""Keep the replies of different weights apart when they are served under one name."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any, TypeVar

from mathmark.analysis.checkpoints import steps_with_same_weights
from mathmark.errors import InputError
from mathmark.experiment.settings import Asking, RunSettings
from mathmark.home import Home
from mathmark.models.providers import resolve
from mathmark.models.spec import ModelSpec
from mathmark.models.weights import Served, identify, served_name
from mathmark.warehouse.runs import Run, stored_runs

logger = logging.getLogger(__name__)

AnyAsking = TypeVar("AnyAsking", bound=Asking)
# The self-hosted among some models, by `served_name`.
ServedModels = dict[str, Served]


def served_now(models: Iterable[ModelSpec], *, ask: bool = True) -> ServedModels:
    targets = {served_name(target): target for target in map(resolve, models)}
    found = {name: identify(target, ask=ask) for name, target in targets.items()}
    return {name: served for name, served in found.items() if served.is_self_hosted}


def last_served(home: Home, settings: RunSettings, run_id: str | None) -> ServedModels:
    """For a dry run, which asks no server: what the run that it would continue recorded, or else the latest."""
    known: ServedModels = {}
    for run in reversed(stored_runs(home)):
        if run.run_id == run_id:
            return served_in(run, settings, {})
        known |= {name: served for name, served in _recorded(run).items() if served.is_self_hosted}
    now = served_now(settings.all_models(), ask=False)
    return now | known | {name: served for name, served in now.items() if served.digest}


def served_in(run: Run, settings: RunSettings, now: ServedModels) -> ServedModels:
    """What a run began with, and what has become known since. Nothing is sent to other weights."""
    before = _recorded(run)
    if run.protocol and "served" not in run.protocol:
        # Before format 3, every model's replies were shared. A run goes on as it began.
        names = {*now, *(served_name(t) for t in map(resolve, settings.all_models()) if t.provider.self_hosted)}
        before = dict.fromkeys(names, Served(is_self_hosted=False))
    merged = now | before
    for name in now.keys() & before.keys():
        old, new = before[name], now[name]
        if any(new.weights.get(url, began) != began for url, began in old.weights.items()):
            merged[name] = replace(old, refusal=_other_weights(run, name, _named(old), _named(new)))
        else:
            weights, digest = {**old.weights, **new.weights}, old.digest or new.digest
            context = new.context or old.context
            merged[name] = replace(old, weights=weights, digest=digest, context=context, refusal=new.refusal)
    return merged


def require_same_weights(run: Run, settings: RunSettings, now: ServedModels) -> None:
    """One run must not hold the replies of two checkpoints as one model's."""
    if reason := _weights_changed(run, settings, now):
        raise InputError(reason)


def can_continue(run: Run, settings: RunSettings, now: ServedModels) -> bool:
    """Whether repeating a command means this unfinished run. It does not if the engine was started otherwise."""
    before = _recorded(run)
    contexts = [(before[name].context, now[name].context) for name in before.keys() & now.keys()]
    return not _weights_changed(run, settings, now) and all(old == new for old, new in contexts if old and new)


def weights_as_revisions(settings: AnyAsking, now: ServedModels) -> AnyAsking:
    """As format 2 stored a run on any weights but the first that were seen under a name."""

    def revised(model: ModelSpec) -> ModelSpec:
        served = now.get(served_name(resolve(model)))
        return model.model_copy(update={"revision": _named(served) or None}) if served else model

    return settings.model_copy(update={"models": tuple(m if m.revision else revised(m) for m in settings.models)})


def weights_protocol(run: Run, settings: RunSettings, served: ServedModels) -> dict[str, Any]:
    """`served` is for the run itself, and `weights` for people, by each solver's title."""
    told = {title: _named(served[name]) for title, name in _solvers(settings).items() if name in served}
    weights = run.protocol.get("weights", {}) | {title: each for title, each in told.items() if each}
    stored = {name: asdict(replace(each, refusal=None)) for name, each in served.items()}
    return {"served": stored} | ({"weights": weights} if weights else {})


def warn_of_same_weights(home: Home, run: Run) -> None:
    if any(model.get("step") is not None for model in run.protocol.get("models", {}).values()):
        own = [(run, title) for title in run.protocol["models"]]
        others = [(each, title) for each in stored_runs(home) for title in each.protocol.get("models") or ()]
        earlier = steps_with_same_weights(others)
        for sentence in steps_with_same_weights([*others, *own]):
            if sentence not in earlier:
                logger.warning("%s", sentence)


def _weights_changed(run: Run, settings: RunSettings, now: ServedModels) -> str | None:
    """Why a stored run cannot go on with what its solvers' servers hold now, if it cannot."""
    recorded = _recorded(run)
    for title, name in _solvers(settings).items():
        old, new, began = recorded.get(name), now.get(name), run.protocol.get("weights", {}).get(title)
        if not (began and new and new.weights):
            continue
        if old and (both := old.weights.keys() & new.weights.keys()):
            is_same = all(old.weights[url] == new.weights[url] for url in both)
        else:
            # Format 2 kept no addresses, and took SGLang's served name for its weights.
            is_same = any(each in began for each in new.weights.values()) or f"/{began} at " in name
        if not is_same:
            return _other_weights(run, title, began, _named(new))
    return None


def _recorded(run: Run) -> ServedModels:
    return {name: Served(**each) for name, each in run.protocol.get("served", {}).items()}


def _solvers(settings: RunSettings) -> Mapping[str, str]:
    models = settings.models if isinstance(settings, Asking) else ()
    return {model.title: served_name(resolve(model)) for model in models}


def _named(served: Served) -> str:
    return " ".join(sorted(set(served.weights.values())))


def _other_weights(run: Run, model: str, began: str, now: str) -> str:
    return (
        f"Run {run.run_id} began with other weights for {model} ({began}) than it has now ({now}). "
        "Bring the earlier ones back, or start a new run."
    )

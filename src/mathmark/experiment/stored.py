"""A stored run's settings, for resuming it or marking it again. Nothing else turns a run back into settings.

Whoever packed a run chose its addresses, key variables and code, so those of an unpacked run need the option `trust`.
"""

import logging
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, TypeVar

from mathmark.datasets.specs import FIRST_ROWS
from mathmark.errors import InputError
from mathmark.experiment.checkpoints import ServedModels, can_continue, weights_as_revisions
from mathmark.experiment.effects import Effect, effects_of, model_effects, require_trust, scorer_effects
from mathmark.experiment.files import anchored_scorer, as_list, checked
from mathmark.experiment.options import (
    given_only,
    option_named,
    options_of,
    title_of,
    with_marking_options,
    with_options,
)
from mathmark.experiment.plan import Sources
from mathmark.experiment.preflight import check_settings, is_absent_function
from mathmark.experiment.protocol import fingerprint
from mathmark.experiment.settings import MODEL_SCORERS, SETTINGS_BY_KIND, Asking, RunSettings
from mathmark.home import Home
from mathmark.judging.settings import JudgeSettings
from mathmark.warehouse.runs import Run, find_run, unfinished_run

logger = logging.getLogger(__name__)

AnyRun = TypeVar("AnyRun", bound=RunSettings)


def continued_run(
    home: Home, settings: AnyRun, sources: Sources, flow_run_id: str | None, now: ServedModels
) -> tuple[str | None, AnyRun]:
    """The unfinished run that repeating a command continues, if there is one, and the settings to go on with."""
    suits = partial(can_continue, settings=settings, now=now)
    for as_begun in _ways_to_have_begun(settings, now):
        if not (run_id := unfinished_run(home, fingerprint(as_begun, sources, flow_run_id), suits)):
            continue
        if isinstance(as_begun, Asking) and as_begun.shuffle == FIRST_ROWS:
            if _stored(find_run(home, run_id))["shuffle"] != FIRST_ROWS:
                continue
            logger.warning("Run %s was begun when --limit took a file's first rows, and it keeps them.", run_id)
        return run_id, as_begun
    return None, settings


def _ways_to_have_begun(settings: AnyRun, now: ServedModels) -> Iterator[AnyRun]:
    """The settings, and then as format 2 may have stored them."""
    yield settings
    if isinstance(settings, Asking):
        revised = weights_as_revisions(settings, now)
        others = [revised] if revised != settings else []
        yield from others
        if settings.shuffle is None and settings.is_shuffled:
            yield from (each.model_copy(update={"shuffle": FIRST_ROWS}) for each in [settings, *others])


def was_marked_further(record: Run, settings: RunSettings, sources: Sources) -> bool:
    """Whether it is the named run of these settings, to which `regrade` or `judge` has since added."""
    if not settings.name or (record.kind, record.settings.get("name")) != (settings.kind, settings.name):
        return False
    stored, own = checked(type(settings), _stored(record)), {judge.title: judge for judge in settings.judges}
    added = {name: getattr(stored, name) for name in JudgeSettings.model_fields if not own} | {
        "scorers": tuple(dict.fromkeys([*stored.scorers, *settings.scorers])),
        "judges": tuple(({judge.title: judge for judge in stored.judges} | own).values()),
        "grader_model": settings.grader_model or stored.grader_model,
    }
    return fingerprint(settings.model_copy(update=added), sources, None) == record.fingerprint


def resumed_settings(record: Run, options: Mapping[str, Any]) -> RunSettings:
    """Only how replies are fetched and paid for may change. Any other option must repeat what the run has."""
    kind = SETTINGS_BY_KIND[record.kind]

    def settings(given: Mapping[str, Any]) -> RunSettings:
        return checked(kind, with_options(_stored(record), given, kind))

    free = [option for option in options_of(kind) if option.setting.role.may_change]
    given, stored = given_only(options), settings({})
    fixed = [name for name in given if option_named(kind, name) not in free]
    if changed := [name for name in fixed if settings({name: given[name]}) != stored]:
        raise InputError(
            f"Run {record.run_id} cannot be resumed with another {' or '.join(changed)}, since its replies were "
            f"not made that way. Start a new run, which reuses the cache. A resume may change: "
            f"{', '.join(sorted(option.name for option in free))}."
        )
    resumed = settings(given)
    _require_trust(record, options, effects_of(resumed))
    return resumed


def rebuilding_settings(record: Run, options: Mapping[str, Any]) -> RunSettings:
    """A rebuild calls no model and starts no sandbox."""
    settings = checked(SETTINGS_BY_KIND[record.kind], _stored(record))
    # By now the run is marked unfinished, and a second repair would not look at it.
    _require_trust(record, options, scorer_effects(settings.scorers), f" to `mathmark resume {record.run_id}`")
    return settings


def regrading_settings(
    record: Run, scorers: Sequence[str] | None, options: Mapping[str, Any], *, as_main: bool = False
) -> tuple[RunSettings, list[str]]:
    """With the scorers to run: those named, or else the main one, or for None all that the run has."""
    free = [
        each for each in options_of(RunSettings) if each.scope in ("model", "judge") or each.setting.role.may_change
    ]
    for name in given_only(options).keys() - {"grader_model"}:
        if option_named(RunSettings, name) not in free:
            raise InputError(f"A regrade takes no {name}: only scorers, a grader_model with its settings, and limits.")
    stored = _stored(record)
    named = list(dict.fromkeys(map(anchored_scorer, scorers or ())))
    wanted = stored["scorers"] if scorers is None else named or [record.scorer]
    stored["scorers"] = list(dict.fromkeys([*wanted, *stored["scorers"]] if as_main else [*stored["scorers"], *wanted]))
    asks_a_model, named_grader = set(wanted) & set(MODEL_SCORERS), options.get("grader_model")
    own = {"grader_model": named_grader or stored["grader_model"]} if asks_a_model else {}
    settings = _with_marking_options(record, stored, {**options, **own})
    grader = settings.grader_model if asks_a_model else None
    inherited = [
        *scorer_effects(() if named else wanted),
        *model_effects([grader] if grader and not named_grader else []),
    ]
    _require_trust(record, options, inherited)
    _check_part(settings, scorers=wanted, grader_model=grader, judges=())
    return settings, wanted


def judging_settings(record: Run, options: Mapping[str, Any], answered: Container[str]) -> RunSettings:
    """An earlier judge that is not among those that `answered`, such as one with a mistyped name, leaves the panel."""
    stored, named = _stored(record), as_list(options.get("judge"))
    judges = named or stored["judges"]
    if not judges:
        raise InputError("Name a judge with --judge PROVIDER/NAME.")
    stored["judges"] = [each for each in stored["judges"] if title_of(each) in answered]
    settings = _with_marking_options(record, stored, {**options, "judge": judges})
    _require_trust(record, options, model_effects(settings.judges[: len(settings.judges) - len(named)]))
    # An earlier judge keeps its marks, though it be a function that only the program which made the run has.
    asked = [each for each in settings.judges if not (each.title in answered and is_absent_function(each))]
    _check_part(settings, scorers=["mathmark"], grader_model=None, judges=asked)
    return settings


def _stored(record: Run) -> dict[str, Any]:
    stored = deepcopy(record.settings) | {"scheduler": None}
    # Every setting is stored, and this one came with format 3.
    if "reuse_replies" not in stored and stored.get("shuffle") is False:
        stored["shuffle"] = FIRST_ROWS
    for model in (each for key in Asking.model_keys() for each in as_list(stored.get(key))):
        if model["name"].lower().startswith("local/"):
            # Before format 3 it was stored and ignored, and now it is refused.
            model["base_url"] = None
    return stored


def _require_trust(record: Run, options: Mapping[str, Any], effects: Iterable[Effect], remedy: str = "") -> None:
    if record.unpacked and not options.get("trust"):
        require_trust(f"Run {record.run_id} came from a pack, with its sender's settings", effects, remedy)


def _with_marking_options(record: Run, stored: Mapping[str, Any], options: Mapping[str, Any]) -> RunSettings:
    return checked(SETTINGS_BY_KIND[record.kind], with_marking_options(stored, options))


def _check_part(settings: RunSettings, **used: Any) -> None:
    """Only what will be used is checked: the run's solvers and its other scorers need not exist any more."""
    check_settings(RunSettings(**{name: getattr(settings, name) for name in RunSettings.model_fields} | used))

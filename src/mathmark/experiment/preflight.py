"""Find mistakes in a run's settings before anything is started or spent."""

import logging

from mathmark.callables import HELD
from mathmark.datasets.sources import dataset_name
from mathmark.errors import InputError
from mathmark.experiment.effects import is_users_code
from mathmark.experiment.settings import MODEL_SCORERS, Asking, Experiment, Import, RunSettings, require_distinct
from mathmark.grading.scorers import load_scorer
from mathmark.grading.tolerance import parse_tolerance
from mathmark.home import Home
from mathmark.models.cache.upkeep import cache_summary
from mathmark.models.costs.prices import require_price
from mathmark.models.providers import check_model, missing_key, resolve
from mathmark.models.spec import ModelSpec
from mathmark.tools.sandbox.check import check_sandbox

logger = logging.getLogger(__name__)


def check_settings(settings: RunSettings, *, run_code: bool = True, has_replies: bool = False) -> None:
    """Without `run_code`, a user's scorer is not imported and no sandbox is tried.

    A run that `has_replies` can be marked further without the Python functions that have done their part in it.
    """
    for model in settings.all_models():
        if has_replies and is_absent_function(model):
            continue
        check_model(model, batch=settings.batch)
        if model.revision and resolve(model).is_embedded and not resolve(model).folder:
            raise InputError(
                f"{model.name}: a revision names weights and does not fetch them. Download {model.revision} with "
                "`hf download --revision ... --local-dir FOLDER`, and run local/FOLDER."
            )
        if settings.budget is not None:
            require_price(model)
    # A user's function may have been edited since this process last loaded it.
    load_scorer.cache_clear()
    for scorer in settings.scorers:
        if scorer not in MODEL_SCORERS and (run_code or not is_users_code(scorer)):
            load_scorer(scorer)
    if isinstance(settings, Asking | Import) and not settings.judges and (unused := settings.judging_protocol()):
        raise InputError(f"--{min(unused).replace('_', '-')} is for a judge. Name one with --judge PROVIDER/NAME.")
    if isinstance(settings, Import) and settings.tolerance:
        parse_tolerance(settings.tolerance)
    if isinstance(settings, Asking):
        try:
            solutions = filter(None, (dataset.solutions for dataset in settings.datasets))
            require_distinct("solutions file", solutions, "Run each paper alone, or use an experiment file")
            require_distinct("data set", map(dataset_name, settings.datasets), "Give each its own name")
        except ValueError as error:
            raise InputError(f"Settings: {error}.") from error
        chooses = settings.balance or any(each.limit or settings.limit or each.is_fresh for each in settings.datasets)
        if settings.seed and not chooses:
            logger.warning(
                "--seed chooses problems, and here all are asked, so every seed gets the same replies from the cache. "
                "For other replies, give --model-seed or --new-replies."
            )
    if isinstance(settings, Experiment) and run_code:
        for sandbox in settings.sandboxes:
            check_sandbox(sandbox)


def is_absent_function(model: ModelSpec) -> bool:
    return resolve(model).provider.is_function and model.name not in HELD


def check_keys(home: Home, settings: RunSettings) -> None:
    """Refuse a run in which no model can answer. One without a key can still answer from the cache."""
    if not isinstance(settings, Asking):
        return
    remedies = [missing_key(model) for model in settings.models]
    if all(remedies):
        cached = {row["model"] for row in cache_summary(home.cache)}
        if not cached & {model.name for model in settings.models}:
            raise InputError(" ".join(dict.fromkeys(filter(None, remedies))))

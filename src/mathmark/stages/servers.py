"""Before a run: wait for a server that is still loading, and pass over a checkpoint that is done."""

import logging
from contextlib import suppress

from tenacity import RetryError, Retrying, retry_if_not_result, stop_after_delay, wait_fixed

from mathmark.experiment.plan import fetch_sources
from mathmark.experiment.protocol import fingerprint
from mathmark.experiment.settings import Experiment, RunSettings
from mathmark.home import Home
from mathmark.models.apis.lookup import is_ready
from mathmark.models.providers import Target, resolve
from mathmark.models.weight_files import contents_digest, stamp_of, weight_files
from mathmark.models.weights import served_name
from mathmark.stages.dry_run import estimate_run
from mathmark.warehouse.layout import table_files
from mathmark.warehouse.runs import Run, list_runs

logger = logging.getLogger(__name__)


def wait_for_servers(home: Home, settings: RunSettings) -> None:
    """Before they are asked what they hold. A server that never answers is reported by the calls that fail."""
    targets = [resolve(model) for model in settings.all_models() if model.retries and not model.start_server]
    absent = [target for target in targets if target.provider.is_waited_for and not _answers(target)]
    if absent and isinstance(settings, Experiment):
        needed = {row["model"] for row in estimate_run(home, settings) if row["cached"] < row["requests"]}
        absent = [target for target in absent if target.spec.title in needed]
    for target in {target.endpoint: target for target in absent}.values():
        timeout = target.spec.timeout
        logger.info("No server answers at %s yet. Waiting for up to %g s (--timeout).", target.endpoint, timeout)
        with suppress(RetryError):
            Retrying(retry=retry_if_not_result(bool), stop=stop_after_delay(timeout), wait=wait_fixed(0.5))(
                _answers, target
            )


def finished_run(home: Home, experiment: Experiment) -> Run | None:
    """A complete run that asked the same of the same checkpoint's files."""
    model = experiment.models[0]
    if not model.checkpoint or experiment.new_replies or not table_files(home, "runs"):
        return None
    wanted, files = fingerprint(experiment, fetch_sources(home, experiment), None), weight_files(model)
    for run in list_runs(home):
        if run.fingerprint == wanted and run.status == "complete" and not run.unpacked:
            served = run.protocol["served"][served_name(resolve(model))]
            if served["stamp"] == stamp_of(files) or served["digest"] == contents_digest(files):
                return run
    return None


def _answers(target: Target) -> bool:
    return any(map(is_ready, target.replicas))

"""Before a run, wait for a user's server that is still loading."""

import logging
from contextlib import suppress

from tenacity import RetryError, Retrying, retry_if_not_result, stop_after_delay, wait_fixed

from mathmark.experiment.settings import Experiment, RunSettings
from mathmark.home import Home
from mathmark.models.apis.lookup import is_ready
from mathmark.models.providers import Target, resolve
from mathmark.stages.dry_run import estimate_run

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
        patience = Retrying(retry=retry_if_not_result(bool), stop=stop_after_delay(timeout), wait=wait_fixed(0.5))
        with suppress(RetryError):
            patience(_answers, target)


def _answers(target: Target) -> bool:
    return any(map(is_ready, target.replicas))

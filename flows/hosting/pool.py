"""The work pool of `mathmark serve`: what is deployed in it, and how its runs end."""

import re
import shlex
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.filters import ArtifactFilter, FlowRunFilter, WorkPoolFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.sorting import ArtifactSort, FlowRunSort
from prefect.workers.process import ProcessWorker

WORK_POOL = "mathmark"
_IN_POOL = WorkPoolFilter.model_validate({"name": {"any_": [WORK_POOL]}})
_PREFECTS_PREAMBLE = re.compile(r"^Flow run encountered an exception: \w+: ")


@contextmanager
def open_pool() -> Iterator["Pool"]:
    template = ProcessWorker.get_default_base_job_template()
    # With no command, a run starts through a further process, and in a group of its own that outlives `serve`.
    template["variables"]["properties"]["command"]["default"] = shlex.join([sys.executable, "-m", "prefect.engine"])
    with get_client(sync_client=True) as client:
        pool = WorkPoolCreate(name=WORK_POOL, type=ProcessWorker.type, base_job_template=template)
        client.create_work_pool(pool, overwrite=True)
        yield Pool(client)


class Pool:
    def __init__(self, client: SyncPrefectClient) -> None:
        self._client = client
        self._opened = datetime.now(UTC)
        self._told: set[UUID | None] = set()

    def skip_missed_runs(self) -> int:
        """The worker would start them all at once, and each would pay for its replies."""
        overdue = self._runs(state={"type": {"any_": ["SCHEDULED"]}}, expected_start_time={"before_": self._opened})
        missed = [run for run in overdue if run.auto_scheduled and not run.run_count]
        for run in missed:
            self._client.delete_flow_run(run.id)
        return len(missed)

    def start_scheduled_deployments(self) -> None:
        for deployment in self._deployments():
            if deployment.schedules:
                self._client.create_flow_run_from_deployment(deployment.id)

    def listing(self) -> str:
        def schedules(deployment: DeploymentResponse) -> Iterator[str]:
            for each in deployment.schedules:
                if each.active and not deployment.paused:
                    yield " ".join(map(str, each.schedule.model_dump(exclude={"day_or"}, exclude_none=True).values()))

        return "\n".join(
            f"  {each.name}: {'; '.join(schedules(each)) or 'no schedule'}" for each in self._deployments()
        )

    def news(self) -> Iterator[str]:
        """How each run ended, once."""
        # A server that is busy is asked again, and one that has died is noticed by its process.
        with suppress(Exception):
            for run in reversed(self._runs(end_time={"after_": self._opened})):
                if run.state and run.state.is_final() and run.state_id not in self._told:
                    yield self._account(run)
                    self._told.add(run.state_id)

    def _account(self, run: FlowRun) -> str:
        assert run.state and run.deployment_id
        own = ArtifactFilter.model_validate({"flow_run_id": {"any_": [run.id]}})
        newest_first = self._client.read_artifacts(artifact_filter=own, sort=ArtifactSort.CREATED_DESC)
        artifacts = {each.key: each for each in reversed(newest_first)}
        # A failure's own message has the sentences that matter.
        told = _PREFECTS_PREAMBLE.sub("", run.state.message or "")
        if run.state.is_completed() and "drift" in artifacts:
            told = str(artifacts["drift"].data).replace("\n\n", "\n")
        details = [artifacts["progress"].description if "progress" in artifacts else "", told]
        name = self._client.read_deployment(run.deployment_id).name
        heading = f"\n{run.state.timestamp:%Y-%m-%d %H:%M} UTC {name}: {run.state.name}"
        return "\n".join([heading, *(textwrap.indent(each, "  ") for each in details if each)])

    def _deployments(self) -> list[DeploymentResponse]:
        return self._client.read_deployments(work_pool_filter=_IN_POOL)

    def _runs(self, **conditions: object) -> list[FlowRun]:
        wanted = FlowRunFilter.model_validate(conditions)
        return self._client.read_flow_runs(
            flow_run_filter=wanted, work_pool_filter=_IN_POOL, sort=FlowRunSort.END_TIME_DESC
        )

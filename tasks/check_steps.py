from prefect import task

from mathmark.reasoning.steps import CHECKER_VERSION
from mathmark.stages import score as stage
from mathmark.stages.context import RunContext
from mathmark.tasks.results import INPUTS_WHILE_INTACT
from mathmark.warehouse.store import TableFile


@task(
    task_run_name="check_steps {shard.name}",
    version=CHECKER_VERSION,
    cache_policy=INPUTS_WHILE_INTACT,
    result_serializer="json",
)
def check_steps(run: RunContext, shard: TableFile) -> list[TableFile]:
    """Look for false working in one shard."""
    with run.shards_being_checked:
        return stage.check_steps(run, shard)

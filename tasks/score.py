from prefect import task

from mathmark.stages import score as stage
from mathmark.stages.context import RunContext
from mathmark.stages.score import Grading
from mathmark.tasks.results import INPUTS_WHILE_INTACT, files_unless_failed
from mathmark.warehouse.store import TableFile


@task(
    task_run_name="score {shard.name} ({grading.scorer})",
    version="1",
    cache_policy=INPUTS_WHILE_INTACT,
    result_serializer="json",
)
def score(run: RunContext, shard: TableFile, grading: Grading) -> list[TableFile]:
    """Grade the final answers of one shard with one scorer, whose version `grading` holds."""
    return files_unless_failed(run, stage.score(run, shard, grading))

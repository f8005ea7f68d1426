from prefect import task

from mathmark.experiment.plan import Sources
from mathmark.stages import prepare as stage
from mathmark.stages.context import RunContext
from mathmark.warehouse.store import TableFile


@task(persist_result=False)
def prepare(run: RunContext, sources: Sources) -> list[TableFile]:
    """Read, label and select the problems. A run that has stored its problems keeps them."""
    return stage.prepare(run, sources)

from prefect import task

from mathmark.experiment.plan import Sources
from mathmark.stages.context import RunContext


@task(persist_result=False)
def ingest(run: RunContext) -> Sources:
    """Check the run's copies of its files. They were made as it opened, since their checksums say which run it is."""
    run.sources.verify()
    return run.sources

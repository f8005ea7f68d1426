"""Ingest: bring source files into the home folder, under their checksums."""

from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from mathmark.home import Home
from mathmark.pipeline.experiment import RunSettings
from mathmark.pipeline.plan import fetch_sources


@task(cache_policy=NO_CACHE, persist_result=False)
def ingest(home: str, settings: RunSettings) -> dict[str, Any]:
    """Never skipped, since it is what notices that a file has changed."""
    return dict(fetch_sources(Home.at(home), settings).files)

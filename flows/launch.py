"""Start flows from ordinary code: the command line, a script or a notebook.

Prefect is imported only once the settings are known to be usable, and after `warm_up` has started its server.
"""

import logging
from collections.abc import Iterator, Sequence
from copy import copy
from functools import partial
from importlib import import_module
from typing import Any

from pydantic_core import to_jsonable_python

from mathmark.errors import InputError
from mathmark.experiment.preflight import check_keys, check_settings
from mathmark.experiment.series import in_turn
from mathmark.experiment.settings import Experiment, RunSettings
from mathmark.experiment.stored import judging_settings, rebuilding_settings, regrading_settings, resumed_settings
from mathmark.flows.hosting.session import prefect_session, warm_up
from mathmark.home import Home
from mathmark.models.apis import load_sdk
from mathmark.models.providers import resolve
from mathmark.stages.summary import RunIncomplete, RunSummary, summarise
from mathmark.warehouse.layout import run_files
from mathmark.warehouse.queries import query
from mathmark.warehouse.runs import Run, find_run, list_runs

logger = logging.getLogger(__name__)

# What every run comes to need. It is loaded while the private server starts, when there is nothing else to do.
_LOADED_AHEAD = ("mathmark.schemas.tables", "mathmark.report.html", "prefect.flow_engine", "prefect.task_engine")


def resume(home: Home, run: str | None, options: dict[str, Any]) -> RunSummary:
    record = run_to_resume(home, run)
    return start(home, resumed_settings(record, options), record.run_id, has_replies=not record.is_partial)


def start(home: Home, settings: RunSettings, run_id: str | None = None, *, has_replies: bool = False) -> RunSummary:
    warm_up()
    check_settings(settings, has_replies=has_replies)
    check_keys(home, settings)
    for model in settings.all_models():
        load_sdk(resolve(model))
    return _make_run(home, settings, run_id)


def start_each(home: Home, experiment: Experiment) -> Iterator[RunSummary]:
    """A run for each checkpoint, in turn. One that is done is not made again, and one that fails stops no other."""
    for each in in_turn(home, experiment):
        if isinstance(each, Run):
            logger.info("%s is done: run %s", each.name, each.run_id)
            yield summarise(home, each)
        else:
            yield start(home, each)


def regrade(
    home: Home, run: str | None, scorers: Sequence[str], options: dict[str, Any], *, as_main: bool = False
) -> RunSummary:
    record = _with_answers(home, run)
    settings, wanted = regrading_settings(record, scorers, options, as_main=as_main)
    from mathmark.flows.runs import regrade_flow

    return _call(regrade_flow, settings, home, record.run_id, wanted)


def correct_reference(home: Home, run: str, correction: dict[str, Any], *, trust: bool = False) -> RunSummary:
    record = _with_answers(home, run)
    settings, scorers = regrading_settings(record, None, {"trust": trust})
    from mathmark.flows.runs import regrade_flow

    return _call(regrade_flow, settings, home, record.run_id, scorers, correction)


def judge(home: Home, run: str | None, options: dict[str, Any], *, renew: bool = False) -> RunSummary:
    record = _with_answers(home, run)
    sql = "SELECT DISTINCT judge FROM judgements WHERE run_id = ? AND status = 'judged'"
    settings = judging_settings(record, options, {row["judge"] for row in query(sql, [record.run_id], home=home)})
    from mathmark.flows.runs import judge_flow

    return _call(judge_flow, settings, home, record.run_id, renew)


def rebuild(home: Home, run_id: str, *, trust: bool = False) -> RunSummary:
    """Make a run's lost files again from its raw files and the cache, calling no model."""
    from mathmark.warehouse.integrity import reopen

    warm_up()
    reopen(home, run_id)
    return _make_run(home, rebuilding_settings(find_run(home, run_id), {"trust": trust}), run_id, cache_only=True)


def _make_run(home: Home, settings: RunSettings, run_id: str | None, *, cache_only: bool = False) -> RunSummary:
    from mathmark.flows.runs import evaluation_flow, import_flow, probe_flow

    flows: dict[str, Any] = {"evaluation": evaluation_flow, "import": import_flow, "probe": probe_flow}
    return _call(flows[settings.kind], settings, home, run_id, cache_only)


def _call(flow: Any, settings: RunSettings, *parameters: Any) -> RunSummary:
    from mathmark.flows.records import Redacted

    for module in _LOADED_AHEAD:
        import_module(module)
    # Prefect's own method would import FastAPI, which takes a twentieth of a short run.
    flow = copy(flow)
    flow.serialize_parameters = partial(to_jsonable_python, fallback=dict)
    with prefect_session():
        try:
            return flow(Redacted(settings), *parameters)
        except RunIncomplete as incomplete:
            return incomplete.summary


def _with_answers(home: Home, run: str | None) -> Run:
    warm_up()
    record = find_run(home, run)
    if record.kind == "probe":
        raise InputError(f"Run {record.run_id} is a contamination probe, which has no answers to mark.")
    if not run_files(home, "responses", record.run_id):
        raise InputError(f"Run {record.run_id} has stored no replies yet. First: mathmark resume {record.run_id}")
    return record


def run_to_resume(home: Home, wanted: str | None) -> Run:
    """By default the newest unfinished one."""
    record = find_run(home, wanted) if wanted else next((run for run in list_runs(home) if run.can_resume), None)
    if record is None:
        raise InputError(f"No run in {home.root} is unfinished. `mathmark runs` lists them.")
    return record

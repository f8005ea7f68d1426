"""Probe: give each model the start of each problem, and measure how much of the rest it reproduces."""

import logging
from collections.abc import Sequence
from typing import Any

from mathmark.errors import InputError
from mathmark.experiment.plan import CONTROL
from mathmark.experiment.settings import Probe
from mathmark.models.records import Failure, Message, ModelCall
from mathmark.prompts.contamination import MIN_WORDS, TEMPLATE, reproduction, split_problem
from mathmark.stages.asking import Failures, auxiliary_rows
from mathmark.stages.context import Output, RunContext
from mathmark.stages.prepare import read_problems
from mathmark.warehouse.store import TableFile

logger = logging.getLogger(__name__)


def probe(run: RunContext, problems: Sequence[TableFile]) -> Output:
    assert isinstance(run.settings, Probe)
    rows: list[dict[str, Any]] = []
    calls = []
    for dataset, chosen in read_problems(run, problems).items():
        # The text as published, since that is what a model would have seen.
        halves = {each.problem_id: split_problem(each.original_question, run.settings.given_share) for each in chosen}
        usable = {problem_id: pair for problem_id, pair in halves.items() if pair}
        if dataset != CONTROL.name and not usable:
            raise InputError(f"No problem in {dataset} has the {MIN_WORDS} words that a probe needs.")
        if skipped := len(halves) - len(usable):
            logger.info("Leaving out %d problems of %s that have under %d words.", skipped, dataset, MIN_WORDS)
        for model in run.settings.models:
            for problem_id, (given, withheld) in usable.items():
                key = {"model": model.title, "dataset": dataset, "problem_id": problem_id}
                rows.append(key | {"is_control": dataset == CONTROL.name, "given": given, "withheld": withheld})
                calls.append(ModelCall(model, (Message("user", TEMPLATE.replace("{problem}", given)),)))

    answered, failed = [], []
    for row, result in zip(rows, run.ask(calls, "probing"), strict=True):
        if isinstance(result, Failure):
            failed.append((row["model"], result))
            continue
        answered += auxiliary_rows("probe", row["model"], row["problem_id"], [result])
        row["completion"] = result.text
        row["overlap"], row["verbatim"] = reproduction(row["given"], row["withheld"], result.text)
    files = [
        run.store.publish("auxiliary_calls", "probe", answered),
        run.store.publish("probes", "probe", rows),
    ]
    return Output(files, Failures(failed))

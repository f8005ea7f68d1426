"""Prepare: read, standardise, label and select the problems."""

import logging
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from mathmark.datasets.problems import marks_in_words, require_fit
from mathmark.datasets.records import Problem, ProblemSet
from mathmark.datasets.selection import select
from mathmark.datasets.sources import dataset_name
from mathmark.errors import MathmarkError
from mathmark.experiment.plan import Sources, selections
from mathmark.experiment.settings import Asking
from mathmark.files.notices import recorded_warnings
from mathmark.judging.model_labels import label_inquiry, open_labels
from mathmark.judging.structured import inquire
from mathmark.models.spec import ModelSpec
from mathmark.stages.asking import Failures, auxiliary_rows
from mathmark.stages.context import RunContext
from mathmark.stages.paper_reader import PaperReader
from mathmark.warehouse.problem_index import PROBLEM_COLUMNS
from mathmark.warehouse.references import carry_corrections, with_corrections
from mathmark.warehouse.store import TableFile

logger = logging.getLogger(__name__)


def prepare(run: RunContext, sources: Sources) -> list[TableFile]:
    """The run's problems. Once stored they stay as they are, since its replies belong to them."""
    assert isinstance(run.settings, Asking)
    repair = run.cache_only
    if not repair and (stored := run.store.files("problems")):
        return stored
    labeller = run.settings.labeller
    rows, rejected, calls, warnings = [], [], [], []
    papers: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for dataset, selection in selections(run.settings):
        reader = PaperReader(run.settings.reader, partial(run.ask, doing="reading with"))
        with recorded_warnings() as messages:
            name, loaded = dataset_name(dataset), sources.problems(dataset, reader)
        if run.settings.reader:
            calls += auxiliary_rows("reader", run.settings.reader.title, name, reader.replies)
        warnings += [{"message": message} for message in messages]
        # Labelling everything is paid for only when the labels decide what is selected.
        labels_decide = labeller and (selection.subjects or selection.balance)
        problems = loaded.problems if labels_decide else select(loaded.problems, selection)
        if not repair:
            require_fit(dataset.source, loaded, problems)
        if total := marks_in_words(loaded):
            logger.info("%s. %s", name, total)
        if labeller:
            problems, labeller_calls = _label(run, labeller, problems)
            calls += labeller_calls
        if labels_decide:
            problems = select(problems, selection)
        rows += [problem_row(name, problem) for problem in problems]
        rejected += [{"source": name, **asdict(row)} for row in loaded.rejected]
        for table, own in paper_rows(name, loaded, {problem.problem_id for problem in problems}).items():
            papers[table] += own
    keep_corrected_references(run, "prepare", rows)
    tables = {
        **papers,
        "rejected_rows": rejected,
        "input_warnings": warnings,
        "auxiliary_calls": calls,
        "problems": rows,
    }
    for table, content in tables.items():
        if content and not run.store.names(table, "prepare"):
            run.store.publish(table, "prepare", content)
    return run.store.files("problems")


def keep_corrected_references(run: RunContext, name: str, problems: Sequence[dict[str, Any]]) -> None:
    """Comes before the problems are published under `name`, so that no reply is graded without the corrections."""
    if carry_corrections(run.store, run.record.inputs, name, problems):
        run.record = replace(run.record, protocol=with_corrections(run.record.protocol, run.store))


def problem_row(dataset: str, problem: Problem) -> dict[str, Any]:
    return {"dataset": dataset} | {column: getattr(problem, column) for column in PROBLEM_COLUMNS}


def paper_rows(dataset: str, whole: ProblemSet, asked: Container[str]) -> dict[str, list[dict[str, Any]]]:
    """For a data set with marks, and by table, the rows that hold those which the run's own problems lack."""
    if not any(problem.marks for problem in whole.problems):
        return {}
    unasked = [problem for problem in whole.problems if problem.marks and problem.problem_id not in asked]
    compulsory = sum(problem.marks or 0 for problem in unasked if not problem.choice_group)
    papers = [{"dataset": dataset, "marks_unasked": compulsory, "marks_set_aside": sum(whole.marks_set_aside)}]
    choices = [problem_row(dataset, problem) for problem in unasked if problem.choice_group]
    return {"papers": papers} | ({"unasked_choices": choices} if choices else {})


def read_problems(run: RunContext, files: Sequence[TableFile]) -> dict[str, list[Problem]]:
    problems = defaultdict(list)
    for row in run.store.rows(files, ["dataset", *PROBLEM_COLUMNS]):
        problems[row.pop("dataset")].append(Problem(**row))
    return problems


def _label(run: RunContext, labeller: ModelSpec, problems: list[Problem]) -> tuple[list[Problem], list[dict[str, Any]]]:
    inquiries = {each.problem_id: label_inquiry(labeller, each) for each in problems if open_labels(each)}
    inquire(list(inquiries.values()), partial(run.ask, doing="labelling with"))
    if failures := Failures((labeller.title, each.failure) for each in inquiries.values()):
        raise MathmarkError(" ".join([*failures.lines(), "Continue with `mathmark resume`."]))
    labelled = {problem_id: each.value for problem_id, each in inquiries.items() if each.value}
    if unlabelled := len(inquiries) - len(labelled):
        logger.warning("%s gave no usable labels for %d problems, which keep the rules'.", labeller.title, unlabelled)
    calls = [
        row
        for problem_id, each in inquiries.items()
        for row in auxiliary_rows("labeller", labeller.title, problem_id, each.replies)
    ]
    return [labelled.get(each.problem_id, each) for each in problems], calls

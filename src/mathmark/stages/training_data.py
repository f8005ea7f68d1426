"""What a run gives the next round of training: its problems by pass rate, and its right replies as chats."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from mathmark.analysis.caveats import caveats
from mathmark.analysis.entries import list_entries
from mathmark.analysis.formats import counted
from mathmark.datasets.bundles import open_bundle
from mathmark.datasets.columns.names import BANK_COLUMNS, IMPORT_COLUMNS
from mathmark.datasets.problems import load_problems
from mathmark.datasets.records import with_stem
from mathmark.datasets.specs import DatasetSpec
from mathmark.errors import InputError
from mathmark.experiment.plan import REPLIES_KEY, Sources
from mathmark.files.columns import expected_headers
from mathmark.files.notices import unheard
from mathmark.files.rows import SourceFile, name_key
from mathmark.files.sifting import sift
from mathmark.files.writing import write_rows
from mathmark.home import Home
from mathmark.warehouse.queries import connect, execute, fetch, stream
from mathmark.warehouse.runs import Run
from mathmark.warehouse.texts import with_responses

logger = logging.getLogger(__name__)

_OURS = "run_id = $run AND dataset = $dataset"
_THEIRS = f"{_OURS} AND strategy = $strategy AND list_contains($models, model)"
# A problem that lacks replies is chosen only if its rate is in the range however they turn out.
_RATES = f"""
    CREATE TEMP TABLE rates AS
    SELECT *, lowest >= $min AND highest <= $max AS chosen, NOT chosen AND highest >= $min AND lowest <= $max AS open
    FROM (
        SELECT
            problem_id, source_row,
            share_if(0, sum(hits), sum(tries), sum(missing)) AS lowest,
            share_if(1, sum(hits), sum(tries), sum(missing)) AS highest
        FROM planned_scores WHERE {_THEIRS} GROUP BY ALL
    )
"""
_COUNTS = """
    SELECT count(*) AS problems, count(*) FILTER (chosen) AS chosen, count(*) FILTER (open) AS open,
        max(source_row) AS last_row
    FROM rates
"""
_STEMS = f"SELECT stem FROM problems JOIN rates USING (problem_id) WHERE {_OURS} AND chosen AND stem <> ''"
_RIGHT_REPLIES = f"""
    CREATE TEMP TABLE right_replies AS
    SELECT response_id, model, problem_id, sample, CASE
        WHEN NOT sure THEN 'whose verdict is unsure'
        WHEN cut_off THEN 'cut off after the answer'
        WHEN problem_id IN (SELECT problem_id FROM problems WHERE {_OURS} AND len(images) > 0) THEN 'about a picture'
        WHEN response_id IN (SELECT response_id FROM tool_calls WHERE run_id = $run) THEN 'that used a tool'
        {{findings}}
    END AS unfit
    FROM results SEMI JOIN (FROM rates WHERE chosen) USING (problem_id)
    WHERE {_THEIRS} AND attempt = 0 AND scored AND score = 1
"""
_FINDINGS = """
    WHEN response_id IN (
        SELECT response_id FROM step_findings WHERE run_id = $run
        UNION ALL SELECT response_id FROM panel_marks WHERE run_id = $run AND has_wrong_step
    ) THEN 'with a finding'
    WHEN response_id NOT IN (SELECT response_id FROM step_checks WHERE run_id = $run)
        THEN 'whose steps were not checked'
"""
_UNFIT = "SELECT unfit, count(*) AS replies FROM right_replies WHERE unfit IS NOT NULL GROUP BY 1 ORDER BY 1"
# As `Problem.has_question` has it.
_NO_QUESTION = r"(question = source_id OR regexp_full_match(question, '\d+'))"
_SHORTEST = """
    AND response_id IN (
        SELECT arg_min(response_id, (characters, response_id)) FROM (
            SELECT response_id, length(response) + coalesce(length(reasoning), 0) AS characters
            FROM responses WHERE run_id = $run
        ) JOIN right_replies USING (response_id) WHERE unfit IS NULL GROUP BY problem_id
    )
"""
_TRACES = f"""
    SELECT response_id, stem, question, NULL AS reasoning, NULL AS response, reference, model, problem_id, source_row
    FROM current_problems JOIN (FROM right_replies WHERE unfit IS NULL {{shortest}}) USING (problem_id)
    WHERE {_OURS} ORDER BY source_row, problem_id, model, sample
"""


class Wanted(NamedTuple):
    min_rate: float
    max_rate: float
    dataset: str | None
    models: Sequence[str]
    strategy: str | None


def write_problems(home: Home, run: Run, wanted: Wanted, out: Path) -> str:
    """Gives a sentence on what was written."""
    with connect(home) as connection:
        whose, counts = _rate_problems(connection, run, wanted)
        numbers = {row[0] for row in stream(connection.execute("SELECT source_row FROM rates WHERE chosen"))}
        stems = Counter(hash(row[0]) for row in stream(execute(connection, _STEMS, _of_problems(whose))))
    key = f"dataset:{whose['dataset']}"
    is_replies = key not in run.inputs
    if run.unpacked:
        raise InputError(f"Run {run.run_id} came in a pack, which holds no source file. Select where it was made.")
    raw = open_bundle(Sources(home, run.inputs).raw(REPLIES_KEY if is_replies else key)).source
    recorded = run.protocol["imported_from"] if is_replies else run.protocol["datasets"][whose["dataset"]]
    spec = DatasetSpec(
        source=raw.origin, **{name: recorded[name] for name in recorded.keys() & {"columns", "encoding"}}
    )
    headers = frozenset(map(name_key, expected_headers(IMPORT_COLUMNS if is_replies else BANK_COLUMNS, spec.columns)))
    seen: Counter[str] = Counter()

    def keeps(number: int, _row: Any) -> bool:
        seen["last"] = number
        seen["kept"] += number in numbers
        return number in numbers

    def check(written: Path) -> None:
        if seen["kept"] != counts["chosen"] or seen["last"] < counts["last_row"]:
            raise InputError(f"{raw.origin} does not give each problem a row of its own. Save it so, as JSONL.")
        if stems and not is_replies:
            with TemporaryDirectory() as folder, unheard():
                again = load_problems(replace(raw, path=copyfile(written, Path(folder) / raw.path.name)), spec)
            if Counter(hash(each.stem) for each in again.problems if each.stem) != stems:
                raise InputError(f"These rows of {raw.origin} would lose their stems. Repeat the stem in every row.")

    sift(SourceFile(raw.path, raw.origin, headers, spec.encoding), out, keeps, check)
    said = f"Wrote {counts['chosen']:,} of the run's {counts['problems']:,} graded problems to {out}."
    return f"{said} Each is its first row among the replies; --dataset on import gives its own." if is_replies else said


def write_traces(home: Home, run: Run, wanted: Wanted, out: Path, *, shortest: bool, no_findings: bool) -> str:
    """Gives a sentence on what was written."""
    if out.suffix.lower() != ".jsonl":
        raise InputError(f"Traces are written one chat a line, so end the name of {out} in .jsonl.")
    with connect(home) as connection:
        whose, _ = _rate_problems(connection, run, wanted)
        if fetch(connection, f"FROM problems WHERE {_OURS} AND {_NO_QUESTION} LIMIT 1", _of_problems(whose)):
            raise InputError(f"Run {run.run_id} has no questions to put in a chat. Import its file with --dataset.")
        execute(connection, _RIGHT_REPLIES.format(findings=_FINDINGS if no_findings else ""), whose)
        reasons = ", ".join(f"{row['replies']:,} {row['unfit']}" for row in fetch(connection, _UNFIT))
        left_out = f" Right replies that are left out: {reasons}." if reasons else ""
        sql = _TRACES.format(shortest=_SHORTEST if shortest else "")
        found = with_responses(home, connection, run.run_id, sql, _of_problems(whose))
        if not found.total:
            raise InputError(f"Those problems have no right reply to write.{left_out}")
        write_rows(out, ["messages", *found.columns[5:]], ([_chat(*row[1:5]), *row[5:]] for row in found.rows))
    return f"Wrote {counted(found.total, 'trace')} to {out}.{left_out}"


def _chat(stem: str | None, question: str, reasoning: str | None, response: str) -> list[dict[str, str]]:
    reply = f"<think>\n{reasoning}\n</think>\n\n{response}" if reasoning else response
    return [{"role": "user", "content": with_stem(stem, question)}, {"role": "assistant", "content": reply}]


def _rate_problems(connection: DuckDBPyConnection, run: Run, wanted: Wanted) -> tuple[dict[str, Any], dict[str, int]]:
    """Makes the table `rates`. Gives the parameters that say whose replies count, and the numbers of problems."""
    entries, chosen = list_entries(connection, [run.run_id]), {}
    for field, given in (("dataset", [wanted.dataset]), ("strategy", [wanted.strategy]), ("model", wanted.models)):
        known = list(dict.fromkeys(getattr(entry, field) for entry in entries))
        chosen[field] = list(filter(None, given)) or known
        if not known or not set(chosen[field]) <= set(known) or (len(known) > 1 and not any(given)):
            raise InputError(f"Choose with --{field} among those of run {run.run_id}: {', '.join(known) or 'none'}.")
        entries = [entry for entry in entries if getattr(entry, field) in chosen[field]]
    whose = {
        "run": run.run_id,
        "dataset": entries[0].dataset,
        "strategy": entries[0].strategy,
        "models": chosen["model"],
    }
    execute(connection, _RATES, whose | {"min": wanted.min_rate, "max": wanted.max_rate})
    [counts] = fetch(connection, _COUNTS)
    for caveat in caveats(connection, [run], of_input=False).values():
        logger.warning("%s", caveat)
    if counts["open"]:
        logger.warning("Problems left out since missing replies could take them out of the range: %d.", counts["open"])
    if not counts["chosen"]:
        raise InputError(
            f"None of the {counts['problems']:,} graded problems has a pass rate from {wanted.min_rate:g} to "
            f"{wanted.max_rate:g}, so nothing was written. A rate between 0 and 1 needs a run with --samples."
        )
    return whose, counts


def _of_problems(whose: dict[str, Any]) -> dict[str, Any]:
    return {key: whose[key] for key in ("run", "dataset")}

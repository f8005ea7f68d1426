"""What a model wrote for the parts of a question before the one that is being judged."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

from mathmark.datasets.questions import parts_before, questions_of
from mathmark.datasets.records import Problem
from mathmark.experiment.plan import ReplyKey
from mathmark.judging.judge import EarlierPart
from mathmark.stages.context import RunContext
from mathmark.warehouse.store import TableFile
from mathmark.warehouse.texts import reply_texts

_PLACE = ["dataset", "problem_id", "source_row", "stem_id", "source_id"]


def earlier_parts(run: RunContext, shards: Sequence[TableFile]) -> dict[str, list[EarlierPart]]:
    """By the id of each reply in these shards that has any: the first attempts of the same model and sample."""
    before = _parts_before(run)
    chains: dict[str, list[tuple[str, Problem]]] = {}
    for reply in run.store.rows(shards, ["response_id", *ReplyKey._fields]) if before else []:
        key = ReplyKey(*(reply[field] for field in ReplyKey._fields))
        if parts := before.get((key.dataset, key.problem_id)):
            chains[reply["response_id"]] = [
                (key._replace(problem_id=problem.problem_id, attempt=0).response_id, problem)
                for problem in run.problems.problems_of(parts)
            ]
    wanted = {key: problem for chain in chains.values() for key, problem in chain}
    written = {
        key: EarlierPart.of(wanted[key], text)
        for key, text in (reply_texts(run.home, run.run_id, wanted, ["response"]) if wanted else [])
        if text is not None
    }
    return {reply: [written[key] for key, _ in chain if key in written] for reply, chain in chains.items()}


def _parts_before(run: RunContext) -> dict[tuple[str, str], Sequence[dict[str, Any]]]:
    by_dataset = defaultdict(list)
    for row in _sharing_a_stem(run):
        by_dataset[row["dataset"]].append(row)
    return {
        (dataset, part["problem_id"]): parts_before(parts, place)
        for dataset, rows in by_dataset.items()
        for parts in questions_of(rows, itemgetter("source_row", "stem_id", "source_id"))
        for place, part in enumerate(parts[1:], 1)
    }


def _sharing_a_stem(run: RunContext) -> Iterable[dict[str, Any]]:
    """Found in Arrow, since a million problems that stand alone need not become rows."""
    import pyarrow as pa
    import pyarrow.compute as pc

    places = pa.concat_tables(run.store.read(file, _PLACE) for file in run.store.files("problems"))
    stems = places["stem_id"].filter(pc.not_equal(places["stem_id"], places["problem_id"]))
    return list(places.filter(pc.is_in(places["stem_id"], stems.unique())).to_pylist())

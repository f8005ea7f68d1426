"""Which weights a model's replies came from, and the one name that they go by."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from mathmark.warehouse.runs import Run

_SEED_TAG = re.compile(r"seed[-_=: ]?\d+", re.IGNORECASE)


class Checkpoint(NamedTuple):
    model: str
    step: int | None = None
    revision: str | None = None
    tags: tuple[str, ...] = ()
    # As the server or the folder told them.
    weights: str | None = None

    @property
    def method(self) -> str:
        """What the seeds of one training share: their tags, but for one that numbers the seed."""
        return "+".join(sorted(tag for tag in self.tags if not _SEED_TAG.fullmatch(tag)))


def checkpoint_of(run: Run | None, model: str) -> Checkpoint:
    """The view `checkpoint_scores` reads the same record. An entry of a baseline file has no run."""
    protocol = run.protocol if run else {}
    record = (protocol.get("models") or {}).get(model) or protocol.get("checkpoint") or {}
    step, weights = record.get("step"), protocol.get("weights", {}).get(model)
    # A file of several steps has them in its models' titles already.
    name = model.removesuffix(f" (step {step})")
    return Checkpoint(name, step, record.get("revision"), tuple(record.get("tags", ())), weights)


def checkpoint_details(checkpoints: Iterable[Checkpoint]) -> dict[Checkpoint, list[str]]:
    """What follows the model in each one's name: its step, and its tags or revision where namesakes differ in them."""
    every, tags, revisions = set(checkpoints), defaultdict(set), defaultdict(set)
    for each in every:
        tags[each.model].add(each.tags)
        revisions[each.model, each.step, each.tags].add(each.revision)
    return {
        each: [
            *([] if each.step is None else [f"step {each.step}"]),
            *(each.tags if len(tags[each.model]) > 1 else []),
            *([each.revision] if each.revision and len(revisions[each.model, each.step, each.tags]) > 1 else []),
        ]
        for each in every
    }


def with_steps(rows: Iterable[Mapping[str, Any]], runs: Iterable[Run]) -> list[dict[str, Any]]:
    """For printing: rows about these runs, with each checkpoint's name in place of its model."""
    by_id = {run.run_id: run for run in runs}
    return [
        {**row, "model": with_details(each.model, checkpoint_details([each])[each])} if each else {**row}
        for row in rows
        for each in [checkpoint_of(by_id[row["run_id"]], row["model"]) if "model" in row else None]
    ]


def with_details(name: str, details: Iterable[str]) -> str:
    return f"{name} ({listed})" if (listed := ", ".join(details)) else name


def steps_with_same_weights(models: Iterable[tuple[Run, str]]) -> list[str]:
    """A sentence for each set of steps, among these models of these runs, that may be one checkpoint."""
    steps: dict[tuple[str, str | None], set[int]] = defaultdict(set)
    for run, title in models:
        model = (run.protocol.get("models") or {}).get(title) or {}
        if model.get("step") is None or run.kind == "import":
            continue
        if weights := run.protocol.get("weights", {}).get(title):
            fact = f"the same recorded weights ({weights}), which is right only if those were overwritten in between"
            steps[fact, None].add(model["step"])
        if revision := model.get("revision"):
            fact = f"the same revision ({revision} of {model['name']}), so they count as the same weights"
            steps[fact, model.get("endpoint")].add(model["step"])
    return [
        f"Steps {', '.join(map(str, sorted(same)))} have {fact}." for (fact, _), same in steps.items() if len(same) > 1
    ]

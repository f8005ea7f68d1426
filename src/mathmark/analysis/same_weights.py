"""Training steps that may be one checkpoint under two numbers."""

from collections import defaultdict
from collections.abc import Iterable

from mathmark.warehouse.runs import Run


def steps_with_same_weights(models: Iterable[tuple[Run, str]]) -> list[str]:
    """A sentence for each such set of steps, among these models of these runs."""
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

"""`mathmark.compare`, `mathmark.table` and `mathmark.scaling`: what those commands print, as Arrow tables."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from mathmark.analysis.comparing import Asked, compare_asked
from mathmark.analysis.entries import Row, RunName, name_of
from mathmark.analysis.gate import parse_floors
from mathmark.analysis.metrics import metric_called
from mathmark.analysis.protocols import setting_text
from mathmark.analysis.scaling import scaling_of_runs
from mathmark.analysis.suites import table_of_runs
from mathmark.home import Home

logger = logging.getLogger(__name__)

# For columns with no value to tell their type by. Any other such column is a figure.
_TYPES = {"caveat": pa.string(), "revision": pa.string(), "step": pa.int64()}


def compare(
    *names: RunName | Path,
    run: RunName | Sequence[RunName] = (),
    dataset: str | Sequence[str] = (),
    threshold: float | None = None,
    floor: float | Mapping[str, float] | None = None,
    marks: bool = False,
    home: str | Path | None = None,
) -> pa.Table:
    """Paired differences from the first of `names`: a row for each pair and benchmark, and one for their average.

    Each name is a run, or anything else that `mathmark compare` takes. With a `threshold` or a `floor`, a gate that
    is not passed raises `MathmarkError`.
    """
    given = floor.items() if isinstance(floor, Mapping) else [] if floor is None else [("", floor)]
    floors = parse_floors(f"{name}={share}" for name, share in given)
    sides = [str(name) if isinstance(name, Path) else name_of(name) for name in names]
    asked = Asked(sides, list(map(name_of, _listed(run))), _listed(dataset), marks)
    said: list[str] = []
    found = compare_asked(_home(home, names), asked, said.append, threshold=threshold, floors=floors, with_flips=True)
    rows = [
        each.as_dict()
        | {"protocol_differences": [{key: setting_text(value) for key, value in d._asdict().items()} for d in changed]}
        for each in found.comparisons
        for changed in [each.protocol_differences]
    ]
    rows += [{"dataset": each.dataset} | each.as_dict() for each in found.averages]
    result = _arrow(rows, [*said, *found.left_out])
    if found.gate:
        found.gate.enforce()
    return result


def table(
    *runs: RunName,
    dataset: str | Sequence[str] = (),
    model_tag: str | Sequence[str] = (),
    metric: str = "accuracy",
    each_run: bool = False,
    marks: bool = False,
    home: str | Path | None = None,
) -> pa.Table:
    """A row for each model, with its `metric` and interval on each benchmark and on their average."""
    results = table_of_runs(
        _home(home, runs),
        runs,
        _listed(dataset),
        _listed(model_tag),
        metric_called(metric),
        each_run=each_run,
        marks=marks,
    )
    return _arrow(results.records(), results.warnings)


def scaling(
    *runs: RunName,
    k: int | Sequence[int] = (),
    method: str | Sequence[str] = (),
    model: str | Sequence[str] = (),
    scorer: str | None = None,
    reward: str | Callable[..., Any] | None = None,
    home: str | Path | None = None,
) -> pa.Table:
    """pass@k, votes and best-of-k: a row for each model, benchmark, strategy, method and k."""
    said: list[str] = []
    rows = scaling_of_runs(
        _home(home, runs),
        runs,
        said.append,
        ks=_listed(k),
        methods=_listed(method),
        models=_listed(model),
        scorer=scorer,
        reward=reward,
    )
    return _arrow(rows, said)


def _home(given: str | Path | None, runs: Iterable[object]) -> Home:
    """A run's object knows its home."""
    own = [home for run in runs if isinstance(home := getattr(run, "home", None), Home)]
    return own[0] if own and given is None else Home.at(given)


def _listed(given: object) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _arrow(rows: Sequence[Row], caveats: Sequence[str]) -> pa.Table:
    """What a command would say beside its table is logged, and travels with every row."""
    for caveat in caveats:
        logger.warning("%s", caveat)
    rows = [row | {"caveat": " ".join(caveats) or None} for row in rows]
    columns = {name: [row.get(name) for row in rows] for name in dict.fromkeys(name for row in rows for name in row)}
    return pa.table(
        {
            name: pa.array(values, None if any(v is not None for v in values) else _TYPES.get(name, pa.float64()))
            for name, values in columns.items()
        }
    )

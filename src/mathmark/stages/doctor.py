"""What `mathmark doctor` checks: keys, endpoints, the warehouse and the cache."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.models.cache import upkeep
from mathmark.models.registry import PROVIDERS
from mathmark.models.spec import ModelSpec
from mathmark.warehouse import integrity
from mathmark.warehouse.checked import Checked

# What no stage can make again.
_BY_HAND = {"reviews": " Import its review sheet again.", "reference_corrections": " Correct that reference again."}

# What was checked, whether it is sound, and the detail.
Finding = tuple[str, bool, str]


def check_keys() -> Iterator[Finding]:
    for name, provider in PROVIDERS.items():
        if provider.key_envs:
            found = next(filter(os.environ.get, provider.key_envs), None)
            detail = f"{found} is set; test it with --model {name}/NAME" if found else "not set"
            yield f"{name} key", True, detail


def check_models(models: Iterable[ModelSpec]) -> list[Finding]:
    from mathmark.models.health import check_endpoint

    return [(model.title, *check_endpoint(model)) for model in models]


def check_cache(home: Home, checked: Checked) -> Finding:
    fault = None

    def is_sound(path: Path) -> bool:
        nonlocal fault
        return (fault := upkeep.check_cache(path)) is None

    checked.is_sound(home.cache, is_sound, Path(f"{home.cache}-wal"))
    return "cache", fault is None, fault or "intact"


def check_warehouse(home: Home, checked: Checked, rebuild: Callable[[str], bool] | None) -> Iterator[Finding]:
    """With `rebuild`, which makes a run again and says whether it is complete, faults are repaired."""
    repair = rebuild is not None
    damaged, views_open = list(integrity.damaged_files(home, checked)), integrity.views_open(home)
    remedy = f"Moved to {home.damaged}." if repair else "Run `mathmark doctor --repair`."
    for path in damaged:
        lost = _BY_HAND.get(integrity.table_and_run(path)[0], "")
        yield "warehouse", repair, f"{path} is damaged. {remedy}{lost}"
    if not views_open:
        yield "views", repair, f"The views' file is damaged. {'Rebuilt.' if repair else remedy}"
    if (damaged or not views_open) and not repair:
        return
    harmed = integrity.set_aside(home, damaged) if damaged or not views_open else []
    harmed = sorted({*harmed, *integrity.runs_with_gaps(home)})
    for run_id in harmed:
        if rebuild is None:
            yield f"run {run_id}", False, f"Some of its files are missing. {remedy}"
        else:
            yield f"run {run_id}", *_rebuilt(run_id, rebuild)
    if not damaged and not harmed:
        yield "warehouse", True, f"{home.warehouse} is intact"


def _rebuilt(run_id: str, rebuild: Callable[[str], bool]) -> tuple[bool, str]:
    """One run that cannot be rebuilt does not keep the others from it."""
    try:
        if rebuild(run_id):
            return True, "Rebuilt from its source files and the cache."
    except InputError as error:
        return False, str(error)
    return False, f"The cache lacks some of its replies. To ask for them: mathmark resume {run_id}"

"""prefect.yaml's deployments, for an experiment file and a schedule of the user's own."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from mathmark.analysis import baselines, gate
from mathmark.datasets.sources import dataset_name
from mathmark.errors import InputError
from mathmark.experiment.options import experiment_from
from mathmark.experiment.preflight import check_settings
from mathmark.models.providers import missing_key

NAME = "nightly"


@dataclass(frozen=True)
class Nightly:
    """What is not given stays as prefect.yaml has it."""

    experiment: Path
    cron: str | None = None
    timezone: str | None = None
    baseline: Path | None = None
    threshold: float | None = None
    floors: tuple[str, ...] = ()

    def check(self) -> None:
        """Find now what would otherwise fail in the night."""
        settings = experiment_from(self.experiment, {})
        check_settings(settings)
        if remedy := next(filter(None, map(missing_key, settings.all_models())), None):
            raise InputError(remedy)
        if self.baseline:
            baselines.read_baseline(self.baseline)
        known = [*map(dataset_name, settings.datasets), gate.AVERAGE]
        if unknown := [name for name in gate.parse_floors(self.floors) if name and name not in known]:
            raise InputError(f"{self.experiment} has no {unknown[0]} to hold to a floor. It has: {', '.join(known)}.")

    def prefect_file(self) -> str:
        # In the repository, the package's prefect.yaml is a link to the top-level one.
        content = yaml.safe_load(files("mathmark.flows").joinpath("prefect.yaml").read_bytes())
        for deployment in content["deployments"]:
            if "experiment" in deployment.get("parameters", ()):
                deployment["parameters"]["experiment"] = str(self.experiment.resolve())
        [nightly] = [deployment for deployment in content["deployments"] if deployment["name"] == NAME]
        [schedule] = nightly["schedules"]
        schedule |= _given(cron=self.cron, timezone=self.timezone)
        _check_schedule(schedule)
        baseline = self.baseline and str(self.baseline)
        if demands := _given(baseline=baseline, threshold=self.threshold, floors=list(self.floors) or None):
            nightly["parameters"] |= demands | {"enforce": True}
        return yaml.safe_dump(content, sort_keys=False)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _check_schedule(schedule: dict[str, str]) -> None:
    from prefect.client.schemas.schedules import CronSchedule

    for key, example in (("cron", '"30 3 * * 1-5" (minute, hour, day, month, weekday)'), ("timezone", "Europe/Paris")):
        try:
            CronSchedule.model_validate({"cron": schedule["cron"], key: schedule[key]})
        except ValueError:
            raise InputError(f"Cannot read --{key} {schedule[key]!r}. Write it like {example}.") from None

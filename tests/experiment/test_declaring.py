"""A setting is one field, from which its flag, its place in the protocol and its resume rule follow."""

from collections import defaultdict
from typing import Annotated

import click
import pytest
from click.testing import CliRunner

from mathmark.cli.options import settings_command
from mathmark.cli.running import run
from mathmark.errors import InputError
from mathmark.experiment import settings
from mathmark.experiment.files import checked
from mathmark.experiment.options import experiment_from, with_options
from mathmark.experiment.plan import Sources
from mathmark.experiment.protocol import describe_protocol, fingerprint, settings_to_store
from mathmark.experiment.stored import resumed_settings
from mathmark.settings import LIMIT, RESULT, Setting
from mathmark.warehouse.runs import Run

SOURCES = Sources(None, defaultdict(lambda: {"origin": "o", "sha256": "s"}))
USUAL = {"model": "vllm/m", "dataset": "gsm8k"}


class Extended(settings.Experiment):
    hints: Annotated[int, Setting(RESULT, "Prompt", "N", "Hints in each prompt")] = 0
    nap: Annotated[bool, Setting(LIMIT, "Limits", help="Rest between calls")] = True


def extended(**options):
    return checked(Extended, with_options({}, USUAL | options, Extended))


def test_a_new_field_is_a_flag(monkeypatch):
    monkeypatch.setattr(settings, "Extended", Extended, raising=False)

    @settings_command("Prompt", "nap", kind="Extended")
    def command(**options):
        made = extended(**options)
        click.echo(repr((made.hints, made.nap)))

    assert CliRunner().invoke(command, []).output == "(0, True)\n"
    assert CliRunner().invoke(command, ["--hints", "2", "--no-nap"]).output == "(2, False)\n"
    prompt, limits = CliRunner().invoke(command, ["--help"]).output.partition("Prompt:")[2].split("Limits:")
    assert "Hints in each prompt (0)." in prompt and "--nap / --no-nap" in limits and "--rpm" not in limits


def test_a_new_field_counts_by_its_role_and_only_when_it_is_set(monkeypatch):
    before = fingerprint(experiment_from(None, USUAL), SOURCES, None)
    assert fingerprint(extended(nap=False), SOURCES, None) == before != fingerprint(extended(hints=1), SOURCES, None)
    assert describe_protocol(extended(hints=1), SOURCES)["hints"] == 1

    monkeypatch.setitem(settings.SETTINGS_BY_KIND, "evaluation", Extended)
    stored = settings_to_store(extended(hints=1))
    record = Run(name=None, kind="evaluation", scorer="mathmark", fingerprint="", settings=stored, inputs={})
    assert resumed_settings(record, {"nap": False, "hints": 1}) == extended(hints=1, nap=False)
    with pytest.raises(InputError, match=r"another hints, .* nap"):
        resumed_settings(record, {"hints": 2})


def test_a_judge_gets_the_solvers_key_only_at_the_solvers_address():
    options = USUAL | {"judge": "vllm/j", "base_url": "http://127.0.0.1:1", "api_key_env": "KEY", "max_tokens": 9}
    [judge] = experiment_from(None, options).judges
    assert (judge.api_key_env, judge.max_tokens) == ("KEY", None)
    [judge] = experiment_from(None, options | {"judge_base_url": "http://127.0.0.1:2", "judge_max_tokens": 5}).judges
    assert (judge.api_key_env, judge.max_tokens) == (None, 5)


def test_a_judge_with_a_listed_price_is_not_charged_at_the_solvers():
    options = USUAL | {"model": "openai/mine", "price": "0,0", "judge": ["openai/gpt-6-luna", "openai/unlisted"]}
    assert [judge.price and judge.price.output for judge in experiment_from(None, options).judges] == [None, 0]


@pytest.mark.parametrize(
    "flag", ["--temperature hot", "--limit 0", "--level x", "--extra no", "--price 1", "--column x"]
)
def test_a_bad_value_is_blamed_on_its_flag(flag):
    result = CliRunner().invoke(run, flag.split())
    assert result.exit_code == 2 and f"Invalid value for '{flag.split()[0]}'" in result.stderr

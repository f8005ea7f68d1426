import re
import subprocess

import click
import pytest

from mathmark.cli.app import cli
from support.workspace import COMMAND, MODEL

RUN = f"run --model {MODEL} --dataset fresh"


def commands(group, path=()):
    for name, command in group.commands.items():
        yield (*path, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


@pytest.mark.parametrize("path", list(commands(cli)), ids=" ".join)
def test_every_help_has_an_example(workspace, path):
    assert re.search(r"Examples?:\n(.*\n)*? +mathmark " + " ".join(path), workspace.cli(*path, "--help").stdout)


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ("run --dataset fresh", "--model"),
        (f"run --model {MODEL}", "--dataset"),
        ("run --model gpt-4o --dataset fresh", "PROVIDER/NAME"),
        ("run --model deepseek/deepseek-flash --dataset fresh", "DEEPSEEK_API_KEY"),
        (f"run --model {MODEL} --dataset math5000", "math500"),
        (f"run --model {MODEL} --dataset absent.csv", "absent.csv"),
        ("run problems.csv", "--dataset"),
        (f"{RUN} --model {MODEL}", "label"),
        (f"{RUN} --strategy chain", "zero-shot"),
        (f"{RUN} --scorer exactly", "last-number"),
        (f"{RUN} --scorer model", "--grader-model"),
        (f"{RUN} --samples 0", "samples"),
        (f"{RUN} --price cheap", "0.15,0.60"),
        (f"{RUN} --tolerance close", "1%"),
        ("run --model openai/unheard-of --dataset fresh --budget 1", "--price"),
        ("resume", "unfinished"),
        ("errors", "no runs"),
        ("sql SELEC", "SHOW TABLES"),
        ("cache prune", "--all"),
        ("notify", "--model"),
        ("serve", "prefect.yaml"),
    ],
)
def test_a_likely_mistake_gets_its_remedy(workspace, command, remedy):
    assert remedy in workspace.cli(*command.split(), code=2).stderr
    assert not workspace.server.requests


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sampels = 4", "unknown key 'sampels' (did you mean 'samples'?)"),
        ("[[judges]]\nname = 'openai/j'\ntemprature = 1", "'judges[1].temprature' (did you mean 'temperature'?)"),
        ("[[judges]]\nname = 'openai/j'\nsamples = 2", "top of the file"),
        ("temperature = 1", "[[models]]"),
        ("limit = 'many'", "limit: input should be a valid integer"),
        ("limit = ", "line 3"),
        ("strategies = [{ name = 'mine', template = 'Solve it.' }]", "{problem}"),
    ],
)
def test_a_fault_in_an_experiment_file_is_named(workspace, text, message):
    path = workspace.write("trial.toml", f"\ufeffmodels = ['{MODEL}']\r\ndatasets = ['fresh']\r\n{text}\r\n")
    error = workspace.cli("run", path, code=2).stderr
    assert "trial.toml" in error and message in error


@pytest.mark.parametrize("arguments", [["--help"], ["sql", "FROM leaderboard"], ["runs"]])
def test_commands_that_only_read_never_load_prefect(workspace, arguments):
    done = subprocess.run([COMMAND[0], "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "click" in imported and "prefect" not in imported

"""The manual's examples work, and its lists are whole."""

import re
import shlex
import shutil

import click
import pytest

import mathmark
from mathmark.cli.app import cli
from mathmark.experiment.options import experiment_from
from mathmark.experiment.preflight import check_settings
from mathmark.home import Home
from support.warehouse import filled_run
from support.workspace import REPOSITORY

PAGES = [*REPOSITORY.glob("*.md"), *sorted(REPOSITORY.glob("docs/*.md"))]


def blocks(language):
    return [
        pytest.param(code, id=f"{page.name}-{number}")
        for page in PAGES
        for number, code in enumerate(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S))
    ]


@pytest.fixture(scope="module")
def filled_home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    filled_run(home, name="nightly")
    return home


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(workspace, filled_home, code):
    shutil.copytree(filled_home.root, workspace.home)
    shutil.copytree(REPOSITORY / "examples", workspace.folder / "examples")
    workspace.server.answer = lambda request: r"\boxed{1}"
    exec(code, {})


@pytest.mark.parametrize("code", [block for block in blocks("sql") if not block.id.startswith("queries")])
def test_sql_examples_give_rows(filled_home, code):
    assert mathmark.query(code, home=filled_home)


@pytest.mark.parametrize("code", blocks("sh"))
def test_commands_are_ones_that_the_cli_accepts(monkeypatch, code):
    monkeypatch.chdir(REPOSITORY)
    for line in code.replace("\\\n", " ").splitlines():
        words = [word for word in shlex.split(line, comments=True) if not re.match(r"[A-Z_]+=\.\.\.", word)]
        if words[:1] != ["mathmark"]:
            continue
        command, arguments = cli, words[1:]
        while isinstance(command, click.Group):
            command = command.commands[arguments.pop(0)]
        command.make_context(command.name, arguments)
        assert all((REPOSITORY / word).exists() for word in words if word.startswith("examples/"))


@pytest.mark.parametrize("code", blocks("toml") + [path.read_text() for path in REPOSITORY.glob("examples/*.toml")])
def test_experiment_files_are_valid(workspace, code):
    path = workspace.write("example.toml", code)
    check_settings(experiment_from(path, {} if "datasets" in code else {"dataset": "fresh"}))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert heading in [re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in titles]


def test_every_table_view_and_page_is_listed(filled_home):
    described = (REPOSITORY / "docs" / "warehouse.md").read_text()
    assert not [row for row in mathmark.query("SHOW TABLES", home=filled_home) if f"`{row['name']}`" not in described]
    readme = (REPOSITORY / "README.md").read_text()
    assert not [page for page in REPOSITORY.glob("docs/*.md") if f"docs/{page.name}" not in readme]

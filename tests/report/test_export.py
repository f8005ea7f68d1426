import csv
import io
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from mathmark.cli.report import export
from mathmark.errors import InputError
from mathmark.report import export as exporting
from mathmark.warehouse.queries import query
from support.warehouse import add_run, varied_replies


@pytest.fixture(scope="module")
def items():
    return {}


@pytest.fixture
def run(home, items, monkeypatch, tmp_path):
    """Runs the command in an empty folder. A run's tables are worked out once for all the tests."""
    report_items = exporting.report_items
    monkeypatch.setattr(
        exporting,
        "report_items",
        lambda at, *asked: items.get(asked) or items.setdefault(asked, report_items(at, *asked)),
    )
    monkeypatch.setenv("MATHMARK_HOME", str(home.root))
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(export, arguments, catch_exceptions=False).stdout


def test_csv_holds_the_unrounded_figures(run, home):
    rows = list(csv.DictReader(io.StringIO(run("filled", "--name", "by-subject", "--format", "csv"))))
    sql = "SELECT * FROM accuracy_by_subject WHERE run_id = ?"
    expected = {
        (row["model"], row["subject"] or ""): row["ci_low"] for row in query(sql, [rows[0]["run_id"]], home=home)
    }
    assert {
        (row["model"], row["subject"]): float(row["ci_low"]) if row["ci_low"] else None for row in rows
    } == pytest.approx(expected)


def test_a_folder_gets_every_table_in_every_format(run, tmp_path):
    tables = [row["name"] for row in json.loads(run("filled", "--list", "--json")) if row["kind"] == "table"]
    run("filled", "--out", "paper", "--format", "csv", "--format", "latex", "--format", "markdown")
    assert len(tables) > 20
    assert {path.name for path in (tmp_path / "paper").iterdir()} == {
        name + suffix for name in tables for suffix in (".csv", ".tex", ".md")
    }


def test_the_leaderboard_in_latex(run, tmp_path):
    run("bare", "--out", "table.tex")
    text = (tmp_path / "table.tex").read_text()
    assert r"\caption{Accuracy on sums. Brackets hold 95\% intervals. The intervals are Wilson's.}" in text
    assert r"model & 66.7\% {\footnotesize [20.8, 93.9]} & 2 / 3 & 3 \\" in text


def test_text_is_escaped_for_latex(run):
    text = run("hostile", "--format", "latex")
    assert r"{[}{*}a\textbackslash{}b\textasciitilde{}\textasciicircum{}\$] &" in text
    assert r"\& \textbar{} \% \_ \# \{\{" in text
    assert len({len(re.findall(r"(?<!\\)&", line)) for line in text.splitlines() if line.endswith("\\\\")}) == 1


def test_text_is_escaped_for_markdown(run, attack):
    page = ElementTree.fromstring(f"<page>{MarkdownIt().enable('table').render(run('hostile'))}</page>")
    assert {row[0].text for row in page.findall(".//tbody/tr")} == {attack.rpartition("/")[2], "=1+1", "[*a\\b~^$]"}


def test_a_name_is_never_a_spreadsheet_formula(run):
    models = [row["model"] for row in csv.DictReader(io.StringIO(run("hostile", "--format", "csv")))]
    assert [model for model in models if model.endswith("=1+1")] == ["'=1+1"]


def test_figures_are_drawn_with_their_text(run, tmp_path, attack):
    run("hostile", "--name", "heatmap-1-1", "--out", "maps", *("--format", "svg", "--format", "png", "--format", "pdf"))
    drawing = ElementTree.parse(tmp_path / "maps/heatmap-1-1.svg")
    assert {"100%", "1/1", "0/1", f"=1+1 on {attack}"} <= set(drawing.getroot().itertext())
    assert not [node for node in drawing.iter() if node.tag.endswith(("script", "img"))]
    assert (tmp_path / "maps/heatmap-1-1.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "maps/heatmap-1-1.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("name", "text"), [("leaderboard", "medium"), ("pairwise", "+20.1"), ("self-correction", "After correction")]
)
def test_figures_that_the_page_shows_as_tables_can_be_exported(run, tmp_path, name, text):
    run("filled", "--out", f"{name}.svg", "--no-title")
    texts = set(ElementTree.parse(tmp_path / f"{name}.svg").getroot().itertext())
    assert text in texts
    assert not any("sums" in line for line in texts)


def test_models_with_like_names_get_a_file_each(run, home):
    like = add_run(home, varied_replies({"a.b": 0.5, "A-B": 0.5}, 8, 1))
    names = [row["name"] for row in json.loads(run(like.run_id, "--list", "--json"))]
    assert [name for name in names if name.startswith("heatmap")] == ["heatmap-a-b", "heatmap-a-b--2"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "heatmap.png"], "can hold one of heatmap-large, heatmap-small, heatmap-medium"),
        (["--name", "heatmap", "--out", "a.tex"], "Nothing called 'heatmap' can be written as latex"),
        (["--out", "a.docx"], "End the name"),
        (["--out", "a.csv", "--format", "png"], "Drop one"),
        (["--format", "png"], "add --out"),
    ],
)
def test_mistakes_are_explained(run, arguments, message):
    with pytest.raises(InputError, match=message):
        run("filled", *arguments)


def test_a_model_has_one_name_in_every_table_and_methods_are_named(run, home):
    replies = [*varied_replies({"lab/first": 0.8, "lab/second": 0.4}, 8, 1)]
    replies.append({"problem": 8, "model": "lab/first", "outcome": "call_failed"})
    names = ("leaderboard", "pairwise", "cost", "calls", "call-failures", "by-subject")
    text = run(add_run(home, replies).run_id, "--format", "latex", *(f"--name={name}" for name in names))
    assert [("first" in table, "lab/" in table) for table in text.split("% Needs")[1:]] == [(True, False)] * 6
    assert "Wilson's" in text and "McNemar's exact test" in text


def test_a_wide_table_is_split_with_its_rows_named_and_its_words_whole(run):
    text = run("filled", "--format", "latex", "--name", "scaling-small", "--name", "error-types")
    headings = re.findall(r"\\toprule\n *(\S+)", text.split("% Needs")[1])
    assert len(headings) > 1 and set(headings) == {"k"}
    assert "Misinterpretation" in text


@pytest.mark.slow
def test_every_table_compiles_and_fits_an_article(run, home, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    many = {f"lab/Some-Long-Model-{number}-70B-Instruct-MW": 0.1 * number for number in range(9)}
    runs = ["filled", "hostile", add_run(home, varied_replies(many, 20, 1)).run_id]
    for number, name in enumerate(runs):
        run(name, "--out", f"run{number}", "--format", "latex")
    tables = [f"\\input{{{path.relative_to(tmp_path)}}}\\clearpage" for path in sorted(tmp_path.glob("run*/*.tex"))]
    lines = [r"\documentclass{article}\usepackage{booktabs}\begin{document}", *tables, r"\end{document}"]
    (tmp_path / "paper.tex").write_text("\n".join(lines))
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], capture_output=True, errors="replace")
    assert done.returncode == 0 and len(tables) > 50, done.stdout[-2000:]
    assert re.findall(r"Overfull .*|.*Float too large.*", done.stdout) == []

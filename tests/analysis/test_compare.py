import json

import pytest
from click.testing import CliRunner
from statsmodels.stats.multitest import multipletests

from mathmark.analysis.comparing import Asked, compare_asked
from mathmark.cli.compare import compare
from mathmark.errors import InputError, MathmarkError
from mathmark.home import Home
from support.warehouse import add_run, marked


def compare_runs(home, *names, threshold=None):
    return compare_asked(home, Asked(names), print, threshold=threshold, floors={}, with_flips=False).comparisons


def first(right, of=40, **shared):
    return marked(*("1" * right + "0" * (of - right)), **shared)


def protocol(temperature, ending):
    return {
        "models": {"lab/Ant": {"temperature": temperature}, "bee": {"temperature": 0}},
        "strategies": {"cot": {"template": "Work it out with great care, and show every step. " * 3 + ending}},
    }


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    home = Home.at(tmp_path_factory.mktemp("history"))
    add_run(home, first(10, model="cat", dataset="renamed"), name="elsewhere")
    add_run(home, [{"problem": 99, "model": "dog", "correct": True}], name="apart", status="incomplete")
    old = first(30, model="lab/Ant") + first(20, model="bee")
    add_run(home, old, name="old", protocol=protocol(0, "Box it."))
    new = first(20, model="lab/Ant") + first(19, model="bee") + first(5, model="bee", strategy="zero-shot")
    add_run(home, new, name="new", protocol=protocol(0.7, "State it."))
    return home


@pytest.fixture
def run(history):
    def invoke(*arguments):
        environment = {"MATHMARK_HOME": str(history.root)}
        return CliRunner().invoke(compare, arguments, env=environment, catch_exceptions=False).stdout

    return invoke


def test_runs_are_paired_like_with_like_and_corrected_together(history):
    bee, ant = compare_runs(history, "old", "new")
    assert (*ant.entry[1:], ant.problems) == ("lab/Ant", "sums", "cot", 40)
    assert (ant.difference, ant.gained, ant.lost) == (-0.25, 0, 10)
    assert ant.ci_low < ant.difference < ant.ci_high < 0
    assert [bee.p_value, ant.p_value] == pytest.approx(multipletests([1, 2 / 2**10], method="holm")[1])
    assert (ant.regression, bee.regression) == (True, False)
    assert ant.sentence.startswith("lab/Ant (new) is 25.0 points below lab/Ant (old) on 40 shared problems")
    assert ant.sentence.endswith("more than noise.") and bee.sentence.endswith("could be noise.")


@pytest.mark.parametrize(
    ("baseline", "other", "threshold", "regressions"),
    [("old", "new", 0.24, 1), ("old", "new", 0.25, 0), ("new", "old", 0, 0)],
)
def test_a_regression_is_a_significant_drop_beyond_the_threshold(history, baseline, other, threshold, regressions):
    assert sum(c.regression for c in compare_runs(history, baseline, other, threshold=threshold)) == regressions


@pytest.mark.parametrize(
    ("arguments", "pairs"),
    [
        ([], [(19, 5), (19, 20), (5, 20)]),
        (["old"], [(20, 30)]),
        (["--run", "old"], [(20, 30)]),
        (["old", "latest"], [(20, 19), (30, 20)]),
        (["ant", "bee"], [(20, 19)]),
        (["ant", "bee", "--run", "old"], [(30, 20)]),
        (["zero-shot", "cot"], [(5, 19)]),
        (["bee+zero-shot", "lab/Ant@old"], [(5, 30)]),
        (["cat", "ant"], [(10, 20)]),
        (["cat", "ant", "bee+cot"], [(10, 20), (10, 19), (20, 19)]),
    ],
)
def test_arguments_name_models_strategies_and_runs(run, arguments, pairs):
    """Each entry is known by how many problems it has right."""
    rows = json.loads(run(*arguments, "--json"))
    assert [(round(40 * row["baseline_accuracy"]), round(40 * row["accuracy"])) for row in rows] == pairs


def test_flips_and_protocol_differences_are_shown(run):
    text = run("ant@old", "ant@new", "--flips", "2")
    assert "model.temperature: 0 → 0.7" in text
    assert "Box it. → …" in text and "State it." in text
    assert "Flipped problems (2 of 10" in text and "What is 20 + 1?" in text
    [row] = json.loads(run("ant@old", "ant@new", "--json"))
    assert [flip["problem_id"] for flip in row["flips"]] == [f"p{number}" for number in range(20, 30)]


def test_several_gaps_are_a_table_and_what_they_share_is_said_once(home):
    add_run(home, first(30, model="a") + first(20, model="b") + first(19, model="c"))
    text = CliRunner().invoke(compare, catch_exceptions=False).stdout
    assert " points below " not in text and "could be noise" in text and "0 / 10" in text
    assert text.count("The recorded settings are the same.") == 1


def test_a_threshold_fails_the_command_on_a_regression(run):
    with pytest.raises(MathmarkError, match="fell by more than 2 points") as failure:
        run("old", "new", "--threshold", "0.02")
    assert failure.value.exit_code == 1
    assert "more than noise" in run("new", "old", "--threshold", "0.02")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ant", "wasp"], "No model, tag or strategy is called 'wasp'. Models: bee, lab/Ant"),
        (["cat@old", "ant"], "Run old has no 'cat'"),
        (["ant", "dog", "--threshold", "0"], "Nothing to compare"),
        (["ant", "bee", "--dataset", "other"], "Nothing to compare"),
        (["new", "latest"], "the same replies"),
        (["old", "new", "--threshold", "2"], "write 0.02"),
        (["--threshold", "0.1"], "needs a direction"),
    ],
)
def test_mistakes_are_explained(run, arguments, message):
    with pytest.raises(InputError, match=message):
        run(*arguments)


def test_only_shared_problems_count_and_each_counts_once(home):
    before = add_run(home, marked("1", "0", "1", "1"))
    after = add_run(home, marked("1000", "11"))
    [comparison] = compare_runs(home, before.run_id, after.run_id)
    assert (comparison.problems, comparison.baseline_accuracy, comparison.accuracy) == (2, 0.5, 0.625)


def test_the_parts_of_one_question_flip_together(home):
    def parts(right):
        return [reply | {"stem_id": f"s{reply['problem'] // 10}"} for reply in first(right)]

    [comparison] = compare_runs(home, add_run(home, parts(30)).run_id, add_run(home, parts(10)).run_id)
    assert (comparison.difference, comparison.p_value, comparison.regression) == (-0.5, pytest.approx(0.5), False)

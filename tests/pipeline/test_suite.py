import json
from collections import Counter

import pytest

import mathmark
from mathmark.experiment.options import experiment_from, import_settings
from support.workspace import MODEL

SUITE = f"""
samples = 1
limit = 3
models = [{{ name = "{MODEL}", max_tokens = 100, tags = "grpo" }}]
[[datasets]]
source = "hard.jsonl"
samples = 4
limit = 2
max_tokens = 900
[[datasets]]
source = "easy.jsonl"
strategy = "zero-shot"
"""


def test_each_data_set_of_a_suite_is_asked_in_its_own_way_and_revisions_share_no_replies(workspace):
    workspace.bank(name="hard.jsonl")
    workspace.bank(name="easy.jsonl", first=11)
    suite = workspace.write("suite.toml", SUITE)
    run = mathmark.evaluate(suite, revision="a", step=100)
    asked = Counter(
        (dataset, strategy, json.loads(request)["max_completion_tokens"])
        for dataset, strategy, request in workspace.rows("SELECT dataset, strategy, request FROM responses")
    )
    assert run.complete and asked == {("hard", "cot", 900): 8, ("easy", "zero-shot", 100): 3}
    assert workspace.value("SELECT expected_replies FROM runs") == 11
    assert workspace.value("SELECT count(*) FROM answer_groups") == 8
    [row] = workspace.json("table", "--model-tag", "grpo")
    assert (row["hard"], row["easy"], row["average"], row["step"]) == pytest.approx((1, 2 / 3, 5 / 6, 100))
    for flags, cached in ((["--revision", "a", "--step", "5"], 11), (["--revision", "b"], 0), ([], 0)):
        assert sum(each["cached"] for each in workspace.json("run", suite, "--dry-run", *flags)) == cached


def test_one_file_of_rollouts_gives_the_whole_training_curve(workspace):
    rows = [
        {"input": f"Double {n}.", "output": str(2 * n * (n <= right)), "gts": 2 * n, "step": step}
        for step, right in ((20, 1), (100, 3))
        for n in range(1, 5)
    ]
    command = ["import", workspace.write("rollouts.jsonl", rows), "--model", "policy", "--model-tag", "grpo"]
    assert "Leave out --step" in workspace.cli(*command, "--step", 5, code=2).stderr
    workspace.cli(*command)
    points = [(20, 0.25), (100, 0.75)]
    assert workspace.rows("SELECT step, accuracy FROM checkpoint_scores ORDER BY step") == points
    assert [(row["step"], row["rollouts"]) for row in workspace.json("table", "--model-tag", "grpo")] == points


def test_a_template_is_text_or_the_path_of_a_file(tmp_path):
    (file := tmp_path / "prompt.txt").write_text("Solve {problem}")
    for template in (file, "Solve {problem}"):
        settings = experiment_from(None, {"model": "openai/m", "dataset": "fresh", "template": template})
        assert [each.template for each in settings.strategies] == ["Solve {problem}"]


def test_flags_overrule_a_data_sets_own_settings(tmp_path):
    (tmp_path / "suite.toml").write_text(SUITE)
    settings = experiment_from(tmp_path / "suite.toml", {"samples": 2, "limit": 1, "strategy": "scot", "max_tokens": 7})
    assert {
        (settings.samples_of(each), settings.selection_of(each).limit, strategy.name, each.max_tokens)
        for each, strategy in settings.ways
    } == {(2, 1, "scot", None)}
    imported = import_settings({"file": "x.jsonl", "step": 0, "revision": "r", "model_tag": ("grpo",)})
    assert (imported.step, imported.revision, imported.tags) == (0, "r", ("grpo",))

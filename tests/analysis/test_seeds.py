import csv
import io
import re

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats
from statsmodels.api import OLS
from statsmodels.stats.proportion import proportion_confint

import mathmark
from mathmark.analysis.paired import Clusters, macro_interval
from mathmark.analysis.seeds import SeedNoise
from mathmark.cli.app import cli
from mathmark.errors import InputError
from mathmark.report.content import Figure
from mathmark.report.export import report_items, table_text
from support.warehouse import add_run, marked
from support.workspace import REPOSITORY


def checkpoint(home, tag, step, revision, right, of=30, datasets="x", **fields):
    replies = [
        reply | {"problem_id": f"{name}{reply['problem']}", "output_tokens": 100 + step + reply["problem"]}
        for name in datasets
        for reply in marked(*"1" * right, *"0" * (of - right), model="vllm/policy", dataset=name)
    ]
    model = {"name": "vllm/policy", "step": step, "revision": revision, "tags": tag.split()}
    return add_run(home, replies, protocol={"models": {"vllm/policy": model}}, **fields).run_id


def printed(*arguments):
    return CliRunner().invoke(cli, arguments, catch_exceptions=False).output


def test_seeds_are_averaged_alike_everywhere_and_a_trial_displaces_nothing(home):
    runs = [
        checkpoint(home, "rl seed1", 0, "base", 15),
        checkpoint(home, "rl seed1", 100, "a", 12),
        checkpoint(home, "rl seed1", 100, "a", 13),
        checkpoint(home, "rl seed2", 100, "b", 14),
        checkpoint(home, "rl seed3", 100, "c", 15),
        checkpoint(home, "rl seed3", 100, "c", 0, of=2, name="trial"),
    ]
    start, row = mathmark.table(model_tag="rl").to_pylist()
    assert (start["x"], row["model"], row["x"], row["x_seeds"]) == (0.5, "rl (step 100)", pytest.approx(14 / 30), 3)
    over_problems = np.mean([proportion_confint(right, 30, method="wilson")[1] for right in (13, 14, 15)]) - 14 / 30
    over_seeds = stats.t.ppf(0.975, 2) / 30 / np.sqrt(3)
    assert row["x_ci_high"] == pytest.approx(14 / 30 + np.hypot(over_problems, over_seeds))
    items = {(item.name, isinstance(item, Figure)): item for item in report_items(home, runs)}
    figure, point = items["training", True], items["training", True].spec["data"]["values"][1]
    exported = list(csv.DictReader(io.StringIO(table_text(items["training", False], "csv"))))[1]
    assert (point["series"], point["value"], point["high"]) == ("rl", row["x"], row["x_ci_high"])
    assert (exported["model"], float(exported["ci_high"]), exported["seeds"]) == (row["model"], row["x_ci_high"], "3")
    for said in (row["caveat"], figure.caveat, exported["caveat"]):
        assert "rl is the mean of 1 to 3 seeds" in said and "of run trial is left out: it has 2 problems" in said
    lengths = items["training-length", True].spec["data"]["values"]
    assert [(point["at"], point["value"]) for point in lengths] == [(0, 114.5), (100, 214.5)]
    assert mathmark.table(model_tag="rl", each_run=True).num_rows == 6


def test_a_checkpoint_has_one_name(home):
    runs = [checkpoint(home, "named", step, None, 10, name=f"run-{step}") for step in (1, 2)]
    names = ["vllm/policy (step 1)", "vllm/policy (step 2)"]
    [gap] = mathmark.compare(*names, run=runs).to_pylist()
    [board] = [item for item in report_items(home, runs) if item.name == "leaderboard" and not isinstance(item, Figure)]
    assert names == mathmark.table(*runs)["model"].to_pylist() == [gap["baseline_label"], gap["label"]]
    assert names == sorted(row["label"] for row in board.rows)
    assert all(names[1] in printed(command, runs[1]) for command in ("leaderboard", "accuracy", "scaling"))
    assert mathmark.query("SELECT DISTINCT step FROM results WHERE run_id = ?", runs[1:]) == [{"step": 2}]


def test_methods_are_compared_over_their_seeds(home):
    base = checkpoint(home, "paper base", 0, "base", 100, 200, "xy")
    for tag, rights in (("lucky", (150, 100, 125)), ("steady", (124, 125, 126))):
        for seed, right in enumerate(rights):
            checkpoint(home, f"paper {tag}", 50, f"{tag}{seed}", right, 200, "xy")
    lucky, steady = (mathmark.compare(base, tag).to_pylist() for tag in ("lucky", "steady (step 50)"))
    assert [(row["dataset"], row["difference"], row["seeds"]) for row in lucky] == [
        (name, 0.125, 3) for name in ("x", "y", "average")
    ]
    assert all(row["ci_low"] < 0 and not row["significant"] and row["needed"] is None for row in lucky)
    assert all(row["ci_low"] > 0 and row["significant"] for row in steady)
    assert "3 → 3" in printed("compare", "lucky", "steady")
    assert mathmark.table(model_tag="paper")["average"].to_pylist() == [0.5, 0.625, 0.625]
    with pytest.raises(InputError, match="fits several trainings"):
        mathmark.compare(base, "paper")
    with pytest.raises(mathmark.MathmarkError, match="lucky1"):
        mathmark.compare("lucky", floor=0.55)


def test_a_seed_that_lacks_replies_leaves_a_range(home):
    for name, last in (("a", {"correct": True}), ("b", {"outcome": "call_failed"})):
        replies = [*marked(*"110", model=name), {"problem": 3, "model": name} | last]
        run = add_run(home, replies, protocol={"checkpoint": {"step": 1, "tags": ["open"]}}).run_id
    [row] = mathmark.table(model_tag="open").to_pylist()
    assert (row["sums"], row["sums_could_end_low"], row["sums_could_end_high"]) == (None, 0.625, 0.75)
    [gap] = mathmark.compare(add_run(home, marked(*"0000")).run_id, "open").to_pylist()
    assert (gap["could_end_low"], gap["could_end_high"]) == (0.625, 0.75)
    with pytest.raises(InputError, match="the same replies"):
        mathmark.compare(run, "open")


def test_other_metrics_have_intervals_and_the_best_is_bold(home):
    replies = marked("1100", "0000", "1110", model="a") + marked("1111", "0000", "0000", model="b")
    for number, reply in enumerate(replies):
        reply |= {"output_tokens": 100 + number**2, "answer_group": 0 if reply["correct"] else 1 + reply["sample"]}
        reply |= {"finish_reason": "length" if number in (4, 5, 6) else "stop"}
    run = add_run(home, replies).run_id
    expected = {"pass@2": [11 / 18, 1 / 3], "maj@4": [2 / 3, 1 / 3], "cut-off": [0.25, 0]}
    for metric, figures in expected.items():
        rows = mathmark.table(run, metric=metric).to_pylist()
        assert [row["sums"] for row in rows] == pytest.approx(figures)
        assert all(row["sums_ci_low"] <= row["sums"] < row["sums_ci_high"] for row in rows)
    row = mathmark.table(run, metric="tokens").to_pylist()[0]
    groups = {"groups": np.repeat([0, 1, 2], 4)}
    fit = OLS(100 + np.arange(12) ** 2, np.ones(12)).fit(cov_type="cluster", cov_kwds=groups, use_t=True)
    assert [row["sums_ci_low"], row["sums_ci_high"]] == pytest.approx(fit.conf_int()[0], rel=1e-5)
    assert "| a | **61.1%** [" in printed("table", run, "--metric", "PASS@2", "--format", "markdown")
    assert r"a & \textbf{142} {" in printed("table", run, "--metric", "tokens", "--format", "latex")
    for metric, message in (("pass@5", "needs 5 samples"), ("pass@k", "as pass@8")):
        with pytest.raises(InputError, match=message):
            mathmark.table(run, metric=metric)
    [chart] = [item for item in report_items(home, [run]) if item.name == "pass-at-k"]
    assert {value["series"] for value in chart.spec["data"]["values"]} == {"a", "b"}


@pytest.mark.parametrize("gap", [0.02, 0.1, -0.3])
def test_the_test_over_seeds_agrees_with_the_interval(gap):
    noise = SeedNoise(0.02, 2.5)
    low, high = noise.widen(gap, gap - 0.03, gap + 0.03, (-1, 1))
    assert (noise.p_value(gap, gap - 0.03, gap + 0.03) < 0.05) == (low * high > 0)
    assert noise.p_value(gap, gap, gap) == pytest.approx(2 * stats.t.sf(abs(gap) / 0.02, 2.5), rel=1e-4)


@pytest.mark.parametrize(
    ("seeds", "others", "problems", "spread"),
    [(2, 2, 30, 0.3), (2, 5, 500, 0.6), (3, 3, 500, 0), (3, 3, 500, 0.3), (5, 5, 100, 0.15), (8, 2, 2000, 0.3)],
)
def test_intervals_over_seeds_cover_the_truth(seeds, others, problems, spread):
    """Problems and seeds vary in log odds, about a true accuracy of one half. `spread` 0.3 is some five points."""
    rng, trials, covered = np.random.default_rng(0), 400, np.zeros(3)
    for _ in range(trials):
        odds = rng.normal(0, 2, problems) + rng.normal(0, spread, (seeds + others, 1))
        ours, theirs = np.split(rng.logistic(size=odds.shape) < odds, [seeds])
        own = np.mean(proportion_confint(ours.sum(axis=1), problems, method="wilson"), axis=1)
        noises = [SeedNoise.of_mean([dict(enumerate(side.mean(axis=1)))]) for side in (ours, theirs)]
        low, high = noises[0].widen(ours.mean(), *own, (0, 1))
        gains = np.unique(ours.mean(axis=0) - theirs.mean(axis=0), return_counts=True)
        paired = macro_interval([([Clusters(g, 1, n) for g, n in zip(*gains, strict=True)], min(seeds, others))])
        least, most = SeedNoise.of_difference(*noises).widen(ours.mean() - theirs.mean(), *paired, (-1, 1))
        covered += [low <= 0.5 <= high, least <= 0 <= most, paired[0] <= 0 <= paired[1]]
    print(seeds, others, problems, spread, covered / trials)
    assert min(covered[:2]) / trials > 0.93


@pytest.mark.slow
def test_the_manuals_recipe_logs_to_both_trackers(home, tmp_path, monkeypatch):
    """It needs `pip install wandb mlflow`."""
    quiet = {"WANDB_ERROR_REPORTING": "false", "WANDB_X_DISABLE_STATS": "true", "MLFLOW_DISABLE_TELEMETRY": "true"}
    for name, value in (quiet | {f"WANDB_{kind}_DIR": str(tmp_path) for kind in ("CACHE", "CONFIG", "DATA")}).items():
        monkeypatch.setenv(name, value)
    mlflow, _ = pytest.importorskip("mlflow"), pytest.importorskip("wandb")
    monkeypatch.chdir(tmp_path)
    for step, right in ((0, 6), (100, 15)):
        checkpoint(home, "tracked", step, None, right)
    [recipe] = re.findall(r"^```py\n(.*?)^```", (REPOSITORY / "docs" / "suites.md").read_text(), re.M | re.S)
    exec(recipe.replace("grpo", "tracked"), {})
    history = mlflow.MlflowClient().get_metric_history(mlflow.last_active_run().info.run_id, "x")
    assert [(each.step, each.value) for each in history] == [(0, 0.2), (100, 0.5)]
    assert b"x_ci_high" in next(tmp_path.glob("wandb/offline-run-*/*.wandb")).read_bytes()
    for pattern in ("wandb/**/*.table.json", "mlruns/**/results.json"):
        assert "vllm/policy (step 100)" in next(tmp_path.glob(pattern)).read_text().replace("\\/", "/")

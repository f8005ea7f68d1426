import json
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import mathmark
from mathmark.errors import InputError
from mathmark.experiment.checkpoints import require_same_weights, with_weights
from mathmark.experiment.options import experiment_from, import_settings
from mathmark.home import Home
from mathmark.warehouse.runs import Run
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


def test_flags_overrule_a_data_sets_own_settings(tmp_path):
    (tmp_path / "suite.toml").write_text(SUITE)
    settings = experiment_from(tmp_path / "suite.toml", {"samples": 2, "limit": 1, "strategy": "scot", "max_tokens": 7})
    assert {
        (settings.samples_of(each), settings.selection_of(each).limit, strategy.name, each.max_tokens)
        for each, strategy in settings.ways
    } == {(2, 1, "scot", None)}
    imported = import_settings({"file": "x.jsonl", "step": 0, "revision": "r", "model_tag": ("grpo",)})
    assert (imported.step, imported.revision, imported.tags) == (0, "r", ("grpo",))


class Listing(BaseHTTPRequestHandler):
    def do_GET(self):
        weights = self.server.weights
        body = {
            "/api/tags": {"models": [{"name": "other:latest", "digest": "x"}, {"name": "m:latest", "digest": weights}]},
            "/v1/models": {"data": [{"id": "m", "root": weights}]},
        }[self.path]
        self.send_response(200 if weights else 503)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def listing():
    with HTTPServer(("127.0.0.1", 0), Listing) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def server():
    with listing() as server:
        yield server


def test_replicas_that_die_join_or_change_places_keep_their_replies_and_new_weights_do_not(tmp_path):
    def serving(**said):
        for name, weights in said.items():
            servers[name].weights = weights
        urls = [f"http://127.0.0.1:{servers[name].server_port}/v1" for name in said]
        settings = experiment_from(None, {"model": "vllm/m", "dataset": "fresh", "base_url": urls})
        identified, weights = with_weights(Home(tmp_path), settings)
        return identified.models[0].revision, weights["vllm/m"]

    with listing() as a, listing() as b, listing() as c, listing() as d:
        servers = {"a": a, "b": b, "c": c, "d": d}
        assert serving(a="/a/1", b="/b/1") == (None, "/a/1 /b/1")
        for said in ({"a": "/a/1", "b": None}, {"a": None, "b": "/b/1"}, {"c": "/c/1", "b": "/b/1", "a": "/a/1"}):
            assert serving(**said) == (None, "/a/1 /b/1")
        # The replies of the first weights lie under a's address, where a new first replica would also look.
        assert serving(d="/d/2", a="/a/2") == ("/a/2 /d/2", "/a/2 /d/2")
        assert serving(d="/d/2", a=None, b=None) == serving(b="/b/2", a="/a/2") == ("/a/2 /d/2", "/a/2 /d/2")


@pytest.mark.parametrize("provider", ["ollama", "vllm"])
def test_the_first_weights_keep_the_plain_cache_key_and_later_ones_get_their_own(tmp_path, server, provider):
    options = {"model": f"{provider}/m", "dataset": "fresh", "base_url": f"http://127.0.0.1:{server.server_port}/v1"}
    settings = experiment_from(None, options)

    def serving(weights):
        server.weights = weights
        return with_weights(Home(tmp_path), settings)

    revisions = [serving(weights)[0].models[0].revision for weights in (None, "one", "two", None, "one")]
    assert revisions == [None, None, "two", "two", None]
    protocol = {"weights": serving("one")[1]}
    assert protocol == {"weights": {f"{provider}/m": "one"}}
    run = Run(name=None, kind="evaluation", scorer="", fingerprint="", settings={}, inputs={}, protocol=protocol)
    require_same_weights(run, settings, *serving("one"))
    with pytest.raises(InputError, match="began with other weights"):
        require_same_weights(run, settings, *serving("two"))

"""A self-hosted model's replies go to another run only when its weights are known to be the same."""

import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from mathmark.errors import InputError
from mathmark.experiment.checkpoints import (
    can_continue,
    require_same_weights,
    served_in,
    served_now,
    weights_protocol,
)
from mathmark.experiment.settings import Experiment
from mathmark.home import Home
from mathmark.models.cache.upkeep import reusable_replies
from mathmark.models.gateway import Gateway
from mathmark.models.spec import ModelSpec
from mathmark.warehouse.runs import Run, list_runs
from support.loopback_calls import question


class Engine(BaseHTTPRequestHandler):
    """Answers to any name. `says` is the answer of the weights that are loaded."""

    def do_GET(self):
        state = self.server.state
        entry = {"id": state.name, "owned_by": state.kind}
        entry |= {
            "vllm": {"root": state.weights, "max_model_len": state.context},
            "sglang": {"root": state.name, "max_model_len": state.context},
            "llamacpp": {"meta": {"n_ctx": state.context}},
        }.get(state.kind, {})
        bodies = {
            "/v1/models": {"data": [entry]},
            "/model_info": {"model_path": state.weights, "weight_version": "default"},
            "/api/tags": {"models": [{"name": f"{state.name}:latest", "digest": state.weights}]},
        }
        self.send(200 if state.is_up else 503, bodies.get(self.path, {}))

    def do_POST(self):
        state = self.server.state
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        state.asked += "messages" in body
        room = min(state.context - 10, body.get("max_tokens") or state.needs, state.needs)
        choice = {"message": {"content": state.says}, "finish_reason": "stop" if room == state.needs else "length"}
        self.send(200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": room}})

    def send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def engines():
    servers = []

    def start(**changes):
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Engine))
        usual = {"kind": "vllm", "name": "m", "weights": "/ckpt", "says": "old", "context": 1000, "needs": 5}
        url = f"http://127.0.0.1:{server.server_port}/v1"
        server.state = SimpleNamespace(**usual | changes, url=url, is_up=True, asked=0)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server.state

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def engine(engines):
    return engines()


@pytest.fixture
def ask(tmp_path, engine):
    def ask(run_id, name="vllm/m", scope="", **settings):
        spec = ModelSpec(name=name, base_url=engine.url, api="chat", stream=False, **settings)
        with Gateway(tmp_path / "cache", run_id=run_id, cache_scope=scope, served=served_now([spec])) as gateway:
            return gateway.ask([question(spec)])[0]

    return ask


@pytest.mark.parametrize(
    ("kind", "name", "settings"),
    [
        ("vllm", "vllm/m", {}),
        ("someone", "vllm/m", {}),
        *((kind, "openai/m", {}) for kind in ("vllm", "sglang", "llamacpp")),
        ("someone", "openai/m", {"step": 5}),
    ],
)
def test_new_weights_under_the_old_name_and_path_get_no_old_replies(ask, engine, tmp_path, kind, name, settings):
    engine.kind = kind
    first = ask("first", name, **settings)
    engine.says = "new"
    assert [ask(run, name, **settings).text for run in ("second", "first")] == ["new", "old"]
    assert ask("third", name, "weights:any", **settings).text == "new"
    assert (engine.asked, reusable_replies(tmp_path / "cache", [first.created_at])) == (2, 0)


def test_an_engine_that_is_still_loading_is_not_taken_for_a_hosted_model(ask, engine):
    ask("first", "openai/m")
    engine.is_up, engine.says = False, "new"
    assert ask("second", "openai/m").text == "new"


@pytest.mark.parametrize(
    ("kind", "name", "settings"),
    [("vllm", "vllm/m", {"revision": "a"}), ("library", "ollama/m", {}), ("someone", "openai/m", {})],
)
def test_a_revision_a_digest_or_a_hosted_name_shares_replies(ask, engine, tmp_path, kind, name, settings):
    engine.kind = kind
    first = ask("first", name, **settings)
    assert ask("second", name, **settings).cached
    new = ask("third", name, "third", **settings)
    assert (new.cached, reusable_replies(tmp_path / "cache", [first.created_at, new.created_at])) == (False, 1)


@pytest.mark.parametrize(("name", "revision"), [("ollama/m", None), ("ollama/m", "a"), ("openai/m", None)])
def test_each_digest_has_its_own_replies_whatever_the_revision_says(ask, engine, name, revision):
    engine.kind, texts = "library", []
    for run, weights in enumerate(["one", "two", "one"]):
        engine.weights = engine.says = weights
        texts.append(ask(f"run{run}", name, revision=revision).text)
    assert (texts, engine.asked) == (["one", "two", "one"], 2)


@pytest.mark.parametrize("kind", ["vllm", "sglang", "llamacpp"])
def test_a_reply_that_the_context_cut_off_is_asked_again_under_a_longer_one(ask, engine, kind):
    engine.kind, engine.needs = kind, 1500
    assert [ask(run, revision="a").finish_reason for run in ("first", "second")] == ["length"] * 2
    assert [ask(run, revision="a", max_tokens=50).cached for run in ("first", "second")] == [False, True]
    engine.context = 2000
    assert [ask(run, revision="a").finish_reason for run in ("third", "fourth")] == ["stop"] * 2
    assert ask("third", revision="a", max_tokens=50).cached
    assert engine.asked == 3


@pytest.mark.parametrize("kind", ["vllm", "sglang", "llamacpp"])
def test_nothing_is_sent_to_an_engine_that_lists_only_another_model(ask, engine, kind):
    engine.kind = kind
    ask("first", revision="a")
    engine.name = "other"
    assert ask("second", revision="a").cached
    with pytest.raises(InputError, match="serves 'other', and not 'm'"):
        ask("second")
    assert engine.asked == 1


def test_llama_cpp_with_no_alias_is_asked_under_any_name(ask, engine):
    engine.kind, engine.name = "llamacpp", "smol.gguf"
    assert ask("first").text == "old"


def test_two_revisions_are_not_asked_of_one_server(tmp_path, engine):
    calls = [question(ModelSpec(name="vllm/m", label=each, revision=each, base_url=engine.url)) for each in "ab"]
    with Gateway(tmp_path / "cache", run_id="first") as gateway, pytest.raises(InputError, match="Two revisions"):
        gateway.ask(calls)
    assert not engine.asked


def begun(*engines):
    """A run's record and settings, as they are when it has begun on these replicas."""
    settings = Experiment(models={"name": "vllm/m", "base_url": [each.url for each in engines]}, datasets="fresh")
    run = Run(name=None, kind="evaluation", scorer="", fingerprint="", settings={}, inputs={})
    protocol = weights_protocol(run, settings, served_in(run, settings, served_now(settings.models)))
    return replace(run, protocol=json.loads(json.dumps(protocol))), settings


@pytest.mark.parametrize("kind", ["vllm", "sglang"])
def test_a_run_goes_on_when_a_replica_is_down_but_not_with_other_weights(engines, kind):
    a, b = engines(kind=kind, weights="/a/1"), engines(kind=kind, weights="/b/1")
    run, settings = begun(a, b)
    assert run.protocol["weights"] == {"vllm/m": "/a/1 /b/1"}
    b.is_up = False
    assert can_continue(run, settings, served_now(settings.models))
    a.context *= 2
    assert not can_continue(run, settings, served_now(settings.models))
    require_same_weights(run, settings, served_now(settings.models))
    b.is_up, b.weights = True, "/b/2"
    with pytest.raises(InputError, match="began with other weights"):
        require_same_weights(run, settings, served_now(settings.models))


@pytest.mark.parametrize(("kind", "recorded"), [("vllm", "/ckpt"), ("sglang", "m")])
def test_a_run_of_format_2_resumes_with_the_replies_that_it_shared(tmp_path, engine, kind, recorded):
    engine.kind = kind
    run, settings = begun(engine)
    run, calls = replace(run, protocol={"weights": {"vllm/m": recorded}}), [question(settings.models[0])]
    now = served_now(settings.models)
    require_same_weights(run, settings, now)
    served = served_in(run, settings, now)
    with Gateway(tmp_path / "cache", run_id="earlier", served=served) as gateway:
        gateway.ask(calls)
    run = replace(run, protocol=weights_protocol(run, settings, served))
    with Gateway(tmp_path / "cache", run_id="resumed", served=served_in(run, settings, now)) as gateway:
        assert gateway.ask(calls)[0].cached


def test_a_checkpoint_that_overwrote_another_gets_its_own_score_and_a_note(workspace, engine, caplog):
    command = ["run", "--model", "vllm/m", "--base-url", engine.url, "--dataset", workspace.bank(1), "--no-stream"]
    scores = []
    for step, engine.says in ((100, r"\boxed{2}"), (200, r"\boxed{3}")):
        scores += [row["accuracy"] for row in workspace.json(*command, "--step", step, "--model-tag", "grpo")]
    assert scores == [1, 0]
    note = "Steps 100, 200 have the same recorded weights (/ckpt)"
    assert note in caplog.text
    assert note in workspace.cli("table", "--model-tag", "grpo").output
    assert [workspace.json(*command, *more, "--dry-run")[0]["cached"] for more in ([], ["--reuse-replies"])] == [0, 1]
    engine.name = "other"
    assert "serves 'other'" in workspace.cli(*command, code=2).stderr
    assert (engine.asked, len(list_runs(Home.at()))) == (2, 2)

"""A real model on real servers. docs/models.md says what these need.

SMOLLM_GGUF=smol.gguf pytest -m slow tests/models/test_real_servers.py
"""

import hashlib
import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

import mathmark
from mathmark.experiment.checkpoints import served_now
from mathmark.models.health import check_endpoint
from mathmark.models.records import Image, Message, ModelCall
from mathmark.models.spec import ModelSpec
from support.loopback_calls import outcomes, question, questions, wait_until

pytestmark = pytest.mark.slow

# Short, so that they fill quickly. llama.cpp makes none shorter.
CONTEXTS = {"ollama": 64, "llama_cpp": 256}
SCHEMA = {
    "type": "object",
    "properties": {"even": {"type": "boolean"}},
    "required": ["even"],
    "additionalProperties": False,
}
PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
    "0000000c49444154789c63f8ffff3f0005fe02fe0def46b80000000049454e44ae426082"
)


def needed(program):
    if not (os.getenv("SMOLLM_GGUF") and shutil.which(program)):
        pytest.skip(f"needs {program} on the PATH, and SmolLM2-135M-Instruct's file in SMOLLM_GGUF")
    with socket.create_server(("127.0.0.1", 0)) as free:
        return Path(os.environ["SMOLLM_GGUF"]).resolve(), free.getsockname()[1]


@contextmanager
def serving(command, ready_url, folder, environment=None):
    def is_ready():
        assert process.poll() is None, (folder / "log").read_text()
        try:
            return build_opener(ProxyHandler({})).open(ready_url, timeout=5).status == 200
        except OSError:
            return False

    with (folder / "log").open("w") as log:
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, env=environment)
    try:
        wait_until(is_ready, 180)
        yield
    finally:
        process.terminate()
        process.wait()


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    (weights, port), folder = needed("ollama"), tmp_path_factory.mktemp("ollama")
    own = {"HOME": str(folder), "OLLAMA_MODELS": str(folder / "models"), "OLLAMA_HOST": f"127.0.0.1:{port}"}
    environment = os.environ | own | {"OLLAMA_NO_CLOUD": "1", "OLLAMA_CONTEXT_LENGTH": str(CONTEXTS["ollama"])}
    (folder / "Modelfile").write_text(f"FROM {weights}\nPARAMETER num_thread 1\n")
    with serving(["ollama", "serve"], f"http://127.0.0.1:{port}/api/version", folder, environment):
        subprocess.run(["ollama", "create", "smol"], cwd=folder, env=environment, check=True, capture_output=True)
        yield f"http://127.0.0.1:{port}/v1"
    shutil.rmtree(folder / "models")


@pytest.fixture(scope="module")
def llama_cpp(tmp_path_factory):
    weights, port = needed("llama-server")
    command = ["llama-server", "-m", weights, "--host", "127.0.0.1", "--port", port, "--offline"]
    command += ["-c", CONTEXTS["llama_cpp"], "-t", 1, "-np", 1, "-ctk", "f32", "-ctv", "f32", "-fa", "off"]
    with serving(command, f"http://127.0.0.1:{port}/health", tmp_path_factory.mktemp("llama")):
        yield f"http://127.0.0.1:{port}/v1"


@pytest.fixture
def smol(request):
    def make(server, provider, api=None, **settings):
        url = request.getfixturevalue(server)
        return ModelSpec(name=f"{provider}/smol", base_url=url, api=api, temperature=0, retries=0, **settings)

    return make


def ways(*chosen):
    return pytest.mark.parametrize("way", chosen, ids=lambda way: "-".join(way))


OLLAMA, OLLAMA_V1, LLAMA_CPP = ("ollama", "ollama"), ("ollama", "ollama", "chat"), ("llama_cpp", "vllm")
# Both servers also speak OpenAI's newer API and Anthropic's.
OTHER_APIS = [(server, *api) for server in ("ollama", "llama_cpp") for api in [("vllm", "responses"), ("anthropic",)]]


@ways(OLLAMA, OLLAMA_V1, LLAMA_CPP, *OTHER_APIS)
def test_a_reply_is_the_same_streamed_or_not_with_its_counts_and_cut_off(smol, ask, way, caplog):
    streamed, whole = (
        ask([question(smol(*way, max_tokens=3, stream=stream), "Write a story.")], str(stream))[0]
        for stream in (True, False)
    )
    assert streamed.text == whole.text != ""
    assert 8 < streamed.input_tokens == whole.input_tokens < 60
    assert [(reply.finish_reason, reply.output_tokens) for reply in (streamed, whole)] == [("length", 3)] * 2
    assert "refuses to stream" not in caplog.text
    assert "another model" not in caplog.text


@ways(OLLAMA, LLAMA_CPP, (*LLAMA_CPP, "completions"))
def test_structured_output(smol, ask, way):
    (reply,) = ask([question(smol(*way, max_tokens=30), "Is 4 even?", json_schema=SCHEMA)])
    assert (json.loads(reply.text).keys(), reply.finish_reason) == ({"even"}, "stop")


@ways(OLLAMA, OLLAMA_V1, LLAMA_CPP)
def test_a_prompt_that_is_too_long_is_not_answered(smol, ask, way):
    (failure,) = ask([question(smol(*way, max_tokens=1), "one two three " * CONTEXTS[way[0]])])
    assert (failure.kind, "longer context" in failure.message) == ("context_full", True)


@ways(OLLAMA, OLLAMA_V1, LLAMA_CPP)
def test_a_reply_that_fills_the_context_is_cut_off(smol, ask, way, caplog):
    # Each server's template takes its share, and leaves room for a few tokens.
    prompt = "one two three " * {"ollama": 14, "llama_cpp": 70}[way[0]] + "Now write a long story about a dog."
    (reply,) = ask([question(smol(*way, max_tokens=12), prompt)])
    assert reply.finish_reason == "length"
    if way is OLLAMA_V1:
        assert (reply.text, bool(reply.reasoning)) == ("", True)
    else:
        assert reply.input_tokens + reply.output_tokens - CONTEXTS[way[0]] in (0, 1)
        assert "A higher --max-tokens cannot help" in caplog.text


@ways(OLLAMA, LLAMA_CPP)
def test_a_plain_completion_ends_at_its_stop_string(smol, ask, way):
    (reply,) = ask([question(smol(*way, "completions", stop="6", max_tokens=20), "1, 2, 3,")])
    assert (reply.text[:5], "6" in reply.text, reply.finish_reason, reply.input_tokens) == (" 4, 5", False, "stop", 8)


@ways(OLLAMA, LLAMA_CPP)
def test_an_image_is_not_dropped_unseen(smol, ask, way, tmp_path):
    (tmp_path / "dot.png").write_bytes(PIXEL)
    image = Image(hashlib.sha256(PIXEL).hexdigest(), "image/png", 1, 1, tmp_path / "dot.png")
    (failure,) = ask([ModelCall(smol(*way, max_tokens=1), (Message("user", "What is this?", images=(image,)),))])
    assert "--strip-diagrams" in failure.message


@ways(OLLAMA, LLAMA_CPP)
def test_with_the_defaults_doctor_is_content_and_every_call_is_answered(smol, ask, way, caplog):
    spec = smol(*way, max_tokens=1)
    assert check_endpoint(spec)[0]
    assert outcomes(ask(questions(spec, 4))) == {"ok": 4}
    assert not caplog.text


@ways(OLLAMA, LLAMA_CPP, *((server, provider) for server in CONTEXTS for provider in ("openai", "anthropic")))
def test_a_server_says_what_it_holds_under_any_provider(smol, way):
    (served,) = served_now([smol(*way)]).values()
    assert served.weights and not served.refusal
    assert (bool(served.digest), served.context) == ((True, None) if way[0] == "ollama" else (False, 256))


def test_llama_cpp_is_started_for_each_checkpoint_and_stopped(workspace):
    weights, _ = needed("llama-server")
    for step in (100, 20):
        Path(f"smol-step-{step}.gguf").symlink_to(weights)
    Path("smol-step-30.gguf").write_text("half written")
    command = "llama-server -m {checkpoint} --port {port} -t 1 -c 512 -ctk f32 -ctv f32 -fa off --offline"
    runs = mathmark.evaluate_checkpoints(
        model="vllm/smol", dataset=workspace.bank(2), start_server=command, checkpoint="*.gguf", max_tokens=8
    )
    assert [run.complete for run in runs] == [True, False, True]
    assert "its server ended with exit code 1" in runs[1].note
    # Step 100 has the weights of step 20, and so its replies.
    sql = "SELECT bool_and(response <> ''), bool_or(cached) FROM responses WHERE run_id = ?"
    assert [workspace.rows(sql, run.run_id) for run in runs[::2]] == [[(True, False)], [(True, True)]]
    assert [each for each in psutil.Process().children(recursive=True) if each.name() == "llama-server"] == []

"""The embedded engine for real, on a toy model with random weights that loads at once."""

import asyncio
import json
import os
import random
import struct
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest

from mathmark.errors import InputError
from mathmark.experiment.checkpoints import served_now
from mathmark.models.apis import build_request, open_client
from mathmark.models.apis.base import Meter
from mathmark.models.gateway import Cancelled, Gateway
from mathmark.models.health import check_endpoint
from mathmark.models.providers import resolve
from mathmark.models.spec import ModelSpec
from support.loopback_calls import outcomes, question, questions, wait_until

WIDTH = 64
# Byte-level tokenizers write each byte as a printable character.
PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
TOKENS = [*map(chr, PRINTABLE), *map(chr, range(256, 512 - len(PRINTABLE))), "</s>"]


def write_weights(path):
    chance, layer = random.Random(0), "model.layers.0"
    shapes = {"model.embed_tokens": [len(TOKENS), WIDTH], "lm_head": [len(TOKENS), WIDTH]}
    shapes |= {f"{layer}.self_attn.{part}_proj": [WIDTH, WIDTH] for part in "qkvo"}
    shapes |= {f"{layer}.mlp.{part}_proj": [WIDTH, WIDTH] for part in ("gate", "up", "down")}
    shapes |= {n: [WIDTH] for n in ("model.norm", f"{layer}.input_layernorm", f"{layer}.post_attention_layernorm")}
    header, data = {}, b""
    for name, shape in shapes.items():
        size = shape[0] * (shape[1] if len(shape) == 2 else 1)
        offsets = [len(data), len(data) + 4 * size]
        header[f"{name}.weight"] = {"dtype": "F32", "shape": shape, "data_offsets": offsets}
        data += struct.pack(f"<{size}f", *(chance.gauss(0, 0.1) for _ in range(size)))
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "toy model"
    folder.mkdir()
    write_weights(folder / "model.safetensors")
    bytewise = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    files = {
        "config": {
            "architectures": ["LlamaForCausalLM"],
            "model_type": "llama",
            "hidden_act": "silu",
            "hidden_size": WIDTH,
            "intermediate_size": WIDTH,
            "vocab_size": len(TOKENS),
            "num_hidden_layers": 1,
            "num_attention_heads": 1,
            "num_key_value_heads": 1,
            "rms_norm_eps": 1e-5,
            "rope_theta": 10000,
            "max_position_embeddings": 4096,
            "tie_word_embeddings": False,
        },
        "tokenizer": {
            "version": "1.0",
            "added_tokens": [{"id": 256, "content": "</s>", "special": True, **flags}],
            "pre_tokenizer": bytewise,
            "decoder": bytewise,
            "model": {"type": "BPE", "vocab": {token: n for n, token in enumerate(TOKENS)}, "merges": []},
        },
        "tokenizer_config": {
            "eos_token": "</s>",
            "chat_template": "{% for m in messages %}{{ m['content'] }}\n{% endfor %}",
        },
    }
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def engines():
    return [child for child in psutil.Process().children() if "local_worker" in " ".join(child.cmdline())]


def test_it_answers_quietly_for_nothing_and_leaves_no_process(ask, folder, capfd):
    spec = ModelSpec(name=f"local/{folder}", max_tokens=60)
    schema = {"type": "object", "properties": {"a": {"enum": [7]}}, "required": ["a"], "additionalProperties": False}
    calls = [question(spec), question(spec, sample=1), question(spec, json_schema=schema), question(spec, "1" * 5000)]
    one, other, structured, too_long = ask(calls, budget_usd=0)
    assert one.text != other.text
    assert (one.cost_usd, one.input_tokens) == (0, len("1 + 1?\n"))
    assert json.loads(structured.text) == {"a": 7}
    assert "Shorten the prompt" in too_long.message
    assert capfd.readouterr() == ("", "")
    assert not engines()
    assert check_endpoint(spec)[0]


def test_a_base_model_is_given_no_template_and_stops_where_it_is_told(ask, folder):
    spec = ModelSpec(name=f"local/{folder}", api="completions", max_tokens=60, temperature=0)
    call = question(spec, json_schema={"enum": ["forty-two"]})
    plain, whole, stopped = ask([question(spec), call, replace(call, stop=("-",))])
    assert (plain.input_tokens, whole.text) == (len("1 + 1?"), '"forty-two"')
    assert (stopped.text, stopped.finish_reason) == ('"forty', "stop")


def test_it_streams_the_same_reply_and_is_metered_on_the_way(folder):
    spec = ModelSpec(name=f"local/{folder}", max_tokens=40, temperature=0)
    # The engine holds back bytes that are not yet a character, and this model's are random.
    call = question(spec, json_schema={"enum": ["twelve and thirty make forty-two"]})
    target, meter, seen = resolve(spec), Meter(), set()

    async def both_ways():
        client, body = open_client(target), build_request(call, target)
        try:
            await client.start()
            streaming = asyncio.create_task(client.answer(body, meter, spec))
            while not streaming.done():
                seen.add(meter.tokens)
                await asyncio.sleep(0)
            return streaming.result(), await client.answer(body, Meter(), spec.model_copy(update={"stream": False}))
        finally:
            await client.close()

    streamed, whole = asyncio.run(both_ways())
    assert streamed == whole
    assert meter.tokens == whole.output_tokens
    assert seen - {0, meter.tokens}


def test_samples_made_after_different_loads_are_not_copies(ask, folder):
    spec = ModelSpec(name=f"local/{folder}", max_tokens=12)
    first = ask([question(spec)])[0].text
    assert any(ask([question(spec, sample=n)])[0].text != first for n in range(1, 6))


def test_new_weights_in_the_folder_are_another_model_even_with_the_old_size_and_time(ask, folder):
    spec, file = ModelSpec(name=f"local/{folder}", max_tokens=2), folder / "model.safetensors"

    def is_cached(run_id):
        return ask([question(spec)], run_id, served=served_now([spec]))[0].cached

    assert [is_cached("first"), is_cached("second")] == [False, True]
    before, weights = file.stat(), file.read_bytes()
    file.write_bytes(weights[:-4] + bytes(4))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not is_cached("third")


def test_the_engine_is_restarted_if_it_dies_and_ended_on_cancelling(cache_path, folder):
    calls, done = questions(ModelSpec(name=f"local/{folder}", max_tokens=20), 5000), []
    with ThreadPoolExecutor() as pool, Gateway(cache_path, run_id="first") as gateway:
        asking = pool.submit(gateway.ask, calls, lambda call, result: done.append(result))
        wait_until(lambda: done)
        engines()[0].kill()
        before = len(done)
        wait_until(lambda: len(done) > before + 3)
        gateway.cancel()
        with pytest.raises(Cancelled):
            asking.result()
    assert outcomes(done).keys() == {"ok"}
    assert not engines()


def test_a_model_that_cannot_be_loaded_stops_with_one_message(ask, folder, caplog):
    calls = questions(ModelSpec(name=f"local/{folder}"), 5)
    (folder / "model.safetensors").write_text("half a download")
    assert outcomes(ask(calls)) == {"model_not_found": 5}
    assert len(caplog.messages) == 1
    (folder / "model.safetensors").unlink()
    with pytest.raises(InputError, match="safetensors"):
        ask(calls)


def test_a_downloaded_model_needs_no_hub_and_a_failed_download_is_explained(ask, folder, server, monkeypatch, caplog):
    hub = folder.parent / "hub"
    repository = hub / "models--toy--present"
    (repository / "snapshots").mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("0" * 40)
    folder.rename(repository / "snapshots" / ("0" * 40))
    monkeypatch.setenv("HF_HUB_CACHE", str(hub))
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    caplog.set_level("INFO", "mathmark.models.apis")
    present, absent = ask([question(ModelSpec(name=f"local/toy/{n}", max_tokens=2)) for n in ("present", "absent")])
    assert present.answered_by == "toy/present"
    assert absent.kind == "model_not_found"
    assert caplog.messages == ["Downloading toy/absent from Hugging Face. This happens once.", absent.message]
    assert caplog.records[0].levelname == "INFO"

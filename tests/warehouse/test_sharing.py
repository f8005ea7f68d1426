"""What leaves a home holds nothing that its owner did not mean to send."""

import io
import json
import re
import zipfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook

import mathmark
from mathmark.analysis.protocols import entry_protocol
from mathmark.home import Home
from mathmark.warehouse.redaction import Redaction, without_secrets
from mathmark.warehouse.runs import Run, find_run
from support.loopback import Status
from support.workspace import MODEL, doubler, number_in

SECRET, SHORT_SECRET = "gw-4f9a8b7c6d5e4f3a2b1c", "hunter2"


def run_with(settings):
    return Run(name=None, kind="evaluation", scorer="mathmark", fingerprint="", settings=settings, inputs={})


@pytest.mark.parametrize(
    "model",
    [
        {"extra": {"api_key": "x"}},
        {"extra": {"extra_headers": {"X-Team": "x"}}},
        {"extra": {"routes": [{"via": "Bearer x"}]}},
        {"extra": {"gate": "a1b2c3d4e5f6g7h8x"}},
        {"extra": {"callback": "https://me:x@host/"}},
        {"base_url": ["https://host/a1b2c3d4e5f6g7h8x/v1"]},
        {"start_server": "HF_TOKEN=hunter2 vllm serve {checkpoint}"},
        {"start_server": "vllm serve --api-key 'hunter2' --port {port}"},
        {"start_server": "HTTPS_PROXY=http://me:hunter2@proxy:3128 vllm serve"},
        {"start_server": "llama-server -hft hf_abcdefghijklmnopqrstuv"},
    ],
    ids=str,
)
def test_a_secret_is_known_by_its_name_or_its_look(model):
    assert json.dumps(without_secrets(model)).count("[hidden]") == 1


def test_settings_that_shape_a_reply_are_shown():
    extra = {"top_k": 20, "stop_token_ids": [2], "eos_token": "<|im_end|>", "draft": "meta-llama/Llama-3.1-8B-Instruct"}
    model = {"extra": extra, "base_url": "http://gpu-box:8000/v1", "revision": "0123456789abcdef0123", "stop": ["/"]}
    settings = {"models": [model], "system": "/no_think Give 1/2.", "source": "banks/2026/a.csv"}
    assert without_secrets(settings) == settings and Redaction([run_with(settings)])(settings) == settings


def test_a_server_s_command_keeps_its_program_and_its_settings():
    flags = "--api-key {key} --hf-token $HF_TOKEN --tokenizer Qwen/Qwen3-8B --max-num-batched-tokens 8192"
    settings = {"start_server": f"/ann/bin/vllm serve '/ann/my models/m' --config=/ann/a/c.yml {flags}"}
    shown = Redaction([run_with(settings)])(without_secrets(settings))["start_server"]
    assert re.sub(r"\[folder-\w+\]", "", shown) == f"/vllm serve '/m' --config=/c.yml {flags}"


def test_a_harmless_value_with_a_secret_s_name_changes_no_other_text():
    headers = {"Content-Type": "application/json", "X-Topic": "trigonometry", "X-Model": "gpt-4o-2024-08-06"}
    run = run_with({"name": "openai/gpt-4o-2024-08-06", "extra": {"headers": headers}})
    texts = [*headers.values(), "open('/data/x.txt')"]
    assert Redaction([run], Path("/data"))(texts) == texts


@pytest.mark.parametrize(
    "text",
    ["/ann/my exams/a.csv", "vllm//ann/step-1", "/ann/mine.py:grade", "command:/ann/box -v /ann/x:/x", r"C:\ann\a"],
)
def test_a_path_keeps_only_its_name_and_stays_distinct(text):
    texts = [text, text.replace("ann", "bob")]
    ann, bob = Redaction([run_with({"any": texts})])(texts)
    assert "ann" not in ann and "bob" not in bob and ann != bob and ann[-1] == text[-1]


def test_reports_exports_and_packs_hold_no_path_secret_or_unused_cell(workspace):
    book = Workbook()
    book.active.append(["question", "answer", "marks", "set by"])
    for n in range(1, 5):
        book.active.append([f"Double {n}.", 2 * n, 1, "Dr Unused"])
    book.active.append(["Double 777777.", 0, 1, "Dr Unused"])
    book.active.append(["Double 1.", 2, 1, "Dr Duplicate"])
    book.create_sheet("students").append(["Student Unseen", 41])
    book["students"].sheet_state = "hidden"
    book.save(paper := workspace.folder / "paper's.xlsx")
    scorer = workspace.write("mine.py", "def same(reference, response, question):\n    return reference in response\n")
    echo = Status(400, message=f"Refused for {SECRET}.")
    workspace.server.answer = lambda request: echo if number_in(request) == 3 else doubler(request)
    extra = json.dumps({"gateway": SECRET, "password": SHORT_SECRET, "top_k": 20})
    options = ["--limit", 4, "--no-shuffle", "--scorer", f"{scorer}:same", "--extra", extra]
    workspace.cli("run", "--model", MODEL, "--dataset", paper, *options, code=1)
    assert workspace.server.requests[0].body["gateway"] == SECRET
    for command in [
        "pack latest --out out/runs.zip",
        "export --out out --format csv --format markdown --format latex",
        "results --out out/results.csv",
        "errors --out out/errors.jsonl",
        "errors --rejected --out out/rejected.jsonl",
        "marks --out out/marks.csv",
        "table --out out/table.csv",
        "review export --all --out out/review.csv",
    ]:
        workspace.cli(*command.split())
    stored_run = find_run(Home(workspace.home))
    workspace.write("out/baseline's protocol.json", [entry_protocol(stored_run, None)])
    files = [
        *workspace.home.glob("runs/*/*.html"),
        *workspace.home.glob("runs/*/*.jsonl"),
        *(workspace.folder / "out").iterdir(),
    ]
    texts = {path.name: path.read_text() for path in files if path.suffix != ".zip"}
    with zipfile.ZipFile(workspace.folder / "out/runs.zip") as pack:
        assert not [name for name in pack.namelist() if not name.startswith("warehouse/")]
        tables = [pq.read_table(io.BytesIO(pack.read(name))) for name in pack.namelist() if name.endswith(".parquet")]
    texts["pack"] = str([table.to_pylist() for table in tables])
    private = [workspace.folder.name, SECRET, SHORT_SECRET, "sk-never-to-be-stored"]
    assert [(name, each) for name, text in texts.items() for each in private if each in text.replace("\\_", "_")] == []
    assert [each for each in ("Dr Unused", "Dr Duplicate", "Student Unseen", "777777") if each in texts["pack"]] == []
    assert all(each in texts[name] for name in ("pack", "report.html") for each in ("top_k", "]/mine.py:same"))
    stored = b"".join(path.read_bytes() for path in workspace.home.rglob("*") if path.is_file())
    assert b"sk-never-to-be-stored" not in stored

    shown = "SELECT response_id, question, reference, response, outcome FROM results ORDER BY ALL"
    before = mathmark.query(shown)
    workspace.cli("delete", "latest", "--yes")
    workspace.cli("unpack", "out/runs.zip")
    assert mathmark.query(shown) == before

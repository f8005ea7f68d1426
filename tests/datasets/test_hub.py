import gzip
import io
import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mathmark.datasets.benchmarks import hub as downloading
from mathmark.datasets.benchmarks.named import NAMED_SETS
from mathmark.datasets.problems import load_problems
from mathmark.datasets.sources import dataset_name, fetch
from mathmark.datasets.specs import DatasetSpec, Selection
from mathmark.errors import InputError, MathmarkError

OLD, NEW = "a" * 40, "b" * 40


def table(file, answer):
    row = {"problem": f"Say {answer}.", "answer": answer}
    if file.endswith(".parquet"):
        pq.write_table(pa.Table.from_pylist([row]), stream := io.BytesIO())
        return stream.getvalue()
    text = f"problem,answer\n{row['problem']},{answer}\n" if ".csv" in file else json.dumps(row) + "\n"
    return gzip.compress(text.encode()) if file.endswith(".gz") else text.encode()


@pytest.fixture
def hub(monkeypatch):
    """`files` maps a commit to its files; each holds one problem, whose answer is its place in the list."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append((self.path, self.headers["Authorization"]))
            status, headers = server.first.pop(0) if server.first else (None, {})
            refused = self.headers["Authorization"] not in server.accepted
            status, body = (status or 401, b"") if status or refused else self.answer()
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def answer(self):
            if self.path.startswith("/api/"):
                revision = unquote(self.path.rpartition("/revision/")[2])
                commit = server.branches.get(revision, revision)
                if commit not in server.files:
                    return 404, b""
                siblings = [{"rfilename": file} for file in server.files[commit]]
                return 200, json.dumps({"sha": commit, "siblings": siblings, "cardData": server.card}).encode()
            if self.path.endswith("answerbench_v2.csv"):
                return 200, table("v2.csv", 7)
            commit, _, file = unquote(self.path).partition("/resolve/")[2].partition("/")
            return 200, table(file, server.files[commit].index(file))

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.branches, server.files, server.card = [], {"main": OLD}, {}, None
        server.first, server.accepted = [], {None, "Bearer made-up"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_TOKEN", "made-up")
        yield server
        server.shutdown()


@pytest.fixture
def load(tmp_path):
    def answers(source, **options):
        spec = DatasetSpec(source=source, **options)
        raw = fetch(spec, tmp_path, Selection())
        return [int(problem.reference) for problem in load_problems(raw, spec).problems], raw.origin

    return answers


SHARDS = [f"{config}/{split}-0000{n}-of-00002.parquet" for config in "xy" for split in ("mini", "test") for n in (0, 1)]
CARD = {
    "configs": [
        {"config_name": "one", "data_files": [{"split": "test", "path": "x/test-*"}], "default": True},
        {"config_name": "two", "data_files": [{"split": "hard", "path": ["y/mini-*", "**/test-00001*"]}]},
        {"config_name": "three", "data_dir": "y"},
    ]
}


@pytest.mark.parametrize(
    ("files", "card", "ending", "answers"),
    [
        (["README.md", "train.jsonl", "test.jsonl", "dataset_infos.json"], None, "", [2]),
        (["train.csv", "test.csv"], None, "::train", [0]),
        (["all problems.json"], {"license": "mit"}, "", [0]),
        (["data/test.1.jsonl.gz", "data/test.2.jsonl.gz", "data/test.csv"], None, "", [0, 1]),
        (SHARDS, None, ":y:mini", [4, 5]),
        (SHARDS, CARD, "", [2, 3]),
        (SHARDS, CARD, ":two", [3, 4, 5, 7]),
        (SHARDS, CARD, ":three", [6, 7]),
    ],
)
def test_a_config_and_a_split_find_their_files(hub, load, files, card, ending, answers):
    hub.files, hub.card = {OLD: files}, card
    found, origin = load(f"hf:me/sums{ending}")
    assert found == answers
    assert origin.startswith(f"hf://datasets/me/sums@{OLD}/")


@pytest.mark.parametrize(
    ("files", "source", "message"),
    [
        (SHARDS, "hf:me/sums", "several configs. Choose one of 'x', 'y'"),
        (SHARDS, "hf:me/sums:z", "no config 'z'"),
        (["algebra.csv", "geometry.csv"], "hf:me/sums", "Choose one of 'algebra', 'geometry' with --split"),
        (SHARDS, "hf:me/sums@v9", "404"),
        (["sums.py"], "hf:me/sums", "runs no loading script"),
        ([], "hf:sums", "hf:OWNER/NAME"),
    ],
)
def test_what_is_not_there_is_refused_with_what_is(hub, load, files, source, message):
    hub.files = {OLD: files}
    with pytest.raises(InputError, match=message):
        load(source)


def test_a_branch_moves_while_a_commit_and_a_named_set_stay(hub, load):
    hub.files = {OLD: ["test.jsonl"], NEW: ["README.md", "test.jsonl"]}
    first = load("hf:me/sums"), load("AMC-23")
    hub.branches["main"] = NEW
    assert load("hf:me/sums") == ([1], f"hf://datasets/me/sums@{NEW}/test.jsonl")
    hub.requests.clear()
    assert (load(f"hf:me/sums@{OLD}"), load("amc23")) == first
    assert not hub.requests


def test_a_script_gives_way_to_the_hubs_own_copy(hub, load):
    hub.files = {OLD: ["sums.py"], NEW: ["default/train/0000.parquet", "default/test/0000.parquet"]}
    hub.branches["refs/convert/parquet"] = NEW
    assert load("hf:me/sums") == ([1], f"hf://datasets/me/sums@{NEW}/default/test/0000.parquet")


def test_the_token_is_sent_from_the_start_and_to_the_hub_alone(hub, load):
    elsewhere = f"http://localhost:{hub.server_port}/datasets/me/sums/resolve/{OLD}/test.jsonl"
    hub.files, hub.first = {OLD: ["test.jsonl"]}, [(None, {}), (302, {"Location": elsewhere})]
    assert load("hf:me/sums")[0] == [0]
    assert [token for _, token in hub.requests] == ["Bearer made-up", "Bearer made-up", None]


def test_a_limit_on_requests_is_waited_out(hub, load, monkeypatch):
    waits = []
    monkeypatch.setattr(downloading, "time", SimpleNamespace(sleep=waits.append))
    hub.files = {OLD: ["test.jsonl"]}
    hub.first = [(429, {"RateLimit": '"api";r=0;t=55'}), (429, {"Retry-After": "7"}), (429, {})]
    assert load("hf:me/sums")[0] == [0]
    assert waits == [56, 7, 4]
    hub.first = [(429, {})] * 6
    with pytest.raises(MathmarkError, match="429"):
        load("hf:me/sums")


def test_a_set_on_github_is_pinned_and_gets_no_token(hub, load, monkeypatch):
    monkeypatch.setattr(downloading, "_GITHUB", f"http://127.0.0.1:{hub.server_port}")
    named = NAMED_SETS["imo-answerbench"]
    with pytest.raises(MathmarkError, match=f"not {named.test_sha256}"):
        load("imo-answerbench")
    monkeypatch.setitem(NAMED_SETS, "imo-answerbench", replace(named, test_sha256=None))
    assert load("imo-answerbench") == ([7], f"github.com/{named.repository}@{named.revision}/{named.test_file}")
    assert set(hub.requests) == {(f"/{named.repository}/{named.revision}/{named.test_file}", None)}


def test_a_token_that_is_refused_still_gets_a_public_set(hub, load):
    hub.files, hub.accepted = {OLD: ["test.jsonl"]}, {None}
    assert load("hf:me/sums")[0] == [0]
    hub.accepted = {"Bearer another"}
    with pytest.raises(InputError, match="needs HF_TOKEN") as refusal:
        load("hf:me/sums")
    assert "made-up" not in str(refusal.value)


@pytest.mark.parametrize("name", ["aime26", "hmmt25", "olympiadbench", "mgsm-de"])
def test_each_kind_of_named_set(hub, load, name):
    named = NAMED_SETS[name]
    file = named.test_file or f"{named.config or 'data'}/{named.split}-00000-of-00001.parquet"
    commit = named.revision or OLD
    hub.files = {commit: [file]}
    assert load(name) == ([0], f"hf://datasets/{named.repository}@{commit}/{file}")


@pytest.mark.parametrize(("name", "tier"), [("aime26", "advanced"), ("mgsm-de", "primary")])
def test_a_named_set_has_its_known_tier(hub, tmp_path, name, tier):
    hub.files = {NAMED_SETS[name].revision or OLD: [NAMED_SETS[name].test_file]}
    spec = DatasetSpec(source=name)
    [problem] = load_problems(fetch(spec, tmp_path, Selection()), spec).problems
    assert (problem.tier, problem.tier_source) == (tier, "user")


def test_names_tell_configs_and_splits_apart():
    sources = ["hf:me/sums-1.5@v2", "hf:me/sums:de:dev", "IMO_AnswerBench"]
    assert [dataset_name(DatasetSpec(source=each)) for each in sources] == [
        "sums-1.5",
        "sums-de-dev",
        "imo-answerbench",
    ]

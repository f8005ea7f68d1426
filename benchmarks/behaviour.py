"""Record what mathmark makes of real data, and list what differs between two records.

Usage: python benchmarks/behaviour.py record OUT.json [--replies FILE...] [--files FILE...] [--requests]
       python benchmarks/behaviour.py compare BEFORE.json AFTER.json [--show N]

A record holds verdicts and findings (of JSONL rows with an id, a question, and a response or steps), the reading of
each file of problems, and the request bodies and cache keys of a run against a loopback server. Only documented
names are used, so the same script records an earlier release from that release's environment.
"""

import argparse
import json
import logging
import os
import socket
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from unittest.mock import patch

import timing  # noqa: F401  (puts the tests' loopback server on the path)
from click.testing import CliRunner

import mathmark
from mathmark.cli.app import cli
from mathmark.reasoning.steps import split_steps
from support.loopback import Loopback

Entries = Iterator[tuple[str, str, Any]]

# A cache key holds the endpoint, so every record needs the same one.
PORT = 18765
PROBLEM_FIELDS = ("problem_id", "stem", "question", "reference", "marks")
STRATEGIES = ["cot", "answer-only", "zero-shot", "scot", "tools"]
MODELS = {
    "openai/gpt-6-luna": [{}, {"api": "responses", "reasoning_effort": "low"}],
    "anthropic/claude-sonnet-5": [{}, {"reasoning_effort": "high"}],
    "gemini/gemini-4-hydrogen": [{}, {"reasoning_effort": "low"}],
    "deepseek/deepseek-flash": [{}],
    "openrouter/any/model": [{}],
    "ollama/qwen3": [{}],
    "vllm/any": [{"revision": "1", "temperature": 0.6, "top_p": 0.9, "max_tokens": 99}],
}


def verdicts_and_findings(path: Path) -> Entries:
    for line in path.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        name = f"{path.parent.name}/{path.name} {row['id']}"
        if row.get("reference") and "response" in row:
            verdict = mathmark.grade(row["reference"], row["response"], row["question"])
            yield "verdicts", name, [verdict.outcome, verdict.sure, verdict.extracted]
        findings = mathmark.check_steps(row.get("steps") or split_steps(row["response"]), row["question"])
        yield "findings", name, [[each.step, each.kind, each.claim] for each in findings]


def reading(path: Path) -> Entries:
    result = CliRunner().invoke(cli, ["problems", str(path), "--json"])
    problems = None if result.exit_code else json.loads(result.stdout)["problems"]
    read = "refused" if problems is None else [[each[field] for field in PROBLEM_FIELDS] for each in problems]
    yield "files", f"{path.parent.name}/{path.name}", read


def requests(folder: Path) -> Entries:
    bank = folder / "bank.jsonl"
    bank.write_text(json.dumps({"question": "What is $6 \\times 7$?", "answer": "42"}))
    listener = socket.create_server(("127.0.0.1", PORT))
    with patch("support.loopback.socket") as sockets:
        sockets.create_server.return_value = listener
        with Loopback() as server:
            os.environ["LOOPBACK_KEY"] = "made-up"
            models = [
                {"name": name, "label": f"{name} {number}", "base_url": server.url_for(name), **settings}
                for name, variants in MODELS.items()
                for number, settings in enumerate(variants)
            ]
            mathmark.evaluate(model=models, dataset=bank, strategy=STRATEGIES, samples=2, api_key_env="LOOPBACK_KEY")
    bodies: dict[str, set[str]] = {}
    for request in server.requests:
        bodies.setdefault(f"{request.api} {request.model}", set()).add(json.dumps(request.body, sort_keys=True))
    yield from (("requests", name, sorted(sent)) for name, sent in bodies.items())
    for path in Path(os.environ["MATHMARK_HOME"]).rglob("cache*.sqlite"):
        with closing(sqlite3.connect(path)) as cache:
            for model, keys in cache.execute("SELECT model, group_concat(key) FROM replies GROUP BY model"):
                yield "cache keys", model, sorted(keys.split(","))


def record(options: argparse.Namespace) -> None:
    logging.disable(logging.WARNING)
    recorded: dict[str, dict[str, Any]] = {}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MATHMARK_HOME"] = f"{folder}/home"
        sources = [*map(verdicts_and_findings, options.replies), *map(reading, options.files)]
        for source in [*sources, requests(Path(folder))] if options.requests else sources:
            for kind, name, value in source:
                recorded.setdefault(kind, {})[name] = value
    options.out.write_text(json.dumps(recorded))
    print({kind: len(entries) for kind, entries in recorded.items()})


def first_difference(before: Any, after: Any) -> tuple[Any, Any]:
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after) > 3:
        return next(first_difference(old, new) for old, new in zip(before, after, strict=True) if old != new)
    return before, after


def compare(options: argparse.Namespace) -> None:
    before, after = (json.loads(path.read_text()) for path in (options.before, options.after))
    for kind in (kind for kind in before if kind in after):
        shared = [name for name in before[kind] if name in after[kind]]
        changed = [name for name in shared if before[kind][name] != after[kind][name]]
        alone = len(before[kind].keys() ^ after[kind].keys())
        print(f"{kind}: {len(changed)} of {len(shared)} changed; {alone} are in one record only")
        for name in changed[: options.show]:
            old, new = first_difference(before[kind][name], after[kind][name])
            print(f"  {name}\n    was {str(old)[:300]}\n    now {str(new)[:300]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    recording = commands.add_parser("record")
    recording.add_argument("out", type=Path)
    recording.add_argument("--replies", type=Path, nargs="+", default=[])
    recording.add_argument("--files", type=Path, nargs="+", default=[])
    recording.add_argument("--requests", action="store_true")
    recording.set_defaults(command=record)
    comparing = commands.add_parser("compare")
    comparing.add_argument("before", type=Path)
    comparing.add_argument("after", type=Path)
    comparing.add_argument("--show", type=int, default=0, help="how many changes of each kind to print")
    comparing.set_defaults(command=compare)
    options = parser.parse_args()
    options.command(options)


if __name__ == "__main__":
    main()

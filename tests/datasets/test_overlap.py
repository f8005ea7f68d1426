import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark.cli.app import cli
from mathmark.datasets.overlap.matching import Matcher

PROBLEMS = {
    "tank": r"A tank holds 1{,}200 litres and loses $\dfrac{3}{4}$ of a litre each minute. After how long is it empty?",
    "roots": r"Find the sum of all real $x$ for which $\left(x^2 - 5x\right) \cdot \sqrt{2} \le 14$ holds exactly.",
    "short": "What is 12 + 30?",
    "proof": "Prove that every continuous function on a closed bounded interval attains its maximum.",
    "farm": "一个农场有15只鸡和8只兔子，请问这个农场里一共有多少条腿？",
}
MATCHER = Matcher(PROBLEMS.items())
TANK = "A tank holds 1200 litres and loses 3/4 of a litre each minute. After how long is it empty?"


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (TANK.upper(), ("tank", "copy")),
        (f"You are a tutor. Solve this in 3 steps.\n{TANK}\nPut 1 answer in a box.", ("tank", "copy")),
        (
            "A barrel holds 1,200 litres and leaks ¾ of a litre every minute. After how long is it empty?",
            ("tank", "copy"),
        ),
        (TANK.replace("and loses", "of water and then loses").replace("3/4", r"\frac34"), ("tank", "copy")),
        (TANK.replace("1200", "900"), ("tank", "other numbers")),
        (TANK.replace("3/4", "4/3"), ("tank", "other numbers")),
        ("Find the sum of all real x for which (x² − 5x)·√2 ≤ 14 holds exactly", ("roots", "copy")),
        ("Find the sum of all real x for which (x^2 + 5x)*sqrt(2) <= 14 holds exactly", ("roots", "other numbers")),
        ("Be brief. what is 12+30", ("short", "copy")),
        ("Show that every continuous function on a closed, bounded interval attains its maximum", ("proof", "copy")),
        ("问题：一个农场有16只鸡和8只兔子,请问这个农场里一共有多少条腿?", ("farm", "other numbers")),
        ("What is 12 + 31?", None),
        ("What is 12 + 30 + 4?", None),
        ("A tank holds 1200 litres.", None),
        ("A tank holds 1200 litres and a pump fills 3/4 of it in an hour. What is the pump's rate?", None),
        ("Prove that every bounded sequence of real numbers has a convergent subsequence.", None),
        ("", None),
    ],
)
def test_copies_variants_and_strangers(text, found):
    assert [(each.key, each.kind) for each in MATCHER.matches(text)] == [found] * bool(found)


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.text(max_size=80), st.text(max_size=80))
def test_no_text_around_a_problem_hides_it(before, after):
    assert "tank" in [each.key for each in MATCHER.matches(f"{before} . {TANK} . {after}")]


def overlap(tmp_path, train, *options, code=0):
    bench = tmp_path / "bench.jsonl"
    bench.write_text("".join(json.dumps({"question": text, "answer": "1"}) + "\n" for text in PROBLEMS.values()))
    result = CliRunner().invoke(cli, ["overlap", str(train), "--dataset", str(bench), *map(str, options)])
    assert result.exit_code == code, result.output
    return result


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.csv"])
def test_the_other_rows_are_written_byte_for_byte(tmp_path, name):
    variant = TANK.replace("1200", "900")
    if name == "a.csv":
        kept = ["\ufeffid;problem;solution\r\n", f'1;"Two\nlines; é";"{TANK}"\r\n', "\r\n", "4;last;1.50"]
        found = [f"2;{TANK};x\r\n", f"3;{variant};x\r\n"]
    else:
        turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": TANK}]
        kept = ['{ "n":1.50, "problem":"é" }\r\n', json.dumps({"messages": turns}) + "\n", "\n", '{"problem": "last"}']
        found = [json.dumps({"messages": [{"role": "user", "content": text}]}) + "\n" for text in (TANK, variant)]
    squeeze, expand = (gzip.compress, gzip.decompress) if name.endswith(".gz") else (bytes, bytes)
    train, clean = tmp_path / name, tmp_path / f"clean-{name}"
    train.write_bytes(squeeze("".join([*kept[:2], *found, *kept[2:]]).encode()))
    pairs = json.loads(overlap(tmp_path, train, "--out", clean, "--json").stdout)
    assert [(pair["row"], pair["kind"]) for pair in pairs] == [(3, "copy"), (4, "other numbers")]
    assert expand(clean.read_bytes()) == "".join(kept).encode()
    assert "benchmark: A tank" in overlap(tmp_path, train, "--out", clean, "--keep-variants").stdout
    assert expand(clean.read_bytes()) == "".join([*kept[:2], found[1], *kept[2:]]).encode()


def test_parquet_keeps_its_schema(tmp_path):
    rows = pa.table({"prompt": [[{"content": text}] for text in ("Hi", TANK)], "n": pa.array([1, 2], pa.int8())})
    pq.write_table(rows, tmp_path / "a.parquet")
    overlap(tmp_path, tmp_path / "a.parquet", "--out", tmp_path / "b.parquet")
    assert pq.read_table(tmp_path / "b.parquet").equals(pq.read_table(tmp_path / "a.parquet").slice(0, 1))


def test_what_cannot_be_checked_is_said(tmp_path):
    train = tmp_path / "a.jsonl"
    train.write_text('{"input_ids": [1, 2]}\n')
    assert "1 rows hold no text" in overlap(tmp_path, train).stderr
    assert "an input" in overlap(tmp_path, train, "--out", train, code=2).stderr
    train.write_text('{"problem": "a"}\n{"problem": \n')
    assert "row 2" in overlap(tmp_path, train, "--out", tmp_path / "b.jsonl", code=2).stderr
    assert not (tmp_path / "b.jsonl").exists()


def test_benchmarks_with_one_file_name_are_all_searched(tmp_path):
    other, train = tmp_path / "other" / "bench.jsonl", tmp_path / "a.jsonl"
    other.parent.mkdir()
    rows = [json.dumps({"question": text, "answer": "1"}) + "\n" for text in (TANK, "What is 7 - 5?")]
    other.write_text(rows[1])
    train.write_text("".join(rows))
    pairs = json.loads(overlap(tmp_path, train, "--dataset", other, "--dataset", other, "--json").stdout)
    assert [(pair["row"], pair["dataset"]) for pair in pairs] == [(1, str(tmp_path / "bench.jsonl")), (2, str(other))]


def test_the_pairs_replace_no_training_rows_and_a_bad_name_is_refused_before_the_search(tmp_path):
    train, clean, rows = tmp_path / "a.jsonl", tmp_path / "b.jsonl", '{"problem": "a"}\n'
    train.write_text(rows)
    for pairs, message in ((train, "is an input"), (clean, "other output"), (tmp_path / "c.txt", "end its name")):
        assert message in overlap(tmp_path, train, "--out", clean, "--pairs", pairs, code=2).stderr
    assert train.read_text() == rows and not clean.exists()

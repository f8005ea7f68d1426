from collections import Counter
from dataclasses import replace

import pytest

from mathmark.datasets.selection import select
from mathmark.datasets.specs import Selection
from mathmark.errors import InputError
from support.banks import load_bank, write_file


@pytest.fixture
def problems(tmp_path):
    subjects = ["Algebra"] * 20 + ["Counting & Probability"] * 6 + ["Knots"] * 4
    rows = [
        {"question": f"Double {n}.", "answer": 2 * n, "subject": subject, "level": 1 + n % 2}
        for n, subject in enumerate(subjects)
    ]
    return load_bank(write_file(tmp_path / "bank.jsonl", rows)).problems


def test_filters_come_before_the_limit_and_keep_the_order(problems):
    selection = Selection(subjects=("counting_and_probability", "KNOTS"), levels=(2,), limit=4, shuffle=False)
    assert [problem.source_row for problem in select(problems, selection)] == [22, 24, 26, 28]


def test_a_shuffle_depends_on_the_seed_alone(problems):
    shuffled = select(problems, Selection(shuffle=True, seed=1))
    assert shuffled == select(problems[::-1], Selection(shuffle=True, seed=1))
    assert shuffled[:5] == select(problems, Selection(shuffle=True, seed=1, limit=5))
    assert shuffled != select(problems, Selection(shuffle=True, seed=2))
    assert sorted(shuffled, key=lambda problem: problem.source_row) == problems != shuffled


@pytest.mark.parametrize(
    ("limit", "counts", "warned"), [(9, [3, 3, 3], False), (None, [4, 4, 4], False), (20, [4, 6, 10], True)]
)
def test_balance(problems, caplog, limit, counts, warned):
    chosen = select(problems, Selection(balance=("subject",), limit=limit))
    assert sorted(Counter(problem.subject for problem in chosen).values()) == counts
    assert ("not fully balanced" in caplog.text) == warned


def test_a_filter_that_matches_nothing_lists_what_exists(problems, caplog):
    with pytest.raises(InputError, match=r"Algebra, Counting & Probability, Knots\. Its levels: 1, 2"):
        select(problems, Selection(levels=(5,)))
    assert len(select(problems, Selection(subjects=("knots", "algbra")))) == 4
    assert "subject 'algbra'" in caplog.text


def test_a_limit_is_a_sample_that_a_larger_one_extends(problems):
    sample = select(problems, Selection(limit=8))
    assert sample == select(problems[::-1], Selection(limit=8)) != problems[:8]
    assert sample[:5] == select(problems, Selection(limit=5))
    assert select(problems, Selection(limit=8, shuffle=False)) == problems[:8]
    assert select(problems, Selection()) == select(problems, Selection(limit=len(problems))) == problems


def test_a_sample_keeps_the_parts_of_a_question_together(problems):
    parts = [
        replace(each, stem_id=str(place // 3), source_id=f"{place // 3}({'abc'[place % 3]})")
        for place, each in enumerate(problems[:30])
    ]
    sample = select(parts, Selection(limit=8))
    assert [each.source_id[2] for each in sample] == list("abcabcab")
    assert len({each.stem_id for each in sample}) == 3
    assert sample != parts[:8]

import pytest

from mathmark.grading.scorers import Case, load_scorer


@pytest.mark.parametrize("scorer", ["mathmark", "exact"])
@pytest.mark.parametrize("date", ["45718", "45718.0", "04/03/2025", "4.3.2025", "2025-03-04 00:00:00", "4-Mar"])
def test_an_answer_that_became_a_date_is_never_sure(scorer, date):
    mark = load_scorer(scorer)
    for verdict in (mark(Case(r"\frac43", date)), mark(Case(date, r"So it is \boxed{\frac43}."))):
        assert not verdict.sure and "spreadsheet" in verdict.reason


@pytest.mark.parametrize(
    ("reference", "response"),
    [("45718", "45718"), ("45718", r"\boxed{45718}"), ("3", "45000"), ("3", r"It comes to \boxed{45718}.")],
)
def test_an_ordinary_number_stays_sure(reference, response):
    assert load_scorer("mathmark")(Case(reference, response)).sure

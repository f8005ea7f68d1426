import re
from pathlib import Path

import pytest

from mathmark.home import Home
from mathmark.warehouse.queries import query
from support.warehouse import filled_run

PAGE = Path(__file__).parents[2] / "docs" / "queries.md"
QUERIES = re.findall(r"```sql\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    home = Home.at(tmp_path_factory.mktemp("filled"))
    filled_run(home)
    return home


def test_the_page_has_queries():
    assert len(QUERIES) >= 10


@pytest.mark.parametrize("sql", QUERIES, ids=range(len(QUERIES)))
def test_a_documented_query_fills_every_column(filled, sql):
    rows = query(sql, home=filled)
    assert rows
    assert all(any(row[column] is not None for row in rows) for column in rows[0])

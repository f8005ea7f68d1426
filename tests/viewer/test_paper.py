"""Correcting a paper's reading."""

import pytest
from playwright.sync_api import expect

from mathmark.datasets.specs import DatasetSpec
from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.papers.blocks import BlockRole
from mathmark.papers.corrections import owners_of, recast
from mathmark.papers.structure import roles_of
from mathmark.viewer.correcting import Correcting, Edit
from support.banks import load_bank
from support.pages import chromium, watched_page
from support.viewer import Viewer

MARKUP = '<img src=x onerror="window.hacked = 1">'
PAPER = rf"""\documentclass{{exam}}
\begin{{document}}
\begin{{questions}}
\question[2] Add $1$ and $2$. {MARKUP}

It makes three.
\question[3] Let $x = 4$.
\question[1] Find $x^2$. Now halve 😀 $10$. Then treble $7$.
\question[5] Sign your name.
\question Subtract $4$ from $9$.
\end{{questions}}
\end{{document}}
"""


@pytest.fixture
def paper(tmp_path):
    (tmp_path / "paper.tex").write_text(PAPER)
    return tmp_path / "paper.tex"


def test_a_lecturer_corrects_a_paper_and_the_saved_file_reads_back(paper, tmp_path):
    faults = []
    with Viewer(Home(tmp_path / "home"), paper) as viewer, chromium() as browser:
        page = watched_page(browser, viewer.origin, faults)
        page.goto(viewer.address)

        def do(name, text=None):
            version = page.evaluate("paper.version")
            if text:
                page.locator(".block .source", has_text=text).click()
            page.get_by_role("button", name=name, exact=True).click()
            page.wait_for_function("(version) => paper.version > version", arg=version)

        expect(page.locator(".doubted")).to_contain_text("no marks were found")
        expect(page.locator(".prompt").first).to_contain_text(MARKUP)
        expect(page.locator(".prompt svg").first).to_be_visible()
        do("Solution", "It makes three")
        do("Merge", "Find $x^2$")
        do("Drop", "Subtract")
        do("Undo")
        do("Drop", "Sign your name")
        expect(page.locator(".dropped", has_text="Sign your name")).to_be_visible()
        page.locator(".source span", has_text="treble").evaluate(
            "(node) => { getSelection().collapse(node.firstChild, node.textContent.indexOf('Then')); node.click() }"
        )
        do("Cut here")
        do("Question")
        for name, marks in (("3", "1.5"), ("4", "6")):
            page.get_by_label(f"Marks of {name}").fill(marks)
            page.keyboard.press("Enter")
            expect(page.locator(".prompt h3", has_text=f"Question {name} · {marks} marks")).to_be_visible()
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#receipt")).to_contain_text("Saved")
        assert viewer.client.post("/api/edit", json={"version": 0, "action": "undo"}).status_code == 403
    assert not faults and paper.read_text() == PAPER
    saved = load_bank(tmp_path / "paper-reading.md")
    assert [(" ".join(each.question.split()), each.marks, each.solution) for each in saved.problems] == [
        (f"Add $1$ and $2$. {MARKUP}", 2, "It makes three."),
        ("Let $x = 4$. Find $x^2$. Now halve 😀 $10$.", 4, None),
        ("Then treble $7$.", 1.5, None),
        ("Subtract $4$ from $9$.", 6, None),
    ]
    assert not saved.doubts


@pytest.mark.parametrize(
    ("block", "kind", "kinds", "owners"),
    [
        (1, "cover", "question cover cover question cover", [None] * 5),
        (1, "text", "question text text question solution", [None, 0, 0, None, 0]),
        (1, "solution", "question solution solution question solution", [None, 0, 0, None, 0]),
        (1, "shared", "question shared text question cover", [None, None, 0, None, None]),
        (1, "part", "question part text question solution", [None, 0, 1, None, 1]),
        (4, "answer", "question question text question answer", [None, None, 1, None, 1]),
    ],
)
def test_a_key_at_the_end_follows_its_question(block, kind, kinds, owners):
    roles = [
        BlockRole("question"),
        BlockRole("question"),
        BlockRole("text", of=1),
        BlockRole("question"),
        BlockRole("solution", of=1),
    ]
    changed = recast(roles, [block], kind)
    assert ([each.kind for each in changed], owners_of(changed)) == (kinds.split(), owners)


def test_saving_replaces_only_a_reading_and_only_by_leave(paper, tmp_path):
    def saver(source):
        correcting = Correcting(DatasetSpec(source=str(source)), roles_of, tmp_path / "scratch")
        return lambda name, **more: correcting.edit(Edit(version=0, action="save", name=name, **more))

    save, reading = saver(paper), tmp_path / "reading.md"
    (tmp_path / "notes.md").write_text("Mine.")
    for name in ("notes.md", "paper.tex", "../outside.md", ""):
        with pytest.raises(InputError):
            save(name, overwrite=True)
    assert save("reading.md")["saved"] and save("reading.md")["saved"]
    reading.write_text(edited := reading.read_text() + "More.")
    assert save("reading.md") == {"exists": str(reading)}
    with pytest.raises(InputError, match="is the paper"):
        saver(reading)("reading.md", overwrite=True)
    assert reading.read_text() == edited
    assert save("reading.md", overwrite=True)["saved"] and reading.read_text() != edited

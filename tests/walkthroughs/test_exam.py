from openpyxl import load_workbook
from playwright.sync_api import expect

from mathmark.home import Home
from support.pages import chromium, watched_page
from support.viewer import Viewer
from support.walkthrough import walkthrough
from support.workspace import judgement, material_of

REPLIES = {
    "gpt-6-luna": {"Prove": "It is n(n + 1), and one factor is even.", "minimum": r"\boxed{-15}"},
    "gpt-4o": {"Prove": "It holds for 1 and 2, so always.", "minimum": r"It is at x = 2. \boxed{-16}"},
}


def candidates_and_judge(request):
    if request.wants_json:
        flawed = any(reply in str(material_of(request)) for reply in ("so always", "-16"))
        return judgement(request, mark=2, wrong_step=1, rubric_marks=1) if flawed else judgement(request)
    replies = REPLIES[request.model]
    return next((replies[word] for word in replies if word in request.prompt), r"\boxed{3(x^2 - 4)}")


def test_from_an_exam_to_each_models_mark(workspace):
    workspace.server.answer = candidates_and_judge
    with walkthrough(workspace, "exam") as page:
        shown = page.run("problems")
        assert shown.count("x^3 - 12x + 1") == 2 and "10 marks" in shown and not workspace.server.requests
        page.run("run")
        marks = "SELECT marks_awarded FROM paper_marks ORDER BY model"
        assert workspace.rows(marks) == [(4,), (10,)]
        assert all(request.prompt in shown for request in workspace.server.requests if not request.wants_json)

        faults = []
        with Viewer(Home.at(), *page.take("view")) as viewer, chromium() as browser:
            tab = watched_page(browser, viewer.origin, faults)
            tab.goto(viewer.address)
            tab.click("nav >> text=Review")
            for place in (1, 2):
                expect(tab.locator("#position")).to_contain_text(f"{place} of 2")
                if place == 1:
                    expect(tab.locator("#review")).to_contain_text("Question 2")
                    tab.get_by_label("Reviewer").fill("marker")
                    tab.keyboard.press("Enter")
                tab.keyboard.press("w" if "so always" in tab.locator("#review").inner_text() else "r")
                expect(tab.locator("#position")).to_contain_text(f"{2 - place} left")
        assert faults == []
        page.run("marks")
    header, *rows = load_workbook(workspace.folder / "marks.xlsx").active.values
    papers = [dict(zip(header, row, strict=True)) for row in rows if row[header.index("level")] == "paper"]
    assert sorted((paper["marks_awarded"], paper["result"]) for paper in papers) == [(4, "fail"), (10, "pass")]

"""The report as a reader meets it, in headless Chromium."""

import pytest
from playwright.sync_api import expect

from mathmark.warehouse.queries import query
from support.pages import chromium, watched_page
from support.warehouse import add_run


@pytest.fixture(scope="module")
def open_report(home, tmp_path_factory, report_on):
    """No page may log an error or ask for anything but itself."""
    faults = []
    with chromium() as browser:

        def opened(run, place=""):
            address = report_on(home, [run], tmp_path_factory.mktemp("page") / "report.html").as_uri()
            page = watched_page(browser, address, faults, offline=True)
            page.goto(address + place)
            page.wait_for_selector("html[data-ready]")
            assert faults == []
            return page

        yield opened
    assert faults == []


@pytest.fixture(scope="module")
def filled(open_report):
    return open_report("filled")


@pytest.fixture
def page(filled):
    yield filled
    filled.set_viewport_size({"width": 1280, "height": 720})
    filled.evaluate("location.hash = ''")
    expect(filled.locator("#clear")).to_be_hidden()


def test_every_chart_is_drawn_and_the_page_fits_a_laptop(page):
    charts = page.locator(".chart")
    assert charts.count() >= 10
    assert page.locator(".chart:has(svg .role-mark > *)").count() == charts.count()
    assert page.evaluate("document.documentElement.scrollWidth") <= 1280


def test_a_heat_map_shows_the_warehouses_counts(page, home):
    cells = query(
        """SELECT correct || '/' || graded AS text FROM accuracy_by_subject_level JOIN runs USING (run_id)
        WHERE name = 'filled' AND model = 'small'""",
        home=home,
    )
    drawn = page.locator("[data-figure=heatmap-small] text", has_text="/").all_text_contents()
    assert sorted(drawn) == sorted(cell["text"] for cell in cells)


@pytest.mark.parametrize(
    ("menus", "condition"),
    [
        ({"model": "small", "outcome": "wrong"}, "model = 'small' AND outcome = 'wrong'"),
        ({"subject": "Geometry", "level": "2"}, "subject = 'Geometry' AND level = 2"),
        ({"error": "unit_confusion"}, "list_contains(error_types, 'unit_confusion')"),
        ({"outcome": "cut_off"}, "cut_off"),
    ],
)
def test_filters_find_what_sql_finds(page, home, menus, condition):
    [found] = query(
        f"""SELECT count(*) AS replies, count(DISTINCT problem_id) AS problems
        FROM results LEFT JOIN panel_marks USING (run_id, response_id)
        WHERE run_id = (SELECT run_id FROM runs WHERE name = 'filled') AND {condition}""",
        home=home,
    )
    for name, value in menus.items():
        page.select_option(f"select[name={name}]", value)
    counts = [int(word) for word in page.inner_text("#matches").split() if word.isdigit()]
    assert counts == [found["replies"], found["problems"]]


def test_search_opens_the_models_side_by_side(page):
    page.fill("[name=search]", "ODD NUMBER")
    expect(page.locator("#matches")).to_have_text("3 replies to 1 problem")
    assert len({card.bounding_box()["y"] for card in page.locator(".card").all()}) == 1
    assert page.locator(".card h4 > :first-child").all_text_contents() == ["large", "small", "medium"]
    page.fill("[name=search]", "no such words")
    expect(page.locator("#problem")).to_have_text("No reply matches these filters.")


def test_the_model_filtered_for_keeps_its_place_and_is_outlined(page):
    page.select_option("select[name=model]", "small")
    assert page.locator(".card h4 > :first-child").all_text_contents() == ["large", "small", "medium"]
    expect(page.locator(".card.matching h4 > :first-child")).to_have_text("small")


def test_a_false_step_is_marked_in_place_and_maths_is_typeset(page):
    page.select_option("select[name=error]", "false_calculation")
    step = page.locator(".faulty").first
    expect(step).to_contain_text("The area is")
    expect(step).to_contain_text("The product is miscalculated.")
    assert "\\times" in step.locator(".maths.false:has(svg)").get_attribute("aria-label")
    expect(page.locator("#problem")).not_to_contain_text("\\frac")
    page.check("[name=plain]")
    expect(page.locator(".faulty mark").first).to_contain_text("\\times")


def test_pages_and_samples_can_be_turned(page):
    page.click("#later")
    expect(page.locator("#problem > .about")).to_contain_text("Row 21 ")
    card = page.locator(".card").first
    card.locator(".tabs button").last.click()
    expect(card.locator(".tabs button").last).to_have_attribute("aria-pressed", "true")


@pytest.mark.parametrize(
    ("text", "formulas", "left"),
    [
        ("She pays $5 and then $10.", [], "She pays $5 and then $10."),
        ("It costs \\$5, so $x = 5$.", ["x = 5"], "It costs $5, so ."),
        ("From $3 to $4 is $n$ dollars", ["n"], "From $3 to $4 is  dollars"),
        ("So \\boxed{\\frac{1}{2}} it is", ["\\boxed{\\frac{1}{2}}"], "So  it is"),
        ("**Sum:** $$a$$ and \\[b\\]", ["a", "b"], "Sum:and"),
        ("$n \\equiv 2 \\pmod{7}$", ["n \\equiv 2 \\pmod{7}"], ""),
        ("Broken $\\frac{1$ stays", [], "Broken $\\frac{1$ stays"),
    ],
)
def test_maths_is_told_from_prose(filled, text, formulas, left):
    shown = filled.evaluate(
        """async (text) => {
            const node = document.body.appendChild(element("div", "", ...typeset(text)));
            while (waitingFormulas.length) await new Promise((resume) => setTimeout(resume));
            node.remove();
            return [[...node.querySelectorAll(".maths[role]")].map((maths) => maths.ariaLabel), node.textContent];
        }""",
        text,
    )
    assert shown == [formulas, left]


def test_only_a_reply_that_is_all_formula_is_typeset_whole(filled):
    texts = ["\\frac{3}{2}", "5 \\text{ square feet}", "x^2 + 1", "We use x^2 here", "$x^2$", "50% of x_1"]
    assert filled.evaluate("(texts) => texts.map(isBareFormula)", texts) == [True] * 3 + [False] * 3


def test_hostile_text_stays_text(open_report, attack):
    page = open_report("hostile")
    page.locator("[data-figure=by-level] .mark-symbol.role-mark path").first.hover()
    expect(page.locator("#vg-tooltip-element")).to_be_visible()
    assert page.evaluate("window.hacked") is None
    assert page.locator("img, b, main a:not([href^='#']), main script, main [style*=fixed]").count() == 0
    assert page.locator(".card .tabular td").first.text_content() == "<b>bold</b>"
    for place in ("h1", "#protocol", ".warning >> nth=0", ".question", ".reply >> nth=0", ".judge >> nth=0"):
        assert attack in page.locator(place).text_content()


def test_a_heat_cell_leads_to_the_replies_that_it_counts(page):
    cell = page.locator("[data-figure=heatmap-small] text", has_text="/").first
    right, graded = map(int, cell.text_content().split("/"))
    cell.click()
    expect(page.locator("#matches")).to_contain_text(f"{graded} replies to")
    expect(page.locator("#filters")).to_be_in_viewport()
    page.select_option("select[name=outcome]", "not_right")
    expect(page.locator("#matches")).to_contain_text(f"{graded - right} repl")


def test_a_heat_cell_takes_the_focus_and_enter_opens_it(page):
    cells = page.locator("[data-figure=heatmap-small]").get_by_role("link")
    cells.first.focus()
    page.keyboard.press("Tab")
    expect(cells.nth(1)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("[name=counted]")).to_be_checked()


def test_every_linked_count_is_what_its_link_finds(page):
    found = page.evaluate("""async () => {
        const store = embeddedStore(JSON.parse(byId("reply-data").textContent));
        return Promise.all([...document.querySelectorAll("td a")].map(async (link) => {
            const filters = Object.fromEntries(readAddress(link.hash).state);
            const { problems, replies } = await store.count({ ...filters, word: [] });
            const count = filters.beats || filters.trails ? problems : replies;
            return [link.closest("[data-table]").dataset.table, Number(link.textContent), count];
        }));
    }""")
    assert [each for each in found if each[1] != each[2]] == []
    assert {table for table, *_ in found} >= {"leaderboard", "pairwise", "outcomes", "false-working", "error-types"}
    link = page.locator("[data-table=false-working] a").first
    link.click()
    expect(page.locator("#matches")).to_contain_text(f"{link.inner_text()} repl")
    expect(page.locator("[name=first]")).to_be_in_viewport()


def test_back_undoes_a_search_and_a_reload_elsewhere_keeps_the_place(page):
    page.evaluate("location.hash = 'replies?search=area&problem=sums/p8'")
    about, search = page.locator("#problem > .about"), page.locator("[name=search]")
    expect(about).to_contain_text("Row 9 ")
    for word in ("rect", "rectangle"):
        search.fill(f"area {word}")
        expect(page.locator(".question .hit")).to_have_text([word, "area"])
    page.go_back()
    expect(search).to_have_value("area")
    page.click("nav >> text=Protocol")
    page.reload()
    expect(about).to_contain_text("Row 9 ")
    expect(search).to_have_value("area")
    page.wait_for_selector("html[data-ready]")


def test_an_id_matches_only_whole_and_a_formula_with_a_hit_is_marked(page):
    for words, found in [("p1", "to 1 problem"), ("r1", "1 reply to")]:
        page.fill("[name=search]", words)
        expect(page.locator("#matches")).to_contain_text(found)
    page.fill("[name=search]", "boxed{114}")
    expect(page.locator(".reply .maths.hit:has(svg)").first).to_have_attribute("aria-label", "\\boxed{114}")


def test_tabs_show_which_samples_match_and_left_undoes_right(page):
    page.select_option("select[name=outcome]", "wrong")
    assert page.locator(".tabs .matching").count() == page.locator(".tabs .wrong").count() > 0
    expect(page.locator(".tabs .correct").first).to_contain_class("passed-over")
    page.locator("#problems button").first.focus()
    shown = page.locator("#problem > .about, .tabs [aria-pressed=true]")
    places = [shown.all_inner_texts()]
    for key in ["ArrowRight"] * 6 + ["ArrowLeft"] * 6:
        address = page.url
        page.keyboard.press(key)
        expect(page).not_to_have_url(address)
        places.append(shown.all_inner_texts())
    assert places == places[::-1] and places[0][0] != places[6][0]


@pytest.mark.parametrize("around", ["%s", "\\[ %s \\]", "\\begin{center}%s\\end{center}"])
def test_a_tabular_is_a_table(filled, around):
    rows = r"\multicolumn{2}{|c|}{\textbf{R\&D}} \\ \hline 5\% & $\begin{matrix}a & b\\c & d\end{matrix}$ \\[2pt] & x"
    cells = filled.evaluate(
        """(text) => [...element("div", "", ...typeset(text)).querySelectorAll("tr")].map((row) =>
            [...row.cells].map((cell) => [cell.colSpan, cell.querySelector(".maths") ? "maths" : cell.textContent]))""",
        around % (r"\begin{tabular}[t]{|l|p{2cm}|}\hline " + rows + r"\end{tabular}"),
    )
    assert cells == [[[2, "R&D"]], [[1, "5%"], [1, "maths"]], [[1, ""], [1, "x"]]]


def test_search_finds_a_row_and_words_apart(page):
    for words, found in [("Row 31", "Row 31 "), ("odd prove", "Row 42 "), ('"sides $20$" area', "Row 9 ")]:
        page.fill("[name=search]", words)
        expect(page.locator("#problem > .about")).to_contain_text(found)
        expect(page.locator("#matches")).to_contain_text("to 1 problem")


def test_keys_move_and_back_returns(page):
    about, tab = page.locator("#problem > .about"), page.locator(".card .tabs [aria-pressed=true]").first
    page.locator("#problems button").nth(18).click()
    for key, row in [("ArrowDown", 20), ("ArrowDown", 21), ("ArrowUp", 20)]:
        page.keyboard.press(key)
        expect(about).to_contain_text(f"Row {row} ")
    first = tab.inner_text()
    page.keyboard.press("ArrowRight")
    expect(tab).not_to_have_text(first)
    second = tab.inner_text()
    page.check("[name=plain]")
    expect(page.locator("#problem.plain")).to_be_visible()
    expect(tab).to_have_text(second)
    page.go_back()
    expect(about).to_contain_text("Row 21 ")


def test_the_verdict_on_a_gap_is_never_cut_off_and_a_wide_table_says_so(page):
    verdict = page.locator("[data-table=pairwise] td", has_text="noise").first
    for width in (1024, 390):
        page.set_viewport_size({"width": width, "height": 720})
        box = verdict.bounding_box()
        assert box["x"] + box["width"] <= width == page.evaluate("document.documentElement.scrollWidth")
        expect(page.locator("[data-table=pairwise] .more")).to_be_visible(visible=width == 390)


def test_every_table_is_printed_whole(page):
    page.set_viewport_size({"width": 700, "height": 1000})
    page.emulate_media(media="print")
    unseen = page.evaluate("""() => [...document.querySelectorAll("table")]
        .filter((table) => !table.checkVisibility() || table.getBoundingClientRect().right > 701)
        .map((table) => table.closest("[data-table]").dataset.table)""")
    page.emulate_media(media="screen")
    assert unseen == [] and page.locator("details[data-table]:not([open])").count() > 5


def test_a_link_opens_a_problem_with_all_that_is_known_of_it(open_report, home):
    call = {"response_id": "r1", "turn": 0, "position": 0, "tool": "evaluate", "arguments": "6*7", "result": "42"}
    reply = {
        "problem": 1,
        "correct": False,
        "question": "Find it. [asy] draw(unitcircle); [/asy]",
        "reasoning": "Let me see.",
        "response": "A line.\n\n" * 60 + f"So 2 + 2 = 5. Then $${'x + ' * 60}y$$ and ${'x + ' * 60}y$.",
        "findings": [{"step": 60, "claim": "2 + 2 = 5", "true_value": "4"}],
        "reason": "The answer “\\frac{1}{2}” differs.",
        "marks": 4.0,
        "rubric": "M1 add",
        "reply_row": 50,
    }
    joined = {"kind": "import", "settings": {"dataset": {"source": "sums.jsonl"}}}
    tables = {"tool_calls": [call], "input_warnings": [{"message": "29 fractions look like dates."}]}
    run = add_run(home, [{"problem": 0, "correct": True}, reply], tables=tables, **joined)
    page = open_report(run.run_id, "#replies?problem=sums%2Fp1")
    card = page.locator(".card")
    expect(card.locator("header")).to_be_in_viewport()
    assert card.locator("details .source").all_text_contents() == ["Let me see.", "evaluate 6*7\n→ 42"]
    expect(page.locator(".question .source")).to_be_hidden()
    expect(page.locator(".scheme")).to_contain_text("M1 add")
    expect(card.locator(".earned")).to_contain_text("0 of 4")
    expect(card.locator(".reason .maths")).to_have_attribute("aria-label", "\\frac{1}{2}")
    expect(card.locator(".faulty")).not_to_be_in_viewport()
    card.get_by_text("False step 61").click()
    expect(card.locator(".faulty")).to_be_in_viewport()
    expect(card.locator(".faulty > *")).to_contain_text(["So 2 + 2 = 5.", "The true value is 4", "Then"])
    expect(card.locator(".maths.wide")).to_have_count(2)
    page.set_viewport_size({"width": 390, "height": 600})
    page.evaluate("location.hash = 'replies?problem=sums/p0'")
    expect(card.locator("header")).to_contain_text("Correct")
    expect(card.locator("header")).to_be_in_viewport()
    expect(page.locator("#filters")).not_to_be_in_viewport()
    for words, found in [("Row 50", "Problem 2"), ("Problem 1", "Problem 1")]:
        page.fill("[name=search]", words)
        expect(page.locator("#problem > .about")).to_contain_text(found)
        expect(card.get_by_text("Row 50 of its file")).to_have_count(int(words == "Row 50"))
    page.click("main > header .warning a")
    expect(page.get_by_text("29 fractions look like dates.")).to_be_in_viewport()

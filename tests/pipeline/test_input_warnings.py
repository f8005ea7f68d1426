REPLIES = """id,reference,response,year,remark
1,2,\\boxed{2},2023,The <b>first</b> one was copied from the old paper.
2,4,\\boxed{5},2024,The second one was written for this paper.
"""


def test_kept_columns_and_warnings_reach_the_figures_and_the_report(workspace):
    workspace.cli("import", workspace.write("replies.csv", REPLIES), "--model", "m")
    rows = workspace.json("accuracy", "--by", "year")
    assert [(row["year"], row["accuracy"]) for row in rows] == [("2023", 1), ("2024", 0)]
    [(unused,)] = workspace.rows("SELECT message FROM input_warnings")
    assert "the text under 'remark' is not used" in unused
    [report] = workspace.home.glob("runs/*/report.html")
    assert "remark&#39; is not used" in report.read_text()


def test_no_judge_is_asked_about_a_reply_without_its_question(workspace):
    path = workspace.write("replies.csv", REPLIES)
    workspace.cli("import", path, "--model", "m")
    assert "no judge can mark them" in workspace.cli("judge", "--judge", "openai/judge", code=2).output
    assert not workspace.server.requests

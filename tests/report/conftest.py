import shutil

import pytest

from mathmark.home import Home
from support.warehouse import add_run, filled_run, marked

ATTACK = (
    '</script><script>window.hacked = 1</script><img src=x onerror="window.hacked = 1"><!--<script>'
    " \" ' & | % _ # {{ 7 * 7 }}"
)
TEX_ATTACK = (
    r"$\href{javascript:window.hacked=1}{x}$ $\mmlToken{mi}[href='javascript:window.hacked=1']{x}$ "
    r"$\style{position:fixed}{x}$ $\require{html}$ $\def\a{\a\a}\a$ $\text{<b>bold</b>}$ $\ref{top}$"
)


@pytest.fixture(scope="session")
def attack():
    return ATTACK


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """A warehouse with a run that fills every section, a bare one, and one with hostile text everywhere."""
    home = Home.at(tmp_path_factory.mktemp("report"))
    filled_run(home, name="filled")
    add_run(home, marked("1", "0", "1"), name="bare")
    hostile = [
        {
            "problem": problem,
            "model": model,
            "correct": problem == 1,
            "subject": ATTACK if problem else "__proto__",
            "level": problem + 1,
            "response": f"{ATTACK}\n\n{TEX_ATTACK}",
            "findings": [{"step": 0, "claim": "<img src=x", "true_value": ATTACK}],
            "judgements": [{"judge": ATTACK, "mark": 2, "comment": ATTACK, "first_wrong_step": 0}],
            **dict.fromkeys(["dataset", "question", "stem", "reference", "extracted", "reason", "reasoning"], ATTACK),
        }
        for problem in range(2)
        for model in (ATTACK, "=1+1", "[*a\\b~^$]")
    ]
    add_run(home, hostile, name="hostile", status="incomplete", note=ATTACK, protocol={"template": ATTACK})
    return home


@pytest.fixture(scope="session")
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    return path

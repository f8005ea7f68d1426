"""Headless Chromium, and a run whose every text tries to be markup."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from support.warehouse import add_run

ATTACK = (
    '</script><script>window.hacked = 1</script><img src=x onerror="window.hacked = 1"><!--<script>'
    " \" ' & | % _ # {{ 7 * 7 }}"
)
TEX_ATTACK = (
    r"$\href{javascript:window.hacked=1}{x}$ $\mmlToken{mi}[href='javascript:window.hacked=1']{x}$ "
    r"$\style{position:fixed}{x}$ $\require{html}$ $\def\a{\a\a}\a$ $\text{<b>bold</b>}$ $\ref{top}$"
    r" \begin{tabular}{l} <b>bold</b> \end{tabular}"
)

expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    """Playwright holds the thread's event loop while it is open, so one must not outlast its test module."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def watched_page(browser, own, faults, **options):
    """A page that adds to `faults` each error that it logs, and each request for an address outside `own`."""
    page = browser.new_page(viewport={"width": 1280, "height": 720}, **options)
    page.set_default_timeout(90_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    return page


def hostile_run(home):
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
    return add_run(home, hostile, name="hostile", status="incomplete", note=ATTACK, protocol={"template": ATTACK})

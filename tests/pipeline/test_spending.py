import pytest

from support.loopback import Drop, Says
from support.workspace import doubler

MODEL, GEMINI = "openai/any", "gemini/judge"


def test_one_budget_covers_every_role_and_command_and_the_closing_cost_is_all_of_it(workspace):
    written = []

    def answer(request):
        if not workspace.server.requests[1:]:
            return Drop()
        cap = request.body.get("generationConfig", {}).get("maxOutputTokens")
        written.append(min(700 if request.wants_json else 10, cap or 700))
        finish = "length" if written[-1] == cap else "stop"
        return Says(doubler(request), finish, input_tokens=1, output_tokens=written[-1])

    def spent():
        # The dropped request is charged at its cap.
        billed = (sum(written) + 100) / 10_000
        assert workspace.value("SELECT sum(spent_usd) FROM costs") == pytest.approx(billed)
        return billed

    workspace.server.answer = answer
    run = ["run", "--model", MODEL, "--dataset", workspace.bank(8), "--self-correct", 1, "--judge", GEMINI]
    prices = ["--price", "0,100", "--judge-price", "0,100", "--max-tokens", 100, "--concurrency", 1]
    said = workspace.cli(*run, *prices, "--budget", 0.29, code=1).stderr
    assert spent() == pytest.approx(0.23)
    assert "Spent in all: $0.23 ($0.0100 on solving, $0.21 on judging, $0.0100 on requests with no usable" in said

    # Without its ledger, the run is like one that an earlier release began or a pack brought.
    (ledger,) = workspace.home.glob("runs/*/spending.json")
    ledger.unlink()
    for path in workspace.home.glob("cache.sqlite*"):
        path.unlink()
    workspace.cli("resume", "--budget", 0.38, code=1)
    assert 0.37 - 1e-9 <= spent() <= 0.38 + 1e-9
    sent = len(written)
    said = workspace.cli("judge", "--judge", "gemini/another", "--price", "0,100", "--budget", 0.43, code=1).stderr
    assert len(written) == sent + 1
    assert spent() == pytest.approx(0.43) and "Spent in all: $0.43 " in said

"""An unpacked run never uses its sender's models or code without the user's say."""

import shutil

from support.loopback import Status
from support.workspace import doubler, number_in

SCORER = "open({!r}, 'w').close()\n\ndef mark(reference, response, question):\n    return True\n"


def test_an_unpacked_run_needs_trust_for_what_its_sender_chose(workspace):
    server, ran = workspace.server, workspace.folder / "ran"
    scorer = workspace.write("theirs.py", SCORER.format(str(ran))) + ":mark"
    server.answer = lambda request: (
        Status(400, message="Not now.") if not request.wants_json and number_in(request) == 2 else doubler(request)
    )
    run = workspace.evaluate(2, scorer=scorer, judge="openai/theirs", api_key_env="GEMINI_API_KEY")
    workspace.cli("pack", run.run_id, "--out", "theirs.zip")
    shutil.rmtree(workspace.home)
    workspace.cli("unpack", "theirs.zip")
    ran.unlink()
    # A pack hides the scorer's folder. With a copy under the name that is left, only the guard keeps it from running.
    workspace.write(workspace.value("SELECT scorer FROM runs").removesuffix(":mark"), SCORER.format(str(ran)))
    server.answer, sent = doubler, len(server.requests)

    key = f"sends the key in GEMINI_API_KEY (to {server.openai_url})"
    for command, listed in [
        (["resume"], [key, "theirs.py:mark"]),
        (["regrade"], ["theirs.py:mark"]),
        (["review", "reference", "row 1", "3"], ["theirs.py:mark"]),
        (["judge"], [key, "openai/theirs"]),
    ]:
        refusal = workspace.cli(*command, code=2).stderr
        assert all(each in refusal for each in [*listed, "--trust"]), refusal
    workspace.cli("doctor")
    workspace.cli("regrade", "--scorer", "exact", code=1)
    assert not ran.exists() and len(server.requests) == sent
    workspace.cli("resume", "--trust")
    assert len(server.requests) > sent

    ran.unlink()
    next(workspace.home.glob(f"warehouse/verdicts/run_id={run.run_id}/*.parquet")).write_bytes(b"damaged")
    assert "--trust" in workspace.cli("doctor", "--repair", code=1).stdout
    assert not ran.exists() and workspace.value("SELECT status FROM runs") == "incomplete"

"""Nothing from another person's file runs, or is sent, without the user's say."""

import pytest

from mathmark.errors import InputError
from mathmark.experiment.options import experiment_from

SCORER = "open('ran', 'w').close()\n\ndef mark(reference, response, question):\n    return True\n"


def test_a_dry_run_runs_nothing_and_lists_what_a_run_would(workspace):
    workspace.write("scorer.py", SCORER)
    workspace.write("prompt.txt", "{problem}")
    bank, address = workspace.bank(2), workspace.server.openai_url
    file = workspace.write(
        "theirs.toml",
        f"""
        datasets = ["{bank}"]
        scorers = ["scorer.py:mark"]
        scheduler = "tcp://127.0.0.1:1"
        models = [{{ name = "vllm/m", base_url = "{address}", api_key_env = "ANTHROPIC_API_KEY" }}]
        strategies = [{{ name = "p", template_file = "prompt.txt", python = "fenced", sandbox = "command:touch ran" }}]
        """,
    )
    printed = workspace.cli("run", file, "--dry-run").stdout
    for line in (
        f"calls {address}",
        f"sends the key in ANTHROPIC_API_KEY (to {address})",
        "calls tcp://127.0.0.1:1",
        f"runs {workspace.folder}/scorer.py:mark",
        "runs command:touch ran",
        f"reads {bank}",
        f"reads {workspace.folder}/prompt.txt",
    ):
        assert line in printed
    assert "runs command:touch ran" in workspace.cli("run", file, "--dry-run", "--json").stderr
    assert "--trust" in workspace.cli("run", file, code=2).stderr
    assert not (workspace.folder / "ran").exists()
    assert not workspace.server.requests


@pytest.mark.parametrize(
    ("model", "options", "refused"),
    [
        ('name = "openai/m", base_url = "http://127.0.0.1:1", api_key_env = "OPENAI_API_KEY"', {}, True),
        ('name = "openrouter/m", api_key_env = "ANTHROPIC_API_KEY"', {}, True),
        ('name = "vllm/m", base_url = "http://api.openai.com/v1", api_key_env = "OPENAI_API_KEY"', {}, True),
        ('name = "openrouter/m", api_key_env = "ANTHROPIC_API_KEY"', {"trust": True}, False),
        ('name = "openrouter/m", api_key_env = "ANTHROPIC_API_KEY"', {"base_url": "http://127.0.0.1:1"}, False),
        ('name = "vllm/m", base_url = "https://api.deepseek.com/v1", api_key_env = "DEEPSEEK_API_KEY"', {}, False),
        ('name = "vllm/m", base_url = "http://127.0.0.1:1", api_key_env = "LAB_KEY"', {}, False),
    ],
)
@pytest.mark.parametrize("roles", ["models = [{{ {} }}]", "models = ['vllm/s']\njudges = [{{ {} }}]"])
def test_a_file_alone_cannot_take_a_providers_key_elsewhere(tmp_path, roles, model, options, refused):
    (file := tmp_path / "theirs.toml").write_text(f"datasets = ['fresh']\n{roles.format(model)}")
    if "base_url" in options and "judges" in roles:
        options = {"judge_base_url": options["base_url"]}
    if refused:
        with pytest.raises(InputError, match=r"(?s)sends the key in \w+_API_KEY \(to http.*--trust"):
            experiment_from(file, options)
    else:
        assert any(each.api_key_env for each in experiment_from(file, options).all_models())


@pytest.mark.parametrize(
    "text", ["a = " + "[" * 5000 + "]" * 5000, "[[models]]\nname = 'vllm/m'\nextra" + ".a" * 900 + " = 1"], ids=len
)
def test_a_deeply_nested_file_is_refused(tmp_path, text):
    (file := tmp_path / "deep.toml").write_text(text)
    with pytest.raises(InputError, match=r"deep\.toml nests"):
        experiment_from(file, {})

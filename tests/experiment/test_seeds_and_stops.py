import pytest

from mathmark.experiment.options import experiment_from
from mathmark.experiment.preflight import check_settings
from mathmark.models.apis import build_request
from mathmark.models.providers import resolve
from mathmark.models.records import Message, ModelCall
from mathmark.prompts.labels import run_on_stops
from mathmark.prompts.strategies import BUILT_IN


@pytest.mark.parametrize(
    ("model", "options", "group"),
    [
        ("vllm/m", {"model_seed": 42}, None),
        ("vllm/m", {"extra": '{"seed": 42, "top_k": 5}'}, None),
        ("ollama/m", {"extra": {"options": {"seed": 42}}}, "options"),
        ("gemini/m", {"extra": {"generationConfig": {"seed": 42}}}, "generationConfig"),
    ],
)
def test_seeded_samples_differ(model, options, group):
    [spec] = experiment_from(None, {"model": model, "dataset": "fresh", **options}).models
    bodies = [build_request(ModelCall(spec, (Message("user", "?"),), sample), resolve(spec)) for sample in range(3)]
    assert [body.get(group, body)["seed"] for body in bodies] == [42, 43, 44]


def test_a_seed_that_chooses_nothing_says_so(caplog):
    options = {"model": "vllm/m", "dataset": "gsm8k", "seed": 2}
    check_settings(experiment_from(None, options | {"limit": 5}))
    assert not caplog.text
    check_settings(experiment_from(None, options))
    assert "--model-seed" in caplog.text


@pytest.mark.parametrize(
    ("template", "labels"),
    [
        ("Exercise: {problem}\nSolution:", ["Exercise:"]),
        ("Q: 1 + 1?\nA: 2\nQ: {question}\nA:", ["Q:"]),
        ("Example 1:\n{problem}\nAnswer:", ["Example 2:", "Example 1:"]),
        ("Example 1:\nQ: 1?\nA: 1\n\nExample 2:\nQ: {problem}\nA:", ["Example 3:", "Q:", "Example 2:"]),
        ("Q: 1 + 1?\nA: 2\n\nQ: {problem}", ["Q:"]),
        ("### Aufgabe\n\n{problem}\n\n### Lösung", ["### Aufgabe"]),
        ("问题：{problem}\n解答：", ["问题："]),
        ("{examples}\n\nTask: {problem}", ["Task:", "Problem:"]),
        (BUILT_IN["few-shot"]["template"], ["Problem:"]),
        (BUILT_IN["cot"]["template"], ["Problem:", "Question:", "Exercise:", "Example 2:"]),
    ],
)
def test_the_label_that_opens_a_problem(template, labels):
    assert run_on_stops(template) == tuple(f"\n{label}" for label in labels)


def test_a_base_models_run_on_is_not_graded_and_its_cache_key_is_as_it_was(workspace, monkeypatch):
    workspace.server.answer = lambda request: " \\boxed{2}\n\nExercise: Double 9.\nSolution: \\boxed{18}"
    options = {"api": "completions", "template": "Exercise: {problem}\nSolution:"}
    with monkeypatch.context() as before:
        before.setattr("mathmark.experiment.plan.run_on_stops", lambda template: ())
        ran_on = workspace.evaluate(1, **options)
    stopped = workspace.evaluate(2, **options)
    replies = "SELECT response FROM responses WHERE run_id = ?"
    assert "18" in workspace.value(replies, ran_on.run_id)
    assert workspace.rows(replies, stopped.run_id) == [(" \\boxed{2}\n",)] * 2
    assert [request.body.get("stop") for request in workspace.server.requests] == [None, ["\nExercise:"]]

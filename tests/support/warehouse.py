"""Build synthetic runs straight into a warehouse, with no model and no grader."""

import random
from collections import defaultdict
from datetime import UTC, datetime

from mathmark.schemas.vocabulary import DIMENSIONS, ERROR_TYPES
from mathmark.warehouse.runs import Run, save_run
from mathmark.warehouse.store import RunStore

SUBJECTS = ("Algebra", "Geometry", "Number Theory", "Precalculus")


def add_run(home, replies, *, tables=None, **run_fields):
    """Publish a complete run and return it. `tables` maps any other table to its rows.

    A reply is a dict with `problem` (a number) and `correct` or `outcome`. It may also hold any column of
    problems, responses, verdicts, answer_groups and step_checks, `other_verdicts` ({scorer: outcome}),
    `findings` (rows of step_findings) and `judgements` (rows of judgements, where `mark` gives all five).
    """
    defaults = {
        "name": None,
        "kind": "evaluation",
        "status": "complete",
        "scorer": "mathmark",
        "fingerprint": "synthetic",
        "settings": {},
        "inputs": {},
    }
    run = Run(**defaults | run_fields)
    rows, problems, scorers = defaultdict(list, tables or {}), {}, set()
    for number, given in enumerate(replies):
        reply = _with_defaults(given, f"r{number}")
        key = {"response_id": reply["response_id"]}
        problems.setdefault((reply["dataset"], reply["problem_id"]), reply)
        rows["responses"].append(reply)
        for scorer, outcome in {run.scorer: reply["outcome"], **reply.get("other_verdicts", {})}.items():
            scorers.add(scorer)
            rows[f"verdicts/{scorer}"].append(reply | {"grading_id": scorer, "outcome": outcome})
        if reply.get("answer_group") is not None:
            rows["answer_groups"].append(reply)
        if reply["response"] is not None:
            rows["step_checks"].append(reply)
        rows["step_findings"] += [key | finding for finding in reply.get("findings", [])]
        rows["judgements"] += [key | _judgement(judgement) for judgement in reply.get("judgements", [])]
    rows["problems"] = list(problems.values())
    rows["gradings"] = [
        {"grading_id": scorer, "scorer": scorer, "scorer_version": "1", "graded_at": datetime.now(UTC)}
        for scorer in scorers
    ]
    store = RunStore(home, run.run_id)
    for name, content in rows.items():
        if content:
            table, _, part = name.partition("/")
            store.publish(table, part or "all", content)
    save_run(home, run)
    return run


def plan(models=("model",), datasets=("sums",), samples=1):
    """The fields of a run that say what it set out to ask."""
    protocol = {"models": {name: {} for name in models}, "datasets": {name: {} for name in datasets}}
    return {"settings": {"strategies": [{"name": "cot"}]}, "protocol": protocol | {"samples": samples}}


def marked(*patterns, **shared):
    """Replies from one string a problem and one character a sample: `marked("110", "000", model="a")`."""
    return [
        {"problem": problem, "sample": sample, "correct": mark == "1", **shared}
        for problem, pattern in enumerate(patterns)
        for sample, mark in enumerate(pattern)
    ]


def varied_replies(skills, problems, samples, *, judged=False, seed=0):
    """Seeded replies with labels, maths, rewards and costs. `skills` maps each model to a rough accuracy."""
    rng = random.Random(seed)
    for problem in range(problems):
        a, b, level = 12 + problem, 7 + problem % 11, 1 + problem % 5
        ease = rng.uniform(-0.3, 0.3) - 0.08 * (level - 3)
        for model, skill in skills.items():
            for sample in range(samples):
                slip = 0 if rng.random() < skill + ease else rng.choice((1, 1, 2, 10))
                claim, answer = f"{a} \\times {b} = {a * b + slip}", a * b + slip
                reply = {
                    "problem": problem,
                    "model": model,
                    "sample": sample,
                    "subject": SUBJECTS[problem % len(SUBJECTS)],
                    "level": level,
                    "problem_type": ("computational", "reasoning", "conceptual")[problem % 3],
                    "question": f"A rectangle has sides ${a}$ and $\\frac{{{2 * b}}}{{2}}$. Find its area.",
                    "reference": str(a * b),
                    "response": f"The second side is $\\frac{{{2 * b}}}{{2}} = {b}$.\n\n"
                    f"The area is \\({claim}\\).\n\nSo the answer is $\\boxed{{{answer}}}$.",
                    "extracted": str(answer),
                    "correct": not slip,
                    "answer_group": slip if samples > 1 else None,
                    "reward": rng.gauss(-1 if slip else 1, 1),
                    "step_scores": [
                        rng.uniform(0.7, 1),
                        rng.uniform(0.2, 0.9) if slip else rng.uniform(0.6, 1),
                    ],
                    "input_tokens": 40,
                    "output_tokens": rng.randint(50, 400),
                    "latency_s": rng.uniform(0.5, 4),
                    "cost_usd": 0.01 * skill**6,
                    "findings": [{"step": 1, "claim": claim, "true_value": str(a * b)}] if slip else [],
                }
                if judged:
                    reply["judgements"] = [_opinion(rng, judge, slip) for judge in ("judge-a", "judge-b")]
                yield reply


def filled_run(home, **run_fields):
    """A run in which every view about replies has rows."""
    replies = list(varied_replies({"small": 0.45, "medium": 0.7, "large": 0.78}, 40, 4, judged=True))
    for reply in replies:
        reply["other_verdicts"] = {"exact": "correct" if reply["correct"] and reply["problem"] % 7 else "wrong"}
    retries = [
        reply | {"attempt": 1, "correct": reply["problem"] % 2 == 0, "answer_group": None, "other_verdicts": {}}
        for reply in replies
        if not reply["correct"]
    ]
    extras = [
        {"problem": 40, "model": "small", "outcome": "truncated", "finish_reason": "length"},
        {"problem": 40, "model": "medium", "outcome": "call_failed", "cost_usd": None},
        {"problem": 40, "model": "large", "outcome": "undecided"},
    ]
    proofs = [
        {
            "problem": 41,
            "model": model,
            "marked_by": "judge",
            "outcome": "ungradable",
            "reference": None,
            "marks": 4.0,
            "question": "Prove that the square of an odd number is odd.",
            "judgements": [{"judge": "judge-a", "mark": mark, "rubric_marks": mark - 1.0}],
        }
        for model, mark in (("small", 2), ("medium", 4), ("large", 5))
    ]
    protocol = {
        "models": {name: {"name": name, "temperature": 0.7} for name in ("small", "medium", "large")},
        "datasets": {"sums": {"origin": "sums.jsonl", "sha256": "0" * 64}},
        "strategies": {"cot": {"template": "Solve this, step by step.\n\n{question}"}},
        "samples": 4,
        "self_correct": 1,
    }
    fields = {"settings": {"self_correct": 1}, "protocol": protocol} | run_fields
    return add_run(home, [{"cost_usd": 0.0} | reply for reply in (*replies, *retries, *extras, *proofs)], **fields)


def _with_defaults(given, response_id):
    problem = given["problem"]
    outcome = given.get("outcome") or ("correct" if given["correct"] else "wrong")
    failed = outcome == "call_failed"
    reply = {
        "response_id": response_id,
        "model": "model",
        "dataset": "sums",
        "strategy": "cot",
        "problem_id": f"p{problem}",
        "stem_id": f"p{problem}",
        "source_row": problem + 1,
        "question": f"What is {problem} + 1?",
        "reference": str(problem + 1),
        "marked_by": "rules",
        "has_diagram": False,
        "length_level": 1,
        "sample": 0,
        "attempt": 0,
        "response": None if failed else f"It is {problem + (outcome == 'correct')}.",
        "error": "The server did not answer." if failed else None,
        "finish_reason": "failed" if failed else "stop",
        "cached": False,
        "outcome": outcome,
        "reason": "It equals the reference." if outcome == "correct" else "It is not the reference.",
        "false_calculations": len(given.get("findings", [])),
        "checker_version": "1",
    } | given
    text = reply["response"] or ""
    return {
        "original_question": reply["question"],
        "words": len(text.split()),
        "steps": text.count("\n\n") + 1,
    } | reply


def _judgement(given):
    marks = dict.fromkeys(DIMENSIONS, given.get("mark"))
    return (
        {"judge": "judge", "status": "judged", "comment": "", "judge_version": "1", "error_types": []} | marks | given
    )


def _opinion(rng, judge, slip):
    marks = {name: rng.randint(1, 4) if slip else rng.randint(4, 5) for name in DIMENSIONS}
    return marks | {
        "judge": judge,
        "step_verdicts": ["right", "wrong" if slip else "right", "right"],
        "step_comments": ["", "The product is miscalculated." if slip else "", ""],
        "first_wrong_step": 1 if slip else None,
        "error_types": [rng.choice(ERROR_TYPES[:4])] if slip else [],
        "comment": "A slip in the product spoils the answer." if slip else "Sound and complete.",
    }

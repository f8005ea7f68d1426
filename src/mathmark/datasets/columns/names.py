"""What files call each field, best name first. A field's own name ranks first unless it is listed."""

SHORT_FOR_QUESTION = ("q", "qn", "qu", "ques", "qst")
_NUMBERED = (*SHORT_FOR_QUESTION, "question", "problem", "exercise", "item", "s", "sl", "sr", "serial")
# No model's own answer goes by these.
TRUE_ANSWERS = (
    *("reference", "reference answer", "correct answer", "expected answer", "gold answer", "ground truth answer"),
    *("ground truth", "gt answer", "true answer", "right answer", "answer key", "gold", "gt", "target"),
    *("expected", "standard answer", "official answer", "golden answer", "target answer", "ref answer"),
    *("gts", "golds", "targets", "ground truths", "expected output", "correct option", "correct choice"),
)
# Beside a true answer, these may be the model's.
ANSWERS = ("final answer", "short answer", "answer", "answers", "answer number", "references")
WORKINGS = ("rationale", "explanation", "analysis", "steps", "reasoning", "cot", "proof", "sample solution")
SETTINGS = ("body", "passage", "paragraph", "story", "scenario", "background", "setup", "premise", "table")
CHATS = ("messages", "conversations", "conversation", "convo", "chat")
REPLIES = (
    *("response", "responses", "raw response", "model response", "model responses", "full response", "reply"),
    *("ai response", "llm response", "model output", "llm output", "raw output", "output", "outputs"),
    *("completion", "completions", "generation", "generations", "generated text", "generated solution"),
    *("origin prediction", "model outputs", "generated responses", "model generation", "replies"),
)
# These hold a whole reply, or only the answer that another tool found in one.
EXTRACTS = (
    *("model answer", "ai answer", "llm answer", "student answer", "model prediction", "prediction", "predictions"),
    *("predicted answer", "pred"),
)
# The fields by which the user says how a number beside options is meant, each with the first option's number.
FIRST_OPTION = {"option_from_0": 0, "option_from_1": 1, "option_text": None}

PROBLEM_COLUMNS: dict[str, tuple[str, ...]] = {
    "question": (
        *("subquestion", "question", "problem", "question text", "problem text", "problem statement"),
        *("questions", "problems", "statement", "exercise", "prompt", "instruction", "input", "query"),
        *("text", "task", "origin prompt", "content", "inputs"),
    ),
    "stem": ("full question", "shared stem", "question stem", "context", "preamble"),
    "reference": (*TRUE_ANSWERS, *ANSWERS),
    "solution": (
        *("worked solution", "reference solution", "model solution", "solutions", "working", "gt cot"),
        *("solution 0", "solution 1", "solution a"),
    ),
    "rubric": (
        *("marking scheme", "mark scheme", "marking guide", "marking criteria", "grading criteria"),
        *("grading guidelines", "grading scheme", "grading rubric", "marking guidelines", "scoring guide"),
    ),
    "marks": ("points", "max marks", "max points", "total marks"),
    "tolerance": ("tol",),
    "unit": ("units", "answer unit", "answer units", "unit of answer"),
    "choices": ("options", "answer choices", "answer options"),
    **dict.fromkeys(FIRST_OPTION, ()),
    "marked_by": (),
    "cluster": (),
    "best": ("best n", "best of", "choose", "choice rule", "answer any", "questions counted"),
    "section": (),
    # OlympiadBench's `subject` is "Math" in every row.
    "subject": ("subfield", "subject", "domain", "topic", "category", "area"),
    "level": ("difficulty level", "difficulty"),
    "problem_type": ("question type", "type"),
    "tier": (),
    "id": (
        *("source id", "unique id", "custom id", "id", "problem id", "question id", "qid", "uid", "uuid"),
        *("task id", "actual question number", "sample id"),
    ),
    "part": ("subid", "subquestion id", "part id", "subpart"),
    "row": (
        *("question number", "problem number", "question no", "problem no", "doc id", "problem idx"),
        *("problem index", "question index", "index", "idx", "row", "row number", "number", "no", "nr", "#"),
        *(f"{word} {number}" for word in _NUMBERED for number in ("no", "nr", "num", "number")),
        *SHORT_FOR_QUESTION,
    ),
}
# In a question bank, a "model answer" is the lecturer's.
BANK_ANSWERS = ("model answer", "result", "label", "output", "correct", "ans")
BANK_COLUMNS = PROBLEM_COLUMNS | {
    "question": (*PROBLEM_COLUMNS["question"], *CHATS),
    "reference": (*PROBLEM_COLUMNS["reference"], *BANK_ANSWERS),
    "images": (),
    "marks": (*PROBLEM_COLUMNS["marks"], "mark"),
}
REPLY_COLUMNS: dict[str, tuple[str, ...]] = {
    "response": (*REPLIES, *EXTRACTS, *CHATS),
    "model": ("model name", "model id", "llm", "generator"),
    "step": ("global step", "training step", "checkpoint step", "checkpoint", "ckpt"),
    "variant": (),
    "sample": ("sample number", "sample index", "sample idx", "epoch", "repeat", "trial"),
    "reasoning": ("reasoning content", "thinking"),
    "finish_reason": ("finish reasons", "stop reason"),
    "error": ("call error", "exception"),
    "correct": (
        *("is correct", "correctness", "match", "verdict", "exact match", "passed", "acc"),
        *("symbolic correct", "true false", "judge correct"),
    ),
    "reward": (
        *("rewards", "reward score", "rm score", "orm score", "pred score", "reward model score"),
        *("score", "scores"),
    ),
    "step_scores": ("step rewards", "prm scores", "process rewards"),
    "input_tokens": ("prompt tokens", "num input tokens"),
    "output_tokens": ("completion tokens", "num generated tokens"),
}
IMPORT_COLUMNS = REPLY_COLUMNS | PROBLEM_COLUMNS

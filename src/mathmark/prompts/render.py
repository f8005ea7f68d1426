"""Fill a strategy's template with a problem and its examples."""

import random
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from mathmark.datasets.labels.proofs import asks_to_prove, has_answer_to_prove
from mathmark.datasets.records import Problem, with_stem
from mathmark.errors import InputError
from mathmark.maths.thinking import visible_text
from mathmark.models.records import Message
from mathmark.prompts.images import images_of
from mathmark.prompts.labels import EXAMPLE_LABEL
from mathmark.prompts.strategies import BUILT_IN, CORRECTION, PLACEHOLDER, Strategy

_PROVE = "State your answer, and prove it in full. The proof is what is marked."
_GSM8K_MARKUP = re.compile(r"<<[^<>]*>>|\n?####.*")


class Prompter:
    def __init__(self, strategy: Strategy, example_pool: Sequence[Problem] = (), raw_dir: Path = Path()) -> None:
        """Problems' pictures are found under `raw_dir`."""
        self.strategy = strategy
        self._raw_dir = raw_dir
        # An example's picture would be taken for the problem's.
        self._pool = [each for each in example_pool if (each.solution or each.reference) and not each.images]
        random.Random(strategy.example_seed).shuffle(self._pool)

    def messages(
        self, problem: Problem, wrong_replies: Sequence[str] = (), earlier: Sequence[tuple[Problem, str]] = ()
    ) -> tuple[Message, ...]:
        """The conversation so far: earlier parts with their replies, the problem, and each wrong reply to it."""
        messages = [Message("system", self.strategy.system)] if self.strategy.system else []
        for part, reply in earlier:
            messages += [self._asking(part), _answering(reply)]
        messages.append(self._asking(problem))
        for reply in wrong_replies:
            messages += [_answering(reply), Message("user", CORRECTION)]
        return tuple(messages)

    def _asking(self, problem: Problem) -> Message:
        return Message("user", self._fill(problem), images=images_of(problem, self._raw_dir))

    def template_for(self, problem: Problem) -> str:
        return (problem.marked_by == "judge" and self.strategy.open_template) or self.strategy.template

    def _fill(self, problem: Problem) -> str:
        template = self.template_for(problem)
        values = {
            "problem": problem.full_text,
            "question": problem.full_text,
            "original": with_stem(problem.stem, problem.original_question),
            "examples": self._examples(problem) if "{examples}" in template else "",
        }
        # One pass, so that braces in LaTeX and placeholders inside a problem stay as they are.
        prompt = PLACEHOLDER.sub(lambda match: values[match[1]], template)
        # Only the scheme says that "find all n" is marked as a proof. A user's own template is sent as it stands.
        is_built_in = template == BUILT_IN.get(self.strategy.name, {}).get("open_template")
        is_unsaid = is_built_in and has_answer_to_prove(problem) and not asks_to_prove(problem.question)
        return f"{prompt}\n\n{_PROVE}" if is_unsaid else prompt

    def _examples(self, problem: Problem) -> str:
        others = (
            example
            for example in self._pool
            if example.stem_id != problem.stem_id and example.full_text != problem.full_text
        )
        chosen = list(islice(others, self.strategy.shots))
        if len(chosen) < self.strategy.shots:
            raise InputError(
                f"The {self.strategy.name} strategy needs {self.strategy.shots} solved examples besides the "
                f"problem itself, and found {len(chosen)}. Lower --shots, or give a larger --examples file."
            )
        return "\n\n".join(f"{EXAMPLE_LABEL} {each.full_text}\nSolution: {_worked(each)}" for each in chosen)


def _answering(reply: str) -> Message:
    # Providers refuse an empty turn.
    return Message("assistant", visible_text(reply).strip() or "...")


def _worked(example: Problem) -> str:
    solution = _GSM8K_MARKUP.sub("", example.solution or "").strip()
    if "\\boxed" in solution or not example.reference:
        return solution
    return f"{solution}\nThe answer is \\boxed{{{example.reference}}}.".strip()

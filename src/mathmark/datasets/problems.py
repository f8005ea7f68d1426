"""Read a raw file's problems, whether it is an exam paper or a table."""

from collections.abc import Sequence

from mathmark.datasets.bundles import open_bundle
from mathmark.datasets.exams.loading import Reader, problems_of, read_paper
from mathmark.datasets.records import Problem, ProblemSet, RawFile
from mathmark.datasets.specs import DatasetSpec
from mathmark.datasets.tables.loading import load_table
from mathmark.errors import InputError
from mathmark.papers.formats import is_paper
from mathmark.papers.structure import roles_of


def load_problems(raw: RawFile, spec: DatasetSpec, reader: Reader = roles_of) -> ProblemSet:
    bundle = open_bundle(raw, spec.solutions)
    if is_paper(bundle.source.path):
        return problems_of(read_paper(bundle, spec, reader), bundle, spec)
    if spec.solutions:
        raise InputError(f"--solutions is for an exam paper. In {raw.origin}, give them a column of their own.")
    return load_table(bundle, spec)


def require_fit(name: str, loaded: ProblemSet, chosen: Sequence[Problem]) -> None:
    """Refuse to pay for a file that is much damaged or in doubt, or for a problem that lacks a picture."""
    if loaded.refusal:
        raise InputError(loaded.refusal)
    if unfit := [problem for problem in chosen if problem.problem_id in loaded.unfit]:
        first, others = unfit[0], len(unfit) - 1
        raise InputError(
            f"{name}, row {first.source_row}{f' ({first.source_id})' if first.source_id else ''} cannot be asked as "
            f"it stands{f', nor can {others:,} more' if others else ''}: {loaded.unfit[first.problem_id]}"
        )


def marks_in_words(loaded: ProblemSet) -> str | None:
    """The total, for the user to check against the paper; None for a data set without marks."""
    total = loaded.total_marks
    bonus = round(sum(problem.bonus_marks or 0 for problem in loaded.problems), 6)
    aside = sum(loaded.marks_set_aside)
    words = f"Total: {total:g} marks" + (f", of which {aside:g} are set aside" if aside else "")
    rules = dict.fromkeys(problem.choice_group for problem in loaded.problems if problem.choice_group)
    words += f", counting the {' and the '.join(rules)}" if rules else ""
    return f"{words}{f', and {bonus:g} bonus marks' if bonus else ''}." if total or bonus else None

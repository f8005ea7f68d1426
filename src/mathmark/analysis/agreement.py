"""How far judges agree with people. Every interval takes the solutions of one problem as a cluster."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median
from typing import Any

import numpy as np

from mathmark.analysis.entries import Row
from mathmark.analysis.paired import Clusters, holm, sign_flip_test
from mathmark.judging.panels import PASSING_SHARE, Opinion, is_same_model
from mathmark.warehouse.intervals import share_with_interval, t_quantile

WORST = 10

# A problem, and the numbers that one of its solutions adds to the sums.
_Terms = Iterable[tuple[str, Sequence[float]]]


@dataclass(frozen=True, kw_only=True)
class Rated:
    """A solution that people have rated."""

    id: str
    problem: str
    model: str | None
    characters: int
    out_of: float | None
    people: Opinion
    # By name. A judge whose reply was unusable has neither marks nor a verdict.
    judges: dict[str, Opinion]

    def marks(self, judge: str) -> tuple[float, float] | None:
        """The people's and the judge's."""
        given, judged = self.people.marks, self.judges[judge].marks
        return None if given is None or judged is None else (given, judged)

    def verdicts(self, judge: str) -> tuple[bool, bool] | None:
        """Where people gave only marks, the judge's verdict is read from its marks too."""
        given, judged = self.people, self.judges[judge]
        if given.correct is None and judged.marks is not None:
            judged = Opinion(judged.marks, None)
        first, second = self._verdict(given), self._verdict(judged)
        return None if first is None or second is None else (first, second)

    def scores(self, judge: str) -> tuple[float, float] | None:
        """From 0 to 1."""
        if self.out_of and (marks := self.marks(judge)):
            return marks[0] / self.out_of, marks[1] / self.out_of
        return self.verdicts(judge)

    def _verdict(self, opinion: Opinion) -> bool | None:
        if opinion.correct is None and opinion.marks is not None and self.out_of:
            return opinion.marks / self.out_of >= PASSING_SHARE
        return opinion.correct


def agreement(solutions: Sequence[Rated]) -> list[Row]:
    """A row for each judge."""
    judges = list(dict.fromkeys(judge for each in solutions for judge in each.judges))
    pairs = _pairs(solutions, judges)
    return [
        _of_judge(judge, [each for each in solutions if judge in each.judges])
        | {"against": [pair for pair in pairs if pair["judge"] == judge]}
        for judge in judges
    ]


def _of_judge(judge: str, solutions: Sequence[Rated]) -> Row:
    verdicts = [(each.problem, both) for each in solutions if (both := each.verdicts(judge))]
    errors = [(each.problem, marks[1] - marks[0]) for each in solutions if (marks := each.marks(judge))]
    used = [each for each in solutions if each.verdicts(judge) or each.marks(judge)]
    middle = median([each.characters for each in used] or [0])
    return {
        "judge": judge,
        "solutions": len(used),
        "problems": len({each.problem for each in used}),
        "unusable": len(solutions) - len(used),
        **_share("accuracy", ((key, given == judged) for key, (given, judged) in verdicts)),
        **_estimate("kappa", ((key, (1, a, b, a == b)) for key, (a, b) in verdicts), _kappa, -1, 1),
        "false_accepts": sum(judged > given for _, (given, judged) in verdicts),
        **_share("false_accept_rate", ((key, judged) for key, (given, judged) in verdicts if not given)),
        "false_rejects": sum(judged < given for _, (given, judged) in verdicts),
        **_share("false_reject_rate", ((key, not judged) for key, (given, judged) in verdicts if given)),
        **_estimate("mean_absolute_error", ((key, (1, abs(error))) for key, error in errors), _mean, 0),
        **_estimate("bias", ((key, (1, error)) for key, error in errors), _mean),
        **_favour("favours_own", judge, [each for each in used if each.model], lambda each: _is_own(judge, each)),
        **_favour("favours_longer", judge, used, lambda each: each.characters > middle),
        "worst": _worst(judge, used),
    }


def _is_own(judge: str, solution: Rated) -> bool:
    return is_same_model(judge, solution.model or "")


def _favour(name: str, judge: str, solutions: Sequence[Rated], in_group: Callable[[Rated], bool]) -> Row:
    """How much more the judge scores the group, at an equal score from people: its coefficient in a regression.

    A plain difference of errors would only show that one group has more right solutions, which cannot be overrated.
    """
    rows = [(each.problem, in_group(each), *both) for each in solutions if (both := each.scores(judge))]
    terms = ((key, (1, g, p, j, g * p, g * j, p * p, p * j)) for key, g, p, j in rows)

    def coefficient(n: Any, g: Any, p: Any, j: Any, gp: Any, gj: Any, pp: Any, pj: Any) -> Any:
        gg, gp, gj, pp, pj = g - g * g / n, gp - g * p / n, gj - g * j / n, pp - p * p / n, pj - p * j / n
        slope = np.where(pp > 1e-9, gp / pp, 0)
        left = gg - slope * gp
        return np.where(left > 1e-9, (gj - slope * pj) / left, np.nan)

    return _estimate(name, terms, coefficient)


def _worst(judge: str, solutions: Sequence[Rated]) -> list[Row]:
    gaps = [(each, both[0], both[1]) for each in solutions if (both := each.marks(judge) or each.verdicts(judge))]
    gaps.sort(key=lambda gap: -abs(gap[1] - gap[2]) / ((gap[0].marks(judge) and gap[0].out_of) or 1))
    return [
        {"id": each.id, "model": each.model, "people": given, "judge": judged, "out_of": each.out_of}
        for each, given, judged in gaps
        if given != judged
    ][:WORST]


def _pairs(solutions: Sequence[Rated], judges: Sequence[str]) -> list[Row]:
    """Each judge less each earlier one, on the solutions that both marked. Holm's correction is by measure."""
    measures: Mapping[str, Callable[[Rated, str], float | None]] = {
        "accuracy": lambda each, judge: float(both[0] == both[1]) if (both := each.verdicts(judge)) else None,
        "mean_absolute_error": lambda each, judge: abs(both[0] - both[1]) if (both := each.marks(judge)) else None,
    }
    pairs = []
    for measure, value in measures.items():
        rows: list[Row] = []
        for other, judge in combinations(judges, 2):
            shared = [each for each in solutions if {other, judge} <= each.judges.keys()]
            values = [(each.problem, value(each, other), value(each, judge)) for each in shared]
            if gains := [(key, (1, b - a)) for key, a, b in values if a is not None and b is not None]:
                p_value = sign_flip_test([Clusters(round(gain, 9), int(n), 1) for n, gain in _sums(gains).tolist()])
                names = {"judge": judge, "other": other, "measure": measure, "solutions": len(gains)}
                rows.append(names | _estimate("difference", gains, _mean) | {"p_value": p_value})
        pairs += [row | {"p_value": p} for row, p in zip(rows, holm([row["p_value"] for row in rows]), strict=True)]
    return pairs


def _sums(terms: _Terms) -> Any:
    """A row for each problem."""
    sums: dict[str, Any] = defaultdict(float)
    for problem, numbers in terms:
        sums[problem] += np.array(numbers, dtype=float)
    return np.array(list(sums.values()))


def _share(name: str, hits: Iterable[tuple[str, bool]]) -> Row:
    share, low, high = share_with_interval(_sums((key, (hit, 1)) for key, hit in hits).astype(int).tolist())
    return {name: share, f"{name}_ci": [low, high]}


def _estimate(
    name: str, terms: _Terms, of_sums: Callable[..., Any], least: float = -np.inf, most: float = np.inf
) -> Row:
    """A figure with its jackknife interval, which leaves out one problem at a time.

    Where that never moves the figure, the data cannot show its uncertainty, and there is no interval.
    """
    figure = None
    if len(sums := _sums(terms)):
        with np.errstate(all="ignore"):
            whole, without = float(of_sums(*sums.sum(axis=0))), of_sums(*(sums.sum(axis=0) - sums).T)
            error = float(np.sqrt((len(sums) - 1) * np.var(without)))
        figure = round(whole, 12) + 0.0 if np.isfinite(whole) else None
        if figure is not None and 1e-9 < error < np.inf:
            margin = t_quantile(len(sums) - 1) * error
            return {name: figure, f"{name}_ci": [max(least, figure - margin), min(most, figure + margin)]}
    return {name: figure, f"{name}_ci": [None, None]}


def _mean(count: Any, total: Any) -> Any:
    return total / count


def _kappa(count: Any, by_people: Any, by_judge: Any, agreed: Any) -> Any:
    by_chance = (by_people * by_judge + (count - by_people) * (count - by_judge)) / count
    return (agreed - by_chance) / (count - by_chance)

"""What longer replies buy."""

from collections import Counter
from collections.abc import Sequence

from mathmark.analysis.entries import Entry, Row
from mathmark.report import charts
from mathmark.report.content import Figure, Section, Table, fraction, number, share
from mathmark.report.source import Source

CAP_ASSUMPTION = (
    "The figures for a cap are worked out from the stored replies. They assume that the model would have written the "
    "same, and count every longer reply as not right. A model that is told its budget, or made to answer at the cap, "
    "may do better; so may one that uses tools, since a cap holds for each turn."
)
_NOT_CAUSAL = "Harder problems get longer replies, so a fall with length does not show that writing more does harm."


def reply_length(source: Source) -> Section | None:
    is_measured = any(row["output_tokens"] for row in source.leaderboard)
    bands = source.view("accuracy_by_length") if is_measured else []
    if max(Counter(map(Entry.of, bands)).values(), default=0) < 2:
        return None
    caps = source.view("accuracy_under_caps")
    unmeasured = _unmeasured(source, bands)
    caveat = " ".join(unmeasured)
    figures = [
        Figure(
            source.name(name, dataset),
            f"{title} on {dataset}",
            charts.bands([row for row in group if row[key]], key, axis, source.series(group), doubling=True),
            caveat=caveat,
        )
        for name, title, rows, key, axis in (
            ("length", "Accuracy by length of reply", bands, "output_tokens", "Output tokens, thinking included"),
            ("caps", "Accuracy under smaller caps", caps, "cap", "Token cap; a longer reply counts as not right"),
        )
        for dataset, group in source.by_dataset(rows)
    ]
    by_length = [
        *source.who,
        number("Up to tokens", "up_to_tokens"),
        share("Accuracy", "accuracy"),
        fraction("Correct", "correct", "graded"),
    ]
    by_cap = [
        *source.who,
        number("Cap", "cap"),
        share("Accuracy", "accuracy"),
        fraction("Over the cap", "over_cap", "graded"),
        number("Mean tokens", "output_tokens"),
    ]
    return Section(
        "length",
        "Thinking length",
        "Accuracy among replies of each length, and what it would have been with fewer tokens allowed.",
        figures,
        [
            Table(
                "length", "Accuracy by output tokens", by_length, bands, folded=True, method=_NOT_CAUSAL, caveat=caveat
            ),
            Table(
                "caps",
                "Accuracy under smaller token caps",
                by_cap,
                caps,
                folded=True,
                method=CAP_ASSUMPTION,
                caveat=caveat,
            ),
        ],
        notes=[_NOT_CAUSAL, CAP_ASSUMPTION, *unmeasured, *source.crowding(bands)],
    )


def _unmeasured(source: Source, bands: Sequence[Row]) -> list[str]:
    count = sum(row["graded"] for row in source.leaderboard) - sum(row["graded"] for row in bands)
    return [f"Replies with no token count are left out: {count:,}."] if count > 0 else []

"""How long the replies are, and what longer ones buy."""

from collections import Counter
from collections.abc import Sequence

from mathmark.analysis.entries import Entry, Row
from mathmark.report import charts
from mathmark.report.content import Column, Figure, Section, Table, fraction, number, ranged, share
from mathmark.report.source import Source

_CAP_ASSUMPTION = (
    "The figures for a cap are worked out from the stored replies. They assume that the model would have written the "
    "same, and count every longer reply as not right. A model that is told its budget, or made to answer at the cap, "
    "may do better; so may one that uses tools, since a cap holds for each turn."
)
_NOT_CAUSAL = "Harder problems get longer replies, so a fall with length does not show that writing more does harm."


def answering_style(source: Source) -> Section:
    rows = source.view("answering_style", "step_checks")
    columns = [
        *source.who,
        Column("Words", lambda row: ranged(row, ",.0f", "words", "words_q1", "words_q3")),
        number("Thinking words", "thinking_words", optional=True),
        Column("Steps", lambda row: ranged(row, ",.0f", "steps", "steps_q1", "steps_q3")),
        number("Words when right", "words_when_right"),
        number("Words when not", "words_when_not_right"),
        number("Output tokens", "output_tokens", optional=True),
        number("Thinking tokens", "reasoning_tokens", optional=True),
        number("Seconds", "latency_s", ",.1f", optional=True),
    ]
    lead = "The median reply. Here the brackets hold the middle half of the replies."
    notes = ["Words and output tokens include thinking; steps do not."]
    if any(row["reasoning_tokens"] for row in rows):
        notes.append("Where a provider withholds or summarises the thinking, only the tokens show its length.")
    table = Table("style", "Median length of replies", columns, rows, brackets="the quartiles", method=" ".join(notes))
    return Section("style", "Answering style", lead, [table], notes=notes)


def reply_length(source: Source) -> Section | None:
    bands = source.view("accuracy_by_length") if any(row["output_tokens"] for row in source.leaderboard) else []
    if max(Counter(map(Entry.of, bands)).values(), default=0) < 2:
        return None
    caps = source.view("accuracy_under_caps")
    unmeasured = sum(row["graded"] for row in source.leaderboard) - sum(row["graded"] for row in bands)
    caveat = f"Replies with no token count are left out: {unmeasured:,}." if unmeasured > 0 else ""

    def drawn(name: str, title: str, rows: Sequence[Row], key: str, axis: str) -> list[Figure]:
        def draw(group: list[Row]) -> charts.Spec:
            return charts.bands([row for row in group if row[key]], key, axis, source.series(group), doubling=True)

        return source.figures(name, title, rows, draw, caveat=caveat)

    def table(name: str, title: str, rows: Sequence[Row], method: str, first: Column, *rest: Column) -> Table:
        columns = [*source.who, first, share("Accuracy", "accuracy"), *rest]
        return Table(name, title, columns, rows, folded=True, method=method, caveat=caveat)

    figures = [
        *drawn(
            "length", "Accuracy by length of reply on {}", bands, "output_tokens", "Output tokens, thinking included"
        ),
        *drawn(
            "caps", "Accuracy under smaller caps on {}", caps, "cap", "Token cap; a longer reply counts as not right"
        ),
    ]
    of_bands = number("Up to tokens", "up_to_tokens"), fraction("Correct", "correct", "graded")
    of_caps = (
        number("Cap", "cap"),
        fraction("Over the cap", "over_cap", "graded"),
        number("Mean tokens", "output_tokens"),
    )
    tables = [
        table("length", "Accuracy by output tokens", bands, _NOT_CAUSAL, *of_bands),
        table("caps", "Accuracy under smaller token caps", caps, _CAP_ASSUMPTION, *of_caps),
    ]
    lead = "Accuracy among replies of each length, and what it would have been with fewer tokens allowed."
    notes = [_NOT_CAUSAL, _CAP_ASSUMPTION, caveat, source.crowding(bands)]
    return Section("length", "Thinking length", lead, tables, figures, notes)

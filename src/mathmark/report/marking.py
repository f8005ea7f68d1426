"""Cut a reply into pieces, so that the steps found false can be marked where they stand."""

from collections import defaultdict
from collections.abc import Sequence

from mathmark.analysis.entries import Row

# In a reply that is too long to show whole. With more, no piece would keep enough to be read.
MAX_MARKED_STEPS = 20
# Later findings mostly follow from the first, or repeat it.
MAX_FINDINGS = 5


def without_middle(text: str, limit: int) -> str:
    """The start and the end are kept, since the answer is at the end."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n\n[… {len(text) - 2 * half:,} characters left out …]\n\n{text[-half:]}"


def marked_pieces(response: str, findings: Sequence[Row], judgements: Sequence[Row], limit: int) -> list[Row]:
    """Pieces whose `text` joins up to the reply. A faulty step's also has `step`, `claims` and `notes`."""
    if not findings and not judgements:
        return _pieces(response, {}, limit)
    in_order = sorted(findings, key=lambda finding: finding["step"])
    if len(in_order) > 1:
        last = in_order[:MAX_FINDINGS][-1]["step"]
        near = [finding for finding in in_order if finding["step"] <= last]
        in_order = sorted(near, key=lambda finding: (finding["step"], response.find(finding["claim"])))
    pieces = _pieces(response, _faults(in_order[:MAX_FINDINGS], judgements), limit)
    if len(findings) > MAX_FINDINGS:
        pieces.insert(
            0, {"text": f"[The first {MAX_FINDINGS} of the checker's {len(findings):,} findings are marked.]"}
        )
    return pieces


def _pieces(response: str, faults: dict[int, Row], limit: int) -> list[Row]:
    if not faults:
        return [{"text": without_middle(response, limit)}]
    unmarked = list(faults)[MAX_MARKED_STEPS:] if len(response) > limit else []
    for number in unmarked:
        del faults[number]
    from mathmark.maths.thinking import visible_text
    from mathmark.reasoning.steps import split_steps

    visible = visible_text(response)
    pieces: list[Row] = []
    done, position = 0, max(0, response.rfind(visible))
    for number, step in enumerate(split_steps(visible)):
        start = response.find(step, position)
        if start < 0:
            continue
        position = start + len(step)
        if number in faults:
            pieces += [{"text": response[done:start]}, {"text": step, **faults.pop(number)}]
            done = position
            if not faults:
                break
    pieces.append({"text": response[done:]})
    # A fault stored under another release's split may have no step here; it is still shown, after the reply.
    pieces += [{"text": "", **fault} for fault in faults.values()]
    pieces = [piece for piece in pieces if piece["text"] or "step" in piece]
    if len(response) <= limit:
        return pieces
    # The last piece, which has the answer, gets half of the room.
    last = max(place for place, piece in enumerate(pieces) if piece["text"])
    pieces = [
        piece | {"text": without_middle(piece["text"], max(2, limit // (2 if place == last else 2 * len(pieces))))}
        for place, piece in enumerate(pieces)
    ]
    if unmarked:
        notice = f"[The first {MAX_MARKED_STEPS} of {MAX_MARKED_STEPS + len(unmarked):,} faulty steps are marked.]"
        pieces.insert(0, {"text": notice})
    return pieces


def _faults(findings: Sequence[Row], judgements: Sequence[Row]) -> dict[int, Row]:
    faults: dict[int, Row] = defaultdict(lambda: {"claims": [], "notes": []})
    for finding in findings:
        shown = [finding.get(key) for key in ("claim", "true_value", "kind", "witness", "rule")]
        faults[finding["step"]]["claims"].append(shown)
    for judgement in judgements:
        comments = dict(enumerate(judgement["step_comments"] or []))
        wrong = {step for step, verdict in enumerate(judgement["step_verdicts"] or []) if verdict == "wrong"}
        for step in (wrong | {judgement["first_wrong_step"]}) - {None}:
            faults[step]["notes"].append([judgement["judge"], comments.get(step) or "This step is wrong."])
    return {step: {"step": step + 1, **faults[step]} for step in sorted(faults)}

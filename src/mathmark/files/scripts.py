"""Superscripts and subscripts of formatted text, written as in LaTeX."""


def scripted(text: str, *, raised: bool) -> str:
    inner = text.strip()
    if not inner or (raised and inner in ("st", "nd", "rd", "th", "°")):
        return text
    return f"{'^' if raised else '_'}{inner if len(inner) == 1 else f'{{{inner}}}'}{' ' if text.endswith(' ') else ''}"

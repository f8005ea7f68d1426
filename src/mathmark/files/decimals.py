"""What a comma or a point in a number means, as far as a delimited file shows it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

_WITH_POINT = re.compile(r"[-−]?\d+\.\d+")
_WITH_COMMA = re.compile(r"[-−]?(?:\d+|\d{1,3}(?:\.\d{3})+),\d+(?:[eE][-+]?\d+)?\s?%?")
_MAY_BE_THOUSANDS = re.compile(r"[-−]?[1-9]\d{0,2}[,.]\d{3}")
# Neither a list nor thousands are written so.
_ONLY_A_DECIMAL = re.compile(r",0\d(?:\d\d+)?\Z|[eE%]")


class Decimals:
    """A column goes by its own numbers, then by those of the others, and then by the separator."""

    def __init__(self, rows: Iterable[Sequence[str]], separator: str) -> None:
        numbers = {(place, cell.strip()) for row in rows for place, cell in enumerate(row) if len(cell) < 40}
        numbers = {(place, cell) for place, cell in numbers if not _MAY_BE_THOUSANDS.fullmatch(cell)}
        with_comma = {(place, cell) for place, cell in numbers if _WITH_COMMA.fullmatch(cell)}
        self._commas = Counter(place for place, _ in with_comma)
        self._points = Counter(place for place, cell in numbers if _WITH_POINT.fullmatch(cell))
        # In the first column, 1.2 may be a question's number.
        points = self._points.total() - self._points[0]
        if separator == ";":
            self.may_be_commas, self._is_comma = True, not points or len(with_comma) > points
        else:
            self._is_comma = any(_ONLY_A_DECIMAL.search(cell) for _, cell in with_comma)
            # Some spreadsheets quote their decimal commas, but one such cell among commas is a list.
            is_open = separator in "\t|" or len({cell for _, cell in with_comma}) > 1
            self.may_be_commas = not points and (self._is_comma or is_open)

    def plain(self, place: int, cell: str) -> str | None:
        """The cell with a decimal point and no marks of thousands, or None if the file does not show which it has."""
        number = cell.strip()
        if self._points[place] >= max(self._commas[place], 1):
            return cell
        if _MAY_BE_THOUSANDS.fullmatch(number):
            if not (self._is_comma or self._commas):
                return cell
            is_shown = self._commas[place] if "." in number else self._commas.total()
        elif _WITH_COMMA.fullmatch(number):
            is_shown = True
        else:
            return cell
        return number.replace(".", "").replace(",", ".") if is_shown and self._is_comma else None

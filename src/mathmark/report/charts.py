"""Vega-Lite specifications. Users' text enters them only as data and scale domains, never as expressions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mathmark.analysis.entries import Row
from mathmark.analysis.formats import accuracy_text, could_end

Spec = dict[str, Any]

# Okabe and Ito's colours, with a darker yellow that shows on white. Shapes repeat what the colours say.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#8c7a00")
_SHAPES = (
    "circle",
    "square",
    "triangle-up",
    "diamond",
    "triangle-down",
    "cross",
    "triangle-right",
    "triangle-left",
)
DASHED = "A dashed line with no point is the range that a partial figure could end in."
_IS_WHOLE = "isValid(datum.value)"
_INK, _FAINT = "#1c2430", "#5b6675"
_CONFIG = {
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 12,
        "labelColor": _INK,
        "labelLimit": 320,
        "labelPadding": 6,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titleColor": _FAINT,
        "titlePadding": 8,
        "gridColor": "#e6e9ee",
        "domain": False,
        "ticks": False,
    },
    "legend": {
        "orient": "top",
        "title": None,
        "labelFontSize": 12,
        "labelLimit": 440,
        "offset": 10,
        "symbolOpacity": 1,
    },
    "title": {"fontSize": 14, "anchor": "start", "offset": 12, "color": _INK},
}


@dataclass(frozen=True)
class Measure:
    """A row's estimate, whose interval is under `ci_low` and `ci_high`."""

    key: str = "accuracy"
    title: str = "Accuracy, with 95% interval"
    # Without one, the axis runs from zero to fit the intervals.
    domain: tuple[float, float] | None = (0, 1)
    form: str = ".1~%"

    def channel(self, field: str) -> Spec:
        scale = {"domain": list(self.domain)} if self.domain else {"zero": True, "nice": True}
        axis = {"title": self.title, "format": self.form, "tickCount": 5}
        return {"field": field, "type": "quantitative", "scale": scale, "axis": axis}

    def bounds(self, row: Row) -> tuple[float, float]:
        return could_end(row) or (row["ci_low"], row["ci_high"])

    def describe(self, row: Row) -> str:
        if could_end(row):
            return accuracy_text(row)
        form = ".1%" if "%" in self.form else ".2f"
        return f"{row[self.key]:{form}} ({row['ci_low']:{form}} to {row['ci_high']:{form}})"


ACCURACY = Measure()


def fitted_accuracy(rows: Sequence[Row]) -> Measure:
    """Accuracy on an axis that just holds these intervals, in steps of five points."""
    low, high = min(ACCURACY.bounds(row)[0] for row in rows), max(ACCURACY.bounds(row)[1] for row in rows)
    return Measure(domain=(math.floor(low * 20) / 20, math.ceil(high * 20) / 20))


def has_ranges(spec: Spec) -> bool:
    return any("low" in value and value["value"] is None for value in spec["data"]["values"])


def dots(
    rows: Sequence[Row],
    category: str,
    series: Mapping[str, int],
    measure: Measure = ACCURACY,
    by: str = "label",
) -> Spec:
    """Estimates with their intervals, in a band for each category."""
    values = _estimates(rows, category, by, series, measure)
    categories = list(dict.fromkeys(value["category"] for value in values))
    lanes = 1 if category == by else len(series)
    encoding = {
        "y": _band(categories, title=None, grid=lanes > 1, tickBand="extent"),
        **({"yOffset": _offset(series, paddingOuter=0.6)} if lanes > 1 else {}),
    }
    encoding["y"]["scale"] |= {"paddingInner": 0, "paddingOuter": 0}
    layers = _interval_layers("x", measure, series, legend=lanes > 1)
    return _chart(values, 400, len(categories) * (16 + 11 * lanes), encoding=encoding, layer=layers)


def curves(
    rows: Sequence[Row],
    step: str,
    step_title: str,
    series: Mapping[str, int],
    measure: Measure = ACCURACY,
    by: str = "label",
) -> Spec:
    """Estimates with their intervals, joined along ordered steps."""
    values = _estimates(rows, step, by, series, measure)
    steps = [str(value) for value in sorted({row[step] for row in rows})]
    encoding = {"x": _band(steps, title=step_title, labelAngle=0), "xOffset": _offset(series)}
    encoding["x"]["scale"] |= {"paddingInner": 0.6, "paddingOuter": 0.2}
    line = {
        "mark": {"type": "line", "strokeWidth": 1.6},
        "encoding": {"y": measure.channel("value"), "color": _colour(series, len(series) > 1)},
    }
    layers = [line, *_interval_layers("y", measure, series, legend=len(series) > 1, opacity=0.45)]
    return _chart(values, 480, 260, encoding=encoding, layer=layers)


def bands(
    rows: Sequence[Row],
    key: str,
    title: str,
    series: Mapping[str, int],
    measure: Measure = ACCURACY,
    *,
    doubling: bool = False,
) -> Spec:
    """Estimates joined along a number, in the band of their intervals. A `doubling` axis is logarithmic."""
    values = [value | {"at": float(value["category"])} for value in _estimates(rows, key, "label", series, measure)]
    scale = {"type": "log", "base": 2} if doubling else {"zero": False, "nice": False, "padding": 12}
    x = {
        "field": "at",
        "type": "quantitative",
        "scale": scale,
        "axis": {"title": title, "format": ",d", "tickCount": 6},
    }
    colour = _colour(series, len(series) > 1)
    band = {"y": measure.channel("low"), "y2": {"field": "high"}, "color": colour}
    layers = [
        {"mark": {"type": "area", "opacity": 0.14}, "encoding": band, "transform": [{"filter": _IS_WHOLE}]},
        {"mark": {"type": "line", "strokeWidth": 1.6}, "encoding": {"y": measure.channel("value"), "color": colour}},
        # The rules show the interval of a point that stands alone.
        *_interval_layers("y", measure, series, legend=len(series) > 1, opacity=0.2),
    ]
    return _chart(values, 480, 260, encoding={"x": x}, layer=layers)


def against(rows: Sequence[Row], key: str, title: str, series: Mapping[str, int]) -> Spec:
    """Accuracy against a cost, on a logarithmic axis when the costs are far apart."""
    values = [value | {"cost": float(value["category"])} for value in _estimates(rows, key, "label", series, ACCURACY)]
    costs = [value["cost"] for value in values]
    far_apart = 0 < 30 * min(costs) < max(costs)
    x = {
        "field": "cost",
        "type": "quantitative",
        "scale": {"type": "log", "padding": 20} if far_apart else {"domain": [0, 1.1 * max(costs)]},
        "axis": {
            "title": title + (" (log scale)" if far_apart else ""),
            "format": "$,.3~r" if far_apart else "$,f",
            "tickCount": 4,
        },
    }
    return _chart(values, 480, 260, encoding={"x": x}, layer=_interval_layers("y", ACCURACY, series, legend=True))


def heat_map(cells: Sequence[Row], rows: Sequence[str], columns: Sequence[str], column_title: str) -> Spec:
    """Each cell has `row`, `column`, `value` (0 to 1, or -1 for grey), `text`, `detail`, `tip` and `filters`."""
    colour = {
        "field": "value",
        "type": "quantitative",
        "scale": {"domain": [0, 0.5, 1], "range": ["#f7fbff", "#8fc1e3", "#08458a"], "interpolate": "lab"},
        "legend": None,
        "condition": {"test": "datum.value < 0", "value": "#eef0f3"},
    }
    axis = {"title": column_title, "labelAngle": 0}
    width = max(46, max(max(6 * len(cell["detail"]), 8 * len(cell["text"])) for cell in cells) + 8)
    return _grid(cells, rows, columns, colour, axis, dark="datum.value > 0.68", width=width)


def pair_grid(cells: Sequence[Row], names: Sequence[str], verdicts: Sequence[str]) -> Spec:
    """As a heat map, but each cell's `value` is one of three verdicts: above, neither, below."""
    colour = {
        "field": "value",
        "type": "nominal",
        "scale": {"domain": list(verdicts), "range": ["#9fcbea", "#eef0f3", "#f6c39a"]},
        "legend": {"orient": "right", "symbolType": "square"},
    }
    axis = {"title": None, "labelAngle": -30 if max(map(len, names)) > 12 else 0, "orient": "bottom"}
    return _grid(cells, names, names, colour, axis, dark="false", width=84)


def _grid(
    cells: Sequence[Row],
    rows: Sequence[str],
    columns: Sequence[str],
    colour: Spec,
    axis: Spec,
    dark: str,
    width: int,
) -> Spec:
    def writing(field: str, **style: Any) -> Spec:
        ink = {"condition": {"test": dark, "value": "white"}, "value": _INK}
        return {"mark": {"type": "text", **style}, "encoding": {"text": {"field": field}, "color": ink}}

    encoding = {
        "x": _band(columns, **axis) | {"field": "column"},
        "y": _band(rows, title=None) | {"field": "row"},
        "tooltip": {"field": "tip"},
    }
    layers = [
        {"mark": {"type": "rect", "stroke": "white", "strokeWidth": 2}, "encoding": {"color": colour}},
        writing("text", dy=-6, fontSize=12.5, fontWeight="bold"),
        writing("detail", dy=8, fontSize=10),
    ]
    return _chart(cells, width * len(columns), 36 * len(rows), encoding=encoding, layer=layers)


def _chart(values: Sequence[Row], width: int, height: int, **parts: Any) -> Spec:
    return {"data": {"values": list(values)}, "width": width, "height": height, "config": _CONFIG, **parts}


def _estimates(rows: Sequence[Row], category: str, by: str, series: Mapping[str, int], measure: Measure) -> list[Row]:
    return [
        {
            "category": str(row[category]),
            "series": row[by],
            "value": row[measure.key],
            **dict(zip(("low", "high"), measure.bounds(row), strict=True)),
            "tip": f"{row[by]}: {measure.describe(row)}",
        }
        for row in rows
        if row[by] in series and (row[measure.key] is not None or could_end(row))
    ]


def _interval_layers(
    axis: str, measure: Measure, series: Mapping[str, int], *, legend: bool, opacity: float = 0.8
) -> list[Spec]:
    colour = _colour(series, legend)
    shape = colour | {"scale": {"domain": list(series), "range": [_SHAPES[i % len(_SHAPES)] for i in series.values()]}}
    ends = {axis: measure.channel("low"), f"{axis}2": {"field": "high"}, "color": colour, "tooltip": {"field": "tip"}}
    # A partial figure has no point, only a dashed line over the range that it could end in.
    styles = {"strokeDash": ([1, 0], [2, 5]), "strokeWidth": (1.6, 2.4), "opacity": (opacity, 1)}
    style = {
        name: {"condition": {"test": _IS_WHOLE, "value": whole}, "value": partial}
        for name, (whole, partial) in styles.items()
    }
    return [
        {"mark": {"type": "rule", "strokeCap": "square"}, "encoding": ends | style},
        {
            "mark": {"type": "point", "filled": True, "size": 70, "opacity": 1},
            "encoding": {
                axis: measure.channel("value"),
                "color": colour,
                "shape": shape,
                "tooltip": {"field": "tip"},
            },
        },
    ]


def _colour(series: Mapping[str, int], legend: bool) -> Spec:
    longest = max(map(len, series))
    return {
        "field": "series",
        "type": "nominal",
        "scale": {"domain": list(series), "range": [COLOURS[i % len(COLOURS)] for i in series.values()]},
        "legend": {"columns": max(1, 70 // (longest + 5))} if legend else None,
    }


def _band(domain: Sequence[str], **axis: Any) -> Spec:
    return {
        "field": "category",
        "type": "nominal",
        "scale": {"type": "band", "domain": list(domain)},
        "axis": axis,
    }


def _offset(series: Mapping[str, int], **scale: float) -> Spec:
    return {"field": "series", "type": "nominal", "scale": {"domain": list(series), **scale}}

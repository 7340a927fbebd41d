"""Draw a `Chart` with Plotly."""

from collections.abc import Iterator
from html import escape
from itertools import cycle
from typing import Any

import pandas as pd
from plotly import graph_objects as go

from finloom.forecast.charts import Chart
from finloom.report.plot import COLOURS


def _text(value: object) -> str:
    """Plotly reads tags in labels."""
    return escape(str(value), quote=False)


def _labels(index: pd.Index) -> Any:
    return index if index.dtype.kind in "fiuM" else [_text(label) for label in index]


def _series(chart: Chart) -> Iterator[Any]:
    data, x = chart.data.rename(columns=str), _labels(chart.data.index)
    bounds = {f"{name} {side}" for name in data for side in ("low", "high")}
    for name, colour in zip([str(name) for name in data if name not in bounds], cycle(COLOURS)):
        y, low, high = data[name], data.get(f"{name} low"), data.get(f"{name} high")
        if chart.kind == "bar":
            errors = None if low is None or high is None else {"array": high - y, "arrayminus": y - low}
            yield go.Bar(x=x, y=y, name=_text(name), marker_color=colour, error_y=errors)
            continue
        if low is not None and high is not None:
            band = {"x": x, "mode": "lines", "line_width": 0, "showlegend": False, "hoverinfo": "skip"}
            red, green, blue = bytes.fromhex(colour[1:])
            yield go.Scatter(y=low, **band)
            yield go.Scatter(y=high, fill="tonexty", fillcolor=f"rgba({red},{green},{blue},0.18)", **band)
        yield go.Scatter(
            x=x, y=y, name=_text(name), mode="lines", line_color=colour, yaxis="y2" if name == chart.right else "y"
        )


def _traces(chart: Chart) -> Iterator[Any]:
    data = chart.data
    if chart.kind == "heatmap":
        labels = "%{z:.0%}" if chart.percent else "%{z}"
        yield go.Heatmap(
            z=data, x=_labels(data.columns), y=_labels(data.index), colorscale="Blues", texttemplate=labels
        )
    elif chart.kind == "scatter":
        for (group, rows), colour in zip(data.groupby("group"), cycle(COLOURS)):
            marker = {"color": colour, "size": 5, "opacity": 0.7}
            yield go.Scatter(x=rows.iloc[:, 0], y=rows.iloc[:, 1], name=_text(group), mode="markers", marker=marker)
    else:
        yield from _series(chart)


def figure(chart: Chart) -> Any:
    traces = list(_traces(chart))
    is_heatmap = chart.kind == "heatmap"
    return go.Figure(
        traces,
        {
            "template": "plotly_white",
            "height": 380,
            "margin": {"l": 60, "r": 20, "t": 30, "b": 45},
            "showlegend": sum(trace.showlegend is not False for trace in traces) > 1,
            "legend": {"orientation": "h", "y": -0.2 if chart.x else -0.1},
            "xaxis": {"title": _text(chart.x), "type": "category" if is_heatmap else "-"},
            "yaxis2": {"title": _text(chart.right), "overlaying": "y", "side": "right", "showgrid": False},
            "yaxis": {
                "title": _text(chart.y),
                "tickformat": ".2~%" if chart.percent and not is_heatmap else "",
                **({"autorange": "reversed", "type": "category"} if is_heatmap else {}),
            },
        },
    )

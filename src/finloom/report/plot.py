"""Line charts as SVG, which needs no script: for notebooks and for the explorer."""

from collections.abc import Iterator
from html import escape
from typing import Any

import numpy as np
import pandas as pd

# Okabe and Ito's colours, which stay apart for the colour-blind.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#666666", "#000000")
LEFT, RIGHT, TOP, BOTTOM = 52, 14, 10, 22
# Steps between the ticks of a time axis: the longest span in days that each suits, its frequency, and its label.
TIME_STEPS = (
    (9, "D", "%d %b"),
    (60, "W-MON", "%d %b"),
    (270, "MS", "%b %Y"),
    (800, "QS", "%b %Y"),
    (1600, "2QS", "%b %Y"),
    (4000, "YS", "%Y"),
    (np.inf, "5YS", "%Y"),
)


def round_numbers(low: float, high: float, count: int = 6) -> Any:
    rough = (high - low) / count
    power = 10 ** np.floor(np.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0


def _numbers(values: Any) -> Any:
    index = pd.Index(values)
    return (
        index.as_unit("s").astype("int64").to_numpy(float)
        if isinstance(index, pd.DatetimeIndex)
        else index.to_numpy(float)
    )


def _span(values: Any, margin: float) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 1.0)
    spare = (high - low) * margin if high > low else abs(high) * 0.05 or 1.0
    return low - spare, high + spare


class Plot:
    """Axes that hold the given numbers or times along x, and numbers along y."""

    def __init__(self, x: Any, y: Any, *, width: int, height: int, percent: bool = False) -> None:
        self.width, self.height, self._percent, self._along = width, height, percent, pd.Index(x)
        self.x_end = width - RIGHT
        self._x, self._y = _span(_numbers(x), 0), _span(np.ravel(y).astype(float), 0.06)

    def x(self, values: Any) -> Any:
        return np.interp(_numbers(values), self._x, (LEFT, self.x_end))

    def y(self, values: Any) -> Any:
        return np.interp(_numbers(values), self._y, (self.height - BOTTOM, TOP))

    def points(self, x: Any, y: Any) -> str:
        """For a polyline or a polygon. Missing values are stepped over."""
        return " ".join(
            f"{a:.1f},{b:.1f}" for a, b in zip(self.x(x).tolist(), self.y(y).tolist(), strict=True) if b == b
        )

    def _x_ticks(self) -> Iterator[tuple[float, str]]:
        if not isinstance(self._along, pd.DatetimeIndex):
            ticks = round_numbers(*self._x, 8)
            return zip(self.x(ticks), (f"{tick:,.6g}" for tick in ticks), strict=True)
        first, last = self._along.min(), self._along.max()
        step, form = next((step, form) for most, step, form in TIME_STEPS if (last - first).days <= most)
        times = pd.date_range(first.normalize(), last, freq=step)
        times = times[times >= first]
        return zip(self.x(times), times.strftime(form), strict=True)

    def axes(self) -> str:
        ticks = round_numbers(*self._y)
        labels = (f"{100 * tick:,.6g}%" if self._percent else f"{tick:,.7g}" for tick in ticks)
        rows = (
            f'<path d="M{LEFT} {y:.1f}H{self.x_end}" stroke="currentColor" opacity=".15"/>'
            f'<text x="{LEFT - 8}" y="{y + 4:.1f}" text-anchor="end">{label}</text>'
            for y, label in zip(self.y(ticks), labels, strict=True)
        )
        columns = (
            f'<text x="{x:.1f}" y="{self.height - 5}" text-anchor="middle">{label}</text>'
            for x, label in self._x_ticks()
            if x < self.width - 3 * len(label)
        )
        return f'<g class="axes" fill="currentColor" font-size="11" opacity=".75">{"".join([*rows, *columns])}</g>'


def line_chart(data: pd.DataFrame, *, percent: bool = False) -> str:
    """HTML for the data of a `Chart` of lines: the picture and its legend."""
    data = data.rename(columns=str)
    along = data.index if data.index.dtype.kind in "fiuM" else pd.DatetimeIndex(data.index)
    plot = Plot(along, data.to_numpy(), width=760, height=240, percent=percent)
    bounds = {f"{name} {side}" for name in data for side in ("low", "high")}
    parts, legend = [plot.axes()], []
    for number, name in enumerate(str(name) for name in data if name not in bounds):
        colour = COLOURS[number % len(COLOURS)]
        if f"{name} low" in data and f"{name} high" in data:
            band = plot.points(along, data[f"{name} low"]), plot.points(along[::-1], data[f"{name} high"].iloc[::-1])
            parts.append(f'<polygon points="{" ".join(band)}" fill="{colour}" opacity=".18"/>')
        parts.append(
            f'<polyline points="{plot.points(along, data[name])}" fill="none" stroke="{colour}" stroke-width="1.6"/>'
        )
        legend.append(f'<span style="color:{colour}">━</span> {escape(name)}')
    return (
        f'<svg viewBox="0 0 {plot.width} {plot.height}" width="{plot.width}" style="max-width:100%;height:auto" '
        f'role="img">{"".join(parts)}</svg><p>{" &nbsp; ".join(legend)}</p>'
    )

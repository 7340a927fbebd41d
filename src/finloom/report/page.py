"""The frame of every report. All text is escaped here or in `figures`."""

import os
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

import pandas as pd

from finloom.forecast.charts import Chart
from finloom.report.figures import figure
from finloom.schema.errors import InputError


def cell(value: object, percent: bool = False) -> str:
    """The lines of a text after its first are set small, which suits an interval under its value."""
    if isinstance(value, float):
        return "" if value != value else f"{value:.2%}" if percent else f"{value:,.{0 if abs(value) >= 1000 else 4}f}"
    first, *rest = escape(str(value)).split("\n")
    return first + "".join(f"<small>{line}</small>" for line in rest)


def _table(frame: pd.DataFrame, percent: bool) -> str:
    head = "".join(f"<th>{cell(name)}</th>" for name in [frame.index.name or "", *frame.columns])
    rows = (
        f"<tr><th>{cell(name)}</th>{''.join(f'<td>{cell(value, percent)}</td>' for value in values)}</tr>"
        for name, *values in frame.itertuples()
    )
    return f'<div class="wide"><table><tr>{head}</tr>{"".join(rows)}</table></div>'


def _section(number: int, chart: Chart) -> str:
    if chart.kind == "table":
        body = _table(chart.data, chart.percent)
    else:
        settings = {"displaylogo": False, "responsive": True, "modeBarButtons": [["toImage", "resetScale2d"]]}
        body = figure(chart).to_html(full_html=False, include_plotlyjs=False, div_id=f"chart-{number}", config=settings)
    return f'<h2>{escape(chart.title)}</h2><p class="quiet">{escape(chart.caption)}</p>{body}'


def framed(title: str, subtitle: str, body: str, notes: Sequence[str], script: str = "") -> str:
    """`body` is HTML."""
    listed = "".join(f"<li>{escape(note)}</li>" for note in notes)
    return Template(files("finloom.report").joinpath("page.html").read_text(encoding="utf-8")).substitute(
        title=escape(title),
        subtitle=escape(subtitle),
        script=script,
        body=body,
        notes=listed and f"<h2>Assumptions and notes</h2>\n<ul>{listed}</ul>",
    )


def page(title: str, subtitle: str, findings: Sequence[str], charts: Sequence[Chart], notes: Sequence[str]) -> str:
    from plotly.offline import get_plotlyjs

    found = "".join(f"<p>{escape(finding)}</p>" for finding in findings)
    sections = "\n".join(_section(number, chart) for number, chart in enumerate(charts))
    return framed(title, subtitle, f'<div class="findings">{found}</div>\n{sections}', notes, get_plotlyjs())


def save_page(html: str, path: str | os.PathLike[str] | None) -> str | None:
    """With no path, the page is returned."""
    if path is None:
        return html
    if Path(path).suffix == ".finloom":
        raise InputError(f"{path}: a report cannot be written over a store.")
    Path(path).expanduser().write_text(html, encoding="utf-8")
    return None

"""The frame of every report. All text is escaped here or in `figures`."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template

import pandas as pd

from finloom.forecast.charts import Chart
from finloom.report.figures import figure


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


def page(title: str, subtitle: str, findings: Sequence[str], charts: Sequence[Chart], notes: Sequence[str]) -> str:
    from plotly.offline import get_plotlyjs

    return Template(files("finloom.report").joinpath("page.html").read_text(encoding="utf-8")).substitute(
        title=escape(title),
        subtitle=escape(subtitle),
        plotly=get_plotlyjs(),
        findings="".join(f"<p>{escape(finding)}</p>" for finding in findings),
        sections="\n".join(_section(number, chart) for number, chart in enumerate(charts)),
        notes="".join(f"<li>{escape(note)}</li>" for note in notes),
    )

"""How views and results display themselves in a notebook: plain HTML and SVG, which stay when it is saved."""

from collections.abc import Iterable, Sequence
from html import escape

import pandas as pd

from finloom.forecast.charts import Chart
from finloom.forecast.ranking.study import EventStudy
from finloom.forecast.result import Evaluation
from finloom.graph.picture import in_notebook
from finloom.report.plot import line_chart
from finloom.store.view import View


def _sentences(sentences: Iterable[str]) -> str:
    return "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences)


def _table(frame: pd.DataFrame) -> str:
    return frame.to_html(index=False, border=0, na_rep="", float_format="{:,.4f}".format)


def _charts(charts: Sequence[Chart]) -> str:
    return "".join(
        f"<p><b>{escape(chart.title)}.</b> {escape(chart.caption)}</p>{line_chart(chart.data, percent=chart.percent)}"
        for chart in charts
        if chart.kind == "line" and len(chart.data) > 1
    )


def view_display(view: View) -> str:
    info = view.info()
    rows = [
        {"kind": kind, "rows": f"{info['counts'][kind]:,}"}
        | {f"{end} known": view.market.day(known[end]) for end in ("first", "last")}
        for kind, known in info["known"].items()
    ]
    when = f", as of {info['as_of']:%Y-%m-%d %H:%M} UTC" if info["as_of"] else ""
    held = (
        _table(pd.DataFrame(rows)) if rows else _sentences([f"Nothing {'was known by then' if when else 'is in it'}."])
    )
    title = f"{view.database.path.name} ({info['market']}){when}"
    return in_notebook(title, held + _sentences([*info["assumptions"], *info["findings"]]))


def evaluation_display(result: Evaluation) -> str:
    task = result.plan.task
    covered = ", ".join(f"{name} {share:.0%}" for name, share in result.coverage.items())
    return in_notebook(
        f"{result.task} with {result.model}: {result.scope}",
        _sentences(result.findings)
        + _table(result.headline)
        + _charts(task.charts(result.run))
        + _sentences([f"Test cases covered: {covered}.", *result.notes]),
    )


def study_display(study: EventStudy) -> str:
    body = _sentences(study.findings) + _charts([study.chart]) + _sentences(study.notes)
    return in_notebook(f"Event study: {study.question}", body)

"""The pages of an evaluation and of an event study."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from finloom.forecast.charts import Chart
from finloom.forecast.ranking.study import EventStudy
from finloom.forecast.result import Evaluation
from finloom.forecast.risk.bayesian_var.rolling import RollingVar
from finloom.report.page import cell, page


def _with_intervals(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Metrics by models, each value above its interval."""
    words = [
        cell(value) + (f"\n{cell(low)} to {cell(high)}" if low == low else "")
        for value, low, high in rows[list(columns)].itertuples(index=False)
    ]
    table = rows.assign(words=words).pivot(index="metric", columns="model", values="words")
    return table.reindex(index=rows["metric"].unique(), columns=rows["model"].unique()).fillna("")


def evaluation_page(result: Evaluation) -> str:
    task: Any = result.plan.task
    # `auto` has the same figures as its usual model unless it left that model.
    others = set(result.plan.models) & set(result.run.tallies) - {result.model}
    repeats = [name for name in others if result.run.tallies[name].equals(result.by_period)]
    rows = result.intervals[~result.intervals["model"].isin(repeats)]
    first = rows[(rows["metric"] == rows["metric"][0]) & (rows["model"] != result.model)]
    leads = first.set_index("model")[["lead", "lead_low", "lead_high"]].set_axis(
        ["lead", "lead low", "lead high"], axis=1
    )
    lower = f" Lower is better in {', '.join(task.lower_is_better)}." * bool(task.lower_is_better)
    coverage = pd.Series(result.coverage, name="test cases covered").rename_axis("input").to_frame()
    charts = [
        Chart(
            f"How far {result.model} is ahead, in {rows['metric'][0]}",
            "bar",
            leads,
            caption="With 95% intervals. Where an interval crosses zero, chance may explain the lead.",
        ),
        Chart(
            "The model beside the baselines",
            "table",
            _with_intervals(rows, "value", "low", "high"),
            caption=f"On the same cases, each figure above its 95% interval.{lower}",
        ),
        *task.charts(result.run),
        *[Chart("Each seed", "table", result.seeds.T)] * (len(result.seeds) > 1),
        Chart("What the model could see", "table", coverage, percent=True),
    ]
    settings = asdict(task) | {"window": result.plan.window}
    options = ", ".join(f"{name} {value}" for name, value in settings.items() if value is not None)
    return page(
        f"Finloom: {result.task} with {result.model}",
        f"{result.scope}. Store {result.run.view.database.path.name}; {options}.",
        result.findings,
        [chart for chart in charts if len(chart.data)],
        result.notes,
    )


def study_page(study: EventStudy) -> str:
    table = Chart("Day by day", "table", study.table.set_index("day"), percent=True)
    return page("Finloom: event study", str(study.question), study.findings, [study.chart, table], study.notes)


def volatility_page(result: RollingVar) -> str:
    settings = ", ".join(f"{name} {value}" for name, value in asdict(result.settings).items())
    charts = [chart for chart in result.charts if len(chart.data)]
    return page(f"Finloom: volatility of {result.ticker}", f"A Bayesian VAR; {settings}.", result.findings, charts, [])

"""The charts of a ranking's report."""

import pandas as pd

from finloom.forecast.charts import Chart
from finloom.forecast.ranking.scoring import QUANTILES, wealth
from finloom.forecast.task import Run


def ranking_charts(run: Run, horizon: int, top: int) -> list[Chart]:
    tested = next(iter(run.tallies.values()))
    portfolios = {"next open, after costs": "net", "same close, no costs": "same_close", "all stocks": "market"}
    fifths = pd.Series({f"{n}": tested[f"quantile_{n}"].mean() for n in range(1, QUANTILES + 1)})
    return [
        Chart(
            "Rank IC, summed over the days",
            "line",
            pd.DataFrame({name: tallies["rank_ic"].cumsum() for name, tallies in run.tallies.items()}),
            caption="A line that climbs steadily is skill. One that climbs in a few jumps may be luck.",
        ),
        Chart(
            f"Holding the top {top}",
            "line",
            pd.DataFrame({name: wealth(tested[column], horizon) - 1 for name, column in portfolios.items()}),
            y="return so far",
            caption="The same close is the papers' measure. Nobody can trade at the close that produced a score.",
            percent=True,
        ),
        Chart(
            "Return by fifth of the ranking",
            "bar",
            (fifths - fifths.mean()).to_frame("return"),
            x="fifth, from the lowest scores to the highest",
            y=f"{horizon}-day return, less the mean",
            caption="Close to close, before costs.",
            percent=True,
        ),
    ]

"""The report's confusion matrix, calibration, maps of the documents, and consensus against price."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from finloom.forecast.charts import Chart
from finloom.forecast.protocols import Mask
from finloom.forecast.stance import registry, scores
from finloom.forecast.stance.assets import asset_key
from finloom.forecast.stance.baselines import Majority
from finloom.forecast.stance.cases import too_few
from finloom.forecast.stance.consensus import consensus
from finloom.forecast.task import Run

if TYPE_CHECKING:
    from finloom.forecast.stance.task import Stance

MOST_LEARNED, MOST_SHOWN, MOST_ASSETS = 2000, 1500, 3
LEAST_IN_BIN, HALF_LIFE = 10, "5D"


def _thinned(rows: Mask, most: int) -> Mask:
    places = np.flatnonzero(rows)
    return np.isin(np.arange(len(rows)), places[np.linspace(0, len(places) - 1, min(most, len(places))).astype(int)])


def _maps(task: "Stance", run: Run) -> Iterator[Chart]:
    dataset, labels = run.dataset, run.dataset.outcome["label"]
    earlier = dataset.known & (dataset.fold < dataset.fold[run.rows].min())
    past, shown = _thinned(earlier, MOST_LEARNED), _thinned(run.rows & dataset.known, MOST_SHOWN)
    cases = replace(dataset.cases, target=labels).rows(earlier if too_few(labels[past]) else past)
    # The last fold's model has learned the labels of the test cases before that fold, and would set them apart.
    model = run.model if np.ptp(dataset.fold[run.rows]) == 0 else Majority()
    maps = registry.document_maps(task, model, cases, dataset.cases.rows(shown))
    caption = "Test documents by their true label, placed by a fit on earlier ones."
    caption += " A map by HinSAGE needs the extra neural." * ("HinSAGE" not in maps)
    for title, points in maps.items():
        data = pd.DataFrame(points, columns=["x", "y"]).assign(group=labels[shown].to_numpy())
        yield Chart(f"The documents by {title}", "scatter", data, caption=caption)


def _against_prices(task: "Stance", run: Run) -> Iterator[Chart]:
    origins = run.dataset.cases.keys["origin"][run.rows]
    view = run.view.as_of(origins.max())
    days, bars = consensus(view, task.pattern_list, since=origins.min()), view.prices()
    bars = bars[bars["known_at"] >= origins.min()]
    priced = bars["ticker"].map(asset_key)
    counts = days.groupby("asset")["documents"].sum().sort_values(ascending=False, kind="stable")
    for asset in sorted(counts.index, key=set(priced).__contains__, reverse=True)[:MOST_ASSETS]:
        own, closes = days[days["asset"] == asset], bars[priced == asset]
        dates = pd.DatetimeIndex(own["date"])
        sums = own[["documents"]].assign(lean=own["consensus"] * own["documents"]).set_axis(dates)
        faded = sums.ewm(halflife=HALF_LIFE, times=dates).mean()
        data = pd.DataFrame({"consensus": faded["lean"] / faded["documents"]})
        caption = f"Long less short in {counts[asset]:,} documents, with a half-life of five days. "
        if len(closes):
            closes = closes[closes["security"] == closes["security"].iloc[-1]]
            growth = (1 + closes["return"].fillna(0)).cumprod()
            price = (growth / growth.iloc[-1] * closes["close"].iloc[-1]).set_axis(pd.DatetimeIndex(closes["date"]))
            data = data.join(price.rename("price"), how="outer").ffill()
        caption += "The price is adjusted back from the last close." if len(closes) else "Ingest prices to compare."
        yield Chart(f"The consensus on {asset}", "line", data, y="consensus", caption=caption, right="price")


def stance_charts(task: "Stance", run: Run) -> list[Chart]:
    truth = run.dataset.outcome["label"][run.rows & run.dataset.known]
    outputs = next(iter(run.outputs.values())).loc[truth.index]
    classes = sorted({*truth, *outputs["label"]})
    confusion = pd.crosstab(truth, outputs["label"]).reindex(index=classes, columns=classes, fill_value=0)
    bins = scores.sureness(truth, outputs).groupby("bin")
    means = bins.mean()[bins.size() >= LEAST_IN_BIN]
    means.index = pd.Index([f"{each / scores.BINS:.0%} to {(each + 1) / scores.BINS:.0%}" for each in means.index])
    return [
        Chart("Confusion matrix", "heatmap", confusion, x="predicted", y="true"),
        Chart(
            "Calibration",
            "bar",
            means.set_axis(["mean probability", "share right"], axis=1),
            x="probability of the answer",
            caption=f"The two are level where probabilities can be trusted. Each bin has {LEAST_IN_BIN} cases or more.",
            percent=True,
        ),
        *_maps(task, run),
        *_against_prices(task, run),
    ]

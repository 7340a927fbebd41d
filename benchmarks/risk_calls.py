"""The product's features and models on ec2017-volatility, MAEC-15 and MAEC-16, with each set's own labels and split.

python -m benchmarks.risk_calls --data DIR --store FILE [--split test] [--sets ec2017 maec15 maec16] [--no-text]
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.risk import NASDAQ, add_tables
from benchmarks.risk_sets import SETS, SPLITS, CallSet, said_and_heard
from finloom.forecast.intervals import Estimate, estimates
from finloom.forecast.protocols import Cases
from finloom.forecast.risk.baselines import Har
from finloom.forecast.risk.cases import cases_of, in_order
from finloom.forecast.risk.ensemble import Ensemble
from finloom.forecast.risk.outcomes import HORIZONS, LEAST_VOLATILITY, LOG_VOLS, windows
from finloom.forecast.risk.questions import questions, scheduled
from finloom.forecast.risk.releases import releases
from finloom.forecast.risk.sources import Sources
from finloom.forecast.risk.task import Risk
from finloom.store.view import View

WINDOW = 31  # trading days after which a label is known
FORCED = 3000.0  # the ridge penalty of text and audio when they must be used
BLOCK = 3  # days of calls that the bootstrap keeps together


def sources_of(view: View, calls: CallSet) -> Sources:
    """The store's prices and, for stocks that it lacks, the few weeks around each call that the set has."""
    bars, earnings = view.prices(), view.earnings()
    days = bars.drop_duplicates("date").sort_values("date")
    own = pd.to_datetime(days["date"]).searchsorted(calls.calls["date"], "right") - 1
    closes = calls.closes.sort_index(axis=1).reindex(columns=range(-30, WINDOW + 1))
    extra = pd.DataFrame({"close": closes.stack(), "return": (closes / closes.shift(axis=1) - 1).stack()})
    call, step = (extra.index.get_level_values(level) for level in (0, 1))
    extra = extra.assign(
        ticker=calls.calls["ticker"].to_numpy()[call], known_at=days["known_at"].array[own[call] + step]
    )
    priced = pd.MultiIndex.from_frame(bars[["ticker", "known_at"]])
    extra = extra[~pd.MultiIndex.from_frame(extra[["ticker", "known_at"]]).isin(priced)].dropna(subset="close")
    extra = extra.sort_values("return", key=pd.isna, kind="stable").drop_duplicates(["ticker", "known_at"])
    names = pd.concat([earnings.assign(security=earnings["ticker"]), bars])[["ticker", "company", "security"]]
    names = names.drop_duplicates("ticker", keep="last").set_index("ticker")
    extra = extra.join(names, on="ticker").fillna({"company": extra["ticker"], "security": extra["ticker"]})
    sources = Sources(view, Risk.plain_inputs, pd.concat([bars, extra.assign(is_common=True)], ignore_index=True))
    # A call tells of a release that the table lacks, but only from the end of its day.
    dated = pd.concat([calls.calls, calls.history])[["ticker", "date"]].drop_duplicates()
    dated["company"] = dated["ticker"].map(names["company"]).fillna(dated["ticker"])
    ends = sources.end_of(dated["date"].to_numpy("datetime64[D]"))
    sources.calls = sources.by_security(dated.assign(known_at=ends, started_at=ends))
    return sources


def with_group(cases: Cases, name: str, features: pd.DataFrame) -> Cases:
    return replace(cases, features=cases.features.join(features), groups={**cases.groups, name: list(features)})


def labelled(view: View, calls: CallSet) -> tuple[Cases, pd.DataFrame]:
    """The set's calls with their given labels, and the store's other cases with labels by the same formula."""
    sources = sources_of(view, calls)
    known = releases(sources)
    dates = calls.calls["date"].to_numpy("datetime64[D]")
    day = sources.dates.searchsorted(dates, "right") - 1
    holders = (
        sources.panel.ticker_of.to_numpy()[day] == sources.panel.tickers.get_indexer(calls.calls["ticker"])[:, None]
    )
    assert holders.any(axis=1).all(), "every call needs a price on its day"
    own = calls.calls.assign(origin=sources.end_of(dates), day=day, column=holders.argmax(axis=1), own=-1, kind="after")
    rows = pd.concat([scheduled(sources, known, own.drop(columns="ticker")), questions(sources, known, False)])
    rows = in_order(rows[rows["id"].notna() | ~rows.duplicated(["day", "column", "kind"])])
    cases, _ = cases_of(sources, known, rows)
    ahead = windows(sources.daily.to_numpy(), rows["day"].to_numpy(), rows["column"].to_numpy(), range(1, WINDOW + 1))
    spreads = pd.DataFrame(calls.formula(ahead), columns=LOG_VOLS)
    target = rows[LOG_VOLS].fillna(np.log(spreads.where(spreads > LEAST_VOLATILITY)))
    if calls.skipped:  # the day that reacts to a release after the close is outside the window
        features = cases.features.copy()
        for horizon in HORIZONS:
            features[f"release_{horizon}"] -= features["release_1"]
        cases = replace(cases, features=features)
    return replace(cases, outcome=target.assign(**{"return": np.nan_to_num(ahead[:, 0])}), target=target), rows


def errors(model: object, cases: Cases, learned: np.ndarray, tested: np.ndarray) -> pd.DataFrame:
    asked = replace(cases, context_at=None, outcome=None, target=None).rows(tested)
    found = model.fit(cases.rows(learned)).predict(asked)[LOG_VOLS].to_numpy()
    return (cases.target[tested] - found) ** 2


def mean_error(squares: pd.DataFrame, days: pd.Series) -> Estimate:
    sums = pd.DataFrame({"error": squares.mean(axis=1), "cases": 1}).groupby(days).sum()
    return estimates(sums, lambda s: {"mse": s["error"].sum(-1) / s["cases"].sum(-1)}, BLOCK)["mse"]


def run(view: View, calls: CallSet, split: str, extras: dict[str, pd.DataFrame]) -> pd.DataFrame:
    cases, rows = labelled(view, calls)
    tested, is_whole = np.asarray(rows["split"] == split), np.asarray(cases.target.notna().all(axis=1))
    settled = np.asarray(rows["day"] + WINDOW <= rows["day"][tested].min()) & is_whole
    standard = np.asarray(rows["split"].isin(SPLITS[: SPLITS.index(split)])) & is_whole
    runs = {"ensemble": errors(Ensemble(), cases, settled, tested)}
    for name, features in extras.items():
        richer = with_group(cases, name, features.reindex(rows["id"]).set_axis(rows.index))
        runs[f"ensemble with {name}"] = errors(Ensemble(), richer, settled, tested)
        runs[f"ensemble with {name}, forced"] = errors(Ensemble(text_penalty=FORCED), richer, settled, tested)
    runs["ensemble fitted on the split's calls alone"] = errors(Ensemble(), cases, standard, tested)
    runs["har fitted on the split's calls alone"] = errors(Har(), cases, standard, tested)

    mse = partial(mean_error, days=rows["day"][tested])
    table = {
        name: [mse(own).value, *mse(own).interval, *own.mean(), *(mse(own) - mse(runs["ensemble"])).interval]
        for name, own in runs.items()
    }
    print(f"{tested.sum()} calls, after {settled.sum():,} settled cases")
    return pd.DataFrame(table, ["mse", "low", "high", *HORIZONS, "change low", "change high"]).T


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--store", type=Path, required=True, help="the tables are added, unless it has earnings dates")
    parser.add_argument("--split", choices=SPLITS[1:], default="validation")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--no-text", action="store_true", help="leave out MAEC's transcripts and acoustic features")
    given = parser.parse_args()
    store = add_tables(given.store, given.data, NASDAQ)
    extras = {} if given.no_text or given.sets == ["ec2017"] else said_and_heard(given.data, store)
    for name in given.sets:
        print(f"\n{name}, {given.split}: ", end="")
        table = run(store, SETS[name](given.data), given.split, {} if name == "ec2017" else extras)
        print(table.to_string(float_format="{:.4f}".format), flush=True)


if __name__ == "__main__":
    main()

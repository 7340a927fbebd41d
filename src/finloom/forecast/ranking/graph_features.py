"""What the graph and the text say at each close: a stock's events and tone, and its neighbours' returns."""

import tomllib
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from datetime import date
from importlib.resources import files

import numpy as np
import pandas as pd

from finloom.forecast.ranking.panel import Panel
from finloom.forecast.ranking.price_features import trailing_return
from finloom.store.view import View

Features = dict[str, pd.DataFrame]
# A group's features, and where its input had anything to say.
Group = tuple[Features, pd.DataFrame]

EVENTS = tomllib.loads(files("finloom.forecast.ranking").joinpath("events.toml").read_text(encoding="utf-8"))
HALF_LIVES = (2, 20)
RECENT = 60  # trading days for which a text covers its company
# For each kind of neighbour: (relation, the end at which the stock itself stands).
NEIGHBOURS = {
    "suppliers": [("supplies", "object")],
    "customers": [("supplies", "subject")],
    "competitors": [("competes_with", "subject"), ("competes_with", "object")],
    "partners": [
        (relation, end) for relation in ("collaborates_with", "contracts_with") for end in ("subject", "object")
    ],
}


def _decayed(totals: pd.DataFrame, half_life: int) -> pd.DataFrame:
    # Starting from a row of zeros gives the first day the same weight as any other.
    padded = totals.reindex(range(-1, len(totals)), fill_value=0.0)
    return padded.ewm(halflife=half_life, adjust=False).mean().iloc[1:]


def _recent(counts: pd.DataFrame) -> pd.DataFrame:
    return counts.rolling(RECENT, min_periods=1).sum() > 0.5


def _events(panel: Panel, edges: pd.DataFrame) -> Group:
    features: Features = {}
    counts = panel.returns.isna() * 0.0
    for name, event in EVENTS.items():
        totals = counts * 0.0
        for relation, end, sign in event["rules"]:
            rows = edges[edges["relation"] == relation]
            if "objects" in event:
                rows = rows[rows["object_id"].isin([f"concept:{concept}" for concept in event["objects"]])]
            # A story that many outlets repeat counts once a day.
            found = panel.total(
                panel.place(rows, f"{end}_id").drop_duplicates(["day", "column", "subject_id", "object_id"])
            )
            totals, counts = totals + sign * found, counts + found
        features |= {f"{name}_{half_life}": _decayed(totals, half_life) for half_life in HALF_LIVES}
    return features, _recent(counts)


def _tone(panel: Panel, tone: pd.DataFrame) -> Group:
    placed = panel.place(tone, "company")
    counts, totals = panel.total(placed), panel.total(placed, placed["sentiment"])
    # The added constant pulls the tone of a company with few texts toward neutral.
    features = {f"tone_{h}": _decayed(totals, h) / (_decayed(counts, h) + 0.1) for h in HALF_LIVES}
    features["attention"] = (_decayed(counts, HALF_LIVES[0]) + 0.1) / (_decayed(counts, HALF_LIVES[1]) + 0.1)
    return features, _recent(counts)


def _peer_returns(panel: Panel, name: str, links: pd.DataFrame) -> Group:
    """The mean return of each stock's peers. A link (`column`, `peer`) holds from its `day` to before its `until`."""
    features = {}
    for days in (1, 5, 20):
        returns = trailing_return(panel, days).to_numpy().T
        values, present = np.nan_to_num(returns), ~np.isnan(returns)
        totals, counts = np.zeros(returns.shape), np.zeros(returns.shape)
        for column, peer, day, until in links[["column", "peer", "day", "until"]].itertuples(index=False):
            totals[column, day:until] += values[peer, day:until]
            counts[column, day:until] += present[peer, day:until]
        features[f"{name}_return_{days}"] = pd.DataFrame((totals / np.where(counts, counts, np.nan)).T)
    return features, features[f"{name}_return_1"].notna()


def _neighbours(panel: Panel, edges: pd.DataFrame, name: str) -> Group:
    parts = []
    for relation, end in NEIGHBOURS[name]:
        other = "object_id" if end == "subject" else "subject_id"
        peers = panel.securities[["company", "column"]].set_axis([other, "peer"], axis=1)
        parts.append(panel.place(edges[edges["relation"] == relation], f"{end}_id").merge(peers, on=other))
    links = pd.concat(parts).groupby(["column", "peer"], as_index=False)[["day"]].min()
    return _peer_returns(panel, name, links.assign(until=len(panel.closes)))


def _sector(panel: Panel, companies: pd.DataFrame, zone: str) -> Group:
    """A stock is in the sector of the latest list known that gives it one, while that row is valid."""
    listed = panel.place(companies.dropna(subset="sector").drop(columns="ticker"), "company")
    days = list(panel.closes.tz_convert(zone).date)
    first = [bisect_left(days, day or date.min) for day in listed["valid_from"]]
    until = [bisect_right(days, day or date.max) for day in listed["valid_to"]]
    spells = listed.assign(day=np.maximum(listed["day"], np.array(first, int)), until=until).query("day < until")
    spells = spells.sort_values(["column", "day", "known_at", "sector"])
    following = spells.groupby("column")["day"].shift(-1, fill_value=len(panel.closes))
    spells = spells.assign(until=np.minimum(spells["until"], following)).query("day < until")
    pairs = spells.merge(spells, on="sector", suffixes=("", "_peer")).query("company != company_peer")
    links = pairs.assign(
        peer=pairs["column_peer"],
        day=pairs[["day", "day_peer"]].max(axis=1),
        until=pairs[["until", "until_peer"]].min(axis=1),
    )
    return _peer_returns(panel, "sector", links.query("day < until").sort_values(["column", "peer", "day"]))


def graph_features(view: View, panel: Panel, groups: list[str]) -> dict[str, Group]:
    """`view` must link each row with only the texts known with it."""
    edges = pd.DataFrame()
    if {"events", *NEIGHBOURS} & set(groups):
        edges = view.edges().query("status not in ('denied', 'rumoured')")
    makers: dict[str, Callable[[str], Group]] = {
        "events": lambda _: _events(panel, edges),
        "tone": lambda _: _tone(panel, view.tone()),
        "sector": lambda _: _sector(panel, view.companies(), view.market.zone),
        **dict.fromkeys(NEIGHBOURS, lambda name: _neighbours(panel, edges, name)),
    }
    return {name: makers[name](name) for name in groups if name in makers}

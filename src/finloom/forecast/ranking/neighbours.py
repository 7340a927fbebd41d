"""Who stands next to a stock in the graph on each day, and how they have fared."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from datetime import date

import numpy as np
import pandas as pd

from finloom.forecast.ranking.panel import Panel
from finloom.forecast.ranking.text_features import Group
from finloom.schema.ontology import ontology

ENDS = ("subject", "object")
# For each kind of neighbour: its relations, and the ends at which the stock itself may stand.
NEIGHBOURS = {
    "suppliers": (["supplies"], ["object"]),
    "customers": (["supplies"], ["subject"]),
    "competitors": (["competes_with"], ENDS),
    "partners": (["collaborates_with", "contracts_with", "owns"], ENDS),
}
TRADES = ("sector", "industry")


def links(panel: Panel, facts: pd.DataFrame, name: str) -> pd.DataFrame:
    """The facts that make a `peer` a `column`'s neighbour from their `day` to before their `until`.

    Lasting ties of a relation outside the ontology count as partners.
    """
    relations, ends = NEIGHBOURS[name]
    wanted = facts["relation"].isin(relations)
    if name == "partners":
        wanted |= ~facts["relation"].isin(list(ontology().relations)) & (facts["holds"] != "instant")
    parts = []
    for end in ends:
        other = "object_id" if end == "subject" else "subject_id"
        peers = panel.securities[["company", "column"]].set_axis([other, "peer"], axis=1)
        parts.append(panel.place(facts[wanted], f"{end}_id").merge(peers, on=other))
    found = pd.concat(parts, ignore_index=True)
    return found.assign(until=panel.end_day(found["holds_until"])).query("subject_id != object_id and day < until")


def neighbour_features(panel: Panel, name: str, ties: pd.DataFrame, signals: Mapping[str, pd.DataFrame]) -> Group:
    """The mean of each signal over a stock's neighbours. A pair counts once, however many facts tie it."""
    ties = ties[["column", "peer", "day", "until"]].sort_values(["column", "peer", "day", "until"])
    pair = [ties["column"], ties["peer"]]
    reached = ties["until"].groupby(pair).cummax().groupby(pair).shift(fill_value=0)
    spells = ties.assign(day=np.maximum(ties["day"], reached)).query("day < until")
    present = panel.returns.notna().to_numpy()
    values = np.stack([*(signal.fillna(0).to_numpy() * present for signal in signals.values()), present]).T.copy()
    totals = np.zeros(values.shape)
    for column, peer, day, until in spells.itertuples(index=False):
        totals[column, day:until] += values[peer, day:until]
    *sums, counts = (pd.DataFrame(total) for total in totals.T)
    means = {f"{name}_{signal}": total / counts.where(counts > 0) for signal, total in zip(signals, sums, strict=True)}
    return means, counts > 0


def trades(panel: Panel, companies: pd.DataFrame, trade: str, zone: str) -> np.ndarray:
    """Each stock's sector or industry on each day as a number, or -1: that of the latest list known, while valid."""
    listed = panel.place(companies.dropna(subset=trade).drop(columns="ticker"), "company")
    days = list(panel.closes.tz_convert(zone).date)
    labels = np.full(panel.returns.shape, -1)
    first = [bisect_left(days, day or date.min) for day in listed["valid_from"]]
    spells = listed.assign(
        day=np.maximum(listed["day"], np.array(first, int)),
        until=[bisect_right(days, day or date.max) for day in listed["valid_to"]],
        label=pd.factorize(listed[trade].str.casefold(), sort=True)[0],
    ).sort_values(["day", "known_at", "label"])
    for column, day, until, label in spells[["column", "day", "until", "label"]].itertuples(index=False):
        if day < until:
            labels[day:until, column], labels[until:, column] = label, -1
    return labels


def _others_mean(values: pd.DataFrame, labels: np.ndarray, companies: np.ndarray) -> pd.DataFrame:
    """The mean over the other companies with the same label that day."""
    counted = values.notna().to_numpy() & (labels >= 0)
    day = np.arange(len(labels))[:, None]

    def total(groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
        cells = day * (groups.max() + 2) + groups + 1
        return np.asarray(np.bincount(cells.ravel(), weights.ravel())[cells])

    sums, counts = (total(labels, part) - total(companies, part) for part in (np.where(counted, values, 0), counted))
    return pd.DataFrame(sums / np.where((counts > 0) & (labels >= 0), counts, np.nan))


def sector_features(panel: Panel, companies: pd.DataFrame, zone: str, moves: Mapping[str, pd.DataFrame]) -> Group:
    """The others' mean moves in a stock's industry, or else its sector, and its own gap to them."""
    company = pd.factorize(panel.securities["company"])[0]
    broad, narrow = (trades(panel, companies, trade, zone) for trade in TRADES)
    features: dict[str, pd.DataFrame] = {}
    for name, values in moves.items():
        theirs = _others_mean(values, narrow, company).fillna(_others_mean(values, broad, company))
        features |= {f"sector_{name}": theirs, f"sector_gap_{name}": values - theirs}
    return features, next(iter(features.values())).notna()

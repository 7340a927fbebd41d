"""The price chart, and the events on it."""

import json
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from finloom.api.plain import Row
from finloom.report.plot import Plot
from finloom.schema.ontology import ontology
from finloom.web.page.wording import rows

WIDTH, HEIGHT, APART = 900, 200, 24
# By scenario. Growth counts only against estimates, since figures rise and fall in most headlines.
KINDS = {
    "acquisition": "Deal",
    "contract": "Contract",
    "growth": "Earnings",
    "market_development": "Launch",
    "corporate": "News",
    "analyst": "Analyst",
}
EVENTS = {
    name: KINDS[relation.scenario]
    for name, relation in ontology().relations.items()
    if relation.scenario in KINDS and name not in ("increases", "decreases", "reports")
}


@dataclass(frozen=True)
class PriceChart:
    plot: Plot
    line: str
    bars: str
    """For the cursor, as JSON: each bar's x, y, date and close."""
    events: list[Row]
    new_from: float


def _events(facts: pd.DataFrame, bars: pd.DataFrame) -> list[Row]:
    """Each at the first close after it was known. Where they would overlap, the most reported one is kept."""
    facts = facts[facts["known_at"] >= bars["known_at"].iloc[0] - pd.Timedelta(days=1)]
    facts = facts.assign(bar=np.minimum(bars["known_at"].searchsorted(facts["known_at"]), len(bars) - 1))
    same = ["subject_id", "relation", "object_id", "status", "bar"]
    facts = facts.assign(sources=facts.groupby(same)["known_at"].transform("size")).drop_duplicates(same, keep="last")
    facts = facts.assign(is_deal=facts["relation"].map(EVENTS) == "Deal", x=bars["x"].to_numpy()[facts["bar"]])
    facts = facts.sort_values(["sources", "is_deal", "known_at"], ascending=False)
    is_free, kept = np.ones(WIDTH + APART, bool), []
    for place, x in enumerate(facts["x"].astype(int).tolist()):
        if is_free[x]:
            is_free[x - APART : x + APART] = False
            kept.append(place)
    events = rows(facts.iloc[kept].sort_values("x"))
    return [event | {"y": bars["y"].iloc[event["bar"]], "kind": EVENTS[event["relation"]]} for event in events]


def price_chart(bars: pd.DataFrame, facts: pd.DataFrame, years: float, new_after: date | None) -> PriceChart:
    """The line is chained back from the last close by returns, since adjusted levels know of later splits."""
    days = pd.DatetimeIndex(bars["date"])
    recent = days >= days[-1] - pd.Timedelta(days=365.25 * years)
    bars, days = bars[recent], days[recent]
    growth = (1 + bars["return"].fillna(0)).cumprod()
    level = bars["close"].iloc[-1] * growth / growth.iloc[-1]
    plot = Plot(days, level, width=WIDTH, height=HEIGHT)
    bars = bars.assign(x=plot.x(days).round(1), y=plot.y(level).round(1), date=days.strftime("%Y-%m-%d"))
    cursor = json.dumps(bars[["x", "y", "date", "close"]].round(4).dropna().to_numpy().tolist(), separators=(",", ":"))
    new_from = plot.x(pd.DatetimeIndex([new_after or days[-1]]))[0]
    return PriceChart(plot, plot.points(days, level), cursor, _events(facts, bars), new_from)

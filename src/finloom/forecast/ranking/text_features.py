"""What was said of a stock by each close: its events and the tone of its news, fading with time."""

import tomllib
from importlib.resources import files

import numpy as np
import pandas as pd

from finloom.forecast.ranking.panel import Panel
from finloom.forecast.stance.assets import asset_key
from finloom.schema.ontology import ontology

# A group's features, and where its input had anything to say.
Group = tuple[dict[str, pd.DataFrame], pd.DataFrame]

EVENTS = tomllib.loads(files("finloom.forecast.ranking").joinpath("events.toml").read_text(encoding="utf-8"))
HALF_LIVES = (2, 20)
RECENT = 60  # trading days for which a text covers its company


def believed(facts: pd.DataFrame) -> pd.DataFrame:
    return facts[~facts["status"].isin(["denied", "rumoured"])]


def decayed(totals: pd.DataFrame, half_life: int) -> pd.DataFrame:
    # Starting from a row of zeros gives the first day the same weight as any other.
    padded = totals.reindex(range(-1, len(totals)), fill_value=0.0)
    return padded.ewm(halflife=half_life, adjust=False).mean().iloc[1:]


def _recent(counts: pd.DataFrame) -> pd.DataFrame:
    return counts.rolling(RECENT, min_periods=1).sum() > 0.5


def events(panel: Panel, facts: pd.DataFrame) -> pd.DataFrame:
    """The facts that are events, each with its `kind` and `sign`, placed on the panel.

    A story that many outlets repeat counts once a day. Events of a relation outside the ontology are `other`.
    """
    is_foreign = ~facts["relation"].isin(list(ontology().relations)) & (facts["holds"] == "instant")
    parts = [panel.place(facts[is_foreign], "subject_id").assign(kind="other", sign=1)]
    by_relation = dict(iter(facts.groupby("relation")))
    for kind, event in EVENTS.items():
        for relation, end, sign in event["rules"]:
            if (rows := by_relation.get(relation)) is not None:
                if "objects" in event:
                    rows = rows[rows["object_id"].isin([f"concept:{concept}" for concept in event["objects"]])]
                parts.append(panel.place(rows, f"{end}_id").assign(kind=kind, sign=sign))
    found = pd.concat(parts, ignore_index=True)
    return found.drop_duplicates(["kind", "day", "column", "subject_id", "relation", "object_id"])


def event_features(panel: Panel, placed: pd.DataFrame) -> Group:
    """Signed counts. A day's count is damped, as the tenth report of a result says less than the first."""
    features: dict[str, pd.DataFrame] = {}
    for kind in (*EVENTS, "other"):
        rows = placed[placed["kind"] == kind]
        totals = net_events(panel, rows)
        features[f"{kind}_today"] = totals
        features |= {f"{kind}_{h}": decayed(totals, h) if len(rows) else totals for h in HALF_LIVES}
    return features, _recent(panel.total(placed))


def net_events(panel: Panel, placed: pd.DataFrame) -> pd.DataFrame:
    totals = panel.total(placed, placed["sign"])
    return totals / totals.abs().clip(lower=1) ** 0.5


def _moods(panel: Panel, placed: pd.DataFrame, values: pd.Series, name: str, volume: str) -> Group:
    counts, totals = panel.total(placed), panel.total(placed, values)
    short, long = (decayed(counts, half_life) + 0.1 for half_life in HALF_LIVES)
    # The added constant pulls the mood about a company with few texts toward neutral.
    features = {f"{name}_{h}": decayed(totals, h) / texts for h, texts in zip(HALF_LIVES, (short, long), strict=True)}
    return features | {volume: short / long - 1}, _recent(counts)


def tone_features(panel: Panel, tone: pd.DataFrame) -> Group:
    placed = panel.place(tone, "company")
    return _moods(panel, placed, placed["sentiment"], "tone", "attention")


def stance_features(panel: Panel, votes: pd.DataFrame) -> Group:
    """A post counts at the first close after it, for the security that then has its ticker."""
    day, column = np.nonzero(panel.has_bar.to_numpy())
    bars = pd.DataFrame({"day": day, "column": column, "asset": panel.ticker(day, column).map(asset_key)})
    placed = votes.assign(day=panel.first_day(votes["known_at"])).merge(bars, on=["day", "asset"])
    return _moods(panel, placed, placed["long"] - placed["short"], "stance", "chatter")

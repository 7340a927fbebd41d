"""The crowd's stance on each asset, day by day, from models that were trained before the day."""

import logging
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd

from finloom.forecast.protocols import Model
from finloom.forecast.stance.assets import assets_of, spellings
from finloom.forecast.stance.cases import as_cases, days_of, folds, too_few, wording
from finloom.forecast.stance.ensemble import Ensemble
from finloom.forecast.stance.patterns import Patterns
from finloom.forecast.stance.phrases import SIDES, side_of
from finloom.forecast.stance.rules import Rules
from finloom.store.stances import opinions
from finloom.store.view import View

log = logging.getLogger("finloom")

GROWTH = 1.0  # every day of the history needs a model, so there are fewer fits than in an evaluation
COLUMNS = ["date", "asset", "consensus", "long", "short", "documents", "model", "known_at"]


def about_assets(documents: pd.DataFrame, asset: str | None = None) -> pd.DataFrame:
    """A row for each document and `asset`, under the document's index."""
    found = [assets_of(*pair) for pair in zip(documents["tickers"], documents["text"], strict=True)]
    rows = documents.assign(asset=pd.Series(found, documents.index, object)).explode("asset").dropna(subset="asset")
    if asset is None:
        return rows
    return rows[rows["asset"] == next((key for key in spellings(asset) if (rows["asset"] == key).any()), None)]


def _model(past: pd.DataFrame, patterns: Patterns) -> tuple[str, Model]:
    if too_few(past["side"][past["side"] != "education"]):
        return "rules", Rules(patterns)
    return "ensemble", Ensemble(patterns, encoder=None).fit(replace(as_cases(past), target=past["side"]))


def _votes(
    view: View, documents: pd.DataFrame, patterns: Patterns, asset: str | None = None, since: datetime | None = None
) -> pd.DataFrame:
    """Each document's chances of being `long` and `short`, once for each of its assets. A repost counts once a day."""
    documents = documents.assign(
        date=days_of(view, documents),
        wording=documents["text"].map(wording),
        side=documents["label"].map(lambda label: side_of(label) or "education", na_action="ignore"),
    )
    teaches = documents["side"].notna()
    documents["fold"] = folds(documents["date"], teaches.to_numpy(), GROWTH)
    rows = about_assets(documents, asset).drop_duplicates(["date", "asset", "wording"])
    rows = rows if since is None else rows[rows["known_at"] >= since]
    parts = [pd.DataFrame({"long": np.empty(0), "short": np.empty(0), "model": np.empty(0, str)})]
    for fold, asked in documents.loc[rows.index.unique()].groupby("fold"):
        name, model = _model(documents[teaches & (documents["fold"] < fold)], patterns)
        parts.append(model.predict(as_cases(asked))[["long", "short"]].set_axis(asked.index).assign(model=name))
    return rows[["date", "asset", "known_at"]].join(pd.concat(parts)).reset_index(drop=True)


def votes_for_ranking(view: View, patterns: Patterns) -> pd.DataFrame | None:
    """From the first analysis or post with a side as its label, so that a store of news or plain posts pays nothing."""
    documents = opinions(view, from_first_of=[label for label, side in SIDES.items() if side != "education"])
    return _votes(view, documents, patterns) if len(documents) else None


def consensus(view: View, patterns: Patterns, asset: str | None = None, since: datetime | None = None) -> pd.DataFrame:
    """A row for each asset and calendar day with documents. `consensus` is `long` less `short`, from -1 to 1."""
    documents = opinions(view)
    votes = _votes(view, documents, patterns, asset, since) if len(documents) else documents
    if votes.empty:
        about = f"about {asset}" if asset else "with a ticker or a cashtag"
        log.warning(f"No post or analysis {about} is known in that period. News, filings and calls take no stance.")
        return pd.DataFrame(columns=COLUMNS)
    days = votes.groupby(["date", "asset"], as_index=False).agg(
        long=("long", "mean"),
        short=("short", "mean"),
        documents=("long", "size"),
        model=("model", "first"),
        known_at=("known_at", "max"),
    )
    return days.assign(consensus=days["long"] - days["short"])[COLUMNS]

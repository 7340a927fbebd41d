"""Put the questions, their features and their outcomes together."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from finloom.forecast.protocols import Cases, Dataset, Mask
from finloom.forecast.risk import outside_features
from finloom.forecast.risk.history import History
from finloom.forecast.risk.outcomes import HORIZONS, outcomes
from finloom.forecast.risk.price_features import Activity, price_features, vix_features
from finloom.forecast.risk.questions import WARM_UP
from finloom.forecast.risk.release_features import Reactions, release_features
from finloom.forecast.risk.releases import reaction_days
from finloom.forecast.risk.sources import Sources
from finloom.schema.errors import NotEnoughData


def cases_of(sources: Sources, releases: pd.DataFrame, rows: pd.DataFrame) -> tuple[Cases, dict[str, Mask]]:
    """The rows of `questions` as cases, and those that each input covers."""
    inputs, panel = sources.inputs, sources.panel
    day, column = rows["day"].to_numpy(), rows["column"].to_numpy()
    releases = releases if "earnings" in inputs else releases[:0]
    activity = Activity(sources, reaction_days(sources, releases))
    reactions = Reactions(sources, activity, releases)

    def prices() -> outside_features.Group:
        found = {name: matrix.to_numpy()[day, column] for name, matrix in price_features(activity)}
        return found, np.ones(len(rows), bool)

    def earnings() -> outside_features.Group:
        found = release_features(reactions, activity, rows)
        return _columns(found), np.asarray(rows["steps"].notna() | (found["just_released"] > 0))

    def vix() -> outside_features.Group:
        found = vix_features(sources.vix, rows["origin"])
        return _columns(found), np.asarray(found.notna().any(axis=1))

    makers: dict[str, Callable[[], outside_features.Group]] = {
        "prices": prices,
        "earnings": earnings,
        "vix": vix,
        "sector": partial(outside_features.sector_features, sources, activity, reactions, rows),
        "calls": partial(outside_features.call_features, sources, rows),
        "news": partial(outside_features.news_features, sources, rows),
    }
    features: dict[str, np.ndarray] = {}
    groups, covered = {}, {}
    for name in inputs:
        found, covered[name] = makers[name]()
        features |= {feature: values.astype(np.float32) for feature, values in found.items()}
        groups[name] = list(found)
    keys = rows[["origin"]].assign(
        ticker=panel.ticker(day, column), company=panel.securities["company"].to_numpy()[column], kind=rows["kind"]
    )
    cases = Cases(keys, pd.DataFrame(features, rows.index), groups)
    return replace(cases, context_at=partial(History, sources, rows, cases, {})), covered


def _columns(table: pd.DataFrame) -> dict[str, np.ndarray]:
    return {str(name): values.to_numpy() for name, values in table.items()}


def dataset_of(sources: Sources, releases: pd.DataFrame, rows: pd.DataFrame, refit: int) -> Dataset:
    """Only the rows that are `asked` can be tested, and only those that `teach` are learned from."""
    if rows.empty:
        raise NotEnoughData(f"A forecast of risk needs a stock with over {WARM_UP} days of prices. Ingest more.")
    cases, covered = cases_of(sources, releases, rows)
    day = rows["day"].to_numpy()
    outcome = outcomes(sources.daily, day, rows["column"].to_numpy())
    # An outcome counts from the first close of a fold, so that a fit is the same whichever cases that fold has.
    settled = -(-(day + max(HORIZONS)) // refit) * refit
    return Dataset(
        cases,
        day // refit,
        outcome,
        pd.Series(sources.panel.closes).reindex(settled).reset_index(drop=True),
        covered,
        dated=rows["origin"].where(rows["asked"]),
        teaches=np.asarray(rows["teaches"] & outcome.notna().all(axis=1)),
    )


def in_order(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values(["origin", "column", "kind"], kind="stable", ignore_index=True)

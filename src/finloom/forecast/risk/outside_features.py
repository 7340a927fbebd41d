"""What a stock's sector, its news and its latest call add. Each gives its features and the cases that it covers."""

import numpy as np
import pandas as pd

from finloom.forecast.protocols import Mask
from finloom.forecast.ranking import neighbours, text_features
from finloom.forecast.risk.call_numbers import call_numbers
from finloom.forecast.risk.history import latest_calls
from finloom.forecast.risk.price_features import Activity, smooth
from finloom.forecast.risk.release_features import JUMP, Reactions
from finloom.forecast.risk.sources import Sources

Group = tuple[dict[str, np.ndarray], Mask]

CALL_COVERS, CALL_HALF_LIFE = 63, 10  # trading days


def _of_cases(matrix: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    return np.asarray(matrix.to_numpy()[rows["day"], rows["column"]])


def sector_features(sources: Sources, activity: Activity, reactions: Reactions, rows: pd.DataFrame) -> Group:
    """How the sector's other stocks have been moving, and how far their latest releases moved them."""
    companies = sources.view.companies()
    if not companies[list(neighbours.TRADES)].notna().any(axis=None):
        return {}, np.zeros(len(rows), bool)
    jumps, counts = (smooth(part, 20) * 30 for part in reactions.totals(np.log(reactions.rows["ratio"] / JUMP + 0.2)))
    signals = {f"{life}": (activity.levels[life] - activity.levels[250]).shift() for life in (4, 15)}
    signals |= {"usual": activity.usual.shift(), "jumps": jumps, "releases": counts}
    trading = {name: values.where(sources.panel.has_bar) for name, values in signals.items()}
    found, reach = neighbours.sector_features(sources.panel, companies, sources.view.market.zone, trading)
    features = {name: _of_cases(found[name], rows) for name in ("sector_4", "sector_15", "sector_gap_usual")}
    jumps, counts = found["sector_jumps"], found["sector_releases"]
    return features | {"sector_jump": _of_cases(jumps / (counts + 0.1), rows)}, _of_cases(reach, rows)


def news_features(sources: Sources, rows: pd.DataFrame) -> Group:
    """By the origin day's close: the tone and amount of a stock's news, and its events, of whichever sign."""
    panel = sources.panel
    if not len(tone := sources.view.tone()):
        return {}, np.zeros(len(rows), bool)
    found, reach = text_features.tone_features(panel, tone)
    found["attention"] = (found["attention"] + 1).transform(np.log)
    events = text_features.events(panel, text_features.believed(sources.view.edges(bases=["text"])))
    for kind, placed in {kind: events[events["kind"] == kind] for kind in text_features.EVENTS}.items():
        counts = panel.total(placed).transform(np.log1p)
        found[f"news_{kind}"] = text_features.decayed(counts, 3) - text_features.decayed(counts, 60)
    return {name: _of_cases(matrix, rows) for name, matrix in found.items()}, _of_cases(reach, rows)


def call_features(sources: Sources, rows: pd.DataFrame) -> Group:
    """The analyser's numbers for the latest call, and the `call_weight` that is left to it after the days since."""
    latest = latest_calls(sources, rows)
    text_ids = latest["text_id"].where(latest["age"] < CALL_COVERS)
    if text_ids.isna().all():
        return {}, np.zeros(len(rows), bool)
    numbers = call_numbers(sources.view, sources.view.call_texts(text_ids.dropna().unique().tolist()))
    found = numbers.astype(np.float32).reindex(text_ids.fillna(0).astype("int64"))
    features = {f"call_{name}": values.to_numpy() for name, values in found.items()}
    weight = 0.5 ** (latest["age"].where(text_ids.notna()).to_numpy() / CALL_HALF_LIFE)
    return features | {"call_weight": weight}, np.asarray(text_ids.notna())

"""Which of an entity's claims to draw when there is room for only a few."""

import pandas as pd

from finloom.graph.rules import DEALS, ENDINGS

# By the type of the other end: how much an edge counts, and the most edges to one entity.
WEIGHTS = {"place": 0.5, "sector": 0.3, "product": 0.6}
MOST_TO_ONE = {"organization": 3, "person": 2}


def choose(claims: pd.DataFrame, room: int) -> pd.DataFrame:
    """The claims have the `other` end's id and `other_type`, and `is_new`.

    Each further claim of a relation counts for less, so that a thousand products leave room for one lawsuit. Up to a
    quarter of the room goes to what is new. A denial or an ending is drawn beside whatever it may overturn.
    """
    if len(claims) <= room:
        return claims
    claims = claims.sort_values(["sources", "last_seen"], ascending=False, ignore_index=True)
    rank = claims.groupby("relation").cumcount()
    weight = claims["other_type"].map(WEIGHTS).fillna(1) * claims["sources"] ** 0.4 / (1 + rank / 3)
    ranked = claims.loc[weight.sort_values(ascending=False, kind="stable").index]
    is_extra = ranked.groupby("other").cumcount() >= ranked["other_type"].map(MOST_TO_ONE).fillna(1)
    ranked = pd.concat([ranked[~is_extra], ranked[is_extra]])
    chosen = ranked.index[ranked["is_new"]][: room // 4].append(ranked.index).unique()[:room]
    is_deal = claims["relation"].isin(DEALS)
    overturns = claims["relation"].isin(ENDINGS) | (is_deal & (claims["status"] == "denied"))
    held = claims.loc[chosen]
    at_stake = held["other"][held["relation"].isin([*DEALS, "owns", "works_for", "appoints"])]
    return claims[claims.index.isin(chosen) | (overturns & claims["other"].isin(at_stake))]

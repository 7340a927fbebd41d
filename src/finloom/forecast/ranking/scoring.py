"""How good each day's ranking was, and what holding its top stocks would have earned."""

import numpy as np
import pandas as pd

from finloom.forecast.intervals import Metrics, Tallies

YEAR = 252
QUANTILES = 5


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    if np.ptp(one) == 0 or np.ptp(other) == 0:  # equal scores order nothing
        return 0.0
    return float(np.corrcoef(one, other)[0, 1])


def _day(scores: np.ndarray, returns: np.ndarray, top: np.ndarray) -> dict[str, float]:
    place, true_place = ((pd.Series(values).rank().to_numpy() - 0.5) / len(values) for values in (scores, returns))
    best = np.argsort(-returns, kind="stable")[: len(top)]
    discounts = 1 / np.log2(np.arange(len(top)) + 2)
    fifth = (place * QUANTILES).astype(int)
    return {
        "rank_ic": _correlation(place, true_place),
        "ic": _correlation(scores, returns),
        "ndcg": float(true_place[top] @ discounts / (true_place[best] @ discounts)),
        "accuracy": float(np.isin(top, best).mean()),
        "same_close": float(returns[top].mean()),
        **{
            f"quantile_{number + 1}": float(returns[fifth == number].mean() if number in fifth else returns.mean())
            for number in range(QUANTILES)
        },
    }


def daily_tallies(cases: pd.DataFrame, horizon: int, top: int, cost: float) -> pd.DataFrame:
    """One row an origin, from cases with `origin`, `column`, `score`, `return` and `traded`.

    The money is split in `horizon` parts, one of which is moved each day. `cost` is paid on each purchase and sale.
    """
    columns, scores, returns, traded = (cases[name].to_numpy() for name in ("column", "score", "return", "traded"))
    days: dict[object, dict[str, float]] = {}
    held: list[np.ndarray] = [np.array([])] * horizon
    for origin, rows in cases.groupby("origin").indices.items():
        chosen = np.argsort(-scores[rows], kind="stable")[:top]
        held.append(columns[rows][chosen])
        turnover = 1 - np.isin(held[-1], held[-1 - horizon]).mean()
        days[origin] = _day(scores[rows], returns[rows], chosen) | {
            "net": traded[rows][chosen].mean() - 2 * cost * turnover,
            "turnover": turnover,
            "market": traded[rows].mean(),
        }
    return pd.DataFrame.from_dict(days, "index").sort_index()


def _growth(returns: np.ndarray) -> np.ndarray:
    return np.asarray(np.log1p(returns.clip(-0.9999)))


def _drawdown(returns: np.ndarray, horizon: int) -> np.ndarray:
    """The deepest fall from a peak of each part of the money, averaged over the parts."""
    falls = []
    for part in range(min(horizon, returns.shape[-1])):
        wealth = _growth(returns[..., part::horizon]).cumsum(-1)
        falls.append(-np.expm1((wealth - np.maximum.accumulate(wealth.clip(0), -1)).min(-1)))
    return np.asarray(np.mean(falls, 0))


def ranking_metrics(tallies: Tallies, horizon: int) -> Metrics:
    """A return spans `horizon` days, so a year holds 252 / `horizon` of them."""
    periods = YEAR / horizon

    def ratio(name: str) -> np.ndarray:
        deviation = tallies[name].std(-1)
        return np.asarray(tallies[name].mean(-1) / np.where(deviation > 1e-12, deviation, np.nan))

    def annual(name: str) -> np.ndarray:
        return np.asarray(np.expm1(_growth(tallies[name]).mean(-1) * periods))

    return {
        "rank_ic": tallies["rank_ic"].mean(-1),
        "ic": tallies["ic"].mean(-1),
        "icir": ratio("ic"),
        "spread": (tallies[f"quantile_{QUANTILES}"] - tallies["quantile_1"]).mean(-1),
        "airr": annual("net"),
        "sharpe": ratio("net") * periods**0.5,
        "same_close_airr": annual("same_close"),
        "same_close_sharpe": ratio("same_close") * periods**0.5,
        "rank_icir": ratio("rank_ic"),
        "ndcg": tallies["ndcg"].mean(-1),
        "accuracy_at_k": tallies["accuracy"].mean(-1),
        "irr": tallies["net"].mean(-1),
        "drawdown": _drawdown(tallies["net"], horizon),
        "turnover": tallies["turnover"].mean(-1),
        "market_airr": annual("market"),
    }


def wealth(returns: pd.Series, horizon: int) -> pd.Series:
    """What one unit became: the mean of the parts, each compounding its own returns, by the origin of the latest."""
    part = np.arange(len(returns)) % horizon
    grown = (1 + returns).groupby(part).cumprod()
    return 1 + (grown - grown.groupby(part).shift(fill_value=1)).cumsum() / horizon

"""The news encoder: describe a stock's recent news, match it with earlier news, and recall how the market took that."""

import numpy as np
import pandas as pd
from scipy import sparse

from finloom.forecast.risk.history import History
from finloom.forecast.risk.outcomes import Floats, Numbers, windows

RECENT = 5  # trading days, each weighing half as much as the next
REACTION = 3  # trading days
REMEMBERED = 10_000  # days of a stock with news
SHARPNESS = 10.0  # a match whose cosine is 0.1 lower weighs 1/e as much
DOUBT = 3.0  # exact matches' worth of the belief that this news is like any other
TONES = np.array([-0.5, -0.15, 0.15, 0.5])
WIDTH = 4


def _terms(history: History) -> pd.DataFrame:
    """What was said of each `company`, and when: each text's tone, and each fact's relation, concept and status."""
    tone, facts = history.view.tone(), history.view.edges(bases=["text"])
    parts = [tone.assign(term=TONES.searchsorted(tone["sentiment"].fillna(0)).astype(str))]
    doubt = facts["status"].where(facts["status"].isin(["rumoured", "denied"]), "")
    for end in ("subject", "object"):
        parts.append(facts.assign(company=facts[f"{end}_id"], term=facts["relation"] + f" {end} " + doubt))
    figures = facts.assign(company=facts["subject_id"], term=facts["relation"] + " " + facts["object_id"] + " " + doubt)
    parts.append(figures[facts["object_type"] == "concept"])
    return pd.concat([part[["known_at", "company", "term"]] for part in parts])


def _reactions(daily: pd.DataFrame, day: Numbers, column: Numbers) -> Floats:
    """The next day's return and its size, and the log volatility of the next days, all against the stock's usual."""
    usual = daily.rolling(60, min_periods=10).std().to_numpy()[day, column]
    ahead = windows(daily.to_numpy(), day, column, range(1, REACTION + 1)) / np.fmax(usual, 1e-4)[:, None]
    found = [np.tanh(ahead[:, 0] / 2), np.log(np.abs(ahead[:, 0]) + 0.2), np.log(ahead.std(axis=1) + 0.1)]
    return np.where(np.isfinite(usual)[:, None], np.column_stack(found), np.nan)


def recalled(history: History, day: Numbers, column: Numbers) -> Floats:
    """For each case, how the reactions to like news differed from those to all news, and how much was alike.

    News counts from the first close at or after it, and a reaction once its days have passed. With no recent news or
    none to match, the row is NaN.
    """
    found, daily, terms = np.full((len(day), WIDTH), np.nan), history.daily, _terms(history)
    terms = terms.merge(history.securities[["company", "column"]], on="company")
    if terms.empty:
        return found
    stocks = daily.shape[1]
    cells = history.closes.searchsorted(pd.DatetimeIndex(terms["known_at"])) * stocks + terms["column"].to_numpy()
    codes, vocabulary = pd.factorize(terms["term"], sort=True)
    shape = (len(daily) + 1) * stocks, len(vocabulary)
    counts = sparse.csr_array((np.ones(len(cells)), (cells, codes)), shape).log1p()

    def described(cells: Numbers) -> sparse.csr_array:
        earlier = cells - stocks * np.arange(RECENT)[:, None]
        total, *rest = (counts[row.clip(0)] * (0.5**lag * (row >= 0))[:, None] for lag, row in enumerate(earlier))
        total = sum(rest, total)
        return sparse.csr_array(total / np.sqrt((total * total).sum(axis=1)).clip(1e-9)[:, None])

    past = np.unique(cells[cells < len(daily) * stocks])
    reactions = _reactions(daily, past // stocks, past % stocks)
    settled = np.isfinite(reactions).all(axis=1)
    past, reactions = past[settled], reactions[settled]
    memory, asked = described(past), described(day * stocks + column)
    has_news = asked.sum(axis=1) > 0
    for today in np.unique(day[has_news]):
        if end := int(np.searchsorted(past, (today - REACTION + 1) * stocks)):
            rows, known = np.flatnonzero(has_news & (day == today)), slice(max(0, end - REMEMBERED), end)
            weights = np.exp(SHARPNESS * ((memory[known] @ asked[rows].toarray().T).T - 1))
            alike = weights.sum(axis=1, keepdims=True)
            gaps = weights @ (reactions[known] - reactions[known].mean(axis=0)) / (alike + DOUBT)
            found[rows] = np.hstack([gaps, np.log(alike / len(reactions[known]))])
    return found

"""Reported figures as a table of concepts by periods."""

import re
from dataclasses import dataclass

import pandas as pd

from finloom.api.plain import Row
from finloom.schema.ontology import ontology
from finloom.web.page.wording import rows

PERIODS = 5
PER_SHARE = re.compile(r"(^|_)(eps|shares|per_share)(_|$)")
YEAR, SLACK = pd.Timedelta(days=365), pd.Timedelta(days=10)  # years of 52 and 53 weeks end on other days


@dataclass(frozen=True)
class Figures:
    """Each line is a concept with a cell or None for each period, the latest first. A cell has its yearly `change`."""

    periods: list[pd.Timestamp]
    lines: list[tuple[str, list[Row | None]]]
    lengths: list[int]
    months: int


def figures_table(figures: pd.DataFrame, months: int) -> Figures:
    """The latest word on each figure, for periods of about `months`, with the balances at their ends."""
    lengths = sorted(set(figures["months"].tolist()) - {0})
    months = min(lengths, key=lambda length: abs(length - months), default=0)
    figures = figures[figures["months"].isin([0, months])].sort_values("known_at", kind="stable")
    figures = figures.assign(period_end=pd.to_datetime(figures["period_end"]))
    periods = sorted(set(figures["period_end"][figures["months"] == months]), reverse=True)[:PERIODS]
    figures = figures[figures["period_end"] >= periods[-1] - YEAR - SLACK]
    cells = {(cell["concept"], cell["period_end"]): cell for cell in rows(figures)}
    ends = set(figures["period_end"])
    earlier = {end: next((other for other in ends if abs(end - YEAR - other) <= SLACK), None) for end in periods}
    for (concept, end), cell in cells.items():
        before = cells.get((concept, earlier.get(end)))
        is_comparable = before and before["value"] > 0 <= cell["value"] and before["currency"] == cell["currency"]
        # A split changes figures per share, and this table does not know of splits.
        cell["change"] = (
            cell["value"] / before["value"] - 1 if before and is_comparable and not PER_SHARE.search(concept) else None
        )
    held = {concept for concept, end in cells if end in periods}
    concepts = [
        *(concept for concept in ontology().concepts if concept in held),
        *sorted(held - {*ontology().concepts}),
    ]
    return Figures(periods, [(name, [cells.get((name, end)) for end in periods]) for name in concepts], lengths, months)

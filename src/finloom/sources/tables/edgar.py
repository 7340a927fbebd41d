"""The JSON of the SEC's companyfacts and submissions APIs, as rows of statements and of a company list."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from finloom.sources.tables.fundamentals import concepts

CURRENCY = re.compile(r"[A-Z]{3}")
# Money over a period that is not the sum of its parts.
NOT_A_SUM = re.compile("Average|Maximum|Minimum|PerShare|Price")


def _figures(company: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A filer's tag for a concept changes over the years, so the best is chosen in each filing and period."""
    periods = defaultdict(list)
    for tag, about in (item for tags in company["facts"].values() for item in tags.items()):
        # Some figures are also given in a second currency, for convenience.
        unit = max(about["units"], key=lambda unit: len(about["units"][unit]), default="")
        for figure in about["units"].get(unit, ()):
            periods[figure["filed"], figure.get("start"), figure["end"]].append((tag, unit, figure["val"]))
    for (filed, start, end), figures in periods.items():
        if end > filed:  # a cover page's count of shares, or a plan
            continue
        ids = concepts([tag for tag, _, _ in figures])
        for tag, unit, value in figures:
            is_money = bool(CURRENCY.fullmatch(unit))
            yield {
                "cik": company["cik"],
                "entity_name": company.get("entityName"),
                "period_start": start,
                "period_end": end,
                "months": None if start else "0",
                "published_at": filed,
                "concept": ids[tag],
                "value": value,
                "currency": unit[:3] if CURRENCY.match(unit) else None,
                "adds_up": "yes" if start and is_money and not NOT_A_SUM.search(tag) else None,
            }


def _listings(company: dict[str, Any]) -> Iterator[dict[str, Any]]:
    shared = {"cik": company["cik"], "fiscal_year_end": company.get("fiscalYearEnd")}
    for ticker in company.get("tickers") or [None]:
        yield {"ticker": ticker, "name": company["name"], "industry": company.get("sicDescription"), **shared}
        for former in company.get("formerNames") or []:
            yield {"ticker": ticker, "name": former["name"], **shared}


def rows(company: dict[str, Any]) -> Iterator[dict[str, Any]]:
    return _figures(company) if "facts" in company else _listings(company)

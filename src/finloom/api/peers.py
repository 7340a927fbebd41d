"""A company's peers, and the latest results of each."""

from collections.abc import Collection, Iterator
from datetime import timedelta
from functools import cached_property
from typing import Any

import pandas as pd

from finloom.api.notes import collected
from finloom.store.view import View

COLUMNS = [
    "ticker",
    "why",
    "known_at",
    "period_end",
    "months",
    "revenue",
    "revenue_change",
    "net_income",
    "eps",
    "eps_estimate",
    "move",
    "evidence",
]
RECENT = timedelta(days=135)  # a quarter, and the weeks that its report may take longer than the last
SAME_RELEASE = pd.Timedelta(days=5)
RESULTS = ("revenue", "net_income", "eps", "operating_income")
MOST = 8


class Peers:
    """Reads each table of the view once, for however many companies are asked about."""

    def __init__(self, view: View, moves: pd.DataFrame) -> None:
        self._view, self._moves, self._since = view, moves, view.instant - RECENT

    @cached_property
    def listed(self) -> pd.DataFrame:
        """Each company's latest `name`, `sector` and `industry`."""
        return self._view.companies().sort_values("known_at", na_position="first").groupby("company").last()

    @cached_property
    def _figures(self) -> pd.DataFrame:
        rows = self._view.fundamentals(concepts=["revenue", "net_income"])
        return rows.assign(period_end=pd.to_datetime(rows["period_end"])).sort_values("known_at", kind="stable")

    @cached_property
    def _releases(self) -> pd.DataFrame:
        rows = self._view.earnings()
        return rows[rows["eps"].notna() & (rows["released_at"] >= self._since)].sort_values("released_at")

    @cached_property
    def _reports(self) -> pd.DataFrame:
        """What texts say of results, for a peer with no table."""
        if not self._view.holds("sightings"):
            return pd.DataFrame(columns=["subject_id"])
        with collected():  # that there are none is no news to a brief
            facts = self._view.facts(basis="text", status="actual", since=self._since)
        return facts[facts["object"].isin(RESULTS) & (facts["figures"].map(len) > 0)]

    def _named(self, ids: Collection[str], facts: pd.DataFrame) -> Iterator[tuple[str, str, str]]:
        """Competitors that a text names, then the company's industry, or else its sector."""
        rivals = facts[(facts["relation"] == "competes_with") & (facts["status"] == "actual")]
        for end in ("subject", "object"):
            rows = rivals[[f"{end}_id", f"{end}_ticker"]].dropna().drop_duplicates()
            yield from ((company, ticker, "competitor") for company, ticker in rows.itertuples(index=False))
        for kind in ("industry", "sector"):
            own = self.listed.loc[self.listed.index.isin(ids), kind].dropna()
            alike = self.listed[self.listed[kind].isin(own) & ~self.listed.index.isin(ids)]
            if len(alike):
                yield from ((str(company), ticker, f"same {kind}") for company, ticker in alike["ticker"].items())
                return

    def _statement(self, company: str) -> dict[str, Any]:
        rows = self._figures[self._figures["company"] == company]
        if (recent := rows[rows["known_at"] >= self._since]).empty:
            return {}
        end = recent["period_end"].max()
        rows = rows[rows["months"] == recent.loc[recent["period_end"] == end, "months"].min()]
        now = rows[rows["period_end"] == end]
        earlier = rows[(end - rows["period_end"]).dt.days.between(350, 380) & (rows["concept"] == "revenue")]
        found = dict(zip(now["concept"], now["value"], strict=True))
        if "revenue" in found and len(earlier) and earlier["value"].iloc[-1] > 0:
            found["revenue_change"] = found["revenue"] / earlier["value"].iloc[-1] - 1
        return found | {"known_at": now["known_at"].max(), "period_end": end.date(), "months": now["months"].iloc[0]}

    def _results(self, company: str) -> dict[str, Any]:
        found = self._statement(company)
        for release in self._releases[self._releases["company"] == company].tail(1).to_dict("records"):
            gap = release["released_at"] - found.get("known_at", release["released_at"])
            # A statement is often dated long after its release, but a much later release is another quarter's.
            kept = found if gap <= SAME_RELEASE else {}
            figures = {"eps": release["eps"], "eps_estimate": release["eps_estimate"]}
            found = {"known_at": release["released_at"]} | kept | figures if gap > -10 * SAME_RELEASE else found
        if not found and len(said := self._reports[self._reports["subject_id"] == company]):
            found = {name: said[name].iloc[-1] for name in ("known_at", "evidence")}
        moves = self._moves[self._moves["company"] == company]
        if found and len(moves):
            gap = pd.Timestamp(self._view.market.day(found["known_at"])) - pd.Timestamp(moves["date"].iloc[-1])
            found["move"] = moves["move"].iloc[-1] if abs(gap) <= SAME_RELEASE else None
        return found

    def of(self, ids: Collection[str], facts: pd.DataFrame) -> tuple[pd.DataFrame, int]:
        """The peers with recent results, competitors and then the latest first; and how many peers there are."""
        peers: dict[str, dict[str, Any]] = {}
        for company, ticker, why in self._named(ids, facts):
            if company not in ids and company not in peers:
                peers[company] = {"ticker": ticker, "why": why} | self._results(company)
        rows = sorted(
            (row for row in peers.values() if "known_at" in row), key=lambda row: row["known_at"], reverse=True
        )
        rows.sort(key=lambda row: row["why"] != "competitor")
        return pd.DataFrame(rows[:MOST], columns=COLUMNS), len(peers)

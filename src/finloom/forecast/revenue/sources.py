"""All that the cases of one view are made from, and their features by group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from finloom.forecast.revenue import history, market, peers
from finloom.forecast.revenue.history import Features, Track
from finloom.forecast.revenue.questions import questions
from finloom.forecast.revenue.signals import SIGNALS
from finloom.forecast.revenue.statements import Floats, Statements, instants
from finloom.forecast.revenue.text import News
from finloom.store.view import View

LINES: dict[str, list[str]] = SIGNALS["lines"]


@dataclass(frozen=True)
class Context:
    """What a model gets as `cases.context`."""

    _sources: "Sources"
    instant: pd.Timestamp
    has_text: bool

    @cached_property
    def facts(self) -> pd.DataFrame:
        """The rows of `View.edges` with periods, `evidence`, `confidence` and `figures`; none without `events`."""
        facts = self._sources.facts
        return facts[(facts["known_at"] <= self.instant) & self.has_text]

    @property
    def memory(self) -> dict[Any, Any]:
        """Where built-in models share work between fits, such as a sentence's vector."""
        return self._sources.memory


class Sources:
    """Called with an instant and inputs, it gives the context."""

    def __init__(self, view: View, concept: str, months: int, ahead: int, *, early: bool = False) -> None:
        self.view = replace(view, dated_links=True, with_derived=False)
        self.statements = Statements.of(view, concept, months, [name for names in LINES.values() for name in names])
        self.ahead, self.now = ahead, min(view.instant, datetime.now(UTC))
        self.asked = asked = questions(self.statements, ahead, view.market.zone, self.now, early=early)
        self.track = Track(self.statements, *(asked[name].to_numpy() for name in ("code", "last", "at")))
        self.news = News(self.view, self.statements, asked)
        self.memory: dict[Any, Any] = {}

    def __call__(self, instant: pd.Timestamp, inputs: list[str]) -> Context:
        return Context(self, instant, "events" in inputs)

    @cached_property
    def facts(self) -> pd.DataFrame:
        edges = self.view.edges(periods=True)
        edges = edges[
            ~edges["status"].isin(["denied", "rumoured"]) & ~edges["relation"].isin(["in_sector", "member_of"])
        ]
        details = ["evidence", "confidence", "figures"]
        told = [self.view.facts(basis=basis) for basis in edges["basis"].unique()]
        if not told:
            return edges.assign(**dict.fromkeys(details))
        found = pd.concat(told).drop_duplicates(["fact_id", "known_at"]).set_index(["fact_id", "known_at"])
        return edges.join(found[details], on=["fact_id", "known_at"])

    @cached_property
    def own(self) -> Features:
        asked = self.asked
        features = history.own_features(self.track, (asked["slot"] - asked["last"]).to_numpy())
        if self.statements.months > 3:
            features |= history.quarter_features(self.statements, asked)
        for name, spellings in LINES.items():
            if name != self.statements.concept:
                features |= history.line_features(self.statements, asked, name, spellings)
        return features

    @property
    def expected(self) -> Floats:
        """The growth that the statements alone suggest."""
        return np.asarray(np.nan_to_num(self.own["seasonal"]))

    @cached_property
    def fields(self) -> list[peers.Field]:
        return list(peers.fields(self.statements, self.asked))

    @cached_property
    def economy(self) -> market.Economy:
        return market.Economy(self.view.series(), self.statements)

    @cached_property
    def _sectors(self) -> pd.DataFrame:
        lists = self.view.companies().dropna(subset="sector").sort_values(["known_at", "sector"])
        return lists.assign(at=instants(lists["known_at"]), code=self.statements.codes(lists["company"]))

    @cached_property
    def links(self) -> dict[str, pd.DataFrame]:
        return {kind: self.news.links(kind) for kind in SIGNALS["network"]}

    def circles(self, field: peers.Field, group: str) -> dict[str, peers.Circle]:
        if group == "peers":
            return peers.by_record(field)
        if group == "sector":
            return {"sector": peers.by_sector(field, self._sectors)}
        return {kind: peers.by_links(field, links) for kind, links in self.links.items()}

    def _by_origin(self, make: Callable[[peers.Field], Features]) -> Features:
        found: Features = {}
        for field in self.fields:
            for name, values in make(field).items():
                found.setdefault(name, np.full(len(self.asked), np.nan))[field.rows] = values
        return found

    def _group(self, group: str) -> Features:
        view, statements, asked = self.view, self.statements, self.asked
        makers: dict[str, Callable[[], Features]] = {
            "statements": lambda: self.own,
            "macro": lambda: self._by_origin(self.economy.features),
            "prices": lambda: market.price_features(view.prices(), statements, asked),
            "earnings": lambda: market.earnings_features(view.earnings(), statements, asked),
            "guidance": lambda: self.news.guidance(self.track, self.expected),
            "events": lambda: self.news.counts("events"),
            "tone": self.news.tone,
        }
        if group in makers:
            return makers[group]()
        return self._by_origin(lambda field: peers.features(field, self.circles(field, group)))

    def features(self, inputs: Sequence[str]) -> dict[str, pd.DataFrame]:
        """Rounded, since a sum over all companies changes in its last digit with those that report only later."""
        return {group: pd.DataFrame(self._group(group)).round(8) for group in inputs}

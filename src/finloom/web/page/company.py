"""What the page of a company, or of any other entity, shows."""

import os
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any

import pandas as pd

from finloom.api.plain import Row
from finloom.schema.errors import UsageError, check_choice
from finloom.schema.ontology import STATUSES, ontology
from finloom.web.page.figures import Figures, figures_table
from finloom.web.page.prices import EVENTS, PriceChart, price_chart
from finloom.web.page.tree import MUTUAL, Tree
from finloom.web.page.visit import Visit
from finloom.web.page.wording import rows

ROOM, MOST_ROOM, MOST_OPEN = 26, 416, 20
LISTED, MOST_LISTED = 25, 1600
STATED, MOVES = 6, ("reports", "increases", "decreases")
UNREPORTED = [f"concept:{name}" for name in ("share_price", "price_target", "market_value")]
STANDING = ontology().standing
SHOWN_STATUSES = (*STATUSES, "ended")


def _ties(claims: pd.DataFrame) -> "pd.Series[str]":
    """A mutual claim may be told from either end."""
    one, other = claims["subject_id"], claims["object_id"]
    in_order = (one < other) | ~claims["relation"].isin(MUTUAL)
    return one.where(in_order, other) + other.where(in_order, one) + claims["relation"]


def _keys(claims: pd.DataFrame) -> "pd.Series[str]":
    return _ties(claims) + claims["status"]


class Company:
    """Each panel's data. The library is asked for all of them at once, on threads."""

    def __init__(self, visit: Visit, words: str) -> None:
        self._visit, self._view, address = visit, visit.view, visit.address
        self.entity: Row = visit.ask("entity", words)
        self.id: str = self.entity["entity"]
        self.relations, self.statuses = tuple(address.all("relation")), tuple(address.all("status"))
        self.confidence = address.number("confidence", 0, 0, 1)
        self.room = int(address.number("edges", ROOM, 1, MOST_ROOM))
        self.listed = int(address.number("rows", LISTED, 1, MOST_LISTED))
        self.more_edges = 2 * self.room if 2 * self.room <= MOST_ROOM else None
        self.more_rows = 2 * self.listed if 2 * self.listed <= MOST_LISTED else None
        self.years = address.number("years", 5, 0.1, 200)
        self.months = int(address.number("months", 3, 1, 12))
        self.opened, self.edge = address.all("open"), address.all("edge")
        self.is_filtered = bool(self.relations or self.statuses or self.confidence)
        if len(self.opened) > MOST_OPEN:
            raise UsageError(f"At most {MOST_OPEN} nodes can be open at once. Close some, or go to one's own page.")
        if len(self.edge) not in (0, 3, 4):
            raise UsageError("An edge is given as its subject's id, its relation and its object's id.")
        for status in self.statuses:
            check_choice("status", status, SHOWN_STATUSES)
        by_period = self.entity["type"] != "concept"  # a concept's page draws who rose or fell in it, whenever
        least = {"min_confidence": self.confidence or None}
        ticker, of_texts = self.entity["ticker"], {"basis": "text", "newest_first": True, "limit": 400}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            ask = partial(pool.submit, visit.ask)
            self._ended = pool.submit(visit.ended)
            self._all = pool.submit(self._claims, self.id, by_period=by_period)
            self._related = self._all
            if self.relations:
                self._related = pool.submit(self._claims, self.id, by_period=by_period, relation=self.relations)
            self._prices = ask("prices", ticker) if ticker else None
            self._events = ask("facts", self.id, relation=tuple(EVENTS), **least) if ticker else None
            self._figures = ask("fundamentals", self.id) if ticker or self.id.startswith("cik:") else None
            self._stated = ask("facts", self.id, relation=MOVES, **of_texts, **least)

    def _claims(self, entity: str, **options: Any) -> pd.DataFrame:
        claims: pd.DataFrame = self._visit.ask("claims", entity, upheld=True, **options)
        # Leaving out single facts could leave out a denial, and bring a dead deal back.
        claims = claims[claims["confidence"].fillna(1) >= self.confidence]
        claims = self._with_names(claims)
        claims = claims.assign(is_new=self._visit.is_new(claims["first_seen"]) | self._has_changed(entity, claims))
        return self._with_endings(entity, claims)

    def _with_endings(self, entity: str, claims: pd.DataFrame) -> pd.DataFrame:
        """What the network says no longer holds gets the status `ended`, with when and by what."""
        ended = self._ended.result()
        ended = ended[(ended["subject_id"] == entity) | (ended["object_id"] == entity)]
        ended = ended.set_index(_ties(ended)).sort_values("changed_at")
        ended = ended[~ended.index.duplicated(keep="last")]
        found = ended.reindex(_ties(claims).where(claims["status"].isin(["actual", "planned"]))).set_axis(claims.index)
        return claims.assign(
            status=claims["status"].mask(found["changed_at"].notna(), "ended"),
            is_new=claims["is_new"] | self._visit.is_new(found["changed_at"]),
            ended_at=found["changed_at"],
            ended_by=found["evidence"].mask(found["because"] == "expired"),
        )

    def _of_status(self, claims: pd.DataFrame, unless_chosen: Collection[str] = SHOWN_STATUSES) -> pd.DataFrame:
        return claims[claims["status"].isin(self.statuses or unless_chosen)]

    def _with_names(self, claims: pd.DataFrame) -> pd.DataFrame:
        """Where the latest text has only a cashtag, a company list may have the name."""
        for end in ("subject", "object"):
            if (is_bare := claims[end] == claims[f"{end}_ticker"]).any():
                listed = self._visit.ask("companies").dropna(subset="name").drop_duplicates("company", keep="last")
                names = claims[f"{end}_id"][is_bare].map(listed.set_index("company")["name"]).dropna()
                claims = claims.assign(**{end: claims[end].mask(claims.index.isin(names.index), names)})
        return claims

    def _has_changed(self, entity: str, claims: pd.DataFrame) -> Any:
        """Which claims had another status before what is new, as a rumour that has since been denied."""
        retold = self._visit.is_new(claims["last_seen"]) & ~self._visit.is_new(claims["first_seen"])
        ties = claims[retold & (claims["object_type"] != "concept")]  # a figure that rises again is news each time
        if ties.empty:
            return retold
        relations = tuple(sorted(set(ties["relation"])))
        before = self._visit.ask_before(
            "claims", entity, upheld=True, relation=relations, concepts=False, by_period=False
        )
        return retold & ~claims.index.isin(ties.index[_keys(ties).isin(_keys(before))])

    def _drawable(self, claims: pd.DataFrame) -> pd.DataFrame:
        """Concepts would crowd out the rest, and have the timeline and the figures."""
        return claims[(claims["object_type"] != "concept") | (claims["object_id"] == self.id)]

    @cached_property
    def tree(self) -> Tree:
        def claims_of(entity: str) -> pd.DataFrame:
            if entity == self.id:
                claims = self._drawable(self._related.result())
            else:
                claims = self._claims(entity, concepts=False, by_period=False, relation=self.relations or None)
            return self._of_status(claims, STATUSES)  # what has ended is drawn only when it is asked for

        return Tree(self.entity, claims_of, self.opened, self.room)

    @property
    def relation_counts(self) -> dict[Any, int]:
        """Those that are drawn come first."""
        counts = self._all.result()["relation"].value_counts().to_dict()
        drawn = self._drawable(self._all.result())["relation"].value_counts().to_dict()
        return drawn | dict.fromkeys(self.relations, 0) | counts

    @property
    def status_counts(self) -> dict[str, int]:
        counts = self._all.result()["status"].value_counts()
        return {
            status: counts.get(status, 0) for status in SHOWN_STATUSES if status in counts or status in self.statuses
        }

    def timeline(self) -> tuple[list[Row], int]:
        """A tie that is only retold, as that a company makes its best-known product, stays at its first telling."""
        claims = self._of_status(self._related.result())
        is_retold = claims["relation"].isin(STANDING) & (claims["status"] == "actual") & ~claims["is_new"]
        dated = claims.assign(at=claims["first_seen"].where(is_retold, claims["last_seen"]))
        dated["at"] = dated["ended_at"].fillna(dated["at"])
        return rows(dated.sort_values("at", ascending=False, kind="stable").head(self.listed)), len(claims)

    def documents(self) -> tuple[list[Row], int]:
        documents = self._view.documents(self.id, newest_first=True, limit=self.listed)
        return rows(documents), documents.attrs["total"]

    def sources(self) -> tuple[list[Row], int]:
        """A fourth part of the edge is an instant: a claim about one period should not show those of later ones."""
        subject, relation, other, *until = self.edge
        view = self._view.as_of(until[0]) if until else self._view
        passages = view.passages(subject, relation, other, limit=self.listed)
        return rows(passages), passages.attrs["total"]

    def claim(self) -> Row | None:
        """The tie whose sources are shown. Its status need not be that of the latest of them."""
        subject, relation, other, *until = self.edge
        if until:
            return None
        if self.id in (subject, other):
            claims = self._all.result()
        else:
            claims = self._claims(subject, concepts=False, by_period=False, relation=(relation,))
        asked = pd.DataFrame([{"subject_id": subject, "relation": relation, "object_id": other}])
        return next(iter(rows(claims[_ties(claims).isin(_ties(asked))].head(1))), None)

    @cached_property
    def bars(self) -> pd.DataFrame:
        """A ticker that has passed to another company has that company's bars."""
        bars: pd.DataFrame = self._prices.result() if self._prices else pd.DataFrame({"company": []})
        return bars[bars["company"] == self.id]

    def chart(self) -> PriceChart:
        assert self._events
        facts, claims = self._events.result(), self._all.result()
        # The denial's own marker may be crowded out, so the deal's must not go on looking like one.
        denied = _keys(claims[(claims["status"] == "denied") & (claims["object_type"] != "concept")])
        is_off = facts["status"].isin(["actual", "planned"]) & _keys(facts.assign(status="denied")).isin(denied)
        facts = facts.assign(is_off=is_off, status=facts["status"].mask(is_off, "denied"))
        is_shown = facts["relation"].isin(self.relations or EVENTS) & facts["status"].isin(self.statuses or STATUSES)
        return price_chart(self.bars, facts[is_shown & ~facts["is_copy"]], self.years, self._visit.since)

    @cached_property
    def figures(self) -> Figures | None:
        if not self._figures or (figures := self._figures.result()).empty:
            return None
        return figures_table(figures, self.months)

    def stated_figures(self) -> list[Row]:
        """The latest figures that texts give for the entity's own concepts."""
        facts = self._stated.result()
        is_own = (facts["subject_id"] == self.id) & ~facts["object_id"].isin(UNREPORTED)
        return rows(facts[is_own & (facts["figures"].map(len) > 0) & ~facts["is_copy"]].head(STATED))

    @property
    def questions(self) -> dict[str, str]:
        """The tasks that the store has the rows for, each with its heading."""
        priced = {"ranking": "Next week's return", "risk": "Risk"} if len(self.bars) else {}
        stated = {"revenue": "Revenue"} if self.figures else {}
        return priced | stated | {"stance": "What posts and analyses say", "links": "Likely next links"}

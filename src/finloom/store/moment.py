"""The instant at which a store is read, and the sessions that see nothing later."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Self

from finloom.schema.clock import Market, When
from finloom.schema.ontology import ontology
from finloom.store.database import Database, literal
from finloom.store.session import Session
from finloom.store.source import Original, Source

END_OF_TIME = datetime(9000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Moment:
    """A store as of `instant`. `View` adds the tables that can be read from it.

    With `dated_links`, each row is linked to companies using only the texts known with it, so that one view can serve
    every earlier origin of a forecast. Without `with_derived`, the facts that follow from figures are not worked out.
    `source` gives what each query reads, such as a replica; by default, the store's file.
    """

    database: Database
    instant: datetime = END_OF_TIME
    with_backdated: bool = True
    dated_links: bool = False
    with_derived: bool = True
    source: Callable[[], Source] | None = None

    @property
    def market(self) -> Market:
        return self.database.market

    def as_of(self, when: When) -> Self:
        """An earlier view. A view never widens."""
        return replace(self, instant=min(self.instant, self.market.instant(when)))

    def whole(self) -> Self:
        """For saying what is known only later."""
        return replace(self, instant=END_OF_TIME)

    @property
    def variables(self) -> dict[str, Any]:
        """Those of the scripts in `sql/`."""
        known = ontology()
        return {
            "as_of": f"TIMESTAMPTZ {literal(self.instant)}",
            "zone": literal(self.market.zone),
            **{name: f"TIME {literal(getattr(self.market, name))}" for name in ("opens_at", "closes_at")},
            "with_backdated": self.with_backdated,
            "dated_links": self.dated_links,
            "with_history": self.dated_links,
            "wanted": "NULL::VARCHAR[]",
            "standing": known.standing,
            "events": [name for name, relation in known.relations.items() if relation.scenario != "network"],
            "mutual": known.mutual,
        }

    @contextmanager
    def session(self) -> Iterator[Session]:
        """For the other modules of the store."""
        source = self.source() if self.source else Original(self.database)
        with (
            source.lend(prepared=self.with_backdated and not self.dated_links) as workspace,
            closing(Session(workspace, self.market, self.variables, with_derived=self.with_derived)) as session,
        ):
            yield session

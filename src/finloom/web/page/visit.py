"""One request for a page: its address, the view at its date, and what counts as new there."""

from collections.abc import Hashable
from datetime import timedelta
from functools import lru_cache, partial
from typing import Any

from pandas import DataFrame

from finloom.api.notes import collected
from finloom.schema.errors import UsageError
from finloom.store.source import stamp
from finloom.web.explorer import Explorer
from finloom.web.page.address import Address

RECENT = timedelta(days=30)
REMEMBERED = 32


class Memory:
    """The latest answers of the library. A click changes one panel, and the others need not be asked for again."""

    def __init__(self, explorer: Explorer) -> None:
        self._database = explorer.store.database

        @lru_cache(maxsize=REMEMBERED)
        def answer(version: Hashable, as_of: str | None, call: str, /, *values: Hashable, **options: Hashable) -> Any:
            with collected():  # an empty panel says so in its own words
                return getattr(explorer.view(as_of), call)(*values, **options)

        @lru_cache(maxsize=REMEMBERED)
        def ended(version: Hashable, as_of: str | None) -> DataFrame:
            return explorer.network(as_of).ended()

        self._answer, self._ended = answer, ended

    def ask(self, as_of: str | None, call: str, /, *values: Hashable, **options: Hashable) -> Any:
        """What that method of the view gives. It is shared, so it must not be changed."""
        return self._answer(stamp(self._database), as_of, call, *values, **options)

    def ended(self, as_of: str | None) -> DataFrame:
        return self._ended(stamp(self._database), as_of)


class Visit:
    """`day` is the page's date, and what became known after the day `since` is new. An empty store has no days."""

    def __init__(self, explorer: Explorer, memory: Memory, address: Address) -> None:
        self.explorer, self.address, self.as_of = explorer, address, address.get("as_of")
        self.view, self.market = explorer.view(self.as_of), explorer.store.market
        self.ask, self.ended = partial(memory.ask, self.as_of), partial(memory.ended, self.as_of)
        self._memory = memory
        self.first, self.last = (end and self.market.day(end) for end in memory.ask(None, "span"))
        self.day = self.market.day(self.as_of) if self.as_of else self.last
        since = address.get("since")
        self.since = self.market.day(since) if since else self.day and self.day - RECENT
        if self.as_of and self.since and self.day and self.since > self.day:
            raise UsageError(f"since ({self.since}) is after as_of ({self.day}).")
        self._new_after = self.since and self.market.instant(self.since)

    def ask_before(self, call: str, /, *values: Hashable, **options: Hashable) -> Any:
        """As `ask`, but of the view that has nothing new."""
        return self._memory.ask(
            min(self._new_after or self.view.instant, self.view.instant).isoformat(), call, *values, **options
        )

    def is_new(self, known_at: Any) -> Any:
        """Of an instant, or of a column of them."""
        return known_at > (self._new_after or self.view.instant)

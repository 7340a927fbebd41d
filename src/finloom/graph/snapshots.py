"""A series of networks, each as it was known on its own date."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from finloom.graph.export.objects import Numbering
from finloom.graph.network import Network
from finloom.schema.clock import When
from finloom.schema.errors import UsageError
from finloom.store.view import View

if TYPE_CHECKING:
    import networkx


class Snapshots:
    """Each network is built when it is reached, from a view of its own, so that not even its links look ahead."""

    def __init__(self, view: View, dates: Iterable[When], cumulative: bool, options: dict[str, Any]) -> None:
        self._view, self._cumulative, self._options = view, cumulative, options
        if isinstance(dates, str):
            raise UsageError(f"Give a list of dates, not {dates!r}.")
        given = list(dates)
        self.instants: list[datetime] = [view.market.instant(date) for date in given]
        for place, (earlier, later) in enumerate(pairwise(self.instants)):
            if later <= earlier:
                raise UsageError(f"The dates must rise, but {given[place + 1]} follows {given[place]}.")

    def __len__(self) -> int:
        return len(self.instants)

    def __iter__(self) -> Iterator[Network]:
        for before, instant in zip([None, *self.instants], self.instants, strict=False):
            window: dict[str, Any] = (
                {} if self._cumulative or before is None else {"since": before + timedelta(microseconds=1)}
            )
            yield Network(self._view.as_of(instant), **self._options | window)

    def to_networkx(self) -> "list[networkx.MultiDiGraph[str]]":
        return [network.to_networkx() for network in self]

    def to_pyg(self) -> list[Any]:
        """An entity, relation or type keeps its number through the series, and new ones are numbered after the old."""
        numbering = Numbering()
        return [numbering.to_pyg(network.contents) for network in self]

"""The public view: the store's, with the analyses that are built on it."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from finloom.schema.clock import When
from finloom.schema.errors import UsageError
from finloom.store import view

if TYPE_CHECKING:
    from finloom.graph.network import Network
    from finloom.graph.snapshots import Snapshots


class View(view.View):
    """The rows with `known_at <= instant`. Tables come as pandas DataFrames, with times in UTC."""

    def __repr__(self) -> str:
        when = f" as of {self.instant:%Y-%m-%d %H:%M} UTC" if self.instant < view.END_OF_TIME else ""
        return f"<{type(self).__name__} of {self.database.name}{when}>"

    def _repr_html_(self) -> str:
        from finloom.report.notebook import view_display

        return view_display(self)

    def as_of(self, when: When) -> "View":
        """What was known at `when`; a view never widens. A bare date is the end of that day in the market's zone."""
        return View(**vars(super().as_of(when)))

    def network(
        self,
        *,
        planned: bool = False,
        through: Collection[str] = (),
        relations: Collection[str] = (),
        since: When | None = None,
    ) -> "Network":
        """The edges that hold in this view; see `Network`. Keep it: it takes a while to build, and answers quickly."""
        from finloom.graph.network import Network

        return Network(self, planned=planned, through=through, relations=relations, since=since)

    def snapshots(self, dates: Iterable[When], *, cumulative: bool = True, **options: Any) -> "Snapshots":
        """The network at each date, with the options of `network`.

        Unless `cumulative`, each but the first has only the edges that were stated after the date before it.
        """
        from finloom.graph.snapshots import Snapshots

        return Snapshots(self, dates, cumulative, options)

    def export(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        facts: bool = False,
        overwrite: bool = False,
        **options: Any,
    ) -> list[Path]:
        """Write the network, with the options of `network`, or else all `facts` as stated. Returns the files.

        `format` is parquet, csv, graphml, neo4j or rdf, and by default follows from the end of the name.
        """
        from finloom.graph.export.contents import of_facts
        from finloom.graph.export.files import saver

        if facts and any(options.values()):
            raise UsageError("--facts exports every fact, and takes none of the options that choose edges.")
        save = saver(path, format, self, overwrite)
        return save(of_facts(self) if facts else self.network(**options).contents)

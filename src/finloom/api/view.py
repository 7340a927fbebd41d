"""The public view: the store's, with the analyses that are built on it."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from finloom.schema.clock import When
from finloom.schema.errors import UsageError
from finloom.store import browsing, view
from finloom.store.moment import END_OF_TIME
from finloom.store.questions import Page, fact_tests

if TYPE_CHECKING:
    from pandas import DataFrame

    from finloom.api.brief import Brief
    from finloom.api.calls import Call
    from finloom.graph.network import Network
    from finloom.graph.snapshots import Snapshots


class View(view.View):
    """The rows with `known_at <= instant`. Tables come as pandas DataFrames, with times in UTC."""

    def __repr__(self) -> str:
        when = f" as of {self.instant:%Y-%m-%d %H:%M} UTC" if self.instant < END_OF_TIME else ""
        return f"<{type(self).__name__} of {self.database.name}{when}>"

    def _repr_html_(self) -> str:
        from finloom.report.notebook import view_display

        return view_display(self)

    def as_of(self, when: When) -> "View":
        """What was known at `when`; a view never widens. A bare date is the end of that day in the market's zone."""
        return View(**vars(super().as_of(when)))

    def search(self, words: str = "", *, limit: int = 20, offset: int = 0) -> "DataFrame":
        """Entities with this ticker, or with a word of a name that starts so. No words give the companies.

        `mentions` counts the uses of the names that match, and the most come first. `attrs["total"]` counts all pages.
        """
        return browsing.search(self, words, Page(limit, offset))

    def entity(self, words: str) -> dict[str, Any]:
        """The id, name, type, ticker and sector of what a ticker, name or id means. If nothing, raises `NotFound`."""
        return browsing.entity(self, words)

    def span(self) -> tuple[datetime | None, datetime | None]:
        """When the first and the last row became known."""
        return browsing.span(self)

    def claims(
        self,
        entity: str | None = None,
        *,
        relation: str | Collection[str] | None = None,
        status: str | Collection[str] | None = None,
        stated: str | None = None,
        basis: str | None = None,
        min_confidence: float | None = None,
        since: When | None = None,
        concepts: bool = True,
        by_period: bool = True,
        upheld: bool = False,
        order: str = "newest",
        limit: int | None = None,
        offset: int = 0,
    ) -> "DataFrame":
        """`facts` with their repeats grouped, each with `first_seen`, `sources`, and the latest status and sentence.

        With `upheld`, a rumour or a forecast displaces a firmer status only when more texts have given it since.
        `status` tests the one shown, so a deal that was called off is not among the planned; `stated` groups only the
        facts of one status. Without `by_period`, the revenues of all periods are one claim. `order` is `newest`, or
        `sources` for the best supported first.
        """
        tests = fact_tests(
            self, relation=relation, status=stated, basis=basis, min_confidence=min_confidence, concepts=concepts
        )
        page = Page(limit, offset)
        source = replace(self, with_derived=self.with_derived and concepts)  # all that is derived is about a concept
        return browsing.claims(
            source, entity, tests, status, since, by_period=by_period, upheld=upheld, order=order, page=page
        )

    def passages(
        self, subject_id: str, relation: str, object_id: str, *, limit: int | None = None, offset: int = 0
    ) -> "DataFrame":
        """The facts behind a claim, newest first, each with the text `before` and `after` its `evidence`.

        `highlights` has the role, start and end of the subject, the object and each figure in the evidence.
        """
        return browsing.passages(self, subject_id, relation, object_id, Page(limit, offset))

    def consensus(
        self, asset: str | None = None, *, since: When | None = None, patterns: str | os.PathLike[str] | None = None
    ) -> "DataFrame":
        """How long or short each day's posts and analyses were on each asset, by a model trained before that day."""
        from finloom.forecast.stance.consensus import consensus
        from finloom.forecast.stance.patterns import load_patterns

        start = None if since is None else self.market.instant(since, start_of_day=True)
        return consensus(self, load_patterns(patterns), asset, start)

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

    def call(
        self, entity: str, *, text_id: int | None = None, previous: str | os.PathLike[str] | None = None, **options: Any
    ) -> "Call":
        """Analyse a company's latest call, or the one of `calls()` with that id; see `finloom.analyse_call`."""
        from finloom.api.calls import analyse_stored

        return analyse_stored(self, entity, text_id, previous, **options)

    def brief(self, entity: str, **options: Any) -> "Brief":
        """One page on a company: its last guidance, the facts since, its peers' results, past moves and the risk."""
        return self.briefs(entity, **options)[0]

    def briefs(
        self, *entities: str, risk: bool = True, event: When | None = None, release_time: str | None = None
    ) -> "list[Brief]":
        """A `brief` for each, quicker than one at a time. `event` and `release_time` schedule a release."""
        from finloom.api.brief import briefs

        return briefs(self, entities, risk, event=event, release_time=release_time)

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

"""The JSON API. Each route is one library call, and its rows have the fields of `--format json`."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pandas import DataFrame

from finloom.api.notes import collected
from finloom.api.view import View
from finloom.store.questions import note_empty
from finloom.web import parameters as p
from finloom.web.answers import answer, nodes_of, page, paged
from finloom.web.explorer import ticker_of

# A report runs its own charts, but as a stranger to this server.
REPORT_POLICY = "sandbox allow-scripts allow-downloads; frame-ancestors 'self'"
SLOW: dict[int | str, dict[str, Any]] = {202: {"description": "It is being worked out. Ask again."}}

router = APIRouter(prefix="/api")


def _or_why(what: str, view: View, ask: Callable[[View], DataFrame]) -> DataFrame:
    if (frame := ask(view)).empty:
        note_empty(view, what, len(ask(view.whole())))
    return frame


@router.get("/search")
def search(view: p.Dated, q: p.Words = "", limit: p.Limit = 20, offset: p.Offset = 0) -> Response:
    """Entities with this ticker, or with a word of a name that starts so. With no words, the most named companies."""
    return page(lambda: view.search(q, limit=limit, offset=offset), limit, offset)


@router.get("/entity")
def entity(view: p.Dated, entity: p.Entity) -> Response:
    """The id, name, type, ticker and sector of an entity, and how often it had been named."""
    return answer(view.entity(entity))


@router.get("/facts")
def facts(
    view: p.Dated,
    entity: p.AnyEntity = None,
    relation: p.Relations = None,
    status: p.Statuses = None,
    basis: p.Basis = None,
    min_confidence: p.Confidence = None,
    since: p.Since = None,
    newest_first: p.NewestFirst = False,
    limit: p.Limit = 100,
    offset: p.Offset = 0,
) -> Response:
    """One row for each time that a fact was stated, oldest first."""
    return page(
        lambda: view.facts(
            entity,
            relation=relation,
            status=status,
            basis=basis,
            min_confidence=min_confidence,
            since=since,
            newest_first=newest_first,
            limit=limit,
            offset=offset,
        ),
        limit,
        offset,
    )


@router.get("/timeline")
def timeline(
    view: p.Dated,
    entity: p.Entity,
    relation: p.Relations = None,
    status: p.Statuses = None,
    min_confidence: p.Confidence = None,
    concepts: p.Concepts = True,
    since: p.Since = None,
    upheld: Annotated[bool, Query(description="As on the page, one rumour does not displace a firmer status.")] = False,
    order: Annotated[str, Query(description="newest, or sources for the best supported first.")] = "newest",
    limit: p.Limit = 100,
    offset: p.Offset = 0,
) -> Response:
    """An entity's facts with their repeats grouped: when each was first seen, its sources and its latest status."""
    return page(
        lambda: view.claims(
            entity,
            relation=relation,
            status=status,
            min_confidence=min_confidence,
            concepts=concepts,
            since=since,
            upheld=upheld,
            order=order,
            limit=limit,
            offset=offset,
        ),
        limit,
        offset,
    )


@router.get("/network")
def network(
    view: p.Dated,
    entity: p.Entity,
    relation: p.Relations = None,
    status: p.Statuses = None,
    min_confidence: p.Confidence = None,
    concepts: p.Concepts = False,
    since: p.Since = None,
    limit: p.Limit = 40,
    offset: p.Offset = 0,
) -> Response:
    """An entity's best supported claims as `edges`, and their ends as `nodes`."""
    filters: dict[str, Any] = {"relation": relation, "status": status, "min_confidence": min_confidence, "since": since}
    ask = partial(view.claims, entity, concepts=concepts, by_period=False, order="sources", limit=limit, offset=offset)
    found = paged(lambda: ask(**filters), limit, offset)
    edges = found.pop("rows")
    return answer(found | {"nodes": nodes_of(edges), "edges": edges})


@router.get("/sources")
def sources(
    view: p.Dated, subject_id: p.End, relation: str, object_id: p.End, limit: p.Limit = 20, offset: p.Offset = 0
) -> Response:
    """The facts behind an edge, newest first, with the offsets of subject, object and figures in `evidence`."""
    return page(lambda: view.passages(subject_id, relation, object_id, limit=limit, offset=offset), limit, offset)


@router.get("/documents")
def documents(
    view: p.Dated,
    entity: p.AnyEntity = None,
    search: p.Words = "",
    text_id: p.TextId = None,
    since: p.Since = None,
    newest_first: p.NewestFirst = False,
    limit: p.Limit = 20,
    offset: p.Offset = 0,
) -> Response:
    """Documents that mention an entity or are tagged with it, and that hold every word of `search`."""
    return page(
        lambda: view.documents(
            entity, search=search, text_id=text_id, since=since, newest_first=newest_first, limit=limit, offset=offset
        ),
        limit,
        offset,
    )


@router.get("/prices")
def prices(view: p.Dated, entity: p.Entity, limit: p.Limit = 1000, offset: p.Offset = 0) -> Response:
    """A company's daily bars, oldest first."""
    ticker = ticker_of(view, entity) or entity
    return page(lambda: _or_why("prices", view, lambda known: known.prices(ticker)), limit, offset)


@router.get("/fundamentals")
def fundamentals(
    view: p.Dated,
    entity: p.Entity,
    concept: Annotated[list[str] | None, Query(description="Only this concept, such as revenue.")] = None,
    limit: p.Limit = 1000,
    offset: p.Offset = 0,
) -> Response:
    """The figures of a company's statements. A restatement is a further row."""
    return page(lambda: view.fundamentals(entity, concept, limit=limit, offset=offset), limit, offset)


@router.get("/forecasts/{task}", responses=SLOW)
def forecasts(
    explorer: p.Served,
    task: str,
    entity: p.AnyEntity = None,
    as_of: p.AsOf = None,
    limit: p.Limit = 100,
    offset: p.Offset = 0,
) -> Response:
    """A task's forecasts with their reasons, as `finloom forecast TASK ENTITY` gives them."""
    return page(lambda: explorer.forecast(task, entity, as_of), limit, offset)


@router.get("/calls")
def calls(view: p.Dated, entity: p.AnyEntity = None, limit: p.Limit = 100, offset: p.Offset = 0) -> Response:
    """Earnings calls, oldest first, without their text."""
    if entity is not None:
        ticker_of(view, entity)
    return page(lambda: _or_why("calls", view, lambda known: known.calls(entity)), limit, offset)


@router.get("/call", responses=SLOW)
def call(explorer: p.Served, entity: p.Entity, text_id: p.TextId = None, as_of: p.AsOf = None) -> Response:
    """The analysis of a company's latest call, or of the one with this `text_id`, as `finloom call` gives it."""
    return answer(explorer.call(entity, text_id, as_of))


@router.get("/paths", responses=SLOW)
def paths(
    explorer: p.Served,
    one: p.Entity,
    other: p.Entity,
    as_of: p.AsOf = None,
    hops: Annotated[int, Query(description="The most edges in a path.")] = 4,
    count: Annotated[int, Query(description="The most paths.")] = 10,
    planned: Annotated[bool, Query(description="Use planned edges too.")] = False,
    through: Annotated[list[str] | None, Query(description="Allow this kind of hub, such as place.")] = None,
) -> Response:
    """A row for each step of the shortest paths between two entities, over the edges that hold."""
    return page(
        lambda: explorer.paths(one, other, as_of, hops=hops, count=count, planned=planned, through=through or ()),
        p.MOST_ROWS,
        0,
    )


@router.post("/extract")
def extract(explorer: p.Served, paste: p.Paste) -> Response:
    """The mentions and facts of a text, as `finloom extract` gives them. Nothing is stored."""
    return answer(explorer.read(paste.text, paste.published_at))


@router.get("/info", responses=SLOW)
def info(explorer: p.Served, as_of: p.AsOf = None) -> Response:
    """What the store holds, the dates that had to be assumed, and what looks wrong."""
    with collected() as notes:
        return answer(explorer.info(as_of) | {"notes": notes})


@router.get("/span")
def span(view: p.Dated) -> Response:
    """When the first and the last row became known."""
    return answer(dict(zip(("first", "last"), view.span(), strict=True)))


@router.get("/reports")
def reports(explorer: p.Served, limit: p.Limit = 100, offset: p.Offset = 0) -> Response:
    """The reports saved in the server's folder of reports, newest first."""
    return page(lambda: DataFrame(explorer.reports()), limit, offset)


@router.get("/reports/{report_id}", response_class=Response, responses={200: {"content": {"text/html": {}}}})
def report(explorer: p.Served, report_id: str) -> Response:
    """A saved report, as HTML."""
    return Response(explorer.report(report_id), 200, {"Content-Security-Policy": REPORT_POLICY}, "text/html")

"""Ask a view for a page of the rows about an entity. An empty answer says why it is empty."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from finloom.schema.clock import When
from finloom.schema.errors import UsageError, check_choice
from finloom.schema.ontology import STATUSES, ontology
from finloom.store.frames import as_frame, with_periods
from finloom.store.lookup import find_entities, nearest_names
from finloom.store.queries import ABOUT, FACTS, NO_CONCEPT, Question

if TYPE_CHECKING:
    from pandas import DataFrame

    from finloom.store.view import View

log = logging.getLogger("finloom")

STORED = {"documents": "sightings", "fundamentals": "fundamentals"}
BASES = ("text", "table", "derived")


class Test:
    """A condition in SQL, with a value for each `?` in it."""

    def __init__(self, condition: str, *values: Any) -> None:
        self.condition, self.values = condition, values


@dataclass(frozen=True)
class Page:
    limit: int | None = None
    offset: int = 0

    def __post_init__(self) -> None:
        for name, value in (("limit", self.limit or 0), ("offset", self.offset)):
            if not isinstance(value, int) or not 0 <= value < 2**40:
                raise UsageError(f"{name} must be a whole number from 0, not {value!r}.")


def fact_tests(
    view: "View", *, min_confidence: float | None = None, concepts: bool = True, **chosen: str | Collection[str] | None
) -> list[Test]:
    """`chosen` has one value or several for any of relation, status and basis."""
    tests = [] if min_confidence is None else [Test("confidence >= ?", min_confidence)]
    tests += [Test(NO_CONCEPT)] * (not concepts)
    for column, given in chosen.items():
        values = [given] if isinstance(given, str) else list(given or ())
        choices: Collection[str] = {"relation": ontology().relations, "status": STATUSES, "basis": BASES}[column]
        for value in values:
            check_choice(column, value, view.relations() if column == "relation" and value not in choices else choices)
        if values:
            tests.append(Test(f"{column} IN ({', '.join('?' * len(values))})", *values))
    return tests


def no_such_name(view: "View", words: str) -> str:
    """The nearest names are those of the view: a later one would tell of what was yet to come."""
    with view.session() as session:
        nearest = nearest_names(session, words)
    return f"Nothing in the store is called {words!r}." + (f" Nearest: {nearest}." if nearest else "")


def why_unknown(view: "View", words: str) -> str:
    with view.whole().session() as session:
        if view != view.whole() and find_entities(session, words):
            return f"{words!r} is known only after {view.instant:%Y-%m-%d %H:%M} UTC."
    return no_such_name(view, words)


def note_empty(view: "View", what: str, later: int) -> None:
    if later:
        log.warning(f"No {what} were known by {view.instant:%Y-%m-%d %H:%M} UTC; {later:,} are known only later.")
    else:
        log.warning(f"No {what} match.")


def ask(
    view: "View",
    question: Question,
    entity: str | None,
    since: When | None,
    tests: Sequence[Test],
    page: Page,
    afterwards: Sequence[Test] = (),
) -> "DataFrame":
    """`afterwards` fills the second gap of a question that groups.

    A page's `attrs` has the `total` of all pages, the ids of the `entities` that were meant and, if the store never
    names one, why it is `unknown`.
    """
    tests = [Test("true" if entity is None else ABOUT[question.what]), *tests]
    if since is not None:
        tests.append(Test("known_at >= ?", view.market.instant(since, start_of_day=True)))
    conditions = [" AND ".join(test.condition for test in part) or "true" for part in (tests, afterwards)]
    values = [value for test in (*tests, *afterwards) for value in test.values]

    attrs: dict[str, Any] = {}

    def run(view: "View", *, with_rows: bool) -> tuple[pa.Table, int, bool, bool]:
        with view.session() as session:
            ids = [] if entity is None else find_entities(session, entity)
            is_known = entity is None or bool(ids)
            attrs.setdefault("entities", ids)
            if entity is not None and "dated_edges" in question.rows:
                session.keep("dated_facts")
            rows = session.table(question.query(conditions, page.limit, page.offset), values) if with_rows else None
            if rows is None or (not len(rows) and (page.offset or page.limit == 0)):
                is_of_facts = rows is None and question.what == "facts" and not afterwards  # not of their groups
                total = session.column((FACTS if is_of_facts else question).count(conditions), values)[0]
            else:
                total = rows["total"][0].as_py() if len(rows) and page != Page() else len(rows)
            return rows, total, is_known, not is_known or session.has_rows(STORED.get(question.what, "meta"))

    rows, total, is_known, may_have_more = run(view, with_rows=True)
    attrs["total"] = total
    if not total:
        what, whole = question.what, view.whole()
        later, is_known = run(whole, with_rows=False)[1:3] if may_have_more and view != whole else (0, is_known)
        if later or is_known or entity is None:
            note_empty(view, what, later)
        else:
            log.warning(attrs.setdefault("unknown", no_such_name(view, entity)))
    if page == Page():
        return as_frame(with_periods(rows))
    frame = as_frame(with_periods(rows.drop_columns("total")))
    frame.attrs.update(attrs)
    return frame

"""Documents with what a model of stance needs: their labels, their tags and the reader's tone."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from finloom.store.database import literal
from finloom.store.frames import as_frame
from finloom.store.view import View

if TYPE_CHECKING:
    from pandas import DataFrame

# Unlike `documents`, this keeps apart the rows of one text and time that have ids of their own.
REPORTS = """
    WITH chosen AS MATERIALIZED (
        SELECT known_at, id, text_id, min({label}) AS label, list_sort(list_distinct(list(ticker))) AS tickers
        FROM sightings WHERE {test} GROUP BY known_at, id, text_id
    )
    SELECT known_at, id, text_id, text, label, tickers, tone
    FROM chosen JOIN stored.texts USING (text_id) LEFT JOIN (
        SELECT text_id, round(avg(sentiment::DECIMAL(3, 2)), 4) AS tone
        FROM stored.mentions SEMI JOIN chosen USING (text_id) GROUP BY text_id
    ) USING (text_id)
    ORDER BY known_at, id, text_id
"""
LABEL = "if(lower(label) IN ('null', 'nan', 'n/a', '#n/a', '-'), NULL, label)"
OPINION = "coalesce(genre, '') NOT IN ('news', 'filing', 'call', 'release')"


def _reports(view: View, test: str) -> "DataFrame":
    with view.session() as session:
        return as_frame(session.table(REPORTS.format(label=LABEL, test=test)))


def labelled_reports(view: View) -> "DataFrame":
    return _reports(view, f"{LABEL} IS NOT NULL")


def opinions(view: View, from_first_of: Sequence[str] = ()) -> "DataFrame":
    """All but news, filings and calls; given labels, only from the first analysis or document with one of them on."""
    if not from_first_of:
        return _reports(view, OPINION)
    opens = f"genre = 'analysis' OR lower(label) IN ({', '.join(map(literal, from_first_of))})"
    return _reports(
        view, f"{OPINION} AND known_at >= (SELECT min(known_at) FROM sightings WHERE {OPINION} AND ({opens}))"
    )

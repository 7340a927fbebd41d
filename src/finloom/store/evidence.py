"""The sentences behind a forecast."""

from datetime import datetime
from typing import TYPE_CHECKING

from finloom.store import queries
from finloom.store.frames import as_frame
from finloom.store.view import View

if TYPE_CHECKING:
    from pandas import DataFrame

TONED = """
    SELECT known_at, entity AS company, sentiment, start, text
    FROM mentions JOIN stored.texts USING (text_id)
    WHERE known_at >= ? AND ticker IS NOT NULL AND sentiment != 0 ORDER BY known_at, text_id, start
"""


def toned_mentions(view: View, since: datetime) -> "DataFrame":
    """Each mention of a listed company with a sentiment, and where it starts in its text."""
    with view.session() as session:
        return as_frame(session.table(TONED, [since]))


def recent_facts_and_ties(view: View, since: datetime) -> "DataFrame":
    """The facts about a listed company since then, and those between two at any time. Copies are left out."""
    listed = "(subject_ticker IS NOT NULL)::INTEGER + (object_ticker IS NOT NULL)::INTEGER"
    with view.session() as session:
        query = queries.FACTS.query([f"NOT is_copy AND {listed} >= if(known_at >= ?, 1, 2)"])
        return as_frame(session.table(query, [since]))

"""The facts of every date, turned into numbers once, so that the network of any date is quick to build."""

import numpy as np
import pandas as pd

from finloom.graph.entities import Entities
from finloom.graph.facts import Facts
from finloom.graph.standing import as_facts, read_facts
from finloom.graph.wordings import Wordings
from finloom.store import network as stored
from finloom.store.view import View


class Archive:
    """It has each version of each fact of a prepared replica, and knows nothing of time: a view says which it holds."""

    def __init__(self, view: View) -> None:
        table = stored.all_versions(view)
        table = table.filter(~pd.Index(table["version"].to_numpy()).duplicated())
        facts = as_facts(view, table)
        # In this order, the facts of an edge lie together already.
        order = np.lexsort((facts.recency, facts.claim))
        self._facts, _ = facts.take(order, table["holds_until"].take(order))
        self._versions = pd.Index(table["version"].to_numpy()[order])
        self._wordings = Wordings.of(self._facts)

    def read(self, view: View, concepts: bool) -> tuple[Facts, Entities]:
        """As `read_facts`, which is left with concepts, and with dates at which a ready-made fact linked otherwise."""
        if concepts:
            return read_facts(view, concepts)
        held, listed = stored.versions_held(view)
        rows = self._versions.get_indexer(pd.Index(held["version"].to_numpy()))
        if (rows < 0).any():
            return read_facts(view, concepts)
        order = np.argsort(rows)
        rows = rows[order]
        facts, nodes = self._facts.take(rows, held["holds_until"].take(order))
        ends = np.r_[rows, rows + len(self._facts)]
        return facts, Entities(facts.entities, Wordings(*(each.take(ends, nodes) for each in self._wordings)), listed)

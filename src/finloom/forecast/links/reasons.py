"""The facts that speak for a link: those between its ends, or else the strongest short path that joins them."""

from itertools import pairwise

import numpy as np
import pandas as pd

from finloom.forecast.links.counts import Counts, rows_of, scaled, shares
from finloom.forecast.links.history import History

THROUGH_A_HUB = 1e-3  # two firms that one broker rates, or that one outlet names, have little in common


class Reasons:
    """They are read off the graph and not off the model, so they serve every model alike."""

    def __init__(self, history: History, entities: pd.DataFrame, zone: str) -> None:
        self._zone = zone
        self._history, self._names, self._counts = history, entities["name"].to_numpy(), Counts(history)
        self._walk = scaled(shares(self._counts.neighbours()), np.where(entities["hub"].isna(), 1, THROUGH_A_HUB))
        self._answers = shares(self._counts.answers())
        self._edges = np.concatenate([history.triples, history.triples[:, ::-1]]).T.copy()

    def _fact(self, near: int | None, far: int, relation: int) -> int | None:
        """The latest fact that joins the two, with the directed `relation` if there is one such."""
        start, kind, end = self._edges
        rows = np.flatnonzero(end == far)
        rows = rows if near is None else rows[start[rows] == near]
        backward, facts = np.divmod(rows, len(self._history.triples))
        is_mutual = self._history.relations["symmetric"].iloc[relation // 2]
        fits = (kind[rows] == relation // 2) & ((backward == relation % 2) | is_mutual)
        chosen = facts[fits] if fits.any() or near is None else facts
        return int(chosen.max()) if len(chosen) else None

    def _route(self, subject: int, relation: int, target: int) -> list[int]:
        """The likeliest walk of two hops, or of three that ends with the relation."""
        counts, first = self._counts, self._walk[[subject]]
        through = first.toarray()[0] * self._walk[:, [target]].toarray()[:, 0]
        if through.any():
            return [subject, int(through.argmax()), target]
        roles = np.flatnonzero((counts.role_relation == relation) & (self._answers[:, [target]].toarray()[:, 0] > 0))
        peers = counts.role_entity[roles]
        walks = (self._walk[first.indices][:, peers] * first.data[:, None]).tocoo()
        if not walks.nnz:
            return []
        # A peer that has an object in common with the subject, by this very relation, says more than any other.
        own = rows_of(self._answers, counts.roles.find(counts.role_key(np.array([subject]), np.array([relation]))))
        is_shared = (
            own.toarray()[0, first.indices[walks.row]] * self._answers[roles[walks.col], first.indices[walks.row]]
        )
        best = np.lexsort((walks.data, is_shared > 0))[-1]
        return [subject, int(first.indices[walks.row[best]]), int(peers[walks.col[best]]), target]

    def _told(self, fact: int) -> str:
        subject, _, target = self._history.triples[fact]
        row = self._history.facts.iloc[fact]
        relation = row["relation"] + " (planned)" * (row["status"] == "planned")
        return f"{self._names[subject]} {relation} {self._names[target]}"

    def of(self, subject: int, relation: int, target: int) -> dict[str, str]:
        """`path` in words, and the `evidence` for each of its facts."""
        route = []
        if subject >= 0:
            is_direct = self._fact(subject, target, relation) is not None
            route = [subject, target] if is_direct else self._route(subject, relation, target)
        found = [self._fact(near, far, relation) for near, far in pairwise(route or [None, target]) if far is not None]
        facts = [fact for fact in found if fact is not None]
        path = "; ".join(map(self._told, facts))
        if not route:
            path = f"No path, but as with others: {path}" if path else "No path"
        said = self._history.facts.iloc[facts].fillna({"evidence": "", "source": "no source"})
        sentences = [
            f"{evidence} ({source}, {known_at.tz_convert(self._zone):%Y-%m-%d})".strip()
            for evidence, source, known_at in said[["evidence", "source", "known_at"]].itertuples(index=False)
        ]
        return {"path": path, "evidence": " | ".join(sentences)}

"""The entities of a network, and which of them a user's words name."""

import logging
import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from finloom.graph.facts import Ints, Mask, is_in
from finloom.graph.wordings import Wordings
from finloom.schema.errors import InputError
from finloom.schema.names import legal_forms, name_key, ticker_key

log = logging.getLogger("finloom")

MOST_SHOWN, MANY = 8, 200
NOBODY: Ints = np.empty(0, np.int64)
# What `name_key` drops or adds inside a name.
IGNORED = r"\.com\b|['’]s\b|\b(class|series|cl) [a-c]\b|[^\pL\pN]"


def _squeezed(names: pa.Array) -> pa.Array:
    """A name's key, squeezed, is part of the squeezed name. So keys need only be worked out for those few names."""
    lower = pc.replace_substring(pc.utf8_lower(pc.utf8_normalize(names, "NFKD")), "ß", "ss")
    return pc.replace_substring(pc.replace_substring_regex(lower, IGNORED, ""), "and", "")


def singular(key: str) -> str:
    return re.sub(r"(?<=ss|ch|sh|\wx)es\b|(?<=\w[^\Ws])s\b", "", re.sub(r"(?<=\w\w)ies\b", "y", key))


class Entities:
    """`ids`, `names`, `types` and `tickers` have a row for each node. `listed` has tickers' latest holders."""

    def __init__(self, ids: pa.Array, wordings: Wordings, listed: pa.Table) -> None:
        self.ids, self._wordings = ids, wordings
        listed = listed.combine_chunks()
        current = listed.take(pc.index_in(ids, listed["company"].combine_chunks()))
        self.names = pc.coalesce(current["name"], wordings.names.commonest(len(ids)), ids).combine_chunks()
        self.tickers = pc.coalesce(current["ticker"], wordings.tickers.commonest(len(ids))).combine_chunks()
        self.types, self._listed = wordings.types.commonest(len(ids)), listed

    @cached_property
    def _listed_nodes(self) -> pa.ChunkedArray:
        return pc.index_in(self._listed["company"], self.ids).cast(pa.int64())

    @cached_property
    def _holders(self) -> dict[str, int | None]:
        return dict(zip(self._listed["ticker"].to_pylist(), self._listed_nodes.to_pylist(), strict=True))

    @cached_property
    def _spellings(self) -> pa.Table:
        names, listed = self._wordings.names, self._listed["name"].combine_chunks()
        columns = ["node", "word", "squeezed"]
        own = pa.table([names.node, names.words(), names.words(_squeezed)], columns)
        given = pa.table([self._listed_nodes, listed, _squeezed(listed)], columns)
        return pa.concat_tables([own, given.drop_null()]).combine_chunks()

    def __len__(self) -> int:
        return len(self.ids)

    def with_ids(self, ids: Sequence[str]) -> Ints:
        return np.flatnonzero(is_in(self.ids, ids))

    def of_type(self, kind: str) -> Mask:
        return is_in(self.types, [kind])

    def may_be(self, kind: str | None) -> Mask:
        """Those of the type and those of none; all, if no type is asked for."""
        if kind is None:
            return np.ones(len(self), bool)
        return is_in(self.types.fill_null(kind), [kind])

    def _containing(self, key: str, *, only: bool = False) -> list[tuple[int, str, str | None]]:
        """The node, spelling and type of at least every name with the key in it, or `only` that and a legal form."""
        squeezed = _squeezed(pa.array([key]))[0].as_py()
        places = pc.indices_nonzero(pc.match_substring(self._spellings["squeezed"], squeezed))
        if only and len(places) > MANY:
            forms = "|".join(_squeezed(pa.array(legal_forms())).to_pylist())
            places = places.filter(
                pc.match_substring_regex(self._spellings["squeezed"].take(places), f"^(the)?{squeezed}({forms})*$")
            )
        rows = self._spellings.take(places)
        columns = (rows["node"], rows["word"], self.types.take(rows["node"]))
        return list(zip(*(column.to_pylist() for column in columns), strict=True))

    def by_ticker(self, words: str) -> Ints:
        """A ticker means its latest holder."""
        if (ticker := ticker_key(words)) in self._holders:
            return NOBODY if self._holders[ticker] is None else np.array([self._holders[ticker]])
        return np.flatnonzero(is_in(self.tickers, [ticker]))

    def by_name(self, words: str) -> Ints:
        """Of the entities of one type whose names differ only in case or legal form, one spelt exactly so is meant."""
        keys = {kind: name_key(words, kind) for kind in ("organization", "person")}
        found = [
            (node, name == words, kind or "organization")
            for node, name, kind in self._containing(keys["organization"], only=True)
            if name_key(name, form := "organization" if kind in ("organization", None) else "person") == keys[form]
        ]
        exact = {kind for _, is_exact, kind in found if is_exact}
        return np.unique(np.array([node for node, is_exact, kind in found if is_exact or kind not in exact], int))

    def with_words(self, words: str, kind: str | None = None) -> Ints:
        """Those whose names have these words in them, singular or plural."""
        key = singular(name_key(words, "product"))
        found = [
            node
            for node, name, own in self._containing(max(key.split(), key=len, default=key).removesuffix("y"))
            if kind in (None, own) and f" {key} " in f" {singular(name_key(name, 'product'))} "
        ]
        return np.unique(np.array(found, int))

    def find(self, words: str) -> Ints:
        """The words are tried as an id, a ticker and a name. As in the store, only capitals try the ticker first."""
        ways = [self.by_ticker, self.by_name][:: 1 if words == words.upper() or words.startswith("$") else -1]
        if ":" in words and len(found := self.with_ids([words])):
            return found
        return found if len(found := ways[0](words)) else ways[1](words)

    def choose(self, words: str, found: Ints, types: Sequence[str]) -> Ints:
        """One of those found, or none if there were none. The first of `types` that any of them has is preferred."""
        if len(found) < 2:
            return found
        kinds = self.types.take(found)
        best = next((found[fits] for kind in types if (fits := is_in(kinds, [kind])).any()), found)
        if len(best) > 1:
            raise InputError(f"{words!r} could be: {self.describe(best)}. Give the ticker or the id.")
        log.warning(f"Taking {words!r} for {self.describe(best)}, not {self.describe(np.setdiff1d(found, best))}.")
        return best

    def describe(self, nodes: Ints) -> str:
        uses = np.bincount(self._wordings.names.node, self._wordings.names.uses, len(self))
        shown = nodes[np.argsort(-uses[nodes], kind="stable")[:MOST_SHOWN]]
        rest = f"; and {len(nodes) - len(shown):,} more" if len(nodes) > len(shown) else ""
        return "; ".join(f"{self.names[node]} ({self.ids[node]})" for node in shown) + rest

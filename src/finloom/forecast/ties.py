"""When each lasting tie ended, by the rules of `graph/rules.toml`.

A network says what holds at one instant, and may change its mind about the past. A forecast needs each earlier day as
it was known then. So here a tie ends when the first fact against it is known, and returns only if it is said again.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import pandas as pd

from finloom.graph.rules import ENDINGS, KIN, RULES, TRADERS, Ending, Rule
from finloom.schema.ontology import ontology
from finloom.store.view import View

PAIR = ["subject_id", "object_id"]
CLAIM = ["relation", *PAIR]
RECALLED = pd.Timedelta(days=365)


def _reversed(facts: pd.DataFrame) -> pd.DataFrame:
    return facts.rename(columns=dict(zip(PAIR, PAIR[::-1], strict=True)))


def _both_ways(facts: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([facts, _reversed(facts)])


def _happened(facts: pd.DataFrame) -> pd.Series:
    """When a spell began or a done event took place, if that was before it became known."""
    is_event = (facts["holds"] == "instant") & (facts["status"] == "actual")
    day = facts["period_from"].where(facts["holds"] == "interval", facts["period_to"].where(is_event))
    stated = pd.to_datetime(day.astype("datetime64[us]"), utc=True)
    return facts["known_at"].mask(stated < facts["known_at"], stated)


def _next(ties: pd.DataFrame, enders: pd.DataFrame, keys: list[str], strict: bool = False) -> Iterator[pd.Series]:
    """When ties ended: one with a date of its own by what happened since, and any other by what was said since."""
    if enders.empty:
        return
    enders = enders.assign(ended_at=enders["known_at"]).sort_values("known_at")
    ties = ties[[*keys, "known_at", "at"]].reset_index(names="tie")
    is_dated = ties["at"] < ties["known_at"]
    news = enders.loc[~enders["is_recalled"]] if "is_recalled" in enders else enders
    if len(news) and len(undated := ties[~is_dated]):
        news = news[[*keys, "known_at", "ended_at"]]
        said = pd.merge_asof(undated, news, on="known_at", by=keys, direction="forward", allow_exact_matches=not strict)
        yield said.set_index("tie")["ended_at"]
    if is_dated.any():
        done = ties[is_dated].merge(enders[[*keys, "at", "ended_at"]], on=keys, suffixes=("", "_ender"))
        yield done.query("at_ender > at" if strict else "at_ender >= at").set_index("tie")["ended_at"]


def _takebacks(edges: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Denials, and rows that give an end, as of that end. Those of a mutual relation come both ways round."""
    closed = edges[edges["holds_until"].notna() & edges["status"].isin(["actual", "planned"])]
    closed = closed.assign(known_at=closed["known_at"].clip(lower=closed["holds_until"]), at=closed["holds_until"])
    denials, closings = (
        pd.concat([rows, _reversed(rows[rows["relation"].isin(ontology().mutual)])])
        for rows in (edges[edges["status"] == "denied"], closed)
    )
    return denials, closings


def _rivals(edges: pd.DataFrame, ties: pd.DataFrame, enders: pd.DataFrame, ending: Ending) -> pd.DataFrame:
    """The enders that put a stranger in the place of one end of a tie, each under that tie's pair."""
    rival, shared = PAIR[:: 1 if ending.match == "other subject" else -1]
    keys = [shared, *["predicate"] * ending.listed]
    enders = enders[[*keys, rival, "known_at", "at"]].rename(columns={rival: "stranger"})
    found = ties[[*keys, rival]].drop_duplicates().merge(enders, on=keys)
    kin = _both_ways(edges.loc[edges["relation"].isin(KIN) & (edges["status"] == "actual"), [*PAIR, "known_at"]])
    found = found.join(kin.groupby(PAIR)["known_at"].min().rename("kin_since"), on=[rival, "stranger"])
    # A takeover that is only being recalled says nothing of who holds the company now.
    found["is_recalled"] = found["known_at"] - found["at"] > RECALLED
    return found[(found[rival] != found["stranger"]) & ~(found["kin_since"] <= found["known_at"])]


class _Enders:
    """Facts by relation and status, less those whose sentence tells of only a part, such as a stake."""

    def __init__(self, view: View, edges: pd.DataFrame) -> None:
        self._view, self._edges = view, edges
        self._rows = edges.groupby(["relation", "status"]).indices

    @cached_property
    def _partial(self) -> pd.Series:
        patterns = {name: rule.partial for name, rule in RULES.items() if rule.partial}
        facts = replace(self._view, with_derived=False).facts(relation=patterns, status="actual")
        words = facts["evidence"].fillna("").str.replace(r"\s+", " ", regex=True)
        says_so = [
            bool(re.search(patterns[name], said, re.I)) for name, said in zip(facts["relation"], words, strict=True)
        ]
        return pd.Series(pd.concat([facts["fact_id"][says_so], *self._of_shares(facts)]))

    def _of_shares(self, facts: pd.DataFrame) -> Iterator[pd.Series]:
        """Texts' purchases of a listed company that was traded by then, and for which no plan had been announced."""
        stated = self._edges[self._edges["status"].isin(["actual", "planned"])]
        planned = stated[stated["status"] == "planned"].groupby(CLAIM)["known_at"].min().rename("planned_at")
        listed = facts[facts["object_ticker"].notna() & (facts["basis"] == "text")]
        for name, rule in RULES.items():
            if rule.traded:
                traders = stated[stated["relation"].isin(rule.traded)].sort_values("known_at").drop_duplicates(PAIR)
                since = traders.groupby("object_id").nth(TRADERS - 1).set_index("object_id")["known_at"]
                bought = (
                    listed[listed["relation"] == name]
                    .join(planned, on=CLAIM)
                    .join(since.rename("traded_at"), on="object_id")
                )
                yield bought["fact_id"][
                    (bought["traded_at"] <= bought["known_at"]) & ~(bought["planned_at"] <= bought["known_at"])
                ]

    def of(self, ending: Ending, ties: pd.DataFrame) -> pd.DataFrame:
        rows = self._edges.iloc[self._rows.get((ending.relation, ending.status), [])]
        rows = _reversed(rows) if ending.match == "reversed" else _both_ways(rows) if ending.match == "either" else rows
        shared = "subject_id" if ending.match == "other object" else "object_id"
        rows = rows[rows[shared].isin(ties[shared].unique())]
        return rows[~rows["fact_id"].isin(self._partial)] if len(rows) and RULES[ending.relation].partial else rows


def _ends(view: View, edges: pd.DataFrame) -> Iterator[pd.Series]:
    edges = edges.assign(at=_happened(edges))
    ties = edges[edges["holds"] != "instant"]
    yield ties["known_at"][ties["relation"].isin(ENDINGS) & (ties["status"] == "actual")]
    denials, closings = _takebacks(edges)
    yield from _next(ties, denials, CLAIM)
    yield from _next(ties[ties["holds_until"].isna()], closings, CLAIM)
    known = _Enders(view, edges)
    for relation, own in ties.groupby("relation"):
        for ending in RULES.get(str(relation), Rule()).ended_by:
            ended = own[(own["status"] == "actual") == (ending.only == "actual")] if ending.only else own
            enders = known.of(ending, ended)
            if ending.listed:
                ended, enders = (rows[rows["basis"] == "table"] for rows in (ended, enders))
            if ended.empty or enders.empty:
                continue
            if ending.match.startswith("other"):
                keys = [*PAIR, *["predicate"] * ending.listed]
                yield from _next(ended, _rivals(edges, ended, enders, ending), keys, strict=True)
            else:
                yield from _next(ended, enders, PAIR, ending.strict)


def edges_with_ends(view: View) -> pd.DataFrame:
    """`view.edges()`, with `holds_until` brought forward for each tie that a later fact ended."""
    edges = view.edges()
    ends = _ends(view, edges[edges["object_type"].ne("concept").fillna(True)])
    return edges.assign(holds_until=pd.concat([edges["holds_until"].dropna(), *ends]).groupby(level=0).min())

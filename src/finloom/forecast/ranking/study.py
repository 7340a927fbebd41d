"""An event study (MacKinlay, 1997): abnormal returns around facts of one kind."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import pandas as pd

from finloom.forecast.charts import Chart
from finloom.forecast.intervals import Estimate, Metrics, Tallies, estimates
from finloom.forecast.ranking import neighbours
from finloom.forecast.ranking.panel import Panel
from finloom.forecast.ranking.text_features import believed
from finloom.forecast.ranking.universe import LEAST_STOCKS, WARM_UP
from finloom.forecast.ties import edges_with_ends
from finloom.schema.errors import NotEnoughData, UsageError, check_choice
from finloom.schema.ontology import STATUSES, ontology
from finloom.store.view import View

ABOUT_THE_OBJECT = ("upgrades", "downgrades", "rates", "sues")
LEAST_EVENTS = 10  # days with an event, for an interval
LONGEST = 250


@dataclass(frozen=True)
class Question:
    """`side` is the end of the fact whose stock is followed or, with `neighbours`, whose neighbours are."""

    relation: str
    concept: str | None = None
    status: str | None = None
    side: str | None = None
    neighbours: str | None = None
    before: int = 5
    after: int = 20

    def __post_init__(self) -> None:
        for name, choices in (
            ("status", STATUSES),
            ("side", neighbours.ENDS),
            ("neighbours", [*neighbours.NEIGHBOURS, "sector"]),
        ):
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), choices)
        if not (1 <= self.before <= LONGEST and 1 <= self.after <= LONGEST):
            raise UsageError(f"--before and --after take 1 to {LONGEST} trading days.")

    @property
    def end(self) -> str:
        return self.side or ("object" if self.relation in ABOUT_THE_OBJECT else "subject")

    def __str__(self) -> str:
        whose = f"the {self.end}" + (f"'s {self.neighbours}" if self.neighbours else "")
        return (
            f"{' '.join(filter(None, [self.relation, self.concept, self.status and f'({self.status})']))}, for {whose}"
        )


@dataclass(frozen=True, repr=False, eq=False)
class EventStudy:
    question: Question
    table: pd.DataFrame
    """For each `day`: the mean `abnormal` return, and its `cumulative` sum with an interval from `low` to `high`."""
    events: pd.DataFrame
    """Each event and stock, with the `fact_id` and its abnormal return `before`, `on` and `after` its day."""
    findings: list[str]
    notes: list[str]

    @property
    def chart(self) -> Chart:
        names = {"cumulative": "abnormal return", "low": "abnormal return low", "high": "abnormal return high"}
        data = self.table.set_index("day")[list(names)].rename(columns=names)
        return Chart("Cumulative abnormal return", "line", data, "trading days from the event", percent=True)

    def summary(self) -> str:
        table = self.table.to_string(index=False, float_format="{:+.2%}".format, na_rep="")
        return "\n".join([f"Event study: {self.question}\n", table + "\n", *self.findings, *self.notes])

    def __repr__(self) -> str:
        return self.summary()


def _stocks(view: View, panel: Panel, edges: pd.DataFrame, events: pd.DataFrame, kind: str) -> pd.DataFrame:
    """The events with each `column` replaced by those of its neighbours, as known on the event's day."""
    if kind == "sector":
        companies, company = view.companies(), panel.securities["company"].to_numpy()
        broad, narrow = (neighbours.trades(panel, companies, trade, view.market.zone) for trade in neighbours.TRADES)
        peers = []
        for day, column in zip(events["day"], events["column"], strict=True):
            labels = (broad if broad[day, column] >= 0 else narrow)[day]
            peers.append(np.flatnonzero((labels == labels[column]) & (labels >= 0) & (company != company[column])))
        return (
            events.assign(column=pd.Series(peers, events.index, object))
            .explode("column")
            .dropna(subset="column")
            .astype({"column": int})
        )
    ties = (
        neighbours.links(panel, believed(edges), kind).groupby(["column", "peer", "until"], as_index=False)["day"].min()
    )
    tied = events.merge(ties, on="column", suffixes=("", "_tied")).query("day_tied <= day < until")
    return tied.assign(column=tied["peer"])


def _first_reports(events: pd.DataFrame, quiet: int) -> pd.DataFrame:
    """A stock's event counts only if none that counted came in the `quiet` days before it."""
    events = events.sort_values(["day", "known_at", "fact_id", "column"], ignore_index=True)
    last: dict[int, int] = {}
    kept = []
    for row, (day, column) in enumerate(zip(events["day"], events["column"], strict=True)):
        if column not in last or day > last[column] + quiet:
            last[column] = day
            kept.append(row)
    return events.iloc[kept]


def _abnormal(panel: Panel, day: np.ndarray, column: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Returns less beta times the other stocks' mean. Beta is from before the window, and shrunk a third toward 1."""
    returns = panel.returns.transform(np.expm1)
    others = returns.rsub(returns.sum(axis=1), axis=0).div(returns.count(axis=1) - 1, axis=0)
    moments = [(values * others).rolling(250, min_periods=WARM_UP).sum() for values in (returns, others)]
    beta = (moments[0] / moments[1].where(moments[1] > 0)).fillna(1).to_numpy()[
        day + offsets[0] - 1, column
    ] * 2 / 3 + 1 / 3
    window = day[:, None] + offsets, column[:, None]
    return np.asarray(np.nan_to_num(returns.to_numpy()[window] - beta[:, None] * others.to_numpy()[window]))


def _sentence(span: str, estimate: Estimate) -> str:
    low, high = estimate.interval
    if np.isnan(low):
        return f"{span}: {estimate.value:+.2%}."
    chance = "more than chance explains" if low > 0 or high < 0 else "which chance may explain"
    return f"{span}: {estimate.value:+.2%} (95% interval {low:+.2%} to {high:+.2%}), {chance}."


def study(view: View, question: Question, since: datetime | None) -> EventStudy:
    check_choice("relation", question.relation, view.relations())
    panel, edges = Panel.of(view.prices()), edges_with_ends(replace(view, dated_links=True))
    if len(panel.securities) < LEAST_STOCKS:
        raise NotEnoughData(f"A study needs {LEAST_STOCKS} stocks for a market; the store has {len(panel.securities)}.")
    facts = edges[edges["status"] == question.status] if question.status else believed(edges)
    facts = facts[facts["relation"] == question.relation]
    if question.concept:
        concepts = facts["object_id"][facts["object_type"] == "concept"].str.removeprefix("concept:")
        named = concepts[concepts.str.casefold().str.replace(" ", "_") == question.concept.casefold().replace(" ", "_")]
        if named.empty:
            commonest = ", ".join(concepts.value_counts().index[:12]) or "none"
            raise NotEnoughData(
                f"No fact is {question.relation} {question.concept}. Its commonest concepts: {commonest}."
            )
        facts = facts[facts["object_id"].isin("concept:" + named)]
    ends = neighbours.ENDS if question.side is None and _is_mutual(question.relation) else [question.end]
    events = pd.concat([panel.place(facts, f"{end}_id") for end in ends])[["known_at", "fact_id", "day", "column"]]
    if question.neighbours:
        own, events = events, _stocks(view, panel, edges, events, question.neighbours)
        if events.empty and not own.empty:
            raise NotEnoughData(
                f"No event to study ({question}): the store has {len(facts):,} such facts, but knew of no other stock "
                f"as the company's {question.neighbours} on the day of any. Ingest earlier ties or sectors."
            )
    events = _first_reports(events, question.after)
    events = events[events["day"].between(question.before + 1, len(panel.closes) - question.after - 1)]
    events = events[panel.returns.notna().to_numpy()[events["day"], events["column"]]]
    events = events if since is None else events[events["known_at"] >= since]
    if events.empty:
        raise NotEnoughData(
            f"No event to study ({question}): the store has {len(facts):,} such facts, and none in the period is of a "
            f"stock with prices from {question.before + 1} days before it to {question.after} after."
        )
    day, column = events["day"].to_numpy(), events["column"].to_numpy()
    offsets = np.arange(-question.before, question.after + 1)
    abnormal = _abnormal(panel, day, column, offsets)
    spans = {"before": offsets < 0, "on": offsets == 0, "after": offsets > 0}
    sums = pd.DataFrame(
        {name: abnormal[:, span].sum(1) for name, span in spans.items()}
        | {str(offset): values for offset, values in zip(offsets, abnormal.cumsum(1).T, strict=True)}
    )
    # Events come in clusters and their windows overlap, so whole stretches of the calendar are drawn.
    tallies = sums.assign(events=1).groupby(day).sum().reindex(range(day.min(), day.max() + 1), fill_value=0)
    block = len(offsets) if len(set(day)) >= LEAST_EVENTS else len(tallies)
    found = estimates(tallies, _means, block)
    rows = [(found[str(offset)].value, *found[str(offset)].interval) for offset in offsets]
    table = pd.DataFrame({"day": offsets, "abnormal": abnormal.mean(0)}).join(
        pd.DataFrame(rows, columns=["cumulative", "low", "high"])
    )
    findings = [
        f"{len(events):,} events of {len(set(column)):,} stocks, on {len(set(day)):,} days.",
        _sentence(f"The {question.before} days before", found["before"]),
        _sentence("Day 0, up to the first close at which the fact was known", found["on"]),
        _sentence(f"The {question.after} days after, which alone could be traded on", found["after"]),
    ]
    if np.isnan(found["on"].interval[0]):
        findings.append(
            f"An interval needs events on {LEAST_EVENTS} days, spread over {4 * len(offsets)} trading days."
        )
    listed = events[["known_at", "fact_id"]].assign(ticker=panel.ticker(day, column)).reset_index(drop=True)
    method = (
        "An abnormal return is a stock's return less its beta times the other stocks' mean. "
        f"Repeats within {question.after} days of an event are left out."
    )
    return EventStudy(question, table, listed.join(sums[list(spans)]), findings, [method, *view.assumptions()])


def _is_mutual(relation: str) -> bool:
    return getattr(ontology().relations.get(relation), "symmetric", False)


def _means(tallies: Tallies) -> Metrics:
    return {name: sums.sum(-1) / tallies["events"].sum(-1) for name, sums in tallies.items()}

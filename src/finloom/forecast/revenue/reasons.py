"""The facts behind a forecast, and how far each input moved it."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from finloom.forecast.protocols import Cases
from finloom.forecast.revenue.market import RETURN_DAYS, SQUEEZE
from finloom.forecast.revenue.signals import SIGNALS
from finloom.forecast.revenue.sources import LINES, Sources
from finloom.forecast.revenue.statements import Floats

LEAST_EFFECT = 0.0005
MOST_SENTENCES = 2  # for each input
SHARP_MOVE = 0.15  # in another line, since the period to beat
GROWTHS = {"seasonal": "The same stretch of earlier years would give", "so_far": "The quarters published since are"}
Told = Iterator[tuple[int, str]]


def effects(cases: Cases, predict: Callable[[Cases], Floats]) -> pd.DataFrame:
    """What each probability would lose if one input said nothing. This asks nothing of a model but `predict`."""
    whole = predict(cases)
    found = {group: whole - predict(cases.silenced(group)) for group in cases.groups if group != "statements"}
    return pd.DataFrame(found, cases.keys.index)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:g}"


class Teller:
    """Each method yields (case, sentence) for the cases `wanted`, which are positions among all of the sources'."""

    def __init__(self, sources: Sources, wanted: pd.Index) -> None:
        self._sources, self._wanted, self._statements = sources, wanted, sources.statements

    def _day(self, instant: pd.Timestamp) -> str:
        return f"{instant.tz_convert(self._sources.view.market.zone):%Y-%m-%d}"

    def _figure(self, concept: str, code: int, slot: int, at: int, against: int | None = None) -> str | None:
        """A figure as it stood, beside that of a year before or of the slot `against`."""
        line = self._statements.lines[concept]
        row, before = line.row(
            code, np.array([slot, slot - self._statements.per_year if against is None else against]), at
        )
        if row < 0:
            return None
        now = line.rows.iloc[row]
        whose = now["ticker"] if pd.notna(now["ticker"]) else now["company"]
        words = f"{self._day(now['known_at'])}: {whose}'s {concept} to {now['period_end']} was {_number(now['value'])}"
        if before < 0 or against == slot:
            return f"{words}."
        then = line.rows.iloc[before]
        if min(now["value"], then["value"]) > 0:
            return f"{words}, {now['value'] / then['value'] - 1:+.1%} on {then['period_end']}."
        return f"{words}, against {_number(then['value'])} to {then['period_end']}."

    def statements(self) -> Told:
        own, statements = self._sources.own, self._statements
        asked = self._sources.asked.loc[self._wanted, ["code", "slot", "last", "at"]]
        for case, code, slot, last, at in asked.itertuples():
            base = slot - statements.per_year
            if words := self._figure(statements.concept, code, last, at):
                yield case, words + " That is the figure to beat." * bool(base == last)
            if base < last and (words := self._figure(statements.concept, code, base, at, base)):
                yield case, f"{words} That is the figure to beat."
            for name, words in GROWTHS.items():
                if name in own and np.isfinite(own[name][case]) and self._sources.track.is_logarithm[case]:
                    yield case, f"{words} {np.expm1(own[name][case]):+.1%} on the year."
            for name in ("assets", "goodwill"):
                if name != statements.concept and abs(own[f"{name}_over_base"][case]) > SHARP_MOVE:
                    held = (self._figure(s, code, last, at, base) for s in LINES[name] if s in statements.lines)
                    yield case, next(filter(None, held), "")
                    break

    def peers(self, group: str) -> Told:
        """For each circle, the member whose figures weigh most."""
        for field in (field for field in self._sources.fields if np.isin(field.rows, self._wanted).any()):
            for kind, circle in self._sources.circles(field, group).items():
                pulls = circle.weights * (1 + 2 * field.newer) * np.abs(np.nan_to_num(field.surprise))
                for case, pull in zip(field.rows, pulls, strict=True):
                    if kind != "all" and case in self._wanted and pull[peer := int(pull.argmax())] > 0:
                        words = self._figure(self._statements.concept, peer, field.last[peer], field.at)
                        yield case, f"{words} ({'its growth has been alike' if kind == 'alike' else kind})"

    def macro(self) -> Told:
        economy = self._sources.economy
        for field in (field for field in self._sources.fields if np.isin(field.rows, self._wanted).any()):
            pulls = economy.pulls(field).abs().dropna(how="all")
            names = pulls.loc[pulls.index.isin(self._wanted)].idxmax(axis=1) if pulls.size else pd.Series()
            readings = {name: economy.reading(name, field.at) for name in names.unique()}
            for case, name in zip(names.index, names, strict=True):
                known_at, now, before = readings[name]
                move = f"{_number(now)}, from {_number(before)} a period earlier"
                yield case, f"{self._day(known_at)}: {name} stood at {move}."

    def prices(self, features: pd.DataFrame) -> Told:
        for case, row in zip(features.index, features[[f"return_{n}" for n in RETURN_DAYS]].to_numpy(), strict=True):
            # Too near to 1, a rounded feature no longer tells the return.
            if spans := [(span, value) for span, value in zip(RETURN_DAYS, row, strict=True) if abs(value) < 0.99999]:
                span, gain = spans[-1][0], np.expm1(np.arctanh(spans[-1][1]) / SQUEEZE)
                yield case, f"The stock returned {gain:+.0%} beyond the mean one in {span} days."

    def _sentences(self, rows: pd.DataFrame) -> Told:
        rows = rows[rows["case"].isin(self._wanted)].sort_values("at", ascending=False, kind="stable")
        if len(rows):
            facts = self._sources.view.facts(since=rows["known_at"].min()).groupby("fact_id")["evidence"].first()
            plain = rows["subject_id"] + " " + rows["relation"] + " " + rows["object_id"]
            words = rows["fact_id"].map(facts).fillna(plain)
            for case, known_at, sentence in zip(rows["case"], rows["known_at"], words, strict=True):
                yield case, f"{self._day(known_at)}: {sentence}"

    def text(self, group: str) -> Told:
        sources = self._sources
        if group == "guidance":
            yield from self._sentences(sources.news.guided(sources.track, sources.expected))
        counts = [sources.news.counted(name) for name, rule in SIGNALS["counts"].items() if rule["group"] == group]
        yield from self._sentences(pd.concat(counts))

    def told(self, group: str, features: pd.DataFrame) -> Told:
        if group in ("peers", "sector", "network"):
            return self.peers(group)
        if group in ("guidance", "events"):
            return self.text(group)
        if group == "prices":
            return self.prices(features)
        return self.statements() if group == "statements" else self.macro() if group == "macro" else iter(())


def explained(cases: Cases, predict: Callable[[Cases], Floats]) -> pd.DataFrame:
    """For each case, the lists `reasons` and `evidence`: the statements first, then the inputs by their effect."""
    assert isinstance(cases.context_at, Sources)
    teller, moved = Teller(cases.context_at, cases.keys.index), effects(cases, predict)
    sentences: dict[tuple[int, str], dict[str, None]] = defaultdict(dict)
    for group in cases.groups:
        for case, words in teller.told(group, cases.features):
            if words and (group == "statements" or len(sentences[case, group]) < MOST_SENTENCES):
                sentences[case, group][words] = None
    rows = []
    for case, (_, row) in zip(moved.index, moved.iterrows(), strict=True):
        ordered = row.sort_values(key=abs, ascending=False, kind="stable")
        counted = ordered[ordered.abs() >= LEAST_EFFECT]
        # A near-certain forecast moves little with anything, yet its guidance is still worth reading.
        groups = dict.fromkeys(["statements", *counted.index, *(["guidance"] * bool(row.get("guidance")))])
        evidence = [f"[{group}] {words}" for group in groups for words in sentences[case, str(group)]]
        rows.append(([f"{group} {effect:+.3f}" for group, effect in counted.items()], evidence))
    return pd.DataFrame(rows, moved.index, ["reasons", "evidence"])

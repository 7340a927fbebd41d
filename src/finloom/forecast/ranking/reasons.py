"""Why a stock scored as it did: the features that moved its score most, and the sentences behind them."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from finloom.forecast.protocols import Cases, Model
from finloom.forecast.ranking import neighbours, text_features
from finloom.forecast.ranking.hkge.history import Histories
from finloom.forecast.ranking.knowledge import Knowledge
from finloom.forecast.ranking.panel import Panel
from finloom.forecast.task import Task
from finloom.reader.sentences import split_sentences
from finloom.store.evidence import recent_facts_and_ties, toned_mentions

MOST_FEATURES, MOST_SENTENCES = 3, 2
RECENT = pd.Timedelta(days=90)


def effects(task: Task, model: Model, cases: Cases, scores: np.ndarray) -> pd.DataFrame:
    """What each score would lose if one feature stood at the day's median. This asks nothing of a model but `predict`.

    A model that has read the context is asked instead without one group of inputs at a time.
    """

    def effect(changed: Cases) -> np.ndarray:
        return np.asarray(scores - task.predict(model, changed)["score"].to_numpy())

    found, probe = {}, replace(cases)
    task.predict(model, probe)
    if "context" in vars(probe):
        found = {group: effect(cases.silenced(group)) for group in cases.groups}
    else:
        for name, values in cases.features.items():
            if values.nunique() > 1:
                usual = values.where(values.isna(), values.median())
                found[str(name)] = effect(replace(cases, features=cases.features.assign(**{str(name): usual})))
    return pd.DataFrame(found, range(len(cases)))


class Sources:
    """The weightiest sentence behind a feature of a stock, at the close of the panel's day `today`."""

    def __init__(self, knowledge: Knowledge, panel: Panel, today: int) -> None:
        self._knowledge, self._panel, self._today = knowledge, panel, today
        self._view, self._since = knowledge.view.as_of(panel.closes[today]), panel.closes[today] - RECENT
        self._links: dict[str, pd.DataFrame] = {}
        self._weighed: dict[str, dict[int, Any]] = {}

    @cached_property
    def _facts(self) -> pd.DataFrame:
        return text_features.believed(recent_facts_and_ties(self._view, self._since))

    @cached_property
    def _ties(self) -> pd.DataFrame:
        """The facts, each with the end that a later one gave it."""
        keys = ["fact_id", "known_at", "subject_id", "object_id"]
        return self._facts.drop(columns="holds_until").merge(self._knowledge.facts[[*keys, "holds_until"]], on=keys)

    @cached_property
    def _events(self) -> pd.DataFrame:
        return text_features.events(self._panel, self._facts[self._facts["known_at"] >= self._since])

    @cached_property
    def _mentions(self) -> pd.DataFrame:
        return self._panel.place(toned_mentions(self._view, self._since), "company")

    def _weigh(self, group: str, feature: str) -> pd.DataFrame:
        """The rows that went into a feature, each with its `weight` in it."""
        kind, _, days = feature.rpartition("_")
        if group in neighbours.NEIGHBOURS:
            if group not in self._links:
                self._links[group] = neighbours.links(self._panel, self._ties, group).query(f"until > {self._today}")
            rows = self._links[group]
            fared = self._panel.trailing(int(days) if days.isdigit() else 1).iloc[self._today]
            if days == "events":
                fared = self._events.groupby("column")["sign"].sum().reindex(fared.index, fill_value=0)
            return rows.assign(weight=(fared - fared.mean()).fillna(0).to_numpy()[rows["peer"]])
        if group == "tone":
            rows = self._mentions.rename(columns={"sentiment": "sign"})
        else:
            rows = self._events[(self._events["kind"] == kind) | (feature == group)]
        half_life = int(days) if days.isdigit() else 0.1 if days == "today" else text_features.HALF_LIVES[0]
        return rows.assign(weight=rows["sign"] * 0.5 ** ((self._today - rows["day"]) / half_life))

    def sentence(self, group: str, feature: str, column: int) -> str | None:
        if group not in ("events", "tone", *neighbours.NEIGHBOURS):
            return None
        if feature not in self._weighed:
            rows = self._weigh(group, feature)
            pull = rows["weight"] * np.sign(rows.groupby("column")["weight"].transform("sum"))
            best = rows.assign(pull=pull).sort_values(["pull", "known_at"]).drop_duplicates("column", keep="last")
            self._weighed[feature] = {row["column"]: row for row in best.to_dict("records")}
        if (row := self._weighed[feature].get(column)) is None:
            return None
        if group == "tone":
            spans = [(start, start + len(words)) for start, words in split_sentences(row["text"])]
            words = next((row["text"][start:end] for start, end in spans if end > row["start"]), row["text"])
        else:
            words = row["evidence"]
            words = f"{row['subject']} {row['relation']} {row['object']}" if pd.isna(words) else words
        return f"{row['known_at'].tz_convert(self._view.market.zone):%Y-%m-%d}: {words}"


def reasons(cases: Cases, moved: pd.DataFrame) -> pd.DataFrame:
    """For the cases of one origin and their rows of `moved`, the lists `reasons` and `evidence`."""
    histories = cases.context_at
    assert isinstance(histories, Histories)
    places = histories.places.loc[cases.keys.index]
    group_of = {feature: group for group, features in cases.groups.items() for feature in (group, *features)}
    sources, rows = Sources(histories.knowledge, histories.panel, places["day"].max()), []
    for (_, row), column in zip(moved.iterrows(), places["column"], strict=True):
        ordered = row[row.abs() > 1e-9].sort_values(key=abs, ascending=False, kind="stable")
        evidence: dict[str, str] = {}
        for name, effect in ordered.items():
            if len(evidence) < MOST_SENTENCES and (words := sources.sentence(group_of[str(name)], str(name), column)):
                evidence.setdefault(words, f"[{name} {effect:+.2g}] {words}")
        rows.append(([f"{n} {e:+.2g}" for n, e in ordered.head(MOST_FEATURES).items()], list(evidence.values())))
    return pd.DataFrame(rows, columns=["reasons", "evidence"])

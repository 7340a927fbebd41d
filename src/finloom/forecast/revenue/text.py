"""What texts and ready-made facts say of a company before an origin: guidance, results, deals and tone."""

from functools import cached_property

import numpy as np
import pandas as pd

from finloom.forecast.revenue.history import Features, Track, levels
from finloom.forecast.revenue.questions import DAY
from finloom.forecast.revenue.signals import SIGNALS
from finloom.forecast.revenue.statements import Floats, Ints, Statements, days, instants
from finloom.forecast.ties import edges_with_ends
from finloom.store.view import View

NEAR = 0.4  # in logs: a guided level further from the expected one is of a year, a segment or another currency
RECALLED = 0.04  # in logs: how near an estimate usually comes to its figure


def within(code: Ints, since: Ints, until: Ints, rows: pd.DataFrame) -> pd.DataFrame:
    """The `rows` (with `code` and `at`) of each company from `since` to `until`, with the position of its `case`."""
    rows = rows[rows["code"] >= 0].sort_values(["code", "at"], kind="stable")
    times = np.unique(rows["at"].to_numpy(np.int64))
    width = len(times) + 1
    keys = rows["code"].to_numpy() * width + np.searchsorted(times, rows["at"].to_numpy(np.int64))
    first = np.searchsorted(keys, code * width + np.searchsorted(times, since))
    counts = (np.searchsorted(keys, code * width + np.searchsorted(times, until, "right")) - first).clip(0)
    found = np.repeat(first - counts.cumsum() + counts, counts) + np.arange(counts.sum())
    return rows.take(found).assign(case=np.repeat(np.arange(len(code)), counts)).reset_index(drop=True)


class News:
    """`view` must link each row with only the texts known with it, and leave out the facts derived from figures."""

    def __init__(self, view: View, statements: Statements, asked: pd.DataFrame) -> None:
        self._view, self._statements, self._asked = view, statements, asked
        self._code, self._at = asked["code"].to_numpy(), asked["at"].to_numpy()
        # Guidance comes with the last results. What was foreseen before them is about the period that they settled.
        own = statements.own
        out = pd.to_datetime(own.known_at[own.first(self._code, asked["last"].to_numpy())], unit="us", utc=True)
        local = out.tz_convert(view.market.zone).tz_localize(None)
        self._since = np.maximum(
            instants(out - (local - local.normalize())), self._at - int((statements.length - 14) * DAY)
        )

    @cached_property
    def edges(self) -> pd.DataFrame:
        edges = edges_with_ends(self._view)
        return edges[~edges["status"].isin(["denied", "rumoured"])].assign(at=lambda rows: instants(rows["known_at"]))

    def _placed(self, rows: pd.DataFrame, company: str, span: int | None = None) -> pd.DataFrame:
        since = self._since if span is None else self._at - span * DAY
        return within(self._code, since, self._at, rows.assign(code=self._statements.codes(rows[company])))

    def _by_case(self, values: pd.Series) -> Floats:
        return values.reindex(range(len(self._code))).to_numpy(float)

    def counted(self, name: str) -> pd.DataFrame:
        """The facts behind one of the counts, each with its `case` and `sign`. A story counts once a day."""
        rule, edges, concept = SIGNALS["counts"][name], self.edges, self._statements.concept
        rows = edges[edges["relation"].isin(rule["signs"]) & edges["status"].isin(rule["status"])]
        if about := rule.get("about"):
            akin = [concept, *SIGNALS["akin"].get(concept, [])] * ("target" in about)
            rows = rows[rows["object_id"].isin([f"concept:{word}" for word in (*about, *akin)])]
        rows = rows.assign(day=rows["at"] // DAY, sign=rows["relation"].map(rule["signs"]).astype(float))
        rows = rows.drop_duplicates(["subject_id", "relation", "object_id", "day"])
        return self._placed(rows, f"{rule.get('end', 'subject')}_id", rule.get("days"))

    def counts(self, group: str) -> Features:
        """From -1 to 1, and nearer to zero for one or two facts."""
        features = {}
        for name in (name for name, rule in SIGNALS["counts"].items() if rule["group"] == group):
            signs = self.counted(name).groupby("case")["sign"]
            features[name] = self._by_case(signs.sum() / (signs.count() + 1))
        return features

    def mentioned(self) -> np.ndarray:
        """The cases whose company is the subject of a recent text's fact."""
        told = self.edges.loc[self.edges["relation"].ne("in_sector"), ["subject_id", "at", "relation"]]
        return np.isin(
            np.arange(len(self._code)), self._placed(told[told["relation"] != "member_of"], "subject_id").case
        )

    def guided(self, track: Track, expected: Floats) -> pd.DataFrame:
        """Levels foreseen for each case's period, as the `growth` on the year that they imply.

        Many texts name no period, or number it by a fiscal year that is unknown. Such a level is taken to be for the
        period now ending, unless it is close to the last figure: reports of results recall what had been expected.
        """
        statements, asked, target = self._statements, self._asked, f"concept:{self._statements.concept}"
        rows = self.edges[(self.edges["object_id"] == target) & (self.edges["status"] != "actual")]
        level = pd.Series(dtype=float)
        if (rows["basis"] == "text").any():
            facts = self._view.facts(target, basis="text").drop_duplicates("fact_id").set_index("fact_id")
            level = facts["figures"].map(
                lambda figures: next((f["value"] for f in figures if f["role"] == "level" and f["unit"] != "%"), np.nan)
            )
        rows = self._placed(rows.assign(level=rows["fact_id"].map(level).astype(float)), "subject_id")
        case, is_dated = rows["case"].to_numpy(), rows["period_to"].notna().to_numpy()
        first, last = (days(rows[name].where(is_dated, pd.Timestamp(0))) for name in ("period_from", "period_to"))
        end, steps = asked["end"].to_numpy()[case], (asked["slot"] - asked["last"]).to_numpy()
        is_ending = end - self._at[case] // DAY < statements.length
        foreseen = levels(rows["level"].to_numpy(), track.unit[case])
        growth = foreseen - track.level(track.year - steps)[case]
        is_new = is_ending & (np.abs(foreseen - track.level(0)[case]) > RECALLED)
        has_length = np.abs(last - first - statements.length) < 30
        fits = np.where(is_dated, has_length & (is_new | (np.abs(last - end) < 45)), is_new)
        fits &= np.abs(growth - expected[case]) < NEAR
        return rows.assign(growth=growth).take(np.flatnonzero(fits))

    def guidance(self, track: Track, expected: Floats) -> Features:
        growth = self._by_case(self.guided(track, expected).groupby("case")["growth"].median())
        levels = {"guided_growth": growth, "guided_change": growth - expected}
        return {name: np.tanh(values / track.swing) for name, values in levels.items()} | self.counts("guidance")

    def tone(self) -> Features:
        tone = self._view.tone()
        sentiments = self._placed(tone.assign(at=instants(tone["known_at"])), "company").groupby("case")["sentiment"]
        return {"tone": self._by_case(np.tanh(4 * sentiments.sum() / (sentiments.count() + 5)))}

    def links(self, kind: str) -> pd.DataFrame:
        """Each company's `peer` of this kind, from `at` to `until`."""
        codes = self._statements.codes
        parts: list[pd.DataFrame] = []
        for relation, end in SIGNALS["network"][kind]:
            rows = self.edges[(self.edges["relation"] == relation) & (self.edges["status"] == "actual")]
            other = "object" if end == "subject" else "subject"
            until = instants(rows["holds_until"].fillna(pd.Timestamp("2262", tz="UTC")))
            parts.append(rows.assign(code=codes(rows[f"{end}_id"]), peer=codes(rows[f"{other}_id"]), until=until))
        return pd.concat(parts).query("code >= 0 and peer >= 0 and code != peer")

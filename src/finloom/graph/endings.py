"""Which facts have been ended by later ones, under the rules of `rules.toml`."""

import numpy as np
import pyarrow.compute as pc

from finloom.graph.facts import NEVER, Facts, Ints, Mask, among, coded, count_distinct, firsts
from finloom.graph.rules import DEALS, KIN, RULES, TRADERS, Ending

HOLDS = -1


def _next(keys: Ints, times: Ints, their_keys: Ints, their_times: Ints, ties: Ints, strict: bool) -> tuple[Ints, Ints]:
    """The order of theirs by key, time and `ties`, and the place in it of the first that follows each, or -1."""
    order = np.lexsort((ties, their_times, their_keys))
    # Places among theirs let a key and a time share one number.
    sorted_keys, sorted_times, size = their_keys[order], np.sort(their_times), len(order) + 1
    mine = np.searchsorted(sorted_keys, keys) * size + np.searchsorted(
        sorted_times, times, "right" if strict else "left"
    )
    theirs = np.searchsorted(sorted_keys, sorted_keys) * size + np.searchsorted(sorted_times, their_times[order])
    return order, _within(np.searchsorted(theirs, mine), keys, sorted_keys)


def _within(places: Ints, keys: Ints, sorted_keys: Ints) -> Ints:
    return np.where(np.r_[sorted_keys, -1][places] == keys, places, -1)


class Endings:
    """The facts as they stand at `instant`. `cause` has the fact that first ended each: itself if it ran out.

    A spell that has yet to start counts as planned.
    """

    def __init__(self, facts: Facts, instant: int, today: int) -> None:
        self._facts = facts
        known, actual = facts.known <= instant, facts.has_status("actual")
        waiting = actual & (facts.starts > today) & (facts.starts != NEVER)
        self.status = {
            "actual": known & actual & ~waiting,
            "planned": known & (facts.has_status("planned") | waiting),
            "denied": known & facts.has_status("denied"),
        }
        self.stated = self.status["actual"] | self.status["planned"]
        self.cause = np.full(len(known), HOLDS)
        self._end_claims(self.stated, self.status["denied"])
        self._doubt_deals()
        # A sale or takeover that was taken back has ended nothing.
        self._stands = (self.cause == HOLDS) & ~(self.status["actual"] & (facts.partial | self._buys_shares()))
        self._end_claims(self.status["planned"], self.status["actual"] & (self.cause == HOLDS))
        self.expired = self.stated & (facts.until < today)
        self._expire(self.expired)
        of_relation = {name: np.flatnonzero(facts.relation == number) for number, name in enumerate(facts.relations)}
        for name, rule in RULES.items():
            for ending in rule.ended_by:
                if name in of_relation and ending.relation in of_relation:
                    self._apply(ending, of_relation[name], of_relation[ending.relation])

    def _record(self, rows: Ints, causes: Ints) -> None:
        known, before = self._facts.known, self.cause[rows]
        is_first = (before == HOLDS) | (known[causes] < known[before])
        self.cause[rows[is_first]] = causes[is_first]

    def _end(self, rows: Ints, keys: Ints, enders: Ints, their_keys: Ints, strict: bool, at: Ints) -> None:
        """A fact with a date of its own is ended by what happened since, and any other by what was said since."""
        facts = self._facts
        is_near = among(keys, their_keys)
        rows, keys = rows[is_near], keys[is_near]
        is_near = among(their_keys, keys)
        enders, their_keys = enders[is_near], their_keys[is_near]
        is_dated = facts.at[rows] < facts.known[rows]
        for part, times in ((is_dated, at[enders]), (~is_dated, np.maximum(at, facts.known)[enders])):
            if part.any():
                order, places = _next(
                    keys[part], facts.at[rows[part]], their_keys, times, facts.recency[enders], strict
                )
                self._record(rows[part][places >= 0], enders[order[places[places >= 0]]])

    def _end_claims(self, ended: Mask, by: Mask, at: Ints | None = None) -> None:
        rows, enders = np.flatnonzero(ended), np.flatnonzero(by)
        if len(enders):
            facts = self._facts
            self._end(rows, facts.claim[rows], enders, facts.claim[enders], False, facts.at if at is None else at)

    def _expire(self, expired: Mask) -> None:
        """A row that gives an end also closes the rows of that claim that gave none."""
        rows = np.flatnonzero(expired)
        self._record(rows, rows)
        self._end_claims(self.stated & (self._facts.until == NEVER), expired, self._facts.until)

    def _doubt_deals(self) -> None:
        """A headline's "A buys B" often tells of an agreement, as the stories that follow it show."""
        facts = self._facts
        deals = facts.of(DEALS)
        rows = np.flatnonzero(deals & self.stated & (self.cause == HOLDS) & facts.is_text)
        done = rows[self.status["actual"][rows]]
        done_at = np.full(facts.claim.max(initial=0) + 1, -NEVER)
        np.maximum.at(done_at, facts.claim[done], facts.known[done])
        later = rows[self.status["planned"][rows] & (facts.known[rows] > done_at[facts.claim[rows]])]
        texts = [count_distinct(facts.claim[each], facts.origin[each], len(done_at)) for each in (later, done)]
        later = later[np.lexsort((-facts.recency[later], facts.claim[later]))]
        doubted = done[(texts[0] > texts[1])[facts.claim[done]]]
        self._record(doubted, later[np.searchsorted(facts.claim[later], facts.claim[doubted])])

    def _buys_shares(self) -> Mask:
        """A headline's "Fund buys Apple" is no takeover, and has not bought out all who hold Apple."""
        facts, found = self._facts, np.zeros(len(self._facts), bool)
        listed = np.flatnonzero(self.stated & facts.object_has_ticker)
        for name, rule in RULES.items():
            if rule.traded:
                trades, rows = (listed[facts.of(relations, listed)] for relations in (rule.traded, [name]))
                traders = np.bincount(
                    np.unique(facts.pairs(trades)) % len(facts.entities), minlength=len(facts.entities)
                )
                is_announced = among(facts.claim[rows], facts.claim[rows[self.status["planned"][rows]]])
                found[rows] = facts.is_text[rows] & (traders[facts.object[rows]] >= TRADERS) & ~is_announced
        return found

    def _apply(self, ending: Ending, rows: Ints, enders: Ints) -> None:
        facts = self._facts
        rows = rows[(self.status[ending.only] if ending.only else self.stated)[rows]]
        enders = enders[self.status[ending.status][enders] & self._stands[enders]]
        if ending.listed:
            rows, enders = rows[facts.is_listed[rows]], enders[facts.is_listed[enders]]
        if not len(enders):
            return
        if ending.match.startswith("other"):
            self._replace(ending, rows, enders)
        else:
            keys = facts.pairs(rows, "either" if ending.match == "either" else "same")
            self._end(rows, keys, enders, facts.pairs(enders, ending.match), ending.strict, facts.at)

    def _replace(self, ending: Ending, rows: Ints, enders: Ints) -> None:
        facts = self._facts
        shared, rival = (facts.object, facts.subject)[:: 1 if ending.match == "other subject" else -1]
        keys = shared[np.r_[rows, enders]]
        if ending.listed:
            headings, heading = coded(pc.utf8_lower(facts.words(np.r_[rows, enders], ["predicate"])[0]))
            keys = keys * len(headings) + heading
        keys, their_keys = np.split(keys, [len(rows)])
        order, places = _next(keys, facts.at[rows], their_keys, facts.at[enders], facts.recency[enders], strict=True)
        enders, their_keys = enders[order], their_keys[order]
        # Step over the run of facts that only say the same again.
        runs = firsts(their_keys) | firsts(rival[enders])
        after_run = np.r_[np.flatnonzero(runs)[1:], len(enders)][np.cumsum(runs) - 1]
        repeats = (places >= 0) & (rival[enders[places]] == rival[rows])
        places = _within(np.where(repeats, after_run[places], places), keys, their_keys)
        rows, causes = rows[places >= 0], enders[places[places >= 0]]
        family = facts.pairs(np.flatnonzero(facts.of(KIN) & self.status["actual"]), "either")
        low, high = np.sort([rival[rows], rival[causes]], axis=0)
        strangers = ~among(low * len(facts.entities) + high, family)
        self._record(rows[strangers], causes[strangers])

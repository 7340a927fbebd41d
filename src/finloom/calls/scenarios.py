"""Match the company's sentences to scenarios by their example phrases."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, takewhile

from finloom.calls.bank import Bank, Phrase, Scenario
from finloom.calls.lines import PLANS, Line, Quote
from finloom.calls.terms import Term, find_phrase
from finloom.calls.wording import listed, pattern

NEGATIONS, HEDGES, CLAUSE_ENDS = (listed("terms", name) for name in ("negations", "hedges", "clause_ends"))
EARLIER, OTHERS = pattern("earlier"), pattern("others")
REACH = 9  # terms before a phrase in which a negation or a hedge bears on it
ALL_NEEDED, LONGEST = 4, 10  # terms of an example


@dataclass(frozen=True)
class Match:
    """A sentence that says what `example` says, as a fact (`actual`) or an expectation (`forecast`)."""

    scenario: Scenario
    status: str
    example: str
    line: Line

    @property
    def quote(self) -> Quote:
        return self.line.quote


def _variants(phrase: Phrase) -> Iterator[Phrase]:
    """A long example may lack a quarter of its words, but neither a move nor a negation."""
    phrase = phrase[:LONGEST]
    needed = {term for term in phrase if term[0] == ">" or term in NEGATIONS}
    size = len(phrase) if len(phrase) <= ALL_NEEDED else max(ALL_NEEDED, len(phrase) * 3 // 4)
    return (variant for variant in combinations(phrase, size) if needed <= set(variant))


@lru_cache(maxsize=4)
def _by_first_term(scenarios: tuple[Scenario, ...]) -> dict[str, list[tuple[Scenario, str, Phrase]]]:
    index = defaultdict(list)
    for scenario in scenarios:
        for example, phrase in scenario.examples:
            for variant in _variants(phrase):
                index[variant[0]].append((scenario, example, variant))
    return dict(index)


def _clause(terms: Sequence[Term]) -> list[str]:
    return [term.word for term in takewhile(lambda term: term.word not in CLAUSE_ENDS, terms)]


def status_of(line: Line, phrase: Phrase, first: int, last: int) -> str | None:
    """None for what is denied, supposed, long past or said of others."""
    before, after = _clause(line.terms[:first][::-1]), _clause(line.terms[last + 1 :])
    # "..., and we raised" starts afresh.
    before = before[: next((at for at in range(len(before) - 1) if before[at : at + 2] == ["and", ","]), None)]
    inside = [term.word for term in line.terms[first : last + 1] if not set(term.meanings) & set(phrase)]
    near_after = list(takewhile(lambda word: word not in (",", "and", "which", "that", "with", "to"), after[:4]))
    near = {*takewhile(lambda word: word != ",", before[:REACH]), *inside, *near_after}
    if near & NEGATIONS or {*before[:REACH], *near} & HEDGES or {"if", "unless", "whether"} & {*before, *after}:
        return None
    opening = " ".join(reversed(before))
    if EARLIER.search(opening) or OTHERS.search(" ".join(reversed(before[:5]))):
        return None
    is_done = any(term.word.endswith("ed") and term.is_move for term in line.terms[first : last + 1])
    plans = PLANS - {"guidance", "outlook"} if "=guidance" in phrase else PLANS
    return "forecast" if plans & {*before[: 3 if is_done else None], *inside} else "actual"


def match_scenarios(lines: Sequence[Line], bank: Bank) -> list[Match]:
    """At most one match for each sentence and scenario, in the order of the call."""
    index, matches = _by_first_term(bank.scenarios), list[Match]()
    for line in (line for line in lines if line.is_claim):
        found: dict[str, Match] = {}
        for scenario, example, phrase in (entry for term in sorted(line.meanings) for entry in index.get(term, ())):
            if scenario.name in found or not line.meanings.issuperset(phrase):
                continue
            if any(line.meanings.issuperset(words) for words in scenario.unless):
                continue
            statuses = (status_of(line, phrase, *span) for span in find_phrase(phrase, line.terms))
            if status := next(filter(None, statuses), None):
                found[scenario.name] = Match(scenario, status, example, line)
        matches += found.values()
    return matches

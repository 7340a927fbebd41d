"""Match the company's sentences to scenarios by their example phrases."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, combinations, takewhile

from finloom.calls.bank import Bank, Phrase, Scenario
from finloom.calls.figures import BEFORE, names_a_part
from finloom.calls.lines import PLANS, Line, Quote
from finloom.calls.terms import BARRIERS, LINKS, QUALIFIERS, Term, find_phrase
from finloom.calls.wording import listed, pattern

NEGATIONS, HEDGES, CLAUSE_ENDS = (listed("terms", name) for name in ("negations", "hedges", "clause_ends"))
EARLIER, OTHERS, REFUSING, REVISING = map(pattern, ("earlier", "others", "refusing", "revising"))
STOPS = BARRIERS - {"excluding"} | {","}
WHOLE = BEFORE | QUALIFIERS | LINKS
REACH = 9  # terms before a phrase in which a negation or a hedge bears on it
ALL_NEEDED, LONGEST = 4, 10  # terms of an example


@dataclass(frozen=True)
class Match:
    """A sentence that says what `example` says, as a fact (`actual`) or an expectation (`forecast`).

    `words` are the first and the last that it says it with.
    """

    scenario: Scenario
    status: str
    example: str
    words: tuple[str, str]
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
    if EARLIER.search(" ".join(reversed(before))) or EARLIER.match(line.lowered):
        return None
    if OTHERS.search(" ".join(reversed(before[:5]))) or REFUSING.search(" ".join(reversed(before))) or line.is_disowned:
        return None
    if "=guidance" not in phrase and REVISING.match(" ".join(after)):
        return None
    is_done = any(term.word.endswith("ed") and term.is_move for term in line.terms[first : last + 1])
    # "Based on our outlook, we are raising" and "as expected, sales rose" are not forecasts.
    own = list(takewhile(lambda word: word not in (",", "as", "than"), before[: 2 if is_done else None]))
    plans = PLANS - {"guidance", "outlook"} if "=guidance" in phrase else PLANS
    is_as_expected = own[-1:] == ["expected"] and before[len(own) :][:1] in (["as"], ["than"])
    return "forecast" if plans & {*own[: -1 if is_as_expected else None], *inside} else "actual"


def _is_excepted(scenario: Scenario, terms: Sequence[Term], first: int, last: int) -> bool:
    """Whether the stretch that holds the phrase, up to a comma or a word such as "because", has an `unless`."""
    sides = (takewhile(lambda t: t.word not in STOPS, side) for side in (terms[:first][::-1], terms[last + 1 :]))
    meanings = {meaning for term in chain(terms[first : last + 1], *sides) for meaning in term.meanings}
    return any(meanings.issuperset(words) for words in scenario.unless)


def _is_of_a_part(line: Line, first: int, last: int, own_names: Collection[str]) -> bool:
    subject = next((at for at in range(first, last + 1) if line.terms[at].is_subject), 0)
    before = line.terms[subject - 1] if subject else None
    is_named = before and not before.is_move and before.word.isalpha() and before.word not in {*WHOLE, *own_names}
    return bool(is_named or names_a_part(line, len(line.spoken), own_names))


def match_scenarios(lines: Sequence[Line], bank: Bank, own_names: Collection[str] = ()) -> list[Match]:
    """At most one match for each sentence and scenario, in the order of the call.

    Of the scenarios about one figure of the `whole` company, the first stands: a later opposite is of some part.
    """
    firsts: dict[tuple[str, str], str] = {}
    index, matches = _by_first_term(bank.scenarios), list[Match]()
    for line in (line for line in lines if line.is_claim):
        found: dict[str, Match] = {}
        for scenario, example, phrase in (entry for term in sorted(line.meanings) for entry in index.get(term, ())):
            if scenario.name in found or not line.meanings.issuperset(phrase):
                continue
            for span in find_phrase(phrase, line.terms):
                if not (status := status_of(line, phrase, *span)) or _is_excepted(scenario, line.terms, *span):
                    continue
                if scenario.whole and (
                    _is_of_a_part(line, *span, own_names)
                    or firsts.setdefault((scenario.whole, status), scenario.name) != scenario.name
                ):
                    continue
                found.setdefault(
                    scenario.name,
                    Match(scenario, status, example, (line.terms[span[0]].word, line.terms[span[1]].word), line),
                )
        matches += found.values()
    return matches

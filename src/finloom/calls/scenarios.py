"""Match the company's sentences to scenarios by their example phrases."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from finloom.calls.bank import Bank, Phrase, Scenario
from finloom.calls.figures import BEFORE, names_a_part
from finloom.calls.lines import Line, Quote
from finloom.calls.standing import NEGATIONS, is_excepted, status_of
from finloom.calls.terms import LINKS, QUALIFIERS, find_phrase
from finloom.calls.wording import listed

UNDONE = listed("terms", "undone")
WHOLE = BEFORE | QUALIFIERS | LINKS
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


def _has_another_doer(line: Line, example: str, first: int, last: int) -> bool:
    """No one makes "higher capacity"; and in "on this outlook, we paused", it is not the outlook that paused."""
    if line.terms[first].is_subject:
        return ", we " in " ".join(line.words[line.terms[first].at : line.terms[last].at + 1])
    return example.startswith("we ") and line.terms[first].word in UNDONE


def _is_of_a_part(line: Line, first: int, last: int, own_names: Collection[str]) -> bool:
    subject = next((at for at in range(first, last + 1) if line.terms[at].is_subject), 0)
    before = next((term for term in line.terms[:subject][::-1] if term.word not in ("net", "total")), None)
    is_named = before and not before.is_move and before.word.isalpha() and before.word not in {*WHOLE, *own_names}
    # "Revenue for medical devices grew"
    link, of, *_ = *(term.word for term in line.terms[subject + 1 : last]), "", ""
    is_narrowed = link in ("for", "in", "from", "at") and of and of not in {*WHOLE, *own_names}
    return bool(is_named or is_narrowed or names_a_part(line, len(line.spoken), own_names))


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
                if _has_another_doer(line, example, *span):
                    continue
                status = status_of(line, phrase, *span, is_welcome=scenario.price != "down")
                if not status or is_excepted(scenario.unless, line.terms, *span):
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

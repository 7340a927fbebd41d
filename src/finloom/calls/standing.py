"""How a sentence stands by one of its phrases: as a fact, as an expectation, or not at all."""

from collections.abc import Sequence
from itertools import chain, takewhile

from finloom.calls.bank import Phrase
from finloom.calls.lines import PLANS, Line
from finloom.calls.terms import BARRIERS, Term
from finloom.calls.wording import listed, pattern

NEGATIONS, HEDGES, CLAUSE_ENDS = (listed("terms", name) for name in ("negations", "hedges", "clause_ends"))
EARLIER, OTHERS, REFUSING, REVISING = map(pattern, ("earlier", "others", "refusing", "revising"))
OUTSIDERS, ASPIRING, ACHIEVED, REPORTING = map(pattern, ("outsiders", "aspiring", "achieved", "reporting"))
STILL_PLANNED, LONG_AGO, LEFT_OUT = map(pattern, ("still_planned", "long_ago", "left_out"))
BARE_VERBS = listed("terms", "bare_verbs")
STOPS = BARRIERS - {"excluding"} | {","}
REACH = 9  # terms before a phrase in which a negation or a hedge bears on it


def _clause(terms: Sequence[Term]) -> list[str]:
    return [term.word for term in takewhile(lambda term: term.word not in CLAUSE_ENDS, terms)]


def _before(line: Line, at: int) -> str:
    """The words before a term, with the pronouns that terms leave out."""
    return " ".join(line.words[: line.terms[at].at])


def _is_done(line: Line, first: int, last: int) -> bool:
    return any(term.word.endswith("ed") and term.is_move for term in line.terms[first : last + 1])


def is_beside_the_point(line: Line, first: int, last: int) -> bool:
    """Whether the phrase is of someone else, or is named only to be left out of a figure."""
    is_theirs = "their" in line.words[max(0, line.terms[first].at - 1) : line.terms[last].at]
    return is_theirs or any(words.search(_before(line, first)) for words in (OUTSIDERS, LEFT_OUT))


def is_excepted(unless: Sequence[Phrase], terms: Sequence[Term], first: int, last: int) -> bool:
    """Whether the stretch that holds the phrase, up to a comma or a word such as "because", has an `unless`."""
    # In "capex was $9 million, below our guidance", the phrase is of what comes before its comma.
    leading = terms[: first - (first > 0 and terms[first].is_move and terms[first - 1].word == ",")]
    sides = (takewhile(lambda term: term.word not in STOPS, side) for side in (leading[::-1], terms[last + 1 :]))
    meanings = {meaning for term in chain(terms[first : last + 1], *sides) for meaning in term.meanings}
    return any(meanings.issuperset(words) for words in unless)


def _is_disclaimed(line: Line, before: list[str], inside: list[str], after: list[str]) -> bool:
    """Whether it is denied, supposed, long past or said of others. `before` runs backward from the phrase."""
    near_after = list(takewhile(lambda word: word not in (",", "and", "which", "that", "with", "to"), after[:4]))
    near = {*takewhile(lambda word: word != ",", before[:REACH]), *inside, *near_after}
    if near & NEGATIONS or {*before[:REACH], *near} & HEDGES or {"if", "unless", "whether"} & {*before, *after}:
        return True
    leading = " ".join(reversed(before))
    if EARLIER.search(leading) or EARLIER.match(line.lowered) or LONG_AGO.match(" ".join(after)):
        return True
    return bool(OTHERS.search(" ".join(reversed(before[:5]))) or REFUSING.search(leading) or line.is_disowned)


def status_of(line: Line, phrase: Phrase, first: int, last: int, *, is_welcome: bool = False) -> str | None:
    """`actual`, `forecast`, or None. What `is_welcome` is often only an aim, as in "to drive revenue growth"."""
    before, after = _clause(line.terms[:first][::-1]), _clause(line.terms[last + 1 :])
    # "..., and we raised" starts afresh.
    before = before[: next((at for at in range(len(before) - 1) if before[at : at + 2] == ["and", ","]), None)]
    inside = [term.word for term in line.terms[first : last + 1] if not set(term.meanings) & set(phrase)]
    if _is_disclaimed(line, before, inside, after) or is_beside_the_point(line, first, last):
        return None
    if "=guidance" not in phrase and REVISING.match(" ".join(after)):
        return None
    if phrase[0] == "not" and before[:1] in (["do"], ["does"]):
        return None  # "we do not give guidance" is a habit
    is_done = _is_done(line, first, last)
    # "Based on our outlook, we are raising" and "as expected, sales rose" are not forecasts.
    own = list(takewhile(lambda word: word not in (",", "as", "than", "when"), before[: 3 if is_done else None]))
    plans = PLANS - {"guidance", "outlook"} if "=guidance" in phrase else PLANS
    is_as_expected = own[-1:] == ["expected"] and before[len(own) :][:1] in (["as"], ["than"])
    if plans & {*own[: -1 if is_as_expected else None], *inside} or "going to" in " ".join(inside):
        return "forecast"
    return "actual" if is_done or not is_welcome else _status_of_an_aim(line, first)


def _status_of_an_aim(line: Line, first: int) -> str | None:
    leading = _before(line, first)
    if STILL_PLANNED.search(leading):
        return "forecast"
    is_bare = line.words[line.terms[first].at] in BARE_VERBS and leading.endswith((" to", " and", " or"))
    is_infinitive = is_bare or (leading.endswith(" to") and not line.terms[first].is_subject)
    if (is_infinitive or ASPIRING.search(leading)) and not ACHIEVED.search(leading):
        return None
    is_told = line.has_amount or "we" in leading.split()[-2:] or REPORTING.search(" ".join(line.words))
    return "actual" if is_told else None

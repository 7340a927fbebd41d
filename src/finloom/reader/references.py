"""Whom "it", "we", "the company" or an unsaid subject means: the organization that the text was last about."""

import re

from finloom.reader.lexicon import LEXICON, any_of
from finloom.reader.sentences import Sentence
from finloom.schema.records import Mention

LEAD_IN = re.compile(rf"\W*(?:{any_of(LEXICON['lead_ins'])}\W+)*(?:\S+-based )?", re.IGNORECASE)
REPORTS = re.compile(rf"[\s.]*(?:,[^,]{{0,80}}, *)?(?:also )?{any_of(LEXICON['reporting_verbs'])}\b", re.IGNORECASE)
PUBLISHERS = frozenset(LEXICON["publishers"])
OWN = frozenset(LEXICON["first_person"] + LEXICON["own_company"])


def topic_of(sentence: Sentence, mentions: list[Mention]) -> Mention | None:
    """The organization that opens a sentence or, failing that, the one that speaks in it."""
    named = [m for m in mentions if m.type == "organization" and str(m.name).casefold() not in PUBLISHERS]
    named.sort(key=lambda mention: mention.start or 0)
    if named and LEAD_IN.fullmatch(sentence.words, 0, (named[0].start or 0) - sentence.start):
        return named[0]
    return next((m for m in named if REPORTS.match(sentence.words, (m.end or 0) - sentence.start)), None)


def refer(start: int | None, end: int | None, words: str, topic: Mention | None) -> Mention:
    """A mention of the topic. "It" means the issuer only where no topic came before; "we" always does."""
    issuer_first = topic is None or not words or words.casefold() in OWN
    name, ticker = (topic.name, topic.ticker) if topic else (None, None)
    return Mention(start, end, "organization", name, ticker, issuer_first=issuer_first)

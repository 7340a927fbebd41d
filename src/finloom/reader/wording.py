"""Apply the ontology's phrases: concepts and products by their words, and relations by words alike in meaning."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import combinations

import numpy as np

from finloom.reader.decoder import THRESHOLD, Edge, Floats, Parse, Span
from finloom.reader.labels import entity_type
from finloom.reader.lexicon import LEXICON, any_of
from finloom.schema.ontology import Ontology

ALIKE = 0.8  # the least cosine between two wordings of one relation
LONGEST_BRIDGE = 60  # characters between two names
MINOR = re.compile(rf"\b{any_of(LEXICON['auxiliaries'])}\b|[^\w\s-]")
NEW_CLAUSE = re.compile(r",|\b(?:and|but|while|that|which)\b")
NEGATION = re.compile(r"\b(?:not|never|no longer)\b|n['’]t\b")
PASSIVE = re.compile(r"\bby(?: the)?\s*$")


def _inflected(phrase: str) -> str:
    """A pattern in which the phrase's first word may have any regular ending."""
    first, *rest = phrase.casefold().split()
    stem = re.sub(r"(?<=\w{3})(ies|ied|es|ed|e|s|y)$", "", first)
    return r"\s+".join([re.escape(stem) + r"(?:e|es|s|ed|ing|y|ies|ied|ying)?", *map(re.escape, rest)])


def _not_in(words: str, other: str) -> str:
    shared = {word.removesuffix("s") for word in other.split()}
    return " ".join(word for word in words.split() if len(word) > 3 and word.removesuffix("s") not in shared)


class Wording:
    def __init__(self, ontology: Ontology, embed: Callable[[str], Floats]) -> None:
        self._ontology, self._embed = ontology, lru_cache(maxsize=16_384)(embed)
        self._names = {
            phrase.casefold(): (kind, name)
            for kind, lists in (("concept", ontology.wording), ("product", ontology.products))
            for name, phrases in lists.items()
            if kind == "product" or name in ontology.concepts
            for phrase in (phrases if kind == "concept" else [name, *phrases])
        }
        self._named = re.compile(rf"(?<!\w){any_of(self._names)}(?!\w)", re.IGNORECASE)
        self._phrases = [(name, p) for name, ps in ontology.wording.items() if name in ontology.relations for p in ps]
        self._users = [
            (name, re.compile(rf"\b{_inflected(phrase)}\b"))
            for name, phrase in self._phrases
            if phrase in ontology.users_wording.get(name, ())
        ]

    def _find(self, sentence: str) -> Iterator[Span]:
        for match in self._named.finditer(sentence):
            if found := self._names.get(match[0].casefold()):
                yield Span(*match.span(), found[0], name=found[1])

    def users_spans(self, sentence: str) -> list[Span]:
        """A user's concepts and products are spans whether or not the model would tag them."""
        users = self._ontology.users_wording
        if not (users or self._ontology.products):
            return []
        return [span for span in self._find(sentence) if span.kind == "product" or span.name in users]

    def _likeness(self, words: str, phrase: str, relation: str) -> float:
        """A user's phrase must be alike where it differs too: "provide pastries to" is no "provides reinsurance to"."""
        pairs = [(words, phrase)]
        if relation in self._ontology.users_wording:
            pairs.append((_not_in(words, phrase), _not_in(phrase, words)))
        return min(float(np.dot(self._embed(one), self._embed(other))) for one, other in pairs if one and other)

    def _relation_like(self, words: str, subject: Span, target: Span) -> tuple[str, float] | None:
        types = entity_type(subject.kind), entity_type(target.kind)
        likeness = [
            (self._likeness(words, phrase, name), name)
            for name, phrase in self._phrases
            if self._ontology.relations[name].allows(*types)
        ]
        cosine, name = max(likeness, default=(0.0, ""))
        return (name, cosine) if cosine >= ALIKE else None

    def _bridged(self, sentence: str, parse: Parse) -> Iterator[Edge]:
        """The user's relations, from the words between two names with no other name of their types between them."""
        for (i, left), (j, right) in combinations(enumerate(parse.spans), 2):
            bridge = sentence[left.end : right.start].casefold()
            between = {entity_type(span.kind) for span in parse.spans[i + 1 : j]}
            if (
                len(bridge) > LONGEST_BRIDGE
                or re.search("[;:]", bridge)
                or between & {entity_type(left.kind), entity_type(right.kind)}
            ):
                continue
            subject, target = (right, left) if PASSIVE.search(bridge) else (left, right)
            types = entity_type(subject.kind), entity_type(target.kind)
            words = " ".join(MINOR.sub(" ", bridge).split())
            is_phrase = 0 < len(words.split()) <= 4 and not NEW_CLAUSE.search(bridge)
            # The phrase must lead up to the second name: "insures ships and has met" does not insure it.
            said = (
                name
                for name, pattern in self._users
                if (m := pattern.search(bridge)) and not NEW_CLAUSE.search(bridge, m.end())
            )
            found = next(((name, 1.0) for name in said if self._ontology.relations[name].allows(*types)), None)
            found = found or (self._relation_like(words, subject, target) if is_phrase else None)
            if found and found[0] in self._ontology.users_wording:
                status = parse.statuses.get((subject.start, target.start), "actual")
                status = "denied" if NEGATION.search(bridge) else status
                confidence = found[1] * min(subject.confidence, target.confidence)
                yield Edge(subject, found[0], target, status, confidence, (left.end, right.start), [])

    def apply(self, sentence: str, parse: Parse) -> None:
        if any(span.kind == "concept" for span in parse.spans) or self._ontology.products:
            for phrase in self._find(sentence):
                for span in parse.spans:
                    if span.kind == phrase.kind and span.start < phrase.end and phrase.start < span.end:
                        span.name = phrase.name
        for edge in parse.edges:
            if edge.relation == "other" and edge.predicate and edge.confidence >= THRESHOLD:
                found = self._relation_like(sentence[slice(*edge.predicate)].casefold(), edge.subject, edge.object)
                edge.relation = found[0] if found else "other"
        if self._users:
            parse.edges += list(self._bridged(sentence, parse))

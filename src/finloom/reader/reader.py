"""Put sentences, the model's parses and the rules for names together into each text's `Reading`."""

from functools import lru_cache
from pathlib import Path

from finloom.reader.aliases import merge_names
from finloom.reader.boundaries import mend_names
from finloom.reader.decoder import INFORMAL_THRESHOLD, Parse, Span
from finloom.reader.external import KINDS, EntityModel
from finloom.reader.facts import facts_of, mention_of
from finloom.reader.language import is_english
from finloom.reader.model import Model
from finloom.reader.references import topic_of
from finloom.reader.sentences import INFORMAL, Sentence, split_sentences
from finloom.reader.version import SHIPPED
from finloom.reader.wording import Wording
from finloom.schema.ontology import ontology
from finloom.schema.records import ReaderSettings, Reading

NAMED = ("organization", "person", "place", "product")
PLAIN = ReaderSettings()


def _assemble(text: str, sentences: list[Sentence], parses: list[Parse]) -> Reading:
    found = [[mention_of(span, s) for span in parse.spans] for s, parse in zip(sentences, parses, strict=True)]
    mend_names(text, sentences, found)
    by_start = {mention.start or 0: mention for mentions in found for mention in mentions if mention.type in NAMED}
    named = [by_start[start] for start in sorted(by_start)]
    reading = Reading(named, aliases=merge_names(text, named))
    topic = None
    for sentence, parse, mentions in zip(sentences, parses, found, strict=True):
        for fact in facts_of(sentence, parse, mentions, topic) if parse.edges else ():
            if fact.relation != "other":
                reading.facts.append(fact)
            elif fact.predicate and fact.subject.name and fact.object.name:
                reading.unmapped.append(fact)
        if mentions and len(sentences) > 1:
            topic = topic_of(sentence, mentions) or topic
    return reading


class Reader:
    """Reads texts on one thread. A text's reading does not depend on what is read with it."""

    def __init__(self, settings: ReaderSettings = PLAIN, folder: Path = SHIPPED) -> None:
        self._model = Model(folder)
        self._wording = Wording(ontology(settings.extension), self._model.embed)
        self._entities = EntityModel(settings.entity_model) if settings.entity_model else None

    def _given_spans(self, sentence: str) -> list[Span]:
        return (self._entities.spans(sentence) if self._entities else []) + self._wording.users_spans(sentence)

    def parse(self, sentences: list[str]) -> list[Parse]:
        parses = self._model.parse(sentences, list(map(self._given_spans, sentences)), KINDS if self._entities else ())
        for sentence, parse in zip(sentences, parses, strict=True):
            if parse.edges and INFORMAL.search(sentence):
                parse.edges = [e for e in parse.edges if e.confidence >= INFORMAL_THRESHOLD or e.relation == "other"]
            self._wording.apply(sentence, parse)
        return parses

    def read(self, texts: list[str]) -> list[Reading]:
        split = [split_sentences(text) if is_english(text) else None for text in texts]
        distinct = list(dict.fromkeys(sentence.words for sentences in split for sentence in sentences or ()))
        parses = dict(zip(distinct, self.parse(distinct), strict=True))
        return [
            Reading(is_english=False) if found is None else _assemble(text, found, [parses[s.words] for s in found])
            for text, found in zip(texts, split, strict=True)
        ]


_loaded = lru_cache(maxsize=2)(Reader)


def read_texts(texts: list[str], settings: ReaderSettings = PLAIN) -> list[Reading]:
    """Read with the shipped model, which each process loads once."""
    return _loaded(settings).read(texts)

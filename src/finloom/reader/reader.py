"""Put sentences, the model's parses and the rules for names together into each text's `Reading`."""

from functools import lru_cache
from pathlib import Path

from finloom.reader.aliases import merge_names
from finloom.reader.boundaries import mend_names
from finloom.reader.decoder import INFORMAL_THRESHOLD, THRESHOLD, Parse, Span
from finloom.reader.external import KINDS, EntityModel
from finloom.reader.facts import LOSS, facts_of, mention_of
from finloom.reader.language import is_english
from finloom.reader.model import FULL, QUICK, Model
from finloom.reader.references import topic_of
from finloom.reader.sentences import INFORMAL, Sentence, split_sentences
from finloom.reader.version import SHIPPED
from finloom.reader.wording import Wording
from finloom.schema.ontology import ontology
from finloom.schema.records import ReaderSettings, Reading

NAMED = ("organization", "person", "place", "product")
PLAIN = ReaderSettings()
REMEMBERED = 20_000  # sentences, about 30 MB; publishers repeat their boilerplate from story to story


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


def _is_hard(sentence: str, parse: Parse) -> bool:
    """Whether the quick encoder nearly found a fact, or found one about a loss, whose direction it often gets wrong."""
    confidences = [edge.confidence for edge in parse.edges if edge.relation != "other"]
    return bool(
        confidences and (LOSS.search(sentence) or (min(confidences) < THRESHOLD and not INFORMAL.search(sentence)))
    )


class Reader:
    """Reads texts on one thread. A text's reading does not depend on what is read with it."""

    def __init__(self, settings: ReaderSettings = PLAIN, folder: Path = SHIPPED) -> None:
        self._model = Model(folder)
        self._wording = Wording(ontology(settings.extension), self._model.embed)
        self._entities = EntityModel(settings.entity_model) if settings.entity_model else None
        self._parses: dict[str, Parse] = {}

    def _given_spans(self, sentence: str) -> list[Span]:
        return (self._entities.spans(sentence) if self._entities else []) + self._wording.users_spans(sentence)

    def parse(self, sentences: list[str]) -> list[Parse]:
        given = {sentence: self._given_spans(sentence) for sentence in sentences}

        def run(encoder: str, chosen: list[str]) -> dict[str, Parse]:
            found = self._model.parse(chosen, [given[s] for s in chosen], KINDS if self._entities else (), encoder)
            return dict(zip(chosen, found, strict=True))

        parses = run(QUICK, list(given))
        parses |= run(FULL, [sentence for sentence, parse in parses.items() if _is_hard(sentence, parse)])
        for sentence, parse in parses.items():
            least = INFORMAL_THRESHOLD if parse.edges and INFORMAL.search(sentence) else THRESHOLD
            parse.edges = [edge for edge in parse.edges if edge.confidence >= least or edge.relation == "other"]
            self._wording.apply(sentence, parse)
        return [parses[sentence] for sentence in sentences]

    def read(self, texts: list[str]) -> list[Reading]:
        split = [split_sentences(text) if is_english(text) else None for text in texts]
        parses = self._parses = self._parses if len(self._parses) < REMEMBERED else {}
        new = list(dict.fromkeys(s.words for sentences in split for s in sentences or () if s.words not in parses))
        parses.update(zip(new, self.parse(new), strict=True))
        return [
            Reading(is_english=False) if found is None else _assemble(text, found, [parses[s.words] for s in found])
            for text, found in zip(texts, split, strict=True)
        ]


_loaded = lru_cache(maxsize=2)(Reader)


def read_texts(texts: list[str], settings: ReaderSettings = PLAIN) -> list[Reading]:
    """Read with the shipped model, which each process loads once."""
    return _loaded(settings).read(texts)

"""Mend the names of organizations that the model cut or missed, from what the rest of their text shows."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from finloom.reader.aliases import MINOR_WORDS, has_legal_form, initials
from finloom.reader.lexicon import LEXICON, any_of
from finloom.reader.sentences import TICKER_MARK, Sentence
from finloom.schema.names import is_generic
from finloom.schema.records import Mention

Place = tuple[int, int]
WORD = re.compile(r"[^\W_]+(?:[-.'’&](?![sS]\b)[^\W_]+)*|&")
CAPITALISED = re.compile(r"(?<![\w$@#.-])[A-Z]\w*")
IN_ANGLES = re.compile(r"<([A-Z][^<>=/\s]*\s[^<>=]{2,80})>")  # how Reuters marks a company that has no code
ENDING = re.compile(rf"(?:(?:\sand|\s&|,)?\s+{any_of(LEXICON['name_endings'])}\b(?!-\w))+", re.IGNORECASE)
JOINT = re.compile(r"\s+(?:and|AND|&)\s+|,\s+")
ONE_SPEAKER = re.compile(r"[\s.]+said\s+its?\b")
ACTS = re.compile(rf"['’][sS]\b|\s+{any_of(LEXICON['reporting_verbs'])}\b")
SPACES = (" ", "  ", ", ", ". ")
LONGEST = 10  # words in a name


def _place(mention: Mention) -> Place:
    return mention.start or 0, mention.end or 0


class _Names:
    """A text's organizations, by first word, to look for elsewhere in it."""

    def __init__(self, mentions: list[Mention]) -> None:
        self.by_first: defaultdict[str, list[list[str]]] = defaultdict(list)
        for name in dict.fromkeys(str(m.name) for m in mentions if m.type == "organization"):
            words = WORD.findall(name.casefold())
            if len(words) > 1 and not name.isupper():
                self.by_first[words[0]].append(words)
                for letters in initials(name):
                    if len(letters) > 2:
                        self.by_first[letters].append([letters])

    def repeats(self, text: str, sentence: Sentence, mentions: list[Mention]) -> Iterator[Place]:
        """A name's first words or its initials, where the model saw less than that."""
        words, is_headline = sentence.words, sentence.words.isupper()
        for capital in CAPITALISED.finditer(words):
            first = WORD.match(words, capital.start())
            if not first or first[0].casefold() not in self.by_first:
                continue
            here = list(WORD.finditer(words, first.start(), first.start() + 12 * LONGEST))
            name, count = max(
                ((name, _shared(name, here)) for name in self.by_first[first[0].casefold()]), key=lambda pair: pair[1]
            )
            if not count:
                continue
            start, end = sentence.start + first.start(), sentence.start + here[count - 1].end()
            has_ticker = is_headline and TICKER_MARK.match(text, end + 1)
            touched = [m for m in mentions if _place(m)[0] < end and start < _place(m)[1]]
            holder = next((m for m in touched if _place(m)[0] <= start and end <= _place(m)[1]), None)
            if holder and (holder.type == "organization" or not has_ticker):
                continue  # "New York" is a place beside "New York Times Co"
            if len(name) == 1:
                is_name = first[0].isupper() and not is_headline
            elif count == 1:
                is_name = bool(not is_generic(name[0]) and ACTS.match(text, end)) and has_legal_form(name[-1])
            else:
                # Capitals prove nothing in a headline: "INDIAN SUGAR OUTPUT" is not the Indian Sugar Association's.
                kinds = {m.type for m in touched}
                is_name = "person" not in kinds and ("organization" in kinds or has_legal_form(name[-1]))
            if is_name or has_ticker:
                yield start, end


def _shared(name: list[str], here: list[re.Match[str]]) -> int:
    """How many of a name's first words stand here, capitalised and ending in no minor word."""
    count = 0
    for index, (word, match) in enumerate(zip(name, here, strict=False), 1):
        if word != match[0].casefold() or (match[0].islower() and word not in MINOR_WORDS):
            break
        if index > 1 and match.string[here[index - 2].end() : match.start()] not in SPACES:
            break
        count = count if word in MINOR_WORDS or word == "&" else index
    return count


def _marked(text: str, sentence: Sentence, mentions: list[Mention]) -> Iterator[Place]:
    """Names whose extent the text gives: by angle brackets, by their acronym, or by a legal form."""
    end = sentence.start + len(sentence.words)
    places = [_place(mention) for mention in mentions if mention.type == "organization"]
    for match in IN_ANGLES.finditer(text, max(0, sentence.start - 1), end + 1):
        if any(match.start() < _place(mention)[0] < match.end() for mention in mentions):
            yield match.span(1)
    for first, last in places:
        if ending := ENDING.match(sentence.words, last - sentence.start):
            if not ending[0].split()[-1].islower():
                yield first, sentence.start + ending.end()
        elif (mark := TICKER_MARK.match(text, last + 1)) and len(letters := (mark["bare"] or "").casefold()) > 2:
            openers = list(CAPITALISED.finditer(text, sentence.start, first))[-len(letters) :]
            for word in openers if letters not in initials(text[first:last]) else ():
                if word[0].casefold() not in MINOR_WORDS and letters in initials(text[word.start() : last]):
                    yield word.start(), last


def _pieces(text: str, sentence: Sentence, mentions: list[Mention]) -> Iterator[Place]:
    """Neighbours that are one name: "AT and T", or "Hale, Dunning Corp said it"."""
    for left, right in pairwise(mentions):
        (start, gap_start), (gap_end, end) = _place(left), _place(right)
        gap = text[gap_start:gap_end]
        if left.type == right.type == "organization":
            is_letter = end - gap_end == 1 and gap_start - start <= 2 and "," not in gap
            speaks_as_one = start - sentence.start <= 1 and ONE_SPEAKER.match(text, end)
            is_firm = speaks_as_one and has_legal_form(str(right.name)) and not has_legal_form(str(left.name))
            if JOINT.fullmatch(gap) and (is_letter or is_firm):
                yield start, end


def _claim(text: str, mentions: list[Mention], start: int, end: int) -> None:
    """Make a place one organization, which stands in for each mention that it touches."""
    touched = [m for m in mentions if _place(m)[0] < end and start < _place(m)[1]]
    parts = [m for m in touched if m.type == "organization"]
    start, end = min([start, *(_place(m)[0] for m in parts)]), max([end, *(_place(m)[1] for m in parts)])
    name = " ".join(text[start:end].split())
    whole = Mention(start, end, "organization", name, sentiment=parts[0].sentiment if parts else 0.0)
    mentions[:] = [whole if m in touched else m for m in mentions] + [whole] * (not touched)


def mend_names(text: str, sentences: list[Sentence], found: list[list[Mention]]) -> None:
    """Each sentence's mentions keep their positions, so a joined name is listed once a piece; new ones come last."""
    for sentence, mentions in zip(sentences, found, strict=True):
        for rule in (_marked, _pieces) if mentions else ():
            for place in list(rule(text, sentence, mentions)):
                _claim(text, mentions, *place)
    if len(sentences) > 1 and (names := _Names([m for mentions in found for m in mentions])).by_first:
        for sentence, mentions in zip(sentences, found, strict=True):
            for place in names.repeats(text, sentence, mentions):
                _claim(text, mentions, *place)

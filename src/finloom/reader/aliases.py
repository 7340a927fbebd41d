"""Which of a text's names mean the same entity: tickers and acronyms in brackets, cashtags and short forms."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from finloom.reader.lexicon import LEXICON, any_of
from finloom.reader.sentences import TICKER_MARK, blank_out
from finloom.schema.names import is_generic, legal_forms, name_key, ticker_key
from finloom.schema.records import Alias, Mention

CASHTAG = re.compile(r"\$[A-Za-z]{1,6}(?:[.\-/][A-Za-z]{1,2})?")
BARE_TICKER = re.compile(r"[A-Z]{2,5}(?:[.\-/][A-Z])?")
SAME_NAME = re.compile(
    rf"[\s.,(]*(?:(?:which|that|said it|is|was|has|will|has been)\s+)*"
    rf"{any_of(LEXICON['same_name'])}(?:\s+the)?[\s\"“]+",
    re.IGNORECASE,
)
PLACE_IN_NAME = re.compile(r" of (\w+)")  # "Bank of Japan" is not "Japan"
GAP = re.compile(r"(?:['’]s?)?[\s.,]{0,8}")
# Reuters codes end in an exchange, and write a share class in lower case: BRKa.N
US_CODE = re.compile(r"([A-Z0-9]+?)([ab]?)(?:\.(?:N|O|OQ|A|K|P|PK))?")
NOT_ALIASES, MINOR_WORDS = frozenset(LEXICON["not_aliases"]), frozenset(LEXICON["minor_words"])
ACRONYMS = frozenset(LEXICON["acronyms"])


@dataclass(slots=True)
class _Entity:
    type: str
    key: str
    mentions: list[Mention] = field(default_factory=list)
    ticker: str | None = None
    merged_into: "_Entity | None" = None

    @property
    def root(self) -> "_Entity":
        return self.merged_into.root if self.merged_into else self


def has_legal_form(name: str) -> bool:
    return name.rpartition(" ")[2].casefold().replace(".", "") in legal_forms()


@lru_cache(maxsize=16_384)
def initials(name: str) -> set[str]:
    words = re.findall(r"(?<!['’])\b\w+", name.casefold())
    major = [word for word in words if word not in MINOR_WORDS]
    bare = len([word for word in major if word not in legal_forms()])
    ways = [words, *(major[:count] for count in range(bare, len(major) + 1))]
    return {"".join(word[0] for word in way) for way in ways if len(way) > 1}


def _marks_after(text: str, mention: Mention) -> Iterator[Alias]:
    """A name may have both a code and an acronym."""
    end = mention.end or 0
    while (gap := GAP.match(text, end)) and (mark := TICKER_MARK.match(text, gap.end())):
        end = mark.end()
        if alias := _alias(text, mention, mark):
            yield alias


def _alias(text: str, mention: Mention, mark: re.Match[str]) -> Alias | None:
    if not mention.name or mark[0][1:-1] in NOT_ALIASES:
        return None
    is_piece = is_generic(name_key(mention.name)) and not (" " in mention.name and mark["code"])
    if mark["bare"] in ACRONYMS or is_piece or text.endswith("& ", 0, mention.start):
        return None  # not a ticker, or only the end of a name
    if mark["bare"]:
        letters = mark["bare"].replace("&", "").casefold()
        is_acronym = letters in initials(mention.name) or mark[0][1] in '"“'
        # Letters that no word of the name starts like may belong to a longer phrase.
        fits = any(word[0] == letters[0] for word in name_key(mention.name).split())
        return Alias(mention.name, ticker_key(mark["bare"]), certain=fits and not is_acronym)
    code = US_CODE.fullmatch(mark["code"] or "")
    symbol = ".".join(filter(None, code.groups())) if code else mark["code"] or mark["listed"]
    return Alias(mention.name, ticker_key(symbol), certain=True)


def _has_letters(long: str, short: str) -> bool:
    letters = iter(long)
    return all(letter in letters for letter in short)


def _renames(text: str, first: Mention, second: Mention) -> bool:
    """Whether the words between two names say that they are one, or brackets hold a blend of the first one's words."""
    between = blank_out(text[first.end : second.start][:80])
    if between.strip() == "(" and text.startswith(")", second.end):
        short, long = name_key(str(second.name)), str(first.name).casefold()
        return len(short) > 4 and short not in long.split()[1:] and _has_letters(long, short)
    return bool(SAME_NAME.fullmatch(between))


def _may_be_ticker(name: str, text: str, end: int) -> bool:
    """Capitals mean nothing in a line that is all capitals."""
    return (
        bool(BARE_TICKER.fullmatch(name)) and name not in ACRONYMS and not text[max(0, end - 20) : end + 15].isupper()
    )


def _squeezed(key: str) -> str:
    """One form for "Du Pont" and "DuPont", and for "S and P" and "S/P"."""
    return key.replace("united states ", "us ").replace(" and ", "").replace(" ", "")


def _short_forms(entity: _Entity) -> set[str]:
    """A person's last name; an organization's first words, any one telling word, its initials or its nickname."""
    words = entity.key.split()
    if entity.type != "organization":
        return {words[-1]} if entity.type == "person" and len(words) > 1 else set()
    starts = {" ".join(words[:count]) for count in range(1, len(words))}
    if words[0] == "us":  # "U.S. Navy" is "the Navy"
        starts.add(" ".join(words[1:]))
    telling = {word for word in words[1:] if len(word) > 3 and word not in PLACE_IN_NAME.findall(entity.key)}
    nicknames = {short for short, start in LEXICON["nicknames"].items() if start in entity.key}
    forms = starts | {word for word in telling if not is_generic(word)} | nicknames
    return {_squeezed(form) for form in (*forms, entity.key)} | initials(str(entity.mentions[0].name))


def _is_contraction(short: str, long: str) -> bool:
    """ "intl" for "international", or "amtel" for "american telephone": the same start, and no letter added."""
    return short[:2] == long[:2] and _has_letters(long, short)


def _abridges(headline: _Entity, other: _Entity) -> bool:
    """A headline may contract or misspell any word of a name, and drop any but the first."""
    if other.type != "organization" or len(other.key) <= len(headline.key):
        return False
    (first, *rest), (opening, *others) = headline.key.split(), other.key.split()
    if not rest:
        return len(first) > 5 and len(others) > 0 and _is_contraction(first, other.key)
    words = iter(others)
    return _is_contraction(first, opening) and all(any(_is_contraction(w[:3], full) for full in words) for w in rest)


def _stands_alone(entity: _Entity, fuller: _Entity) -> bool:
    """ "Dray Corp" is a name in its own right beside "Dray Credit Corp", and so is a name with another ticker."""
    if entity.ticker and fuller.ticker:
        return entity.ticker != fuller.ticker
    last_words = (str(mention.name).split()[-1].casefold().replace(".", "") for mention in entity.mentions)
    return any(word in legal_forms() and word not in entity.key.split() for word in last_words)


def _merge(entities: list[_Entity], marks: dict[str, _Entity]) -> None:
    """Move each entity's mentions to the one that its text says it is or, failing that, the only one it shortens."""
    forms = defaultdict(list)
    for entity in entities:
        for form in _short_forms(entity):
            forms[entity.type, form].append(entity)
    for entity in sorted(entities, key=lambda entity: -len(entity.key)):
        longer = (other for other in forms[entity.type, _squeezed(entity.key)] if len(other.key) > len(entity.key))
        fuller = {id(other.root): other.root for other in longer}
        if not fuller and entity.ticker and str(entity.mentions[0].name).isupper():
            fuller = {id(other.root): other.root for other in entities if _abridges(entity, other)}
        same = marks[entity.key].root if entity.type == "organization" and entity.key in marks else entity
        if same is entity and len(fuller) == 1 and not _stands_alone(entity, *fuller.values()):
            [same] = fuller.values()
        if same is not entity:
            same.mentions += entity.mentions
            same.ticker = same.ticker or entity.ticker
            entity.mentions, entity.merged_into = [], same


def merge_names(text: str, mentions: list[Mention]) -> list[Alias]:
    """Give each mention the fullest name, and the ticker, that its text has for it; return the text's ticker claims."""
    entities: dict[tuple[str, str], _Entity] = {}
    marks: dict[str, _Entity] = {}
    aliases = []
    previous: tuple[Mention, _Entity] | None = None
    for mention in mentions:
        name = str(mention.name)
        if CASHTAG.fullmatch(name):
            mention.name = mention.ticker = name = ticker_key(name)
        key = name_key(name, mention.type)
        entity = entities.get((mention.type, key)) or entities.setdefault(
            (mention.type, key), _Entity(mention.type, key)
        )
        entity.mentions.append(mention)
        entity.ticker = entity.ticker or mention.ticker
        if mention.type != "organization":
            continue
        if previous and _renames(text, previous[0], mention):
            marks[key] = previous[1]
        previous = mention, entity
        claims = list(_marks_after(text, mention))
        aliases += claims
        for alias in claims:
            marks[name_key(alias.ticker.partition(".")[0])] = entity
            entity.ticker = entity.ticker or (alias.ticker if alias.certain else None)
        if not claims and not mention.ticker and _may_be_ticker(name, text, mention.end or 0):
            aliases.append(Alias(name, ticker_key(name), certain=False))
    if len(entities) > 1:
        _merge(list(entities.values()), marks)
    for entity in entities.values():
        # A headline's capitals lose to the story's own spelling.
        names = [str(m.name) for m in entity.mentions]
        best = max(names, key=lambda name: (not name.isupper() or " " not in name, len(name), name), default=None)
        for mention in entity.mentions:
            mention.name, mention.ticker = best, entity.ticker
    return list({(alias.name, alias.ticker): alias for alias in reversed(aliases)}.values())

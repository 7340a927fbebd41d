"""Which of a text's names mean the same entity: tickers and acronyms in brackets, cashtags and short forms."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from finloom.reader.lexicon import LEXICON
from finloom.reader.sentences import TICKER_MARK
from finloom.schema.names import legal_forms, name_key, ticker_key
from finloom.schema.records import Alias, Mention

CASHTAG = re.compile(r"\$[A-Za-z]{1,6}(?:[.\-/][A-Za-z]{1,2})?")
BARE_TICKER = re.compile(r"[A-Z]{2,5}(?:[.\-/][A-Z])?")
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


def _initials(name: str) -> set[str]:
    words = re.findall(r"\w+", name.casefold())
    major = [word for word in words if word not in MINOR_WORDS]
    ways = (words, major, [word for word in major if word not in legal_forms()])
    return {"".join(word[0] for word in way) for way in ways if len(way) > 1}


def _mark_after(text: str, mention: Mention) -> Alias | None:
    gap = GAP.match(text, mention.end or 0)
    if not (gap and mention.name and (mark := TICKER_MARK.match(text, gap.end()))) or mark[0][1:-1] in NOT_ALIASES:
        return None
    if mark["bare"] in ACRONYMS:
        return None
    if mark["bare"]:
        is_acronym = mark["bare"].replace("&", "").casefold() in _initials(mention.name) or mark[0][1] in '"“'
        return Alias(mention.name, ticker_key(mark["bare"]), certain=not is_acronym)
    code = US_CODE.fullmatch(mark["code"] or "")
    symbol = ".".join(filter(None, code.groups())) if code else mark["code"] or mark["listed"]
    return Alias(mention.name, ticker_key(symbol), certain=True)


def _may_be_ticker(name: str, text: str, end: int) -> bool:
    """Capitals mean nothing in a line that is all capitals."""
    return (
        bool(BARE_TICKER.fullmatch(name)) and name not in ACRONYMS and not text[max(0, end - 20) : end + 15].isupper()
    )


def _fuller_forms(entities: list[_Entity]) -> dict[tuple[str, str], list[_Entity]]:
    """Each way to shorten a name: an organization's first words or initials, a person's last name."""
    forms = defaultdict(list)
    for entity in entities:
        words = entity.key.split()
        if entity.type == "person" and len(words) > 1:
            forms["person", words[-1]].append(entity)
        elif entity.type == "organization":
            short = {" ".join(words[:count]) for count in range(1, len(words))}
            for form in short | {letters for letters in _initials(str(entity.mentions[0].name)) if len(letters) > 2}:
                forms["organization", form].append(entity)
    return forms


def _stands_alone(entity: _Entity, fuller: _Entity) -> bool:
    """ "Dray Corp" is a name in its own right beside "Dray Credit Corp", and so is a name with another ticker."""
    if entity.ticker and fuller.ticker:
        return entity.ticker != fuller.ticker
    last_words = (str(mention.name).split()[-1].casefold().replace(".", "") for mention in entity.mentions)
    return any(word in legal_forms() and word not in entity.key.split() for word in last_words)


def merge_names(text: str, mentions: list[Mention]) -> list[Alias]:
    """Give each mention the fullest name, and the ticker, that its text has for it; return the text's ticker claims."""
    entities: dict[tuple[str, str], _Entity] = {}
    marks: dict[str, _Entity] = {}
    aliases = []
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
        if mention.type == "organization" and (alias := _mark_after(text, mention)):
            aliases.append(alias)
            marks[name_key(alias.ticker)] = entity
            entity.ticker = entity.ticker or (alias.ticker if alias.certain else None)
        elif mention.type == "organization" and not mention.ticker and _may_be_ticker(name, text, mention.end or 0):
            aliases.append(Alias(name, ticker_key(name), certain=False))
    forms = _fuller_forms(list(entities.values())) if len(entities) > 1 else {}
    for entity in sorted(entities.values(), key=lambda entity: len(entity.key)):
        fuller = [other for other in forms.get((entity.type, entity.key), []) if other.mentions and other is not entity]
        if entity.type == "organization" and marks.get(entity.key, entity) is not entity:
            fuller = [marks[entity.key]] if marks[entity.key].mentions else []
        if len(fuller) == 1 and not _stands_alone(entity, fuller[0]):
            fuller[0].mentions += entity.mentions
            fuller[0].ticker = fuller[0].ticker or entity.ticker
            entity.mentions = []
    for entity in entities.values():
        # A headline's capitals lose to the story's own spelling.
        names = [str(m.name) for m in entity.mentions]
        best = max(names, key=lambda name: (not name.isupper() or " " not in name, len(name), name), default=None)
        for mention in entity.mentions:
            mention.name, mention.ticker = best, entity.ticker
    return list({(alias.name, alias.ticker): alias for alias in reversed(aliases)}.values())

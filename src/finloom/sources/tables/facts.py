"""Ready-made facts. Names, and relations outside the ontology, are kept as given."""

from collections import defaultdict
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from finloom.schema.errors import InputError
from finloom.schema.inputs import Table
from finloom.schema.names import name_key
from finloom.schema.ontology import STATUSES, ontology
from finloom.sources.columns import WORDS, squeeze
from finloom.sources.kinds import TICKER
from finloom.sources.tables.sheet import Sheet
from finloom.sources.times import DATE_COLUMN, date_in_path

ENDS = ("subject", "object")
TYPES: dict[str, str] = {spelling: name for name, spellings in WORDS["types"].items() for spelling in spellings}
OTHER_STATUSES: dict[str, str] = {word: name for name, words in WORDS["statuses"].items() for word in words}
RELATIONS = {squeeze(name): name for name in ontology().relations}
ONLY_BLANK = frozenset([""])  # "None" and "NA" can be names


def entity_type(words: str) -> str:
    return TYPES.get(squeeze(words), words.casefold())


def _status(words: str) -> str:
    status = OTHER_STATUSES.get(words.casefold(), words.casefold())
    if status not in STATUSES:
        raise InputError(f"{words[:40]!r} is not one of {', '.join(STATUSES)}.")
    return status


def _own_id(name: str, kind: str | None, key: str) -> str:
    """One spelling, the ordinary one, shares the id that texts give the name. So no two given names share an id.

    A name written as a ticker has that ticker's id, so that it joins prices that start after the fact.
    """
    if kind in (None, "organization") and TICKER.fullmatch(name):
        return f"ticker:{name}"
    is_ordinary = name == (key if kind == "concept" else key.title())
    return f"{kind or 'name'}:" + (key if is_ordinary else f'"{name}"')


def _implied_types(columns: dict[str, pa.Array]) -> dict[str, str]:
    """The type of each name that the file's relations agree on."""
    possible: defaultdict[str, set[str]] = defaultdict(lambda: set(ontology().entity_types))
    for end in ENDS:
        pairs = pa.table({"name": columns[end], "relation": columns["relation"]}).drop_null()
        for name, relation in zip(*pairs.group_by(pairs.column_names).aggregate([]).to_pydict().values(), strict=True):
            if known := ontology().relations.get(relation):
                possible[name] &= set(getattr(known, end))
    order = ontology().entity_types
    return {name: min(kinds, key=order.index) for name, kinds in possible.items() if kinds}


def dated_by_path(sheet: Sheet) -> dict[str, pa.Array]:
    """The file's own times or, if it has no column of them, the date in its path."""
    has_dates = "published_at" in sheet.columns or DATE_COLUMN.search(" ".join(sheet.others()))
    stamp = None if has_dates else date_in_path(sheet.file.trail)
    if not stamp:
        return sheet.stated("published_at")
    columns = zip(("stated_at", "in_utc", "date_only", "dated_by"), (*stamp.columns(), "path"), strict=True)
    return {name: pa.repeat(value, len(sheet)) for name, value in columns}


def read_facts(sheet: Sheet, *, as_given: bool = True) -> Iterator[Table]:
    """Unless `as_given`, names are compared as those in texts are."""
    columns = {
        **{end: sheet.convert(end, lambda name: " ".join(name.split()), pa.string(), ONLY_BLANK) for end in ENDS},
        "relation": sheet.convert("relation", lambda words: RELATIONS.get(squeeze(words), words), pa.string()),
        "status": sheet.convert("status", _status, pa.string()).fill_null("actual"),
        "source": sheet.words("source").fill_null(sheet.file.name),
        **{name: sheet.words(name) for name in ("evidence", "wording")},
        **{name: sheet.days(name) for name in ("valid_from", "valid_to")},
        **dated_by_path(sheet),
    }
    sheet.require(columns, "subject", "relation", "object")
    sheet.reject(pc.greater(columns["valid_from"], columns["valid_to"]), "its valid_from is after its valid_to.")
    implied = _implied_types(columns)
    for end in ENDS:
        types = sheet.convert(f"{end}_type", entity_type, pa.string()).to_pylist()
        named = list(zip(columns[end].fill_null("").to_pylist(), types, strict=True))
        parties = {}
        for name, given in set(named):
            kind = given or implied.get(name)
            key = name_key(name, kind or "organization")
            parties[name, given] = kind, key, _own_id(name, kind, key) if as_given else f"{kind}:{key}"
        for index, part in enumerate(("type", "key", "id")):
            columns[f"{end}_{part}"] = pa.array([parties[pair][index] for pair in named], pa.string())
        columns[f"{end}_ticker"] = sheet.ticker_column(f"{end}_ticker")
    yield sheet.table("given_facts", sheet.finish(columns))

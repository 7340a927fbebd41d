"""Say how each file is understood, without reading its text or storing anything."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import pyarrow.compute as pc

from finloom.schema.inputs import IN_WORDS, Document, Problem, Table
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.recognise import read_file
from finloom.sources.walk import Walk

DATES = ("date", "period_end", "start_date", "stated_at", "saved_on")


@dataclass
class _Tally:
    rows: int = 0
    days: set[date] = field(default_factory=set)
    tickers: set[str] = field(default_factory=set)
    notes: dict[str, None] = field(default_factory=dict)

    def add_document(self, document: Document) -> None:
        self.rows += 1
        self.tickers.update(document.tickers)
        stamp = document.published
        self.days.update([stamp.at.date()] if stamp else [])
        notes = {
            document.genre or "": document.genre,
            "no date": not stamp,
            f"dated by its {document.dated_by}": document.dated_by,
            "no time of day": stamp and stamp.date_only,
            "no zone": stamp and not (stamp.date_only or stamp.at.tzinfo or document.zone),
            "with speakers": document.turns,
        }
        self.notes.update((note, None) for note, applies in notes.items() if applies)

    def add_table(self, table: Table) -> None:
        rows = table.rows
        self.rows += len(rows)
        self.notes.update(dict.fromkeys(table.notes))
        if "ticker" in rows.column_names:
            self.tickers.update(rows["ticker"].drop_null().unique().to_pylist())
        if column := next((name for name in DATES if name in rows.column_names), None):
            ends = pc.min_max(rows[column].cast("date32")).as_py().values()
            self.days.update(day for day in ends if day)


def describe_files(walk: Walk, options: SourceOptions, problems: list[Problem]) -> list[dict[str, Any]]:
    def describe(file: File) -> Iterator[dict[str, Any] | Problem]:
        tallies: dict[str, _Tally] = {}
        nothing = {"passed over": _Tally()}
        for item in read_file(file, options):
            if isinstance(item, Problem):
                nothing = {}
                yield item
            elif isinstance(item, Document):
                tallies.setdefault("documents", _Tally()).add_document(item)
            else:
                tallies.setdefault(IN_WORDS.get(item.kind, item.kind), _Tally()).add_table(item)
        for kind, tally in (tallies or nothing).items():
            days = {"first": min(tally.days, default=None), "last": max(tally.days, default=None)}
            found = {"tickers": sorted(tally.tickers), "notes": list(tally.notes)}
            yield {"file": file.place, "kind": kind, "rows": tally.rows, **days, **found}

    items = list(walk.read(describe))
    problems += [item for item in items if isinstance(item, Problem)]
    return [item for item in items if not isinstance(item, Problem)]

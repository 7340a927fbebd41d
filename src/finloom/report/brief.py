"""A company's brief, and its page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import pandas as pd

from finloom.calls.analysis import Transcript
from finloom.calls.summary import Statement
from finloom.report.calls import call_name, entry_of, risk_section
from finloom.report.cited import Citation, Entry, Page, Section
from finloom.schema.clock import Market

SHOWN_FACTS = 12
SCALES = ((1e9, "bn"), (1e6, "m"))


@dataclass(repr=False)
class Contents:
    """`facts` are those known after `since`, newest first. `lacking` says why each empty part is empty."""

    ticker: str | None
    name: str
    as_of: datetime
    market: Market
    call: Transcript | None
    guidance: list[Statement]
    since: datetime
    facts: pd.DataFrame
    peers: pd.DataFrame
    moves: pd.DataFrame
    risk: pd.DataFrame | None = None
    risk_notes: list[str] = field(default_factory=list)
    lacking: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def _amount(value: float) -> str:
    scale, unit = next((pair for pair in SCALES if abs(value) >= pair[0]), (1, ""))
    return f"{value / scale:,.{2 if unit == 'bn' else 0}f}{unit}"


def _table(rows: pd.DataFrame, forms: dict[str, tuple[str, Any]]) -> pd.DataFrame | None:
    """The columns that have a value, each under its heading and in its form."""
    words = {
        heading: ["" if pd.isna(value) else form(value) for value in rows[name]]
        for name, (heading, form) in forms.items()
        if rows[name].notna().any()
    }
    return pd.DataFrame(words) if len(rows) else None


def _facts(brief: Contents) -> list[Entry]:
    """One entry for each sentence, however many facts it holds."""
    entries = []
    for evidence, rows in brief.facts.groupby("evidence", sort=False, dropna=False):
        claims = (
            f"{fact.subject} {fact.relation} {fact.object}{f' ({fact.status})' * (fact.status != 'actual')}"
            for fact in rows.itertuples()
        )
        text = f"{brief.market.day(rows['known_at'].iloc[0])}: {'; '.join(claims).replace('_', ' ')}"
        entries.append(
            Entry(text, [Citation(evidence, str(rows["source"].iloc[0]))] if isinstance(evidence, str) else [])
        )
    return entries


def brief_page(brief: Contents) -> Page:
    def section(part: str, title: str, *remarks: str, **body: Any) -> Section:
        said = [brief.lacking[part]] if part in brief.lacking else [remark for remark in remarks if remark]
        return Section(title, remarks=said, **body)

    day, percent, cents = brief.market.day, "{:+.1%}".format, "{:.2f}".format
    peers = {
        "ticker": ("peer", str),
        "why": ("why", str),
        "known_at": ("known", day),
        "period_end": ("period end", str),
    }
    peers |= {"months": ("months", int), "revenue": ("revenue", _amount), "revenue_change": ("on the year", percent)}
    peers |= {"net_income": ("net income", _amount), "eps": ("EPS", cents), "eps_estimate": ("estimate", cents)}
    moves = {"date": ("release", str), "release_time": ("time", str), "move": ("move", percent)}
    quoted = brief.peers.dropna(subset="evidence")
    facts, sizes = _facts(brief), brief.moves["move"].abs()
    more = f"{len(facts) - SHOWN_FACTS:,} earlier ones are not shown; JSON has them all." * (len(facts) > SHOWN_FACTS)
    sections = [
        section(
            "guidance",
            "Guidance on the last call",
            f"From {call_name(brief.call, brief.market)}." if brief.call else "",
            entries=[entry_of(said) for said in brief.guidance],
        ),
        section("facts", f"Facts since {day(brief.since)}", more, entries=facts[:SHOWN_FACTS]),
        section(
            "peers",
            "Peers' latest results",
            entries=[Entry("", [Citation(str(row.evidence), str(row.ticker))]) for row in quoted.itertuples()],
            table=_table(brief.peers, peers | {"move": ("move", percent)}),
        ),
        section(
            "moves",
            "Past earnings moves",
            f"The day that reacted moved {sizes.mean():.1%} either way on average, and {sizes.max():.1%} at most.",
            table=_table(brief.moves, moves),
        ),
        risk_section(brief.risk, [brief.lacking["risk"]] if brief.risk is None else brief.risk_notes),
    ]
    title = brief.name + f" ({brief.ticker})" * (brief.ticker not in (None, brief.name))
    return Page(title, f"As known at {brief.as_of:%Y-%m-%d %H:%M} UTC.", sections, brief.notes)


def briefs_html(briefs: Sequence[Contents]) -> str:
    first, *rest = map(brief_page, briefs)
    return first.html("".join(page.continued() for page in rest))

"""The cases of an evaluation, and which of them a live forecast answers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from finloom.forecast.protocols import Cases, Dataset, Mask
from finloom.forecast.revenue.questions import DAY, answers, reach
from finloom.forecast.revenue.sources import Sources
from finloom.forecast.revenue.statements import instants
from finloom.schema.errors import InputError, NotEnoughData

MOST_NAMED = 5


def _lateness(sources: Sources, is_scored: pd.Series) -> list[str]:
    scored = sources.asked[is_scored]
    recent = scored[scored["at"] >= scored["at"].max() - 730 * DAY]
    late = (recent["slot"] - recent["last"] > sources.ahead + 1).mean()
    note = (
        f"In {late:.0%} of the recent cases, the period before was not yet known at the origin. A statement with no "
        "publication date and no earnings date counts from day 90: ingesting those dates gives better forecasts."
    )
    return [note] if late >= 0.1 else []


def dataset_of(sources: Sources, inputs: Sequence[str]) -> Dataset:
    statements, asked, zone = sources.statements, sources.asked, sources.view.market.zone
    if asked.empty:
        raise NotEnoughData(
            f"No company has a figure of {statements.concept} from a year before a period to forecast, known in time. "
            "Ingest a longer history, with the date on which each figure was first published."
        )
    code, origins = asked["code"].to_numpy(), pd.to_datetime(asked["at"], unit="us", utc=True)
    ends, companies = pd.to_datetime(asked["end"], unit="D"), pd.Series(statements.companies[code])
    tickers = statements.own.rows["ticker"].iloc[statements.own.row(code, asked["last"].to_numpy(), asked["at"])]
    keys = pd.DataFrame({"origin": origins, "ticker": tickers.reset_index(drop=True).fillna(companies)})
    groups, found = sources.features(inputs), answers(statements, asked)
    covered = {name: table.notna().any(axis=1).to_numpy() for name, table in groups.items()}
    if "events" in covered:
        covered["events"] = covered["events"] | sources.news.mentioned()
    columns = {name: list(table.columns) for name, table in groups.items()}
    local, is_scored = origins.dt.tz_convert(zone), found["figure"].notna()
    # A company is asked about some periods past its last figure, but not tested where all statements have long ended.
    is_in_time = asked["at"] <= statements.own.rows["at"].max() + (statements.length + 14) * DAY
    return Dataset(
        Cases(
            keys.assign(period_end=ends.dt.date, company=companies),
            pd.concat(groups.values(), axis=1),
            columns,
            sources,
        ),
        # A fold opens with March, June, September or December, when most companies' last quarter is known.
        np.asarray((local.dt.year * 12 + local.dt.month) // 3, np.int64),
        pd.DataFrame({"up": (found["figure"] > found["year_ago"]).astype(float).where(is_scored)}),
        found["known_at"],
        covered,
        dated=(ends + pd.Timedelta(hours=12)).dt.tz_localize(zone).where(is_in_time),
        notes=_lateness(sources, is_scored),
    )


def _recent_since(sources: Sources) -> float:
    """A company that still reports has had an origin since this instant."""
    return float(instants([sources.now])[0] - (sources.statements.length + 45) * DAY)


def _codes(sources: Sources, name: str) -> np.ndarray:
    statements = sources.statements
    codes = statements.codes(sources.view.fundamentals(name, [statements.concept])["company"].unique())
    if not (codes >= 0).any():
        raise InputError(
            f"The store has no {statements.concept} of {name!r} for periods of {statements.months} months."
        )
    return codes


def awaited(sources: Sources, about: Sequence[str]) -> Mask:
    """Each company's latest case, unless its figure is out. One that has stopped reporting is left out, unless named.

    Where the statements of all companies stop long before the view does, each is asked about the period after its last.
    """
    statements, asked, own = sources.statements, sources.asked, sources.statements.own
    code, at, period = asked["code"].to_numpy(), asked["at"].to_numpy(), statements.length * DAY
    is_next = asked["last"].to_numpy() == own.rows.groupby("code")["slot"].max().to_numpy()[code]
    is_recent = at >= _recent_since(sources)
    is_open = ~asked["code"].duplicated(keep="last").to_numpy() & (own.first(code, asked["slot"] - sources.ahead) < 0)
    if not (is_open & is_recent).any():
        is_open = is_next & ~asked["code"].where(is_next).duplicated().to_numpy()
        is_recent = at >= at[is_open].max(initial=0) - reach(statements) * period
    if not about:
        return np.asarray(is_open & is_recent)
    rows = np.zeros(len(asked), bool)
    for name in about:
        if not (found := is_open & np.isin(code, _codes(sources, name))).any():
            raise NotEnoughData(
                f"{name} has no {statements.concept} from a year before its next period. Ingest a longer history."
            )
        rows |= found
    return rows


def cautions(cases: Cases) -> list[str]:
    """What the rows of a live forecast do not say for themselves."""
    sources, tickers = cases.context_at, cases.keys["ticker"]
    assert isinstance(sources, Sources)
    is_old = instants(cases.keys["origin"]) < _recent_since(sources)
    notes = {
        "The statements of {} stop long before the date, so the forecast is an old one: see its origin. "
        "Ingest later statements.": tickers[is_old],
        "No ticker is known for {}. Ingest a company list with ticker and cik.": tickers[
            tickers.str.startswith("cik:")
        ],
    }
    return [
        words.format(", ".join(sorted(some)) if len(some) <= MOST_NAMED else f"{len(some):,} companies")
        for words, some in notes.items()
        if len(some)
    ]

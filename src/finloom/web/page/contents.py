"""What each page gets from the library for its template."""

import re
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Any

from finloom.api.plain import Row
from finloom.graph.rules import HUBS
from finloom.schema.errors import NotFound, UsageError
from finloom.web.page.company import Company
from finloom.web.page.prices import EVENTS
from finloom.web.page.visit import Visit
from finloom.web.page.wording import rows

Values = dict[str, Any]
FOUND, SUGGESTED, NEWS, CALLS = 48, 8, 25, 200


def _needed(visit: Visit, name: str) -> str:
    if (value := visit.address.get(name)) is None:
        raise UsageError(f"This address needs {name}=… after its question mark.")
    return value


def _text_id(visit: Visit, name: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,19}", words := _needed(visit, name)):
        raise UsageError(f"{name} must be a whole number, as the page's links give it, not {words!r}.")
    return int(words)


def nothing(visit: Visit) -> Values:
    return {}


def search(visit: Visit) -> Values:
    words = visit.address.get("q") or ""
    found = rows(visit.view.search(words, limit=FOUND))
    return {"words": words, "found": found, "similar": [] if found else similar(visit)}


def lost(visit: Visit) -> Values:
    raise NotFound(f"There is no page {visit.address.path}. To find a company, search above.")


def news(visit: Visit) -> Values:
    since = visit.since and visit.since + timedelta(days=1)
    return {
        "claims": rows(visit.view.claims(relation=[*EVENTS], since=since, upheld=True, order="sources", limit=NEWS))
    }


def suggestions(visit: Visit) -> Values:
    return {"found": rows(visit.view.search(visit.address.get("q") or "", limit=SUGGESTED))}


def similar(visit: Visit) -> list[Row]:
    """For a name that is unknown: those that start as it does."""
    words = (visit.address.get("entity") or visit.address.get("q") or "").rpartition(":")[2].strip()
    starts = dict.fromkeys(start for start in (words, words[:5], words[:3]) if start)
    return next((found for start in starts if (found := rows(visit.view.search(start, limit=SUGGESTED)))), [])


def company(visit: Visit) -> Values:
    return {"company": Company(visit, _needed(visit, "entity"))}


def forecast(visit: Visit) -> Values:
    """A rank needs all the stocks, and so one ranking serves every company's page."""
    task, ticker = _needed(visit, "task"), _needed(visit, "ticker")
    # The page says that it shows the store's last day, so a store that ended long ago is not forecast from today.
    latest = str(visit.day) if visit.day and visit.day < visit.market.day(datetime.now(UTC)) else None
    frame = visit.explorer.forecast(task, None if task == "ranking" else ticker, visit.as_of or latest)
    about = frame.attrs
    if task == "ranking":
        frame = frame.assign(place=frame["score"].rank(ascending=False, method="min"), of=len(frame))
        frame = frame[frame["ticker"] == ticker]
    return {"task": task, "ticker": ticker, "cases": rows(frame), "about": about}


def document(visit: Visit) -> Values:
    found = rows(visit.view.documents(text_id=_text_id(visit, "text_id")))
    if not found:
        raise NotFound("No such document was known by then.")
    start, end = (int(visit.address.number(name, 0, 0, 2**31)) for name in ("start", "end"))
    return {"document": found[0], "spans": [{"role": "passage", "start": start, "end": end}]}


def ends(visit: Visit) -> Values:
    """The names to show in the boxes for the two ends of a path."""

    def named(words: str | None) -> Row:
        try:
            return visit.view.entity(words) if words else {"entity": "", "name": ""}
        except NotFound:
            return {"entity": words, "name": words}

    return {"ends": {end: named(visit.address.get(end)) for end in ("from", "to")}}


def paths(visit: Visit) -> Values:
    address, (one, other) = visit.address, (visit.view.entity(_needed(visit, end)) for end in ("from", "to"))
    steps = visit.explorer.paths(
        one["entity"],
        other["entity"],
        visit.as_of,
        hops=int(address.number("hops", 4, 1, 8)),
        planned=bool(address.get("planned")),
        through=[kind for kind in HUBS if kind != "concept"] if address.get("hubs") else (),
    )
    found = []
    for _, group in groupby(rows(steps), lambda step: step["path"]):
        found.append(path := list(group))
        at = one["entity"]
        for step in path:
            near, far = ("subject", "object") if step["subject_id"] == at else ("object", "subject")
            at = step[f"{far}_id"]
            step.update(near=near, far=far)
    return {"found": found, "one": one, "other": other}


def reading(visit: Visit, text: str) -> Values:
    read = visit.explorer.read(text, published_at=visit.as_of)
    for fact in read["facts"]:
        spans = [*(fact[end] | {"role": end} for end in ("subject", "object") if fact[end]), *fact["figures"]]
        fact["evidence"] = read["text"][fact["start"] : fact["end"]]
        fact["highlights"] = [
            span | {end: span[end] - fact["start"] for end in ("start", "end")}
            for span in spans
            if span["start"] is not None
        ]
    return {"read": read, "mentions": [mention | {"role": mention["type"]} for mention in read["mentions"]]}


def calls(visit: Visit) -> Values:
    """The latest first. A call that is not yet known at the page's date gives way to the latest that is."""
    words = visit.address.get("entity")
    entity = visit.view.entity(words) if words else None
    found = visit.view.calls(entity["entity"] if entity else None).iloc[::-1]
    wanted = found[found["text_id"].astype(str) == visit.address.get("call")]
    shown = next(iter(rows((wanted if len(wanted) else found).head(1))), None)
    return {"entity": entity, "calls": rows(found.head(CALLS)), "total": len(found), "shown": shown}


def call_report(visit: Visit) -> str:
    call = visit.view.call(_needed(visit, "entity"), text_id=_text_id(visit, "call"), risk=False)
    call.risk_notes = ["It is loaded separately, above this report, for a call with a ticker and a date."]
    return call.to_html() or ""


def reports(visit: Visit) -> Values:
    saved, wanted = visit.explorer.reports(), visit.address.get("report")
    shown = next((report for report in saved if wanted in (None, report["id"])), None)
    if wanted and not shown:
        raise NotFound("There is no such report. It may have been moved or deleted.")
    return {"reports": saved, "shown": shown}


def corrections(visit: Visit) -> Values:
    return {"corrections": rows(visit.explorer.view(None).corrections())}


def holdings(visit: Visit) -> Values:
    info = visit.explorer.info(visit.as_of)
    return {"info": info, "years": sorted({year for known in info["known"].values() for year in known["by_year"]})}

"""Parameters that mean the same on every route."""

from typing import Annotated

from fastapi import Depends, Query, Request
from pydantic import BaseModel, Field

from finloom.api.view import View
from finloom.schema.errors import UsageError
from finloom.web.explorer import LONGEST_PASTE, Explorer

MOST_ROWS, LONGEST_NAME = 10_000, 500

AsOf = Annotated[str | None, Query(description="Use only what was known then. A bare date is the end of that day.")]
Since = Annotated[str | None, Query(description="Only what became known then or later.")]
_ENTITY = Query(max_length=LONGEST_NAME, description="A ticker, a name or an entity id.")
Entity = Annotated[str, _ENTITY]
AnyEntity = Annotated[str | None, _ENTITY]
End = Annotated[str, Query(max_length=LONGEST_NAME, description="An entity id, as an edge or a fact has it.")]
Words = Annotated[str, Query(max_length=LONGEST_NAME, description="The words to look for.")]
Relations = Annotated[list[str] | None, Query(description="Only this relation, such as acquires. It may be repeated.")]
Statuses = Annotated[list[str] | None, Query(description="Only actual, planned, forecast, rumoured or denied.")]
Basis = Annotated[str | None, Query(description="Only text, table or derived (worked out from figures).")]
Confidence = Annotated[float | None, Query(ge=0, le=1, description="Only facts read with this confidence or more.")]
Concepts = Annotated[bool, Query(description="Include claims about revenue, the share price and other concepts.")]
TextId = Annotated[int | None, Query(ge=-(2**63), lt=2**63, description="Only the text with this id.")]
NewestFirst = Annotated[bool, Query(description="Start with the newest row.")]
Limit = Annotated[int, Query(ge=1, le=MOST_ROWS, description="The most rows in a page.")]
Offset = Annotated[int, Query(ge=0, le=10**9, description="How many rows to pass over.")]


class Paste(BaseModel, extra="forbid"):
    text: str = Field(description=f"At most {LONGEST_PASTE:,} characters.")
    published_at: str | None = Field(None, description='It gives "last quarter" its dates.')


class Merge(BaseModel, extra="forbid"):
    entity: str = Field(max_length=LONGEST_NAME, description="A name or an id. It must have no ticker.")
    into: str = Field(max_length=LONGEST_NAME, description="A ticker, a name or an id.")


async def _explorer(request: Request) -> Explorer:
    explorer: Explorer = request.app.state.explorer
    return explorer


Served = Annotated[Explorer, Depends(_explorer)]


def _view(explorer: Served, as_of: AsOf = None) -> View:
    return explorer.view(as_of)


Dated = Annotated[View, Depends(_view)]


async def refuse_unknown(request: Request) -> None:
    """A misspelt or second `as_of` would otherwise give another day's answer as if it were that day's."""
    operation = request.app.openapi()["paths"][request.scope["route"].path][request.method.lower()]
    known = {each["name"]: each["schema"] for each in operation.get("parameters", []) if each["in"] == "query"}
    if unknown := [name for name in request.query_params if name not in known]:
        raise UsageError(f"Unknown parameter {unknown[0]!r}. This route takes: {', '.join(known) or 'none'}.")
    for name, schema in known.items():
        is_list = any(form.get("type") == "array" for form in schema.get("anyOf", [schema]))
        if len(set(request.query_params.getlist(name))) > 1 and not is_list:
            raise UsageError(f"The parameter {name!r} takes one value, but was given several.")

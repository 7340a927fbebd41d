"""`finloom network`: one subcommand for each question. Each takes the options that choose the network."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

import finloom
from finloom.cli import options
from finloom.cli.options import DEFAULT_STORE, Format
from finloom.cli.output import print_frame
from finloom.cli.queries import open_view

if TYPE_CHECKING:
    from pandas import DataFrame

app = Typer(no_args_is_help=True, rich_markup_mode=None, help="Ask about the business network, as of any date.")

Name = Annotated[str, Argument(help="A ticker, a name or an id.")]
Hops = Annotated[int, Option(help="The most edges in a row.")]
Count = Annotated[int, Option(help="How many to find.")]
Planned = Annotated[bool, Option("--planned", help="Also use what is agreed or announced but not yet done.")]
Relations = Annotated[list[str] | None, Option("--relation", metavar="R", help="Use only these relations.")]
Through = Annotated[
    list[str] | None,
    Option(metavar="HUB", help="Also pass through: concept, place, sector, broker, regulator, exchange, outlet."),
]
Since = Annotated[str | None, Option(metavar="T", help="Use only edges that were stated then or later.")]
PROOF = ["known_at", "source", "evidence"]
MEMBERS = 8


def listed(given: list[str] | None) -> list[str]:
    return [word.strip() for words in given or [] for word in words.split(",")]


@dataclass
class Shared:
    """The options that every question takes."""

    as_of: options.AsOf = None
    since: Since = None
    planned: Planned = False
    through: Through = None
    relations: Relations = None
    store: options.StorePath = DEFAULT_STORE
    form: options.OutputFormat = Format.TABLE
    limit: options.Limit = 50

    def network(self, view: "finloom.View | None" = None) -> "finloom.Network":
        chosen = {"through": listed(self.through), "relations": listed(self.relations)}
        return (view or open_view(self.store, self.as_of)).network(planned=self.planned, since=self.since, **chosen)

    def show(self, answer: "DataFrame", *columns: str) -> None:
        """A table has only these columns, and says an edge in one: `fact`."""
        if self.form is Format.TABLE and columns:
            if "fact" in columns:
                plan = answer["status"].map({"actual": " ", "planned": " (planned) "}) if "status" in answer else " "
                relation = answer["relation"].mask(answer["partial"], answer["relation"] + " (in part)")
                answer = answer.assign(fact=answer["subject"].str.cat(plan + relation + " " + answer["object"]))
            answer = answer[list(columns)].round({"share": 4, "score": 3})
        print_frame(answer, self.form, self.limit)


def question(ask: Callable[..., None]) -> Callable[..., None]:
    """Make a subcommand of a function whose first parameter stands for the `Shared` options."""
    own, shared = (inspect.signature(source).parameters for source in (ask, Shared))

    @wraps(ask)
    def command(**given: Any) -> None:
        ask(Shared(**{name: given.pop(name) for name in shared}), **given)

    parameters = [*list(own.values())[1:], *shared.values()]
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return app.command()(command)


@question
def related(shared: Shared, one: Name, other: Name) -> None:
    """How two entities are related: their edges, planned ones too, or else the best paths."""
    shared.show(shared.network().related(one, other), "path", "fact", "sources", *PROOF)


@question
def makers(shared: Shared, product: Annotated[str, Argument(help="Words in a product's name.")]) -> None:
    """Who makes a product."""
    shared.show(shared.network().makers(product), "fact", "sources", *PROOF)


@question
def buyers(shared: Shared, what: Annotated[str, Argument(help="Words in a product's name, or a company.")]) -> None:
    """Who buys a product, or buys from or has bought a company."""
    shared.show(shared.network().buyers(what), "fact", "sources", *PROOF)


@question
def operators(shared: Shared, where: Annotated[str, Argument(help="A place or a sector.")]) -> None:
    """Who operates in a place or a sector."""
    shared.show(shared.network().operators(where), "fact", "sources", *PROOF)


@question
def associates(shared: Shared, entity: Name) -> None:
    """Who works with a company: its people, partners, suppliers and customers."""
    shared.show(shared.network().associates(entity), "fact", "sources", *PROOF)


@question
def neighbours(shared: Shared, entity: Name, hops: Hops = 2) -> None:
    """The entities around one."""
    shared.show(shared.network().neighbours(entity, hops=hops), "hop", "fact", "sources", *PROOF)


@question
def paths(shared: Shared, one: Name, other: Name, hops: Hops = 4, count: Count = 10) -> None:
    """The shortest paths between two entities."""
    shared.show(shared.network().paths(one, other, hops=hops, count=count), "path", "fact", "sources", *PROOF)


@question
def exposure(shared: Shared, entity: Name, hops: Hops = 3) -> None:
    """A company's suppliers and customers, and theirs in turn."""
    shared.show(shared.network().exposure(entity, hops=hops), "side", "tier", "share", "fact", *PROOF)


@question
def central(
    shared: Shared,
    measure: Annotated[str, Option(help="pagerank, degree or betweenness.")] = "pagerank",
    kind: Annotated[str, Option("--type", help="The type of entity to list, or any.")] = "organization",
) -> None:
    """The most central entities."""
    shared.show(shared.network().central(measure, type=None if kind == "any" else kind))


@question
def communities(
    shared: Shared,
    entity: Annotated[str | None, Argument(help="List only this entity's community.")] = None,
    resolution: Annotated[float, Option(help="Higher gives smaller communities.")] = 1.0,
) -> None:
    """Groups of entities that deal mostly with each other. The table names the best connected of each."""
    found = shared.network().communities(entity, resolution=resolution)
    if shared.form is Format.TABLE and entity is None:
        leaders = found.groupby("community").head(MEMBERS)
        found = leaders.groupby(["community", "size"], as_index=False).agg(members=("entity", "; ".join))
    shared.show(found)


@question
def similar(
    shared: Shared,
    entity: Name,
    among: Annotated[Path | None, Option(metavar="STORE", help="Look in this store, such as another market's.")] = None,
    count: Count = 20,
) -> None:
    """The entities whose neighbourhoods are most like this one's."""
    view = open_view(shared.store, shared.as_of)
    # A bare date ends at different instants in two markets.
    other = None if among is None else shared.network(open_view(among, view.instant if shared.as_of else None))
    found = shared.network(view).similar(entity, among=other, count=count)
    shared.show(found, "entity", "score", "in_common", *PROOF)


@question
def types(shared: Shared) -> None:
    """Guess the type of each entity that has none, from random walks."""
    shared.show(shared.network().guess_types(), "entity", "guess", "probability", "fact", *PROOF)


@question
def changes(shared: Shared, entity: options.Entity = None) -> None:
    """What began and what ended between --since and --as-of."""
    if shared.since is None:
        raise finloom.UsageError("Say from when, as in: finloom network changes --since 2020-01-01.")
    found = shared.network().changes(shared.since, entity)
    shared.show(found, "changed_at", "change", "fact", "because", "source", "evidence")

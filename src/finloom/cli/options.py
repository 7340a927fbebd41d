"""Options that mean the same wherever they apply."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from finloom.schema.errors import UsageError
from finloom.schema.inputs import KINDS


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    JSONL = "jsonl"
    CSV = "csv"


DEFAULT_STORE = Path("market.finloom")

StorePath = Annotated[Path, Option("--store", help="The store's file.")]
OutputFormat = Annotated[Format, Option("--format", help="How to print the result.")]
AsOf = Annotated[
    str | None, Option(metavar="T", help="Use only what was known then. A bare date is the end of that day.")
]
Since = Annotated[str | None, Option(metavar="T", help="Only what became known then or later.")]
Entity = Annotated[str | None, Argument(help="A ticker or a name.")]
Limit = Annotated[int, Option(min=1, help="The most rows in a table. Other formats print every row.")]

Paths = Annotated[list[Path], Argument(help="Files, folders or archives.")]
Kind = Annotated[str | None, Option(help=f"If it is not recognised: {', '.join(KINDS)}.")]
Columns = Annotated[list[str] | None, Option("--column", metavar="OURS=THEIRS", help="Name a column, as in text=body.")]
DateFormat = Annotated[str | None, Option(help="How dates are written, as in %d/%m/%Y.")]
Encoding = Annotated[str | None, Option(help="The files' encoding, if it is not UTF-8, as in cp1252.")]
OntologyFile = Annotated[str | None, Option(metavar="FILE.toml", help="Add concepts, products and relations.")]
EntityModel = Annotated[str | None, Option(metavar="NAME", help="A Hugging Face model to find the names instead.")]
Workers = Annotated[int | None, Option(min=1, help="Reading processes. Default: one a core.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Spread the work over this Ray cluster.")]
Unread = Annotated[Path | None, Option(metavar="OUT.csv", help="List every row that could not be read in this file.")]

Llm = Annotated[str | None, Option(metavar="URL", help="Also ask a language model on this OpenAI-compatible server.")]
LlmModel = Annotated[str | None, Option(metavar="NAME", help="Its model, if the server has several.")]
LlmKey = Annotated[str | None, Option(metavar="NAME", help="The environment variable that holds the server's key.")]
LlmBudget = Annotated[int | None, Option(metavar="TOKENS", help="The most that a run may use. Default: 200,000.")]


def pairs(option: str, form: str, given: list[str] | None) -> dict[str, str]:
    if wrong := [pair for pair in given or [] if "=" not in pair]:
        raise UsageError(f"{option} takes {form}, not {wrong[0]!r}.")
    return dict(pair.split("=", 1) for pair in given or [])


def column_names(given: list[str] | None) -> dict[str, str]:
    return pairs("--column", "OURS=THEIRS, as in text=body", given)

"""The options of `evaluate`, `forecast` and `audit`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from finloom.cli import options

TaskName = Annotated[str, Argument(metavar="TASK", help="ranking, revenue, risk, stance or links")]
ModelName = Annotated[
    str, Option("--model", help="auto, package.module:Name or a built-in's name. A wrong name lists them.")
]
Features = Annotated[list[str] | None, Option(metavar="GROUP", help="Use only these groups of features.")]
Without = Annotated[
    list[str] | None, Option(metavar="GROUP", help="Leave out groups of features; graph leaves only the plain ones.")
]
Window = Annotated[int | None, Option(metavar="N", help="Fit on the latest N origins. Default: on all of the past.")]
Report = Annotated[Path | None, Option(metavar="OUT.html", help="Write a report, one file that needs no network.")]

# Each is a field of one task or more, which holds its default and checks it.
TASK_OPTIONS: dict[str, Any] = {
    "horizon": Annotated[int | None, Option(help="ranking: trading days ahead, 1, 5 (default) or 20.")],
    "universe": Annotated[str | None, Option(metavar="INDEX", help="ranking: only each day's members of this index.")],
    "refit": Annotated[
        int | None, Option(metavar="DAYS", help="ranking, risk: trading days between fits. Default: 63.")
    ],
    "top": Annotated[
        int | None,
        Option(metavar="K", help="ranking: stocks in the portfolio (5). links: links of each kind to list (3)."),
    ],
    "cost": Annotated[float | None, Option(help="ranking: basis points on each purchase and sale. Default: 10.")],
    "step": Annotated[str | None, Option(help="links: how far ahead: day, week (default), month, or as in 3d.")],
    "relation": Annotated[str | None, Option(metavar="R", help="links: only this relation.")],
    "include": Annotated[
        list[str] | None, Option(metavar="KIND", help="links: also use concepts, forecast, rumoured or denied facts.")
    ],
    "unstated": Annotated[bool | None, Option("--unstated", help="links: list only links never mentioned.")],
    "concept": Annotated[str | None, Option(help="revenue: the figure to forecast, such as net_income.")],
    "period": Annotated[str | None, Option(help="revenue: quarter (default), half or year.")],
    "ahead": Annotated[int | None, Option(metavar="N", help="revenue: periods after the one now ending. Default: 0.")],
    "patterns": Annotated[str | None, Option(metavar="FILE", help="stance: your own list of price patterns.")],
    "origin": Annotated[
        str | None, Option(help="risk: after (an event's day), before (the last close before a release) or daily.")
    ],
    "event": Annotated[str | None, Option(metavar="DATE", help="risk: the day of a scheduled release.")],
    "release_time": Annotated[str | None, Option(help="risk: pre (before the open), post or unknown.")],
    "pretrained": Annotated[str | None, Option(metavar="NAME", help="stance: the encoder that finetuned starts from.")],
    "asset": Annotated[str | None, Option(help="stance: forecast the store's latest documents on this asset.")],
    "llm": Annotated[str | None, Option(metavar="URL", help="risk: a language model's server, as a further baseline.")],
    "llm_model": options.LlmModel,
    "llm_key_env": options.LlmKey,
    "llm_budget": options.LlmBudget,
    "encoder": Annotated[str | None, Option(help="Text vectors: reader (default), a Hugging Face name or a folder.")],
    "projection": Annotated[str | None, Option(help="fintechkg: none (default), linear, mlp or autoencoder.")],
    "snapshots": Annotated[int | None, Option(help="fintechkg: how many graphs of four months each. Default: 3.")],
    "device": Annotated[str | None, Option(help="Neural models: cpu (default), cuda, or auto for a GPU if any.")],
}


def with_task_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer every task's options in place of the command's `**` parameter."""
    signature = inspect.signature(command)
    *own, _ = signature.parameters.values()
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in TASK_OPTIONS.items()
    ]
    vars(command)["__signature__"] = signature.replace(parameters=[*own, *added])
    command.__annotations__ |= TASK_OPTIONS
    return command

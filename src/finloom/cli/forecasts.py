"""`finloom evaluate` and `finloom forecast`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import finloom
from finloom.api.plain import as_json, rows_of
from finloom.cli import options
from finloom.cli.options import DEFAULT_STORE, Format
from finloom.cli.output import check_writable, csv_saver, fitting_status, note, print_frame
from finloom.cli.queries import open_view
from finloom.cli.task_options import Features, ModelName, Report, TaskName, Window, Without, with_task_options


@with_task_options
def evaluate(
    task: TaskName,
    test_from: Annotated[str, Option(metavar="D", help="The first day to test.")],
    test_to: Annotated[str | None, Option(metavar="D", help="The last day to test.")] = None,
    model: ModelName = "auto",
    features: Features = None,
    without: Without = None,
    window: Window = None,
    seeds: Annotated[int, Option(min=1, help="Repeat the model with this many seeds, and show the spread.")] = 1,
    cluster: options.Cluster = None,
    predictions: Annotated[Path | None, Option(metavar="OUT.csv", help="Save the answer to every test case.")] = None,
    report: Report = None,
    alphalens: Annotated[
        Path | None, Option(metavar="DIR", help="ranking: save factors.parquet and prices.parquet for alphalens.")
    ] = None,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
    **task_options: Any,
) -> None:
    """Test a model walking forward, beside the baselines, and say whether the graph and the text added anything."""
    save = csv_saver(predictions)
    check_writable(report, "a report")
    if predictions and report and predictions.resolve() == report.resolve():
        raise finloom.UsageError("--predictions and --report name the same file.")
    if alphalens:
        if task != "ranking":
            raise finloom.UsageError("--alphalens is for ranking alone.")
        alphalens.mkdir(parents=True, exist_ok=True)
    with fitting_status() as progress:
        result = finloom.evaluate(
            finloom.open(store, create=False),
            task,
            test_from=test_from,
            test_to=test_to,
            model=model,
            features=features or (),
            without=without or (),
            window=window,
            seeds=seeds,
            cluster=cluster,
            progress=progress,
            **task_options,
        )
    if predictions:
        save(rows_of(result.predictions), list(result.predictions.columns))
    if report:
        result.to_html(report)
    if alphalens:
        for name, frame in zip(("factors", "prices"), result.to_alphalens(), strict=True):
            frame.to_parquet(alphalens / f"{name}.parquet")
    if form is Format.TABLE:
        print(result.summary())
    elif form is Format.JSON:
        words = ("task", "model", "standing", "verdict", "remarks", "coverage", "notes")
        tables = {name: list(rows_of(getattr(result, name))) for name in ("table", "intervals", "seeds")}
        print(as_json({name: getattr(result, name) for name in words} | {"cases": len(result.predictions)} | tables, 1))
    else:
        print_frame(result.table, form)
        note("\n".join([*result.findings, *result.notes]))


@with_task_options
def forecast(
    task: TaskName,
    about: Annotated[list[str] | None, Argument(help="What to forecast, such as tickers, or for stance files.")] = None,
    as_of: options.AsOf = None,
    model: ModelName = "auto",
    features: Features = None,
    without: Without = None,
    window: Window = None,
    reasons: Annotated[bool, Option(help="Add columns that say why.")] = True,
    columns: options.Columns = None,
    date_format: options.DateFormat = None,
    encoding: options.Encoding = None,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
    **task_options: Any,
) -> None:
    """Forecast from what was known at --as-of, with the model that an evaluation would use there."""
    asked: dict[str, Any] = task_options | {
        "columns": options.column_names(columns) or None,
        "date_format": date_format,
    }
    asked |= {"encoding": encoding, "features": features or (), "without": without or (), "reasons": reasons}
    with fitting_status() as progress:
        if task == "stance" and about and model in ("auto", "rules") and not store.expanduser().exists():
            frame = finloom.stance(*about, **asked)
            note(f"{store}: there is no store here.")
        else:
            frame = finloom.open(store, create=False).forecast(
                task, *about or (), as_of=as_of, model=model, window=window, progress=progress, **asked
            )
    saved = ", from a saved fit" * frame.attrs["saved"]
    note(f"Model: {frame.attrs['model']}{saved}. `finloom evaluate {task}` shows what its forecasts are worth.")
    for line in (*frame.attrs["notes"], *frame.attrs["unread"]):
        note(line)
    if form is Format.TABLE:
        rounded = [name for name in frame.select_dtypes("float") if name not in frame.attrs.get("exact", ())]
        print_frame(frame.drop(columns=frame.attrs.get("details", [])).round(dict.fromkeys(rounded, 4)), form)
    else:
        print_frame(frame, form)
    raise Exit(1 if frame.attrs["unread"] else 0)


def consensus(
    asset: Annotated[str | None, Argument(help="A ticker or a pair, such as AAPL or BTC/USDT. Default: all.")] = None,
    since: options.Since = None,
    as_of: options.AsOf = None,
    patterns: Annotated[Path | None, Option(metavar="FILE", help="Your own list of price patterns.")] = None,
    limit: options.Limit = 50,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
) -> None:
    """Show how long or short each day's posts and analyses were, from -1 to 1, by a model trained before that day."""
    days = open_view(store, as_of).consensus(asset, since=since, patterns=patterns)
    if ruled := days["date"][days["model"] == "rules"].nunique():
        note(
            f"{ruled:,} of {days['date'].nunique():,} days are from patterns, cue words and sentiment alone: too few "
            "documents before them are labelled long and short, or bullish and bearish."
        )
    print_frame(
        days[::-1].round(dict.fromkeys(days.select_dtypes("float"), 3)) if form is Format.TABLE else days, form, limit
    )

"""`finloom call`."""

import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import finloom
from finloom.api.plain import as_json
from finloom.cli import options
from finloom.cli.options import DEFAULT_STORE, Format
from finloom.cli.output import check_writable, fitting_status, note, print_frame
from finloom.cli.queries import open_view
from finloom.cli.task_options import Report
from finloom.schema.errors import FinloomError, InputError, UsageError

if TYPE_CHECKING:
    from finloom.api.calls import Call

WIDEST = 120


def page_width() -> int:
    return max(40, min(shutil.get_terminal_size().columns, WIDEST)) if sys.stdout.isatty() else WIDEST


def _print_bank(wanted: bool) -> None:
    if wanted:
        from finloom.calls.bank import shipped_bank

        print(shipped_bank(), end="")
        raise Exit


def _show(found: "Call", report: Path | None, form: Format) -> None:
    if report:
        found.to_html(report)
    if form is Format.TABLE:
        print(found.summary(page_width()))
    elif form is Format.JSON:
        print(as_json(found.to_dict(), 1))
    else:
        print_frame(found.statements.astype(object).where(lambda rows: rows.notna(), None), form)
        note("\n".join(found.all_notes))


def call(
    source: Annotated[str, Argument(metavar="FILE", help="A transcript, or a ticker whose latest call is stored.")],
    previous: Annotated[Path | None, Option(metavar="FILE", help="The call before. Default: the store's.")] = None,
    ticker: Annotated[str | None, Option(help="The company's ticker, if the file does not give it.")] = None,
    date: Annotated[str | None, Option(metavar="T", help="When it was held, if the file does not say.")] = None,
    bank: Annotated[Path | None, Option(metavar="FILE.toml", help="Your own topics, questions and scenarios.")] = None,
    print_bank: Annotated[
        bool, Option("--print-bank", callback=_print_bank, is_eager=True, help="Print the shipped bank, to edit.")
    ] = False,
    risk: Annotated[bool, Option(help="Forecast the risk, if the store has prices.")] = True,
    audio: Annotated[Path | None, Option(help="A recording, or a folder of clips, for the model risklabs.")] = None,
    llm: options.Llm = None,
    llm_model: options.LlmModel = None,
    llm_key_env: options.LlmKey = None,
    llm_budget: options.LlmBudget = None,
    report: Report = None,
    encoding: options.Encoding = None,
    as_of: options.AsOf = None,
    store: options.StorePath = DEFAULT_STORE,
    form: options.OutputFormat = Format.TABLE,
) -> None:
    """Summarise an earnings call, answer questions on it and say what changed. Each statement quotes its sentence."""
    from finloom.calls.endpoint import language_model

    check_writable(report, "a report")
    path = Path(source).expanduser()
    if report and any(
        file and file.exists() and report.exists() and report.samefile(file) for file in (path, previous)
    ):
        raise InputError(f"{report}: a report cannot be written over a transcript.")
    model = language_model(llm, llm_model, llm_key_env, llm_budget)
    view = open_view(store, as_of) if store.exists() or store != DEFAULT_STORE else None
    common: dict[str, Any] = {"previous": previous, "bank": bank, "llm": model, "risk": risk, "audio": audio}
    # A ticker such as BRK.B has a suffix too, but no transcript's is so short or in capitals.
    is_file = path.exists() or len(path.parts) > 1 or (len(path.suffix) > 2 and path.suffix.islower())
    try:
        with fitting_status("Reading the call"):
            if is_file or view is None:
                own = {"ticker": ticker, "date": date, "as_of": as_of, "encoding": encoding}
                found = finloom.analyse_call(path, store=view, **own, **common)
            elif ticker or date:
                raise UsageError(f"--ticker and --date are for a file, and there is no file {source}.")
            else:
                found = view.call(source, **common)
    except FinloomError as error:
        if finished := vars(error).get("analysis"):
            _show(finished, report, form)
        raise
    _show(found, report, form)

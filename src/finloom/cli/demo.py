"""`finloom demo`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument

import finloom
from finloom.cli.call import page_width
from finloom.cli.options import Format
from finloom.cli.output import print_frame
from finloom.cli.queries import CLAIM_COLUMNS

COMPANY, NAME = "HLCY", "Halcyra"
DATES = ("2022-03-31", "2022-12-31")
LAST_DAY = "2023-06-30"
TEST_FROM = "2022-10-10"


def demo(folder: Annotated[Path, Argument(help="Where to build the store.")] = Path("finloom-demo")) -> None:
    """Build a store from a small invented market, query it, forecast and write a report. It needs no network."""
    print("Every company, story and price below is INVENTED. It shows how Finloom works, not how well.")
    store = finloom.build_demo(folder)

    def show(title: str, command: str) -> None:
        print(f"\n{title}\n$ finloom {command} --store {shlex.quote(store.database.name)}\n")

    show(f"The latest facts about {NAME}, with their sentences", f"facts {COMPANY}")
    print_frame(store.claims(COMPANY, limit=5)[CLAIM_COLUMNS], Format.TABLE)
    for day in DATES:
        show(f"What was {NAME} buying, as known on {day}?", f"facts {COMPANY} --relation acquires --as-of {day}")
        print_frame(store.as_of(day).claims(COMPANY, relation="acquires")[CLAIM_COLUMNS], Format.TABLE)
    show(f"What did {NAME} say on its last call? The top of the analysis", f"call {COMPANY}")
    print(store.call(COMPANY, risk=False).summary(page_width()).partition("\n- New on")[0])
    show("One page before its next release", f"brief {COMPANY} --as-of {LAST_DAY}")
    print(store.as_of(LAST_DAY).brief(COMPANY).summary(page_width()))
    show("The first five of a ranking for the next week (the prices are random: it has no skill)", "forecast ranking")
    print_frame(store.forecast("ranking").head(5).round({"score": 4}), Format.TABLE)
    report = folder / "report.html"
    show("Was it any good?", f"evaluate ranking --test-from {TEST_FROM} --report {shlex.quote(str(report))}")
    result = finloom.evaluate(store, "ranking", test_from=TEST_FROM)
    result.to_html(report)
    print(*result.findings, f"\nThe report is in {report}.", sep="\n")

import os
import subprocess
import sys

import pytest

DAYS = ["2020-10-30", "2020-11-02", "2020-11-03", "2020-11-25", "2020-11-27", "2020-11-30"]
NEWS = {
    "2020-10-30T19:59:00Z": "2020-10-30",
    "2020-10-30T20:30:00Z": "2020-11-02",  # after the close in summer time
    "2020-11-02T20:30:00Z": "2020-11-02",  # the same hour is before it in winter
    "2020-11-02": "2020-11-03",
    "2020-11-26T15:00:00Z": "2020-11-27",  # Thanksgiving
    "2020-11-27 12:59": "2020-11-27",
    "2020-11-27 13:01": "2020-11-30",  # a half day
}
SCRIPT = """
import finloom
from finloom.forecast.ranking.panel import Panel
store = finloom.open()
store.ingest("A.csv", "news.jsonl")
panel = Panel.of(store.prices())
print(*panel.closes[panel.first_day(store.documents()["known_at"])].date)
"""


@pytest.mark.parametrize("machine_zone", ["Asia/Tokyo", "America/Los_Angeles"])
def test_news_belongs_to_the_first_close_after_it(write, tmp_path, machine_zone):
    write("A.csv", "date,close\n" + "".join(f"{day},1\n" for day in DAYS))
    write("news.jsonl", [{"text": "Nothing happened.", "published_at": when} for when in NEWS])
    printed = subprocess.check_output(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=os.environ | {"TZ": machine_zone}
    )
    assert printed.decode().split() == list(NEWS.values())

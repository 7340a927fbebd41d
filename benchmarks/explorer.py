"""The JSON API and the query commands on a large store, on the clock and in CPU time.

    python -m benchmarks.explorer --store cmin.finloom

It works on a copy of the store. Each request is for another company at another date, so that none is answered from a
cache; the companies are the 100 most named. Then other processes ingest headlines while the requests go on.
"""

import argparse
import json
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

BUSY = 10_000  # headlines
FINLOOM = [sys.executable, "-m", "finloom"]


def run(*arguments: object) -> tuple[float, float]:
    """A command's seconds on the clock and of the processor."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([*FINLOOM, *map(str, arguments)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - started, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


@contextmanager
def serving(store: Path) -> Iterator[tuple[str, psutil.Process]]:
    """The address and the process of a server that has prepared its copy of the store."""
    started = time.perf_counter()
    with subprocess.Popen([*FINLOOM, "serve", "--port", "0", "--store", store], stderr=subprocess.PIPE, text=True) as p:
        try:
            address = next(found[0] for line in p.stderr or () if (found := re.search(r"http://[\d.:]+", line)))
            server = psutil.Process(p.pid)
            while server.cpu_percent(0.5) > 5:  # on a busy machine it answers before it is prepared
                pass
            print(f"Prepared in {time.perf_counter() - started:.1f} s, {sum(server.cpu_times()[:2]):.1f} s of CPU.")
            yield address, server
        finally:
            p.send_signal(signal.SIGINT)


class Visitor:
    def __init__(self, client: httpx.Client, server: psutil.Process) -> None:
        self._client, self.server, self._random = client, server, random.Random(0)
        self.times = defaultdict[str, list[tuple[float, float]]](list)
        self.companies = self.get("search", limit=100)["rows"] or self.get("search", q="c", limit=100)["rows"]
        self._span = [datetime.fromisoformat(instant) for instant in self.get("span").values()]

    def get(self, route: str, **parameters: Any) -> Any:
        """A slow route counts until its answer, not until its first 202."""
        started, used = time.perf_counter(), sum(self.server.cpu_times()[:2])
        while (response := self._client.get(f"/api/{route}", params=parameters)).status_code == 202:
            pass
        self.times[route].append((time.perf_counter() - started, sum(self.server.cpu_times()[:2]) - used))
        return response.json() if response.status_code == 404 else response.raise_for_status().json()

    def day(self) -> str:
        first, last = self._span
        return f"{first + (last - first) * self._random.uniform(0.1, 1):%Y-%m-%d}"

    def look_at_a_company(self) -> None:
        company, day = self._random.choice(self.companies), self.day()
        entity = self._random.choice([company["ticker"] or company["entity"], company["name"]])
        self.get("search", q=company["name"][: self._random.randint(1, 6)], as_of=day)
        for route in ("entity", "facts", "timeline", "documents", "prices", "fundamentals"):
            self.get(route, entity=entity, as_of=day)
        for edge in self.get("network", entity=entity, as_of=day).get("edges", [])[:1]:
            self.get("sources", **{name: edge[name] for name in ("subject_id", "relation", "object_id")}, as_of=day)

    def look_at_the_store(self) -> None:
        one, other = self._random.sample(self.companies, 2)
        self.get("info", as_of=self.day())
        self.get("paths", one=one["entity"], other=other["entity"], as_of=self.day())

    def report(self, title: str) -> None:
        print(f"\n{title:24}requests  median     p95 largest | CPU: median, p95, largest (ms)")
        for route, times in {**self.times, "all": list(chain(*self.times.values()))}.items():
            print(
                f"{route:24}{len(times):8}",
                *(f"{1000 * at:7.0f}" for at in np.percentile(times, [50, 95, 100], axis=0).T.flat),
            )
        print(f"Load average: {psutil.getloadavg()[0]:.1f} on {psutil.cpu_count()} cores.")
        self.times.clear()


def headlines(folder: Path, name: str, count: int) -> Path:
    texts = (f"Benchmark Mills acquires {name} Works {number} for ${number + 1} million" for number in range(count))
    path = folder / f"{name}.jsonl"
    path.write_text("".join(json.dumps({"text": text, "date": "2020-01-06"}) + "\n" for text in texts))
    return path


def time_api(store: Path, visits: int) -> str:
    with serving(store) as (address, server), httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
        visitor = Visitor(client, server)
        visitor.times.clear()
        for _ in range(visits):
            visitor.look_at_a_company()
        visitor.report("At rest")
        print(f"The server holds {visitor.server.memory_info().rss / 2**30:.1f} GB.")
        for _ in range(visits):
            visitor.look_at_the_store()
        visitor.report("Whole store, new date")
        before = visitor.get("documents", search="Benchmark Mills")["total"]
        with ThreadPoolExecutor() as pool:
            ingest = pool.submit(run, "ingest", headlines(store.parent, "Busy", BUSY), "--store", store)
            while not ingest.done():
                visitor.look_at_a_company()
        added = visitor.get("documents", search="Benchmark Mills")["total"] - before
        visitor.report("During an ingest")
    alone = run("ingest", headlines(store.parent, "Calm", BUSY), "--store", store)[0]
    print(f"The ingest took {ingest.result()[0]:.1f} s, and {alone:.1f} s with no server. The API saw {added:,} more.")
    return str(visitor.companies[0]["ticker"] or visitor.companies[0]["name"])


def time_commands(store: Path, entity: str) -> None:
    print(f"\n{'Command, best of 3':40}  wall   CPU (s)")
    for words in (["--help"], ["facts", entity], ["documents", entity], ["info"], ["ingest", "one document"]):
        runs = []
        for number in range(3):
            given = ["ingest", headlines(store.parent, f"One{number}", 1)] if words[0] == "ingest" else words
            runs.append(run(*given, *["--store", store] * (words != ["--help"])))
        print(f"{' '.join(words):40}", *(f"{seconds:5.2f}" for seconds in np.min(runs, axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path, required=True)
    parser.add_argument("--visits", type=int, default=50, help="companies to look at")
    parser.add_argument("--entity", help="for the commands; default: the most named company")
    parser.add_argument("--no-commands", action="store_true", help="time only the API")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        store = Path(shutil.copy(given.store, folder))
        most_named = time_api(store, given.visits) if given.visits else None
        if not given.no_commands:
            time_commands(store, given.entity or most_named or "AAPL")


if __name__ == "__main__":
    main()

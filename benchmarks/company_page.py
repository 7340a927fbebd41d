"""How long a company's page takes to be drawn in Chromium, and to follow the date and a click.

    python -m benchmarks.company_page --store cmin.finloom

Each page is opened in a new browser context, so nothing is cached. The clock is the browser's: from the start of the
navigation, or of the action, to the frame after the new panels are in the page. Forecasts load later and are not asked
for. CPU time is that of the server and the browser together.
"""

import argparse
import random
import shutil
import statistics
from collections import defaultdict
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import httpx
import pandas as pd
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.explorer import serving

CLOCK = """
    const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
    const once = (name) => new Promise((done) => document.addEventListener(name, done, { once: true }));
    const ask = fetch;
    window.fetch = (url, options) => (`${url}`.includes("/part/forecast") ? new Promise(() => {}) : ask(url, options));
    window.drawn = once("DOMContentLoaded").then(painted);
    const click = () => new MouseEvent("click", { bubbles: true, cancelable: true });
    window.press = (what) => document.querySelector(what).dispatchEvent(click());
    window.timed = async (action) => {
        const start = performance.now();
        action();
        return (await once("swapped").then(painted)) - start;
    };
"""
STEPS = {
    "open the page": "() => drawn",
    "move the date": "() => timed(() => { slider.value -= 7; slider.dispatchEvent(new Event('input')); })",
    "open a node": "() => timed(() => press('.node'))",
    "show sources": "() => timed(() => press('a.edge'))",
}
QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"]


def cases(address: str, count: int) -> list[tuple[str, str]]:
    """The five most named companies at the latest date, and others of the first hundred at random dates."""
    client, chance = httpx.Client(base_url=address, trust_env=False, timeout=600), random.Random(0)
    found = [row["entity"] for row in client.get("/api/search", params={"limit": 100}).json()["rows"]]
    first, last = (pd.Timestamp(end).date() for end in client.get("/api/span").json().values())
    days = [last - timedelta(days=chance.randrange((last - first).days // 2)) for _ in range(count)]
    others = zip(chance.sample(found, min(count, len(found))), map(str, days), strict=False)
    return [*((entity, "") for entity in found[:5]), *others]


def spent() -> dict[int, float]:
    """The CPU seconds of each process that this one has started: the server, the browser and its driver."""
    times = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            times[process.pid] = sum(process.cpu_times()[:2])
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path, required=True)
    parser.add_argument("--companies", type=int, default=15)
    options = parser.parse_args()
    seconds, cpu = defaultdict(list), defaultdict(list)
    with serving(options.store) as (address, _):
        chosen = cases(address, options.companies)
        with sync_playwright() as playwright:
            flags = [f"--disable-{name}" for name in QUIET]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
            for entity, day in chosen:
                tab = browser.new_page(viewport={"width": 1366, "height": 768})
                tab.add_init_script(CLOCK)
                before = spent()
                tab.goto(str(httpx.URL(f"{address}/entity", params={"entity": entity, "as_of": day})), timeout=0)
                for step, script in STEPS.items():
                    if not tab.locator("a.edge").count():
                        break
                    seconds[step].append(tab.evaluate(script) / 1000)
                    after = spent()
                    cpu[step].append(sum(time - before.get(pid, 0) for pid, time in after.items()))
                    before = after
                tab.close()
    print(f"| Step | Pages | Median, s | Slowest, s | CPU seconds, median and most |\n{'|---' * 5}|")
    for step, times in seconds.items():
        used = f"{statistics.median(cpu[step]):.2f}, {max(cpu[step]):.2f}"
        print(f"| {step} | {len(times)} | {statistics.median(times):.2f} | {max(times):.2f} | {used} |")
    print(f"Load average: {psutil.getloadavg()[0]:.1f} on {psutil.cpu_count()} cores.")


if __name__ == "__main__":
    main()

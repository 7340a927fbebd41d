"""Put together the labelled trading ideas of the invented market that `finloom demo` ingests.

Usage: python tools/simulate_ideas.py [--out DIR]

An idea's side is drawn at random, so it says nothing of later prices. Its levels lie around that day's close. One label
in ten is drawn anew, as authors mistag their own posts.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from simulate_sample import SAMPLE, SEED

IDEAS, TICKERS = 180, ["HLCY", "ZMBL", "NVLQ", "KSVO"]
SHAPES = {
    "long": [
        "a bull flag",
        "a double bottom",
        "an inverse head and shoulders",
        "a falling wedge",
        "a failed double top",
    ],
    "short": ["a bear flag", "a double top", "a head and shoulders", "a rising wedge", "a failed breakout"],
}
VIEWS = {
    "long": ["Buyers keep stepping in.", "I expect a move higher.", "Not selling here.", "The low should hold."],
    "short": ["Every bounce is sold.", "I expect a move lower.", "Not buying this.", "The high should cap it."],
}
OPENINGS = ["The daily chart of ${} shows {}.", "${} has printed {}.", "Watching ${}: {} on the weekly."]
LESSONS = [
    "How to spot {1}, with ${0} as the example.",
    "A lesson from ${0}: why {1} needs a close to confirm it.",
    "Beginners often ask about {1}. The old ${0} chart explains it.",
]
MORALS = ["Size the position first.", "Volume usually tells.", "Keep a journal.", "No trade from me."]


def idea(rng: np.random.Generator, ticker: str, close: float) -> tuple[str, str]:
    """A text and its label."""
    side, label = rng.choice(list(SHAPES)), rng.choice([*SHAPES, "education"])
    shape, sign = rng.choice(SHAPES[side]), 1 if side == "long" else -1
    if rng.random() < 0.2:
        text, side = f"{rng.choice(LESSONS).format(ticker, shape)} {rng.choice(MORALS)}", "education"
    else:
        target, stop = close * (1 + sign * rng.uniform(0.05, 0.15)), close * (1 - sign * rng.uniform(0.02, 0.05))
        levels = f" Entry {close:.2f}, TP {target:.2f}, SL {stop:.2f}." * bool(rng.random() < 0.6)
        text = f"{rng.choice(OPENINGS).format(ticker, shape)} {rng.choice(VIEWS[side])}{levels}"
    return text, label if rng.random() < 0.1 else side


def main() -> None:
    """Write ideas.jsonl."""
    parser = argparse.ArgumentParser(description="Put together the trading ideas of the demo's sample.")
    parser.add_argument("--out", type=Path, default=SAMPLE, help="folder to write to (default: the bundled sample)")
    rng, prices = np.random.default_rng(SEED), pd.read_csv(SAMPLE / "prices.csv.xz")
    bars = prices[prices["ticker"].isin(TICKERS)].sample(IDEAS, random_state=rng).sort_index()
    with (parser.parse_args().out / "ideas.jsonl").open("w", encoding="utf-8", newline="\n") as file:
        for number, bar in enumerate(bars.itertuples(), 1):
            text, label = idea(rng, bar.ticker, bar.close)
            row = {"id": f"idea-{number:03}", "text": text, "published_at": f"{bar.date}T22:00:00Z"}
            print(json.dumps(row | {"ticker": bar.ticker, "label": label, "genre": "analysis"}), file=file)


if __name__ == "__main__":
    main()

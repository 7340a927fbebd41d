"""Draw unlabelled sentences of a corpus into a numbered batch, to be labelled by LABELLING.md.

python -m training.sample CORPUS COUNT BATCH.jsonl --data DIR
"""

import argparse
import json
import random
import re
import tomllib
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from sentencex import get_sentence_boundaries

from finloom.reader.model import Model
from finloom.reader.sentences import blank_out
from finloom.reader.version import SHIPPED
from training.corpora import CORPORA, is_held_out, text_hash

HERE = Path(__file__).parent
WHOLE = {"cmin_headlines", "stocknet", "maec", "fire"}
Row = dict[str, Any]
DOUBTFUL, SURE = 0.4, 0.97  # confidences on both sides of what a fact needs
POOL = 60_000
UNCUED_SHARE = 5  # plain random draws for each round of cues, so that the reader also sees sentences with no fact


def cued(rows: list[Row], count: int) -> list[Row]:
    cues = tomllib.loads((HERE / "cues.toml").read_text()).values()
    streams = [list(islice((r for r in rows if re.search(cue, r["text"], re.I)), count)) for cue in cues]
    streams += [rows[::-1][i::UNCUED_SHARE] for i in range(UNCUED_SHARE)]
    return list({row["text"]: row for group in zip_longest(*streams) for row in group if row}.values())[:count]


def unsure(rows: list[Row], count: int) -> list[Row]:
    """Sentences in which the shipped reader narrowly finds or drops a fact. Most of its mistakes are among them."""
    model, chosen = Model(SHIPPED, least=DOUBTFUL), list[Row]()
    while rows and len(chosen) < count:
        part, rows = rows[:1000], rows[1000:]
        parses = model.parse([blank_out(row["text"]) for row in part], [[] for _ in part], ())
        chosen += [
            row for row, parse in zip(part, parses, strict=True) if any(e.confidence < SURE for e in parse.edges)
        ]
    return chosen[:count]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=CORPORA)
    parser.add_argument("count", type=int)
    parser.add_argument("batch", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--unsure", action="store_true", help="choose by the reader's doubt, not by cue words")
    args = parser.parse_args()

    labelled = {json.loads(line).get("hash") for path in HERE.glob("labels/*.jsonl") for line in path.open()}
    texts = sorted(set(CORPORA[args.corpus](args.data)))
    random.Random(args.seed).shuffle(texts)
    pool = {}
    for text in (t for t in texts[:POOL] if not is_held_out(t) and text_hash(t) not in labelled and "<UNK>" not in t):
        bounds = [(b["start_index"], b["end_index"]) for b in get_sentence_boundaries("en", text)]
        for start, end in [(0, len(text))] if args.corpus in WHOLE else bounds:
            words = text[start:end].rstrip()
            # Some summaries have lost all their punctuation.
            if 20 <= len(words) <= 380 and (args.corpus != "cmin_summaries" or words[-1] in '.?!”"'):
                row = {"corpus": args.corpus, "hash": text_hash(text), "span": [start, start + len(words)]}
                # Templated sentences differ in their names and numbers alone; one of each is enough.
                shape = " ".join(re.findall(r"\b[a-z]+", words))
                pool[shape[:60] if len(shape) > 25 else words] = {**row, "text": words}
    chosen = (unsure if args.unsure else cued)(list(pool.values()), args.count)
    args.batch.write_text("".join(json.dumps(row) + "\n" for row in chosen))
    numbered = (f"{n} {' '.join(row['text'].split())}\n" for n, row in enumerate(chosen, 1))
    args.batch.with_suffix(".txt").write_text("".join(numbered))


if __name__ == "__main__":
    main()

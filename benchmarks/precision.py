"""The share of random facts that their text supports, by model labels.

    python -m benchmarks.precision CORPUS --data DIR                 score by the labels in labels/
    python -m benchmarks.precision CORPUS --data DIR --show FILE     write the sample out, to be labelled

A fact is right if its subject, relation, object and status all are. Labels are keyed by a hash of the text and the
claim, so a new reader needs new ones.
"""

import argparse
import json
import random
from pathlib import Path

from benchmarks.corpora import CORPORA
from finloom.ingest.extract import describe
from finloom.reader.reader import read_texts
from training.corpora import text_hash

LABELS = Path(__file__).parent / "labels"
WORDS, SAMPLE = 120_000, 100
SEED = 4  # a new reader gets a new one, so that no sample is one whose errors were studied


def sample(corpus: str, data: Path) -> dict[str, str]:
    """Facts drawn evenly from those that a random part of the corpus adds to the graph, as text for a labeller."""
    documents, chosen, words = CORPORA[corpus](data), [], 0
    random.Random(SEED).shuffle(documents)
    while documents and words < WORDS:
        chosen.append(documents.pop())
        words += len(chosen[-1].text.split())
    facts = {}
    for document, reading in zip(chosen, read_texts([document.text for document in chosen]), strict=True):
        for fact in describe(document, reading)["facts"]:
            names = [fact[end] and fact[end]["name"] for end in ("subject", "object")]
            if all(names):
                claim = f"{names[0]} | {fact['relation']} | {names[1]} | {fact['status']}"
                before, sentence = document.text[: fact["start"]], document.text[fact["start"] : fact["end"]]
                shown = " ".join(
                    f"{before[:300]}{' … ' * (len(before) > 300)}{before[300:][-500:]} >>> {sentence} <<<".split()
                )
                facts[text_hash(f"{document.text}{fact['start']}{claim}")] = f"{claim}\n{shown}"
    return dict(random.Random(SEED).sample(sorted(facts.items()), SAMPLE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=CORPORA)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--show", type=Path)
    args = parser.parse_args()
    facts = sample(args.corpus, args.data)
    if args.show:
        args.show.write_text("".join(f"{key} {shown}\n\n" for key, shown in facts.items()))
        return
    labels = json.loads((LABELS / f"precision-{args.corpus}.json").read_bytes())
    if missing := facts.keys() - labels.keys():
        raise SystemExit(
            f"{len(missing)} of the {SAMPLE} facts have no label. Write them out with --show, and label them."
        )
    print(f"{args.corpus}: {sum(labels[key] for key in facts)} of {SAMPLE} right")


if __name__ == "__main__":
    main()

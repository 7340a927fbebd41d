"""The whole `finloom ingest` beside spaCy's en_core_web_sm, in words of distinct texts per CPU-second.

    micromamba create -p spacy-env -c conda-forge python=3.11 spacy spacy-model-en_core_web_sm click
    python -m benchmarks.speed --data DIR --spacy-python spacy-env/bin/python

Both run as whole commands on the same file, start-up and child processes included. spaCy only annotates, with its
default pipeline; Finloom also links and writes a store. FintechKG's bert-large-NER is too slow for the whole file:
it is timed on the first texts, a sentence at a time on one thread, with its loading left out.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.corpora import CORPORA
from finloom.reader.sentences import split_sentences

SPACY = """
import json, sys, spacy
texts = (json.loads(line)["text"] for line in open(sys.argv[1]))
print(sum(len(doc.ents) for doc in spacy.load("en_core_web_sm").pipe(texts, batch_size=64)))
"""


def measure(command: list[str], **environment: str) -> tuple[float, float, float]:
    """CPU seconds, wall seconds and the peak of memory in GB, summed over a command and all its descendants."""
    started, peak, seconds = time.monotonic(), 0, {}
    root = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | environment)
    while not (ended := os.wait4(root.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            family = [root, *root.children(recursive=True)]
            peak = max(peak, sum(process.memory_info().rss for process in family))
            seconds |= {process.pid: sum(process.cpu_times()[:2]) for process in family}
        time.sleep(0.1)
    if ended[1]:
        sys.exit(f"{command[:3]} failed")
    # The system's own count leaves out children that were never waited for; samples miss the last moment.
    return max(ended[2].ru_utime + ended[2].ru_stime, sum(seconds.values())), time.monotonic() - started, peak / 1e9


def bert_rate(path: Path, words: int = 500) -> float:
    import torch
    from transformers import pipeline

    torch.set_num_threads(1)
    tag, done = pipeline("token-classification", model="dslim/bert-large-NER"), 0
    tag("A first call loads the weights.")
    sentences = (s.words for line in path.open() for s in split_sentences(json.loads(line)["text"]))
    started = time.process_time()
    while done < words:
        tag(sentence := next(sentences))
        done += len(sentence.split())
    return done / (time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--spacy-python", required=True)
    parser.add_argument("--words", type=int, default=250_000)
    parser.add_argument("--corpus", choices=CORPORA, nargs="+", default=list(CORPORA))
    args = parser.parse_args()
    print("| Text | Words | Finloom | spaCy | Ratio | bert-large-NER | Ratio | All cores over one | Memory |")
    for name in args.corpus:
        texts = sorted({document.text for document in CORPORA[name](args.data) if document.text.strip()})
        random.Random(0).shuffle(texts)
        with tempfile.TemporaryDirectory() as folder:
            path, words = Path(folder, "texts.jsonl"), 0
            with path.open("w") as file:
                while texts and words < args.words:
                    words += len(texts[-1].split())
                    print(json.dumps({"text": texts.pop(), "published_at": "2020-01-02T12:00:00Z"}), file=file)
            ingest = [sys.executable, "-m", "finloom", "ingest", str(path), "--store"]
            ours, wall, memory = measure([*ingest, f"{folder}/a"])
            alone = measure([*ingest, f"{folder}/b", "--workers", "1"])[1]
            bert = bert_rate(path)
            # One thread is spaCy's best in CPU time.
            theirs = measure(
                [args.spacy_python, "-c", SPACY, str(path)], OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1"
            )[0]
        rates = f"{words / ours:,.0f} | {words / theirs:,.0f} | {theirs / ours:.2f}"
        rates += f" | {bert:.0f} | {words / ours / bert:.0f}"
        print(f"| {name} | {words:,} | {rates} | {alone / wall:.2f} | {memory:.2f} GB |", flush=True)


if __name__ == "__main__":
    main()

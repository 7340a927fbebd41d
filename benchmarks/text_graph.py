"""Building the text graph: its time beside plain Python window loops, and its memory as the corpus grows.

    python -m benchmarks.text_graph --data DIR

Both sides turn the words of R8, as TextGCN cleaned them, into TF-IDF and PMI edges.
"""

import argparse
import math
import tarfile
import time
import tracemalloc
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from finloom.forecast.stance.graph.pmi import positive_pmi
from finloom.forecast.stance.graph.vocabulary import Vocabulary

Texts = list[list[str]]


def lines(data: Path, name: str) -> list[str]:
    with tarfile.open(data / "textgcn-r8-mr" / "r8_mr.tar.xz") as archive:
        return [line.strip() for line in archive.extractfile(name).read().decode("latin-1").rstrip().split("\n")]


def edges(texts: Texts, window: int = 20) -> tuple[list[str], csr_array, csr_array]:
    vocabulary = Vocabulary.of(texts, least_texts=1)
    ids, bounds = vocabulary.ids(texts)
    return vocabulary.words, vocabulary.tfidf(ids, bounds), positive_pmi(ids, bounds, len(vocabulary.words), window)


def plain_edges(texts: Texts, window: int = 20) -> tuple[dict, dict]:
    """The quickest plain way that we found: the loop over a window's pairs is left to `Counter`."""
    holding, tfidf = Counter(word for text in texts for word in set(text)), {}
    for row, text in enumerate(texts):
        weights = {
            word: (1 + math.log(count)) * (1 + math.log((1 + len(texts)) / (1 + holding[word])))
            for word, count in Counter(text).items()
        }
        length = math.hypot(*weights.values())
        tfidf.update({(row, word): weight / length for word, weight in weights.items()})
    alone, together, windows = Counter(), Counter(), 0
    for text in filter(None, texts):
        for start in range(max(1, len(text) - window + 1)):
            words = sorted(set(text[start : start + window]))
            alone.update(words)
            together.update(combinations(words, 2))
            windows += 1
    ratios = ((pair, count * windows / (alone[pair[0]] * alone[pair[1]])) for pair, count in together.items())
    return tfidf, {pair: math.log(ratio) for pair, ratio in ratios if ratio > 1}


def assert_same(built: tuple[list[str], csr_array, csr_array], plain: tuple[dict, dict]) -> None:
    words, tfidf, pmi = built[0], built[1].tocoo(), built[2].tocoo()
    keys = (
        [(row, words[column]) for row, column in zip(tfidf.row.tolist(), tfidf.col.tolist(), strict=True)],
        [tuple(sorted((words[i], words[j]))) for i, j in zip(pmi.row.tolist(), pmi.col.tolist(), strict=True)],
    )
    for pairs, matrix, expected in zip(keys, (tfidf, pmi), plain, strict=True):
        assert len(pairs) == len(expected) and set(pairs) == expected.keys()
        np.testing.assert_allclose(matrix.data, [expected[pair] for pair in pairs], rtol=1e-6)


def grown(texts: Texts, times: int) -> Texts:
    """In each copy, all but the 500 commonest words are new ones."""
    common = set(Vocabulary.of(texts, 500).words)
    return [[w if w in common else f"{w} {copy}" for w in text] for copy in range(times) for text in texts]


def timed(build, texts: Texts):
    started = time.process_time()
    built = build(texts)
    return time.process_time() - started, built


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    texts = [line.split() for line in lines(parser.parse_args().data, "corpus/R8.clean.txt")]
    (fast, built), (slow, plain) = (
        min((timed(build, texts) for _ in range(2)), key=lambda run: run[0]) for build in (edges, plain_edges)
    )
    assert_same(built, plain)
    print(f"The same {sum(map(len, plain)):,} edges: {fast:.2f} CPU-s against {slow:.1f}, {slow / fast:.0f} times")
    print("| Copies | Words | Edges | CPU-s | Peak, MB | Bytes an edge | A dense float32 matrix of words, MB |")
    for times in (1, 3, 10):
        corpus = grown(texts, times)
        seconds = timed(edges, corpus)[0]
        tracemalloc.start()
        words, tfidf, pmi = edges(corpus)
        peak, count = tracemalloc.get_traced_memory()[1], tfidf.nnz + pmi.nnz
        tracemalloc.stop()
        memory = f"{peak / 1e6:,.0f} | {peak / count:.0f} | {4 * len(words) ** 2 / 1e6:,.0f}"
        print(f"| {times} | {len(words):,} | {count:,} | {seconds:.1f} | {memory} |", flush=True)


if __name__ == "__main__":
    main()

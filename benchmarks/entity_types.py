"""Guess the hidden types of a fifth of FinDKG's entities, beside skip-gram on walks with the same classifier.

    python -m benchmarks.entity_types --data DIR

The settings were chosen on fold 1. Fold 0 is the test.
"""

import argparse
import tempfile
import time
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from gensim.models import Word2Vec

import finloom
from finloom.graph.embedding import classify

WALKS, STEPS = 10, 20


def read(data: Path, fold: int) -> tuple[pd.DataFrame, pd.Series]:
    """The facts without the types of the fold's entities, and those types by name."""
    options = {"sep": "\t", "header": None, "quoting": 3, "keep_default_na": False}
    entities = pd.read_csv(data / "findkg" / "entity2id.txt.xz", index_col=1, **options)
    relations = pd.read_csv(data / "findkg" / "relation2id.txt", index_col=1, **options)[0]
    # Marked, so that none is taken for a type or a relation of the ontology.
    names, types = "#" + entities.index.to_series().astype(str), "findkg " + entities[2].str.lower()
    is_hidden = entities[0].map(lambda name: zlib.crc32(name.encode()) % 5 == fold)
    triples = np.unique(np.loadtxt(data / "findkg" / "train.txt.xz", np.int64)[:, :3], axis=0)
    facts = {"relation": ("findkg " + relations)[triples[:, 1]].array, "published_at": "2020-01-01"}
    for end, column in (("subject", 0), ("object", 2)):
        facts |= {end: names[triples[:, column]].array, f"{end}_type": types.mask(is_hidden)[triples[:, column]].array}
    return pd.DataFrame(facts), types[is_hidden].set_axis(names[is_hidden])


def skip_gram(edges: pd.DataFrame, names: list[str], with_relations: bool) -> np.ndarray:
    steps: dict[str, list[tuple[str, str]]] = {name: [] for name in names}
    for one, relation, other in edges[["subject", "relation", "object"]].itertuples(index=False):
        steps[one].append((f"{relation} >", other))
        steps[other].append((f"{relation} <", one))
    random, walks = np.random.default_rng(0), []
    for name in names * WALKS:
        walks.append([name])
        for draw in random.random(STEPS):
            choices = steps[walks[-1][-1]]
            walks[-1] += choices[int(draw * len(choices))][not with_relations :]
    return Word2Vec(walks, vector_size=94, window=5, sg=1, min_count=1, workers=1, epochs=1).wv[names]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--fold", type=int, default=0)
    args = parser.parse_args()
    facts, truth = read(args.data, args.fold)
    with tempfile.TemporaryDirectory() as folder:
        store = finloom.open(Path(folder) / "findkg.finloom")
        store.ingest(facts)
        network = store.network()
    nodes = network.nodes()
    typed, hidden = nodes["type"].notna(), nodes["name"][nodes["type"].isna()]
    labels, kinds = pd.factorize(nodes["type"][typed])
    print(f"{len(hidden):,} hidden and {typed.sum():,} typed entities, {len(kinds)} types")

    def walked(with_relations: bool) -> pd.Series:
        vectors = skip_gram(network.edges(), nodes["name"].tolist(), with_relations)
        return pd.Series(kinds[classify(vectors[typed], labels, vectors[~typed]).argmax(axis=1)], hidden)

    methods = {
        "Finloom": lambda: network.guess_types().set_index("entity")["guess"],
        "Skip-gram on walks of entities (DeepWalk)": lambda: walked(False),
        "Skip-gram on walks of entities and relations": lambda: walked(True),
        "The commonest type": lambda: pd.Series(kinds[np.bincount(labels).argmax()], hidden),
    }
    for name, guess in methods.items():
        started = time.process_time()
        right = guess()[hidden] == truth[hidden]
        print(f"| {name} | {right.mean():.3f} | {time.process_time() - started:.1f} |", flush=True)


if __name__ == "__main__":
    main()

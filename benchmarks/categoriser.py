"""TraCER's label-free categoriser beside the trained head, on CORE pairs that the head was not trained on.

    python -m benchmarks.categoriser --data DIR

Both are given the pair and asked which of two relations it has. The vectors learn from all of CORE's text, and the
two clusters are named in whichever way scores better.
"""

import argparse
from pathlib import Path

import numpy as np

from finloom.graph.categories import WORD, cluster_pairs
from finloom.reader.decoder import Span
from finloom.reader.labels import TAGGED
from finloom.reader.model import Model
from finloom.reader.version import SHIPPED
from training.corpora import is_held_out, join_tokens, read_json

# For each contest, CORE's labels with their relations. What is consumed in CORE is a supplier's service.
CONTESTS = {
    "competes against collaborates": {
        "competitor_of": ["competes_with"],
        "collaboration": ["collaborates_with", "contracts_with"],
    },
    "produces against consumes": {
        "product_or_service_of": ["produces", "launches"],
        "client_of": ["consumes", "supplies"],
    },
}
NEAR = 150  # characters of the passage shown to the head on each side of a pair


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    rows = read_json(parser.parse_args().data / "core/train.json.xz")
    sentences = []
    for row in rows:
        row["text"], tokens = join_tokens(row["context"])
        row["spans"] = [(tokens[row[f"{e}_start"]][0], tokens[row[f"{e}_end"]][1]) for e in ("e1", "e2")]
        (a, b), (c, d) = row["spans"]
        before, between, after = (
            WORD.findall(row["text"][slice(*part)].lower()) for part in ((0, a), (b, c), (d, None))
        )
        sentences.append([*before, row["e1_name"], *between, row["e2_name"], *after])
    model = Model(SHIPPED, least=1e-9)  # a forced choice needs every relation's chance
    for contest, sides in CONTESTS.items():
        cases = [row for row in rows if row["relation"] in sides and is_held_out(row["text"])]
        truth = np.array([list(sides).index(row["relation"]) for row in cases])
        labels, _ = cluster_pairs(sentences, [(row["e1_name"], row["e2_name"]) for row in cases], 2)
        choices = []
        for row in cases:
            start = max(0, row["spans"][0][0] - NEAR)
            text, spans = (
                row["text"][start : row["spans"][1][1] + NEAR],
                [(a - start, b - start) for a, b in row["spans"]],
            )
            # The types would give the answer away, so each way of typing the pair is tried.
            typings = [("organization", "organization"), ("organization", "product"), ("product", "organization")]
            given = [[Span(*span, kind) for span, kind in zip(spans, kinds, strict=True)] for kinds in typings]
            edges = [edge for parse in model.parse([text] * 3, given, TAGGED) for edge in parse.edges]
            chances = [
                max((e.confidence for e in edges if e.relation in wanted), default=0) for wanted in sides.values()
            ]
            choices.append(np.argmax(chances))

        def balanced(guesses: np.ndarray, truth: np.ndarray = truth) -> float:
            return float(np.mean([np.mean(guesses[truth == side] == side) for side in (0, 1)]))

        clustered = max(balanced(labels), balanced(1 - labels))
        print(
            f"{contest}, {len(cases)} pairs, balanced accuracy: "
            f"clusters {clustered:.2f}, head {balanced(np.array(choices)):.2f}"
        )


if __name__ == "__main__":
    main()

"""Score an exported model end to end on the validation sentences, at each threshold of confidence.

    python -m training.validate src/finloom/reader/weights --data DIR

A fact is right if both its spans overlap the labelled ones and its relation, concept and status are the same.
"""

import argparse
from pathlib import Path

from finloom.reader import decoder
from finloom.reader.decoder import Edge, Span
from finloom.reader.labels import RELATIONS, SYMMETRIC
from finloom.reader.model import Model
from finloom.reader.sentences import blank_out
from training import datasets
from training.example import Example, Link

THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def _matches(edge: Edge, link: Link, example: Example) -> bool:
    def same(span: Span, index: int | None) -> bool:
        if index is None:
            return span.kind == "unnamed"
        mark = example.marks[index]
        return span.start < mark.end and mark.start < span.end and mark.concept in (None, span.name or "other")

    ways = [(link.subject, link.object), (link.object, link.subject)][: 1 + SYMMETRIC[RELATIONS.index(link.relation)]]
    is_alike = (edge.relation, edge.status) == (link.relation, link.status)
    return is_alike and any(same(edge.subject, one) and same(edge.object, other) for one, other in ways)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    args = parser.parse_args()
    examples = list(filter(datasets.is_validation, datasets.model_labelled(args.data)))
    decoder.THRESHOLD = THRESHOLDS[0]
    parses = Model(args.folder).parse([blank_out(example.text) for example in examples], [[] for _ in examples], ())
    judged = [
        (edge.confidence, any(_matches(edge, link, example) for link in example.links))
        for example, parse in zip(examples, parses, strict=True)
        for edge in parse.edges
        if edge.relation != "other"
    ]
    wanted = sum(link.relation != "other" for example in examples for link in example.links)
    print(f"{len(examples):,} sentences, {wanted:,} facts")
    for threshold in THRESHOLDS:
        kept = [is_right for confidence, is_right in judged if confidence >= threshold]
        precision, recall, f1 = sum(kept) / len(kept), sum(kept) / wanted, 2 * sum(kept) / (len(kept) + wanted)
        print(f"{threshold}: precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}")


if __name__ == "__main__":
    main()

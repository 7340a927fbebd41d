"""Score an exported model end to end on the validation sentences, at each threshold of confidence.

    python -m training.validate src/finloom/reader/weights --data DIR

A fact is right if its parties, relation, concept and status are the labelled ones. A party may be another mention of
the same name, and "we", "the company" and a subject left unsaid are one party, as they are to the reader.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from finloom.reader.decoder import Edge, Span
from finloom.reader.model import FULL, QUICK, Model
from finloom.reader.reader import Reader
from finloom.reader.sentences import INFORMAL, blank_out
from finloom.schema.ontology import ontology
from training import datasets
from training.example import Example

THRESHOLDS = (0.5, 0.7, 0.8, 0.9, 0.96, 0.97)
Claim = tuple[str, str | None, tuple[str, ...]]  # relation, status, parties


def _party(example: Example, index: int | None) -> str:
    if index is None or (mark := example.marks[index]).type == "reference":
        return ""
    return mark.concept or example.text[mark.start : mark.end].casefold()


def _claim(relation: str, status: str | None, *parties: str) -> Claim:
    return relation, status, tuple(sorted(parties)) if ontology().relations[relation].symmetric else parties


def labelled_claims(example: Example) -> set[Claim]:
    links = [link for link in example.links if link.relation != "other"]
    return {_claim(x.relation, x.status, _party(example, x.subject), _party(example, x.object)) for x in links}


def found_claims(example: Example, edges: list[Edge]) -> dict[Claim, float]:
    def party(span: Span) -> str:
        if span.kind == "concept":
            return span.name or "other"
        under = (i for i, mark in enumerate(example.marks) if span.start < mark.end and mark.start < span.end)
        index = next(under, None)
        return "?" if index is None and span.kind not in ("unnamed", "reference") else _party(example, index)

    return {
        _claim(edge.relation, edge.status, party(edge.subject), party(edge.object)): edge.confidence
        for edge in sorted(edges, key=lambda edge: edge.confidence)
        if edge.relation != "other"
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--encoder", choices=[QUICK, FULL], help="one alone, with no threshold. Default: the reader")
    args = parser.parse_args()
    examples = list(filter(datasets.is_validation, datasets.model_labelled(args.data)))
    model = Model(args.folder, least=THRESHOLDS[0])
    sentences = [blank_out(example.text) for example in examples]
    if args.encoder:
        parses = model.parse(sentences, [[] for _ in examples], (), args.encoder)
    else:
        parses = Reader(folder=args.folder).parse(sentences)
    judged, wanted = defaultdict(list), Counter[str]()
    for example, parse in zip(examples, parses, strict=True):
        want, found = labelled_claims(example), found_claims(example, parse.edges)
        style = "style informal" if INFORMAL.search(blank_out(example.text)) else "style formal"
        for claim in want | found.keys():
            scenario = ontology().relations[claim[0]].scenario
            for part in ("all", style, f"scenario {scenario}", f"source {example.source}"):
                wanted[part] += claim in want
                judged[part].append((found.get(claim, 0.0), claim in want))
    print(f"{len(examples):,} sentences; precision and recall at each threshold")
    print(f"{'':28}facts", *(f"{threshold:>12}" for threshold in THRESHOLDS))
    for part in sorted(judged):
        kept = [[right for confidence, right in judged[part] if confidence >= least] for least in THRESHOLDS]
        scores = (f"{sum(k) / max(len(k), 1):6.3f} {sum(k) / max(wanted[part], 1):.3f}" for k in kept)
        print(f"{part:28}{wanted[part]:5}", *scores)


if __name__ == "__main__":
    main()

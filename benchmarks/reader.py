"""Score the reader on public sets, given plain text and no hints.

    python -m benchmarks.reader --data DIR

FiNER-ORD, SENTiVENT and FIRE's final dev split were never trained on; of CORE, only the held-out fifth is scored.
"""

import argparse
import ast
import csv
import lzma
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from finloom.reader.reader import read_texts
from finloom.schema.ontology import ontology
from finloom.schema.records import Fact, Figure, Mention
from training.corpora import is_held_out, join_tokens, read_json

Place = tuple[int, int]
# Each scorer yields (kind, how many were right, how many were found, how many were wanted).
Tally = tuple[str, int, int, int]
MEANINGS = tomllib.loads((Path(__file__).parent / "meanings.toml").read_text())
SLACK = 40  # characters by which a span may be longer than the labelled one


def article(sentences: list[list[str]]) -> tuple[str, list[list[Place]]]:
    text, places = "", []
    for words, spans in map(join_tokens, sentences):
        text += " " * bool(text and words)
        places.append([(len(text) + start, len(text) + end) for start, end in spans])
        text += words
    return text, places


def hits(part: Mention | Figure | Fact, place: Place, slack: float = SLACK) -> bool:
    if part.start is None or part.end is None:
        return False
    return part.start < place[1] and place[0] < part.end and part.end - part.start <= place[1] - place[0] + slack


def entities(data: Path) -> Iterator[Tally]:
    """Exact spans and types, but for punctuation, a leading "the" and a possessive."""
    with (data / "finer-ord/val.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["gold_token"].strip()]
    types = ["person", "place", "organization"]
    for _, in_article in groupby(rows, itemgetter("doc_idx")):
        sentences = [list(sentence) for _, sentence in groupby(in_article, itemgetter("sent_idx"))]
        text, places = article([[row["gold_token"] for row in sentence] for sentence in sentences])
        marks = []
        for sentence, spans in zip(sentences, places, strict=True):
            labels = [int(row["gold_label"]) for row in sentence]
            for before, label, (start, end) in zip([0, *labels], labels, spans, strict=False):
                if label:
                    continues = label % 2 == 0 and before in (label, label - 1)
                    marks.append((marks.pop()[0] if continues else start, end, types[(label - 1) // 2]))
        found = [(m.start, m.end, m.type) for m in read_texts([text])[0].mentions if m.type in types]
        core = re.compile(r"""[ "'(]*(?:[Tt]he )?(.*?)\s*(?:['’]s)?[ .,;:'’")]*""")
        want, got = ({(core.fullmatch(text, a, b).span(1), kind) for a, b, kind in spans} for spans in (marks, found))
        yield "entities", len(want & got), len(got), len(want)


def relations(data: Path) -> Iterator[Tally]:
    """What the reader says of each passage's one labelled pair, which it is not told."""
    rows = [(row, *join_tokens(row["context"])) for row in read_json(data / "core/train.json.xz")]
    rows = [row for row in rows if is_held_out(row[1])]
    scored = {way.removeprefix("<") for ways in MEANINGS["core"].values() for way in ways}
    for (row, _, tokens), reading in zip(rows, read_texts([text for _, text, _ in rows]), strict=True):
        pair = [(tokens[row[f"{e}_start"]][0], tokens[row[f"{e}_end"]][1]) for e in ("e1", "e2")]
        one, two = pair[::-1] if row["invert_relation"] else pair
        got = {
            ("" if ontology().relations[fact.relation].symmetric else sign) + fact.relation
            for fact in reading.facts
            for sign, head, tail in (("", one, two), ("<", two, one))
            if fact.relation in scored and hits(fact.subject, head) and hits(fact.object, tail)
        }
        want = set(MEANINGS["core"][row["relation"]])
        yield "relations", bool(got & want), bool(got & want) + len(got - want), bool(want)


def figures(data: Path) -> Iterator[Tally]:
    """Sums of money and changes, each tied to the right concept and direction."""
    rows = [(row, *join_tokens(row["tokens"])) for row in read_json(data / "fire/fire_dev.json.xz")]
    for (row, text, tokens), reading in zip(rows, read_texts([text for _, text, _ in rows]), strict=True):
        marks = [(e["type"], (tokens[e["start"]][0], tokens[e["end"] - 1][1])) for e in row["entities"]]
        links = [(MEANINGS["fire"].get(r["type"]), marks[r["head"]], marks[r["tail"]]) for r in row["relations"]]
        want = [
            (way, head[1], tail[1])
            for way, head, tail in links
            if way and head[0] == "FinancialEntity" and (way != "level" or tail[0] == "Money")
        ]
        wanted, found = len(want), 0
        for fact in (fact for fact in reading.facts if fact.object.type == "concept"):
            is_loss = "loss" in text[fact.object.start : fact.object.end].lower()
            for figure in fact.figures:
                is_change = figure.role == "change"
                # FIRE labels levels only where they are money, and a margin over an estimate is no change in time.
                if fact.relation not in ("beats", "misses") if is_change else (figure.unit or "").isupper():
                    ways = ["level"] if not is_change else ["increases", "decreases"] if is_loss else [fact.relation]
                    same = [w for w in want if w[0] in ways and hits(fact.object, w[1]) and hits(figure, w[2])]
                    found += 1
                    if same:
                        want.remove(same[0])
        yield "figures", wanted - len(want), found, wanted


def events(data: Path) -> Iterator[Tally]:
    """Which kinds of event each sentence of a whole article reports."""
    articles = defaultdict(list)
    with lzma.open(data / "sentivent/dataset_event_type.tsv.xz", "rt", encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            words = re.sub(r" ['’] (s|t|d|m|re|ve|ll)\b", r"'\1", row["text"]).split()
            is_open_headline = not articles[row["document_id"]] and not row["text"].endswith((".", "?", "!"))
            articles[row["document_id"]].append(
                (words + ["."] * is_open_headline, ast.literal_eval(row["types_event_unq"]))
            )
    joined = [article([words for words, _ in rows]) for rows in articles.values()]
    for rows, (_, places), reading in zip(
        articles.values(), joined, read_texts([text for text, _ in joined]), strict=True
    ):
        for (_, kinds), spans in zip(rows, places, strict=True):
            facts = [f for f in reading.facts if spans and hits(f, (spans[0][0], spans[-1][1]), float("inf"))]
            said = {name for fact in facts for name in (fact.relation, fact.object.name)}
            for kind, names in MEANINGS["sentivent"].items():
                got = bool(said.intersection(names))
                yield kind, got and kind in kinds, got, kind in kinds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    for scorer in (entities, relations, figures, events):
        totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for kind, right, found, wanted in scorer(data):
            totals[kind].update(right=int(right), found=int(found), wanted=int(wanted))
        scores = [2 * t["right"] / (t["found"] + t["wanted"]) for t in totals.values()]
        for (kind, t), score in zip(totals.items(), scores, strict=True):
            print(
                f"{kind}: precision {t['right'] / t['found']:.3f}, "
                f"recall {t['right'] / t['wanted']:.3f}, "
                f"F1 {score:.3f}"
            )
        if len(scores) > 1:
            print(f"{scorer.__name__}: mean F1 {sum(scores) / len(scores):.3f}")


if __name__ == "__main__":
    main()

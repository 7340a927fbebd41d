"""Every training set as `Example`s: model labels, the teacher's tags, and the public sets mapped to the ontology."""

import json
import tomllib
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from finloom.reader.sentences import split_sentences
from training.corpora import CORPORA, is_held_out, join_tokens, read_json, text_hash
from training.example import Example, Link, Mark

LABELS = Path(__file__).parent / "labels"
NAMED = ("organization", "person", "place")
# CORE's label -> (relation, whether it runs from the second entity to the first, the first entity's type)
CORE_RELATIONS = {
    "product_or_service_of": ("produces", True, "product"),
    "brand_of": ("produces", True, "product"),
    "acquired_by": ("acquires", True, "organization"),
    "collaboration": ("collaborates_with", False, "organization"),
    "client_of": ("supplies", True, "organization"),
    "shareholder_of": ("owns", False, "organization"),
    "subsidiary_of": ("owns", True, "organization"),
    "competitor_of": ("competes_with", False, "organization"),
    "merged_with": ("merges_with", False, "organization"),
    "traded_on": ("listed_on", False, "organization"),
    "regulated_by": ("regulates", True, "organization"),
}
FIRE_TYPES = {"Company": "organization", "Person": "person", "Location": "place", "GeopoliticalEntity": "place"}
PRONOUNS = ("it", "its", "they", "their", "we", "our")
SENTIMENTS = {"Negative": -1, "Neutral": 0, "Positive": 1}


def is_validation(example: Example) -> bool:
    """One model-labelled sentence in twenty is kept back to choose epochs and thresholds."""
    return example.complete_types is None and zlib.crc32(example.text.encode()) % 20 == 0


def _example(row: dict[str, Any], text: str, source: str) -> Example:
    links = [Link(*link) for link in row["links"]]
    return Example(text, [Mark(*mark) for mark in row["marks"]], links, source, weight=row["weight"])


def model_labelled(data: Path) -> Iterator[Example]:
    rows, weights = defaultdict(list), tomllib.loads((LABELS / "weights.toml").read_text())
    for path in sorted(LABELS.glob("*.jsonl")):
        for row in map(json.loads, filter(None, path.read_text().split("\n"))):
            row["weight"] = weights.get(path.stem, 1)
            if "text" in row:
                yield _example(row, row["text"], "written")
            else:
                rows[row["corpus"], row["hash"]].append(row)
    for corpus in sorted({corpus for corpus, _ in rows}):
        for text in CORPORA[corpus](data):
            for row in rows.pop((corpus, text_hash(text)), []):
                yield _example(row, text[slice(*row["span"])], corpus)


def taught(path: Path) -> Iterator[Example]:
    for row in map(json.loads, path.read_text().splitlines()):
        yield Example(row["text"], [Mark(*mark) for mark in row["marks"]], [], "teacher", NAMED, [])


def _organization(text: str, start: int, end: int) -> Mark:
    words = text[start:end]
    is_reference = words.lower() in PRONOUNS or (words[1:].islower() and " " in words)
    return Mark(start, end - 2 * words.endswith(("'s", "’s")), "reference" if is_reference else "organization")


def core(data: Path) -> Iterator[Example]:
    """One pair is labelled in each passage. Pairs that span two sentences are of no use to the reader."""
    for row in read_json(data / "core/train.json.xz"):
        text, tokens = join_tokens(row["context"])
        spans = [(tokens[row[f"{e}_start"]][0], tokens[row[f"{e}_end"]][1]) for e in ("e1", "e2")]
        if is_held_out(text) or spans[0][1] > spans[1][0]:
            continue
        for start, words in split_sentences(text):
            if start <= spans[0][0] and spans[1][1] <= start + len(words):
                sentence = text[start : start + len(words)]
                marks = [_organization(sentence, first - start, last - start) for first, last in spans]
                links = []
                if row["relation"] in CORE_RELATIONS:
                    relation, backward, first_type = CORE_RELATIONS[row["relation"]]
                    first, second = (1, 0) if row["invert_relation"] else (0, 1)
                    if first_type == "product":
                        marks[first].type = "product"
                    links = [Link(second, relation, first, None) if backward else Link(first, relation, second, None)]
                else:
                    for mark in marks:
                        mark.type = None
                yield Example(sentence, marks, links, "core-public", (), [(0, 1), (1, 0)])


def fire(data: Path) -> Iterator[Example]:
    for row in read_json(data / "fire/fire_train_2023-05.json.xz"):
        text, tokens = join_tokens(row["tokens"])
        marks = [
            Mark(tokens[e["start"]][0], tokens[e["end"] - 1][1], FIRE_TYPES[e["type"]])
            for e in sorted(row["entities"], key=lambda e: e["start"])
            if e["type"] in FIRE_TYPES
        ]
        # A company's span there can include its alias, and "Mr." is part of a name; here they are not.
        if not any(sign in text[m.start : m.end] for m in marks for sign in ("(", "Mr.", "Ms.", "Dr.", ", ")):
            yield Example(text, marks, [], "fire-public", (), [])


def finentity(data: Path) -> Iterator[Example]:
    for row in read_json(data / "finentity/FinEntity.json.xz"):
        text = row["content"]
        notes = [note for note in row["annotations"] if text[note["start"] : note["end"]] == note["value"]]
        marks = [Mark(note["start"], note["end"], None, sentiment=SENTIMENTS[note["label"]]) for note in notes]
        if marks and len(text) < 500:
            yield Example(text, sorted(marks, key=lambda mark: mark.start), [], "finentity-public", (), [])


def public(data: Path) -> list[Example]:
    return [*core(data), *fire(data), *finentity(data)]

"""How well names are joined within Reuters stories, and how far that and coreference cut duplicate entities.

    python -m benchmarks.aliases --data DIR

`labels/aliases.json` is model-labelled: for 240 stories, by hash, the offsets of each organization's different names.
"""

import argparse
import json
import re
from collections import defaultdict
from itertools import combinations
from pathlib import Path

from benchmarks.corpora import reuters
from finloom.reader.reader import read_texts
from finloom.schema.names import name_key
from finloom.schema.records import Reading
from training.corpora import text_hash

LABELS = Path(__file__).parent / "labels" / "aliases.json"
STORIES = 2000


def plain(words: str) -> str:
    """A name without its case, "the" or final stop, and a Reuters code without its US exchange."""
    return re.sub(r"^the |\.$|(?<=\w\w)\.[noa]$", "", " ".join(words.casefold().split()))


def pairs(groups: list[set[str]]) -> set[tuple[str, str]]:
    return {pair for group in groups for pair in combinations(sorted(group), 2)}


def joined_names(text: str, reading: Reading) -> list[set[str]]:
    groups = defaultdict(set)
    for mention in reading.mentions:
        if mention.type == "organization":
            groups[mention.name].add(plain(text[mention.start : mention.end]))
    for alias in reading.aliases:
        for group in groups.values():
            if plain(alias.name) in group:
                group.add(plain(alias.ticker))
    return list(groups.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    stories = [story.text for story in reuters(parser.parse_args().data)]
    labels = json.loads(LABELS.read_bytes())
    labelled = {text_hash(text): text for text in stories if text_hash(text) in labels}
    for part, keys in (("studied half", list(labels)[::2]), ("test half", list(labels)[1::2])):
        right = found = wanted = 0
        for key, reading in zip(keys, read_texts([labelled[key] for key in keys]), strict=True):
            text = labelled[key]
            want = pairs([{plain(text[start:end]) for start, end in group} for group in labels[key]])
            got = pairs(joined_names(text, reading))
            right, found, wanted = right + len(want & got), found + len(got), wanted + len(want)
        print(
            f"{part}: precision {right / found:.3f}, recall {right / wanted:.3f}, F1 {2 * right / (found + wanted):.3f}"
        )

    # A reference such as "it" is a node of its own in each story until it is resolved.
    nodes = defaultdict(set)
    texts = stories[:: len(stories) // STORIES]
    for number, (text, reading) in enumerate(zip(texts, read_texts(texts), strict=True)):
        named = {mention.start: mention for mention in reading.mentions}
        for end in (end for fact in reading.facts for end in (fact.subject, fact.object)):
            if end.type == "organization" and end.name and end.start is not None:
                words = plain(text[end.start : end.end])
                nodes["as written"].add(words if end.start in named else (number, words))
                nodes["with coreference"].add(words if end.start in named else plain(end.name))
                nodes["with aliases too"].add(name_key(end.name))
    print(f"organizations in the facts of {len(texts):,} stories:", {step: len(found) for step, found in nodes.items()})


if __name__ == "__main__":
    main()

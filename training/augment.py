"""Rewrite an example so that its labels still hold: other names, directions, letter case or spelling."""

import random
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from training.example import Example

Edit = tuple[int, int, str]
MONEY = re.compile(r"\$(\d[\d,.]*\d|\d)( million| billion)?(?![\w-])")
PERCENT = re.compile(r"(?<=\d)(?: ?%| percent\b)")
OPPOSITE_WORDS, OPPOSITE_RELATIONS = (
    {one: other for pair in pairs for one, other in (pair, pair[::-1])}
    for pairs in tomllib.loads((Path(__file__).parent / "opposites.toml").read_text()).values()
)


def rewrite(example: Example, edits: list[Edit]) -> Example:
    """Apply replacements that do not overlap, and move every label with its words."""
    text = example.text
    for start, end, words in sorted(edits, reverse=True):
        text = text[:start] + words + text[end:]

    def moved(offset: int) -> int:
        return offset + sum(len(words) - (end - start) for start, end, words in edits if end <= offset)

    marks = [replace(mark, start=moved(mark.start), end=moved(mark.end)) for mark in example.marks]
    links = [
        replace(
            link,
            predicate=link.predicate and (moved(link.predicate[0]), moved(link.predicate[1])),
            figures=[(role, moved(start), moved(end)) for role, start, end in link.figures],
        )
        for link in example.links
    ]
    return replace(example, text=text, marks=marks, links=links)


def reverse(example: Example) -> Example:
    """Turn "sales rose" into "sales fell", if the sentence gives a direction by that one word alone."""
    turned = [link for link in example.links if link.relation in OPPOSITE_RELATIONS]
    places = {link.predicate and (link.predicate[0], link.predicate[1]) for link in turned}
    if len(places) != 1 or not (place := places.pop()):
        return example
    word = example.text[slice(*place)]
    directions = [found for found in re.findall(r"\w+", example.text.lower()) if found in OPPOSITE_WORDS]
    if directions != [word.lower()] or any(role == "previous" for link in turned for role, _, _ in link.figures):
        return example
    opposite = OPPOSITE_WORDS[word.lower()]
    opposite = opposite.upper() if word.isupper() else opposite.title() if word.istitle() else opposite
    links = [replace(link, relation=OPPOSITE_RELATIONS.get(link.relation, link.relation)) for link in example.links]
    marks = [replace(mark, sentiment=None) for mark in example.marks]
    return rewrite(replace(example, marks=marks, links=links), [(*place, opposite)])


class Augmenter:
    """Draws its names from the examples that it is given."""

    def __init__(self, examples: Iterable[Example], seed: int) -> None:
        names = defaultdict(set)
        for example in examples:
            for mark in example.marks:
                words = example.text[mark.start : mark.end]
                if mark.type in ("organization", "person", "place") and words[0].isupper() and not words.isupper():
                    names[mark.type].add(words)
        # Newswires spell out the ampersand, which makes one name look like two.
        names["organization"] |= {name.replace(" & ", " and ") for name in names["organization"]}
        joined = sorted(name for name in names["organization"] if " and " in name or re.match(r"\w+, \w+ ", name))
        self._names = {kind: sorted(found) for kind, found in names.items()}
        self._names["organization"] += joined * 2
        self._random = random.Random(seed)

    def _swap_names(self, example: Example) -> Example:
        # Only parties to facts are swapped: a ministry that reports exports must not turn into a company.
        parties = {index for link in example.links for index in (link.subject, link.object)}
        chosen: dict[str, str] = {}
        edits = []
        for index, mark in enumerate(example.marks):
            words = example.text[mark.start : mark.end]
            if mark.type in self._names and words[0].isupper() and (index in parties or mark.type != "organization"):
                name = chosen.setdefault(words, self._random.choice(self._names[mark.type]))
                edits.append((mark.start, mark.end, name.upper() if example.text.isupper() else name))
        return rewrite(example, edits)

    def __call__(self, example: Example) -> Example:
        if self._random.random() < 0.3:
            example = reverse(example)
        if self._random.random() < 0.4:
            example = self._swap_names(example)
        if self._random.random() < 0.2:
            edits = [
                (*m.span(), f"{m[1]}{(m[2] or '').replace('million', 'mln')} dlrs")
                for m in MONEY.finditer(example.text)
            ]
            example = rewrite(example, edits + [(*m.span(), " pct") for m in PERCENT.finditer(example.text)])
        chance = self._random.random() * (1 if len(example.text) < 90 else 6)
        text = example.text
        if chance < 0.14:
            text = text.upper()
        elif chance < 0.2:
            text = re.sub(r"(?<!\S)[a-z]", lambda match: match[0].upper(), text)
        elif chance < 0.22:
            text = text.lower()
        return replace(example, text=text) if len(text) == len(example.text) else example

"""Examples as tensors of inputs and targets, in batches of like length."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from finloom.reader.labels import ALLOWED, CONCEPTS, JUDGED, KIND, RELATIONS, ROLES, SYMMETRIC, TAG_COUNT
from finloom.reader.sentences import blank_out, find_quantities
from finloom.reader.tokens import Ints, Splitter
from finloom.schema.ontology import STATUSES
from training.example import Example

IGNORE = -100
LONGEST = 160  # tokens


@dataclass
class Batch:
    """One sentence or several. Where labels are partial, `tags` is True for every tag that a token may have."""

    ids: Tensor
    shapes: Tensor
    tags: Tensor
    spans: Tensor  # sentence, first token, last token, kind
    span_targets: Tensor  # concept, sentiment
    pairs: Tensor
    relations: Tensor  # 1, 0, or -1 where unknown or impossible
    pair_targets: Tensor  # status, predicate's first token, its last token
    attachments: Tensor  # pair of (object, figure), pair of (subject, figure), role

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device) for tensor in vars(self).values()))


def _tag_targets(example: Example, places: dict[int, tuple[int, int]], opens_word: np.ndarray) -> np.ndarray:
    tags = np.zeros((len(opens_word), TAG_COUNT), bool)
    tags[:, 0] = True
    if example.complete_types is not None:
        tags[:] = True
        for kind in example.complete_types:
            tags[:, 2 * KIND[kind] - 1 : 2 * KIND[kind] + 1] = False
    for index, (first, last) in places.items():
        kind = example.marks[index].type
        tags[first : last + 1] = kind is None
        if kind:
            tags[first, 2 * KIND[kind] - 1] = tags[first + 1 : last + 1, 2 * KIND[kind]] = True
    tags[~opens_word] = tags[0] = tags[-1] = True
    return tags


def _encode(
    example: Example, words: str, ids: Ints, shapes: Ints, starts: Ints, ends: Ints, opens: np.ndarray
) -> Batch:
    def place(start: int, end: int) -> tuple[int, int] | None:
        inside = np.flatnonzero((ends > start) & (starts < end))
        return (int(inside[0]), int(inside[-1])) if len(inside) else None

    places = {i: found for i, mark in enumerate(example.marks) if (found := place(mark.start, mark.end))}
    nodes: dict[int | None, tuple[int, int, int]] = {None: (0, 0, KIND["unnamed"])}
    nodes |= {i: (*found, KIND[example.marks[i].type or "organization"]) for i, found in places.items()}
    quantities: dict[int, tuple[int, int]] = {}
    if example.judged_pairs is None:
        figures, dates = find_quantities(words)
        for kind, found_words in (("figure", figures), ("date", dates)):
            for item in found_words:
                span = place(item.start, item.end)
                if span and not any(span[0] <= last and first <= span[1] for first, last in places.values()):
                    quantities[-1 - len(quantities)] = (item.start, item.end)
                    nodes[-len(quantities)] = (*span, KIND[kind])
    keys = sorted(nodes, key=nodes.__getitem__)
    kinds = {key: nodes[key][2] for key in keys}
    links = [link for link in example.links if link.subject in nodes and link.object in nodes]
    parties = {end for link in links for end in (link.subject, link.object)}
    wanted = [
        (one, two)
        for one in keys
        for two in keys
        if one != two and JUDGED[kinds[one], kinds[two]] and (two not in quantities or one in parties)
        if example.judged_pairs is None or (one, two) in example.judged_pairs
    ]
    row = {pair: i for i, pair in enumerate(wanted)}
    relations = np.array([ALLOWED[kinds[one], kinds[two]] - 1 for one, two in wanted]).reshape(-1, len(RELATIONS))
    pair_targets = np.full((len(wanted), 3), IGNORE)
    attachments = []
    for link in links:
        relation = RELATIONS.index(link.relation)
        ways = [(link.subject, link.object), (link.object, link.subject)][: 1 + SYMMETRIC[relation]]
        for one, two in filter(row.__contains__, ways):
            if not ALLOWED[kinds[one], kinds[two], relation]:
                continue
            relations[row[one, two], relation] = 1
            status = STATUSES.index(link.status) if link.status else IGNORE
            pair_targets[row[one, two]] = status, *((link.predicate and place(*link.predicate)) or (IGNORE, IGNORE))
            for key, (start, end) in quantities.items():
                role = next((role for role, first, last in link.figures if first < end and start < last), None)
                attachments.append((row[two, key], row[one, key], ROLES.index(role)))
    span_targets = np.full((len(keys), 2), IGNORE)
    for i, key in enumerate(keys):
        if key in places:
            mark = example.marks[key]
            span_targets[i, 0] = CONCEPTS.index(mark.concept) if mark.concept else IGNORE
            span_targets[i, 1] = IGNORE if mark.sentiment is None else mark.sentiment + 1
    return Batch(
        torch.from_numpy(ids),
        torch.from_numpy(shapes),
        torch.from_numpy(_tag_targets(example, places, opens)),
        torch.tensor([(0, *nodes[key]) for key in keys]),
        torch.from_numpy(span_targets),
        torch.tensor([(keys.index(one), keys.index(two)) for one, two in wanted], dtype=torch.long).reshape(-1, 2),
        torch.from_numpy(relations).float(),
        torch.from_numpy(pair_targets),
        torch.tensor(attachments, dtype=torch.long).reshape(-1, 3),
    )


def _join(rows: list[Batch]) -> Batch:
    span_shifts = np.cumsum([0] + [len(row.spans) for row in rows]).tolist()
    pair_shifts = np.cumsum([0] + [len(row.pairs) for row in rows]).tolist()
    return Batch(
        pad_sequence([row.ids for row in rows], batch_first=True),
        pad_sequence([row.shapes for row in rows], batch_first=True),
        pad_sequence([row.tags for row in rows], batch_first=True, padding_value=True),
        torch.cat([row.spans + torch.tensor([i, 0, 0, 0]) for i, row in enumerate(rows)]),
        torch.cat([row.span_targets for row in rows]),
        torch.cat([row.pairs + span_shifts[i] for i, row in enumerate(rows)]),
        torch.cat([row.relations for row in rows]),
        torch.cat([row.pair_targets for row in rows]),
        torch.cat([row.attachments + torch.tensor([1, 1, 0]) * pair_shifts[i] for i, row in enumerate(rows)]),
    )


def make_batches(examples: list[Example], splitter: Splitter, tokens_each: int, seed: int) -> Iterator[Batch]:
    sentences = [blank_out(example.text) for example in examples]
    tokens = splitter(sentences)
    columns = (tokens.ids, tokens.shapes, tokens.starts, tokens.ends, tokens.opens_word)
    rows = [
        _encode(example, words, *(column[start:end] for column in columns))
        for example, words, (start, end) in zip(examples, sentences, pairwise(tokens.bounds), strict=True)
        if end - start <= LONGEST
    ]
    shuffler = random.Random(seed)
    rows.sort(key=lambda row: len(row.ids) + 4 * shuffler.random())
    groups: list[list[Batch]] = [[]]
    for row in rows:
        if len(row.ids) * len(groups[-1]) >= tokens_each:
            groups.append([])
        groups[-1].append(row)
    shuffler.shuffle(groups)
    return map(_join, groups)

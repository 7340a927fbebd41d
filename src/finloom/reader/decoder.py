"""Turn the model's outputs into spans and the edges between them."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import ArrayLike, NDArray

from finloom.reader.dates import DateWords
from finloom.reader.labels import ALLOWED, CONCEPTS, JUDGED, KIND, KINDS, RELATIONS, ROLES, SYMMETRIC
from finloom.reader.lexicon import LEXICON
from finloom.reader.sentences import find_quantities
from finloom.reader.tokens import Ints
from finloom.schema.ontology import STATUSES
from finloom.schema.records import Figure

Floats = NDArray[np.float32]

# The least confidence of a fact. On the validation sentences, half of those just below it are wrong.
THRESHOLD = 0.9
# Calls and posts mention much that they do not state, and there half of the facts below this are wrong.
INFORMAL_THRESHOLD = 0.96
NEAR_MISS = 0.8  # a fact between this and the threshold has its sentence read again, by the full encoder
LEAD_THRESHOLD = 0.2  # for a statement outside the ontology, which is only listed
CERTAIN = 50.0  # as a logit
FRAGMENTS = frozenset(["", *LEXICON["fragments"]])
IS_OTHER = np.array(RELATIONS) == "other"
THRESHOLDS = np.where(IS_OTHER, LEAD_THRESHOLD, NEAR_MISS)
PAIRS_A_CALL = 1024  # bounds memory on a sentence that lists dozens of names


@dataclass(slots=True)
class Span:
    """Tagged words, with offsets in their sentence. `name` is their name in the ontology, if they have one."""

    start: int
    end: int
    kind: str
    confidence: float = 1.0
    name: str | None = None
    sentiment: float = 0.0


@dataclass(slots=True)
class Edge:
    subject: Span
    relation: str
    object: Span
    status: str
    confidence: float
    predicate: tuple[int, int] | None
    quantities: list[tuple[str, Figure | DateWords]]


@dataclass(slots=True)
class Parse:
    """`statuses` holds, by where its spans start, each pair whose status would not be actual if it were a fact."""

    spans: list[Span] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    statuses: dict[tuple[int, int], str] = field(default_factory=dict)


@dataclass(slots=True)
class _Node:
    row: int
    first: int
    last: int
    kind: int
    item: Any  # a Span, a Figure or DateWords


def _softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(powers / powers.sum(-1, keepdims=True))


def _decode_tags(logits: Floats, opens_word: NDArray[np.bool_]) -> tuple[Ints, Ints, Ints, Floats]:
    """The first token, last token, kind and confidence of each span, in tokens laid end to end."""
    chances = _softmax(logits)
    chances[:, [0, -1]] = np.eye(1, chances.shape[-1])
    # A word is tagged by its first piece.
    lead = np.maximum.accumulate(np.arange(opens_word.size) * opens_word.ravel())
    chances = chances.reshape(opens_word.size, -1)[lead]
    by_kind = np.column_stack([chances[:, 0], chances[:, 1::2] + chances[:, 2::2]])
    kinds, tokens = by_kind.argmax(1), np.arange(len(chances))
    begins = (chances[tokens, 2 * kinds - 1] > chances[tokens, 2 * kinds]) & opens_word.ravel()
    firsts = np.flatnonzero(begins | (kinds != np.roll(kinds, 1)) | (tokens == 0))
    lasts = np.append(firsts[1:], len(kinds)) - 1
    confidence = np.add.reduceat(by_kind.max(1), firsts) / (lasts - firsts + 1)
    tagged = kinds[firsts] > 0
    return firsts[tagged], lasts[tagged], kinds[firsts[tagged]], confidence[tagged]


@dataclass
class Decoder:
    """Sentences of one length, whose parses are filled in by `find_nodes` and then `judge`."""

    parses: list[Parse]
    starts: Ints
    ends: Ints
    opens_word: NDArray[np.bool_]
    nodes: list[_Node] = field(default_factory=list)

    def impose(self, tags: Floats, given: list[list[Span]], only_given: tuple[str, ...]) -> None:
        """Make the tags show the given spans, and no other span of the kinds in `only_given`."""
        for kind in only_given:
            # What would have been of this kind is no span, rather than one of the next likeliest kind.
            barred = tags[:, :, 2 * KIND[kind] - 1 : 2 * KIND[kind] + 1]
            tags[:, :, 0] = np.maximum(tags[:, :, 0], barred.max(-1))
            barred[:] = -CERTAIN
        for row, spans in enumerate(given):
            for span in spans:
                inside = np.flatnonzero((self.ends[row] > span.start) & (self.starts[row] < span.end))
                if len(inside):
                    tags[row, inside] = 0
                    tags[row, inside[0], 2 * KIND[span.kind] - 1] = tags[row, inside[1:], 2 * KIND[span.kind]] = CERTAIN
                    tags[row, inside[-1] + 1, 2 * KIND[span.kind]] = -CERTAIN

    def find_nodes(self, tags: Floats, sentences: list[str]) -> bool:
        """Collect each sentence's spans, figures and dates in text order, and say whether there are any."""
        length = self.starts.shape[1]
        firsts, lasts, kinds, confidences = _decode_tags(tags, self.opens_word)
        columns = (firsts, lasts, kinds, confidences, self.starts.ravel()[firsts], self.ends.ravel()[lasts])
        rows = defaultdict(list)
        for first, last, kind, confidence, start, end in zip(*(column.tolist() for column in columns), strict=True):
            row = first // length
            # A name ends at its ticker, which is blanked out.
            gap = sentences[row].find(" " * 5, start, end) if kind == KIND["organization"] else -1
            span = Span(start, end if gap < 0 else gap, KINDS[kind], confidence)
            if sentences[row][start:end].strip(" .,-/").casefold() in FRAGMENTS:
                continue
            self.parses[row].spans.append(span)
            rows[row].append(_Node(row, first % length, last % length, kind, span))
        for row, nodes in rows.items():
            if len(nodes) > 1 or nodes[0].kind == KIND["concept"]:
                nodes += self._quantities(row, sentences[row], self.parses[row].spans)
                nodes.sort(key=lambda node: node.first)
            self.nodes += [_Node(row, 0, 0, KIND["unnamed"], Span(0, 0, "unnamed")), *nodes]
        return bool(rows)

    def _quantities(self, row: int, sentence: str, spans: list[Span]) -> list[_Node]:
        starts, ends = self.starts[row, 1:-1], self.ends[row, 1:-1]
        figures, dates = find_quantities(sentence)
        items: list[Figure | DateWords] = [*figures, *dates]
        nodes = []
        for item in items:
            if item.end <= ends[-1] and not any(span.start < item.end and item.start < span.end for span in spans):
                first, last = int(ends.searchsorted(item.start, "right")) + 1, int(starts.searchsorted(item.end))
                nodes.append(_Node(row, first, last, KIND["figure" if isinstance(item, Figure) else "date"], item))
        return nodes

    def questions(self) -> tuple[Ints, Ints]:
        """The nodes, and the pairs of them to judge, as the pair head takes them."""
        spans = np.array([(node.row, node.first, node.last, node.kind) for node in self.nodes])
        rows, kinds = spans[:, 0], spans[:, 3]
        wanted = JUDGED[kinds[:, None], kinds] & (rows[:, None] == rows)
        np.fill_diagonal(wanted, False)
        return spans, np.argwhere(wanted)

    def judge(self, head: onnxruntime.InferenceSession, states: Floats, looks: Floats, least: ArrayLike) -> None:
        spans, pairs = self.questions()
        rows, kinds = spans[:, 0], spans[:, 3]
        index = np.full((len(spans), len(spans)), -1)
        index[*pairs.T] = np.arange(len(pairs))
        # Two spare pairs in each call: a product with a single row is rounded differently from one with more.
        parts = [
            head.run(None, {"states": states, "looks": looks, "spans": spans, "pairs": np.vstack([part, [[0, 0]] * 2])})
            for part in np.array_split(pairs, len(pairs) // PAIRS_A_CALL + 1)
        ]
        concepts, moods = parts[0][0].argmax(1).tolist(), _softmax(parts[0][1])
        for node, concept, mood in zip(self.nodes, concepts, (moods[:, 2] - moods[:, 0]).tolist(), strict=True):
            if isinstance(node.item, Span):
                is_known = node.item.kind == "concept" and CONCEPTS[concept] != "other"
                node.item.name, node.item.sentiment = CONCEPTS[concept] if is_known else None, mood
        relations, statuses, by_object, by_subject, predicates = (
            np.concatenate([part[output][:-2] for part in parts]) for output in range(2, 7)
        )
        one, two = pairs.T
        chances = ALLOWED[kinds[one], kinds[two]] / (1 + np.exp(-relations.clip(-30, 30)))
        both_ways = (chances + chances[index[two, one]]) / 2 * ((index[two, one] >= 0) & (one < two))[:, None]
        chances = np.where(SYMMETRIC, both_ways, chances)
        sure = np.array([getattr(node.item, "confidence", 1.0) for node in self.nodes])
        statuses = _softmax(statuses)
        chances *= (np.sqrt(sure[one] * sure[two]) * statuses.max(1))[:, None]
        likeliest = statuses.argmax(1)
        doubted = (likeliest > 0) & (kinds[one] != KIND["unnamed"]) & (kinds[two] < KIND["figure"])
        for (subject, target), status in zip(pairs[doubted].tolist(), likeliest[doubted].tolist(), strict=True):
            first, second = self.nodes[subject], self.nodes[target]
            self.parses[first.row].statuses[first.item.start, second.item.start] = STATUSES[status]
        for pair, relation in np.argwhere(chances >= np.asarray(least)).tolist():
            subject, target = pairs[pair].tolist()
            row = self.nodes[target].row
            near = np.flatnonzero((rows == row) & (kinds >= KIND["figure"]))
            roles = (by_object[index[target, near]] + by_subject[index[subject, near]]).argmax(1).tolist()
            self.parses[row].edges.append(
                Edge(
                    self.nodes[subject].item,
                    RELATIONS[relation],
                    self.nodes[target].item,
                    STATUSES[likeliest[pair]],
                    float(chances[pair, relation]),
                    self._predicate(row, *predicates[pair].argmax(1).tolist()),
                    [
                        (str(ROLES[role]), self.nodes[n].item)
                        for n, role in zip(near.tolist(), roles, strict=True)
                        if role
                    ],
                )
            )

    def _predicate(self, row: int, first: int, last: int) -> tuple[int, int] | None:
        """The whole words from token `first` to `last`, if those make a short phrase."""
        if not (0 < first <= last < self.starts.shape[1] - 1 and last - first < 8):
            return None
        while not self.opens_word[row, first]:
            first -= 1
        while not self.opens_word[row, last + 1]:
            last += 1
        return int(self.starts[row, first]), int(self.ends[row, last])

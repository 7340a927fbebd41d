"""Group pairs of entities with no labels: skip-gram vectors, pair offsets and k-means (TraCER, section 3.6).

The paper takes its pairs from OpenIE triples. Here they are names that share a sentence.
"""

import re
import zlib
from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finloom.reader.sentences import split_sentences
from finloom.schema.errors import FinloomError, NotEnoughData, UsageError, check_choice
from finloom.store.view import View

WINDOW, WIDTH = 5, 50  # the paper's
MOST_NAMES = 6  # a sentence with more is a list, not a statement about a pair
WORD = re.compile(r"[^\W\d]+")


def cluster_pairs(
    sentences: list[list[str]], pairs: list[tuple[str, str]], clusters: int
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Each pair's cluster, and its distance from that cluster's centre. An entity is one token of the sentences."""
    try:
        from gensim.models import Word2Vec
        from sklearn.cluster import KMeans
    except ImportError:
        raise FinloomError("The categoriser needs the extra `neural`: pip install '.[neural]' in the clone.") from None
    # One worker and a fixed hash make the clusters, and so the user's names for them, the same on each run.
    vectors = Word2Vec(
        sentences,
        vector_size=WIDTH,
        window=WINDOW,
        sg=1,
        min_count=1,
        workers=1,
        hashfxn=lambda w: zlib.crc32(w.encode()),
    ).wv
    offsets = np.array(
        [vectors.get_vector(one, norm=True) - vectors.get_vector(other, norm=True) for one, other in pairs]
    )
    means = KMeans(clusters, n_init=10, random_state=0).fit(offsets)
    return means.labels_, means.transform(offsets).min(axis=1)


def _sentences(view: View) -> Iterator[tuple[list[str], list[tuple[str, str, str]], str]]:
    """Each sentence as tokens, its mentions as (entity, type, name), and its words."""
    texts = view.sql("SELECT DISTINCT text_id, text FROM documents ORDER BY text_id")
    mentions = view.sql(
        """SELECT text_id,
            list({first: start, last: "end", entity: entity, type: type, name: name} ORDER BY start) AS found
        FROM (SELECT DISTINCT ON (text_id, start) * FROM mentions ORDER BY known_at) GROUP BY text_id"""
    )
    by_text = dict(zip(mentions["text_id"], mentions["found"], strict=True))
    for text_id, text in zip(texts["text_id"], texts["text"], strict=True):
        for start, words in split_sentences(text):
            inside = [m for m in by_text.get(text_id, ()) if start <= m["first"] < start + len(words)]
            tokens, position = [], 0
            for mention in inside:
                tokens += [*WORD.findall(words[position : mention["first"] - start].lower()), mention["entity"]]
                position = mention["last"] - start
            tokens += WORD.findall(words[position:].lower())
            yield tokens, [(m["entity"], m["type"], m["name"]) for m in inside], words


def categorise(
    view: View,
    *,
    clusters: int = 2,
    objects: str = "organization",
    names: Mapping[str, str] | Mapping[int, str] | None = None,
) -> pd.DataFrame:
    """One row for each organization and entity of type `objects` that share a sentence, the most typical first.

    `names` gives clusters, by number, the `category` to show. Categories are not stored, and are not facts.
    """
    check_choice("type", objects, ["organization", "product", "place", "person"])
    if clusters < 2:
        raise UsageError(f"There must be 2 or more clusters, not {clusters}.")
    named = {str(number): name for number, name in (names or {}).items()}
    for number in named:
        check_choice("cluster", number, map(str, range(clusters)))
    sentences = []
    examples: dict[tuple[str, str], dict[str, str]] = {}
    for tokens, mentions, words in _sentences(view):
        sentences.append(tokens)
        for pair in combinations(mentions if len(mentions) <= MOST_NAMES else [], 2):
            one, other = pair if pair[0][1] == "organization" else pair[::-1]
            if (
                (one[1], other[1]) == ("organization", objects)
                and one[0] != other[0]
                and (other[0], one[0]) not in examples
            ):
                examples.setdefault((one[0], other[0]), {"subject": one[2], "object": other[2], "evidence": words})
    if len(examples) < 5 * clusters:
        raise NotEnoughData(f"{clusters} clusters need {5 * clusters} pairs of names; the view has {len(examples)}.")
    labels, distances = cluster_pairs(sentences, list(examples), clusters)
    found = pd.DataFrame(list(examples.values())).assign(cluster=labels, distance=distances.round(3).astype(float))
    found["category"] = found["cluster"].astype(str).map(lambda number: named.get(number, f"cluster {number}"))
    columns = ["cluster", "category", "subject", "object", "distance", "evidence"]
    return found[columns].sort_values(["cluster", "distance"], kind="stable", ignore_index=True)

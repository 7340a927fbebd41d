"""Run the int8 model over sentences."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import ArrayLike, NDArray
from tokenizers import Tokenizer

from finloom.reader.batches import by_length
from finloom.reader.decoder import THRESHOLDS, Decoder, Floats, Parse, Span
from finloom.reader.tokens import Splitter

# The quick encoder was pruned from the full one, and reads its word table from that file.
FULL, QUICK, PAIRS = "full.onnx", "quick.onnx", "pairs.onnx"


def open_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # planned for one input shape, and ours keep changing
    # The fused add-and-normalise kernel is several times slower than the two that it replaces.
    return onnxruntime.InferenceSession(
        path, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )


def _batches(bounds: NDArray[np.integer]) -> Iterator[tuple[list[int], NDArray[np.integer]]]:
    """Sentences of one length, and the places of their tokens, a row a sentence."""
    for length, group in by_length(np.diff(bounds).tolist()):
        yield group, bounds[group][:, None] + np.arange(length)


class Model:
    """One thread's model. Sentences are batched only with others of the same length, so that nothing is padded and
    a sentence's result never depends on its neighbours."""

    def __init__(self, folder: Path, least: ArrayLike = THRESHOLDS) -> None:
        """`least` is the confidence that an edge needs: one number, or one for each relation."""
        self._least = least
        self._session = cache(lambda name: open_session(folder / name))
        self._split = Splitter(Tokenizer.from_file(str(folder / "tokenizer.json")))

    def embed(self, words: str) -> Floats:
        return self.embed_each([words])[0]

    def embed_each(self, texts: list[str]) -> list[Floats]:
        """The mean of each text's token states, at unit length."""
        tokens, means = self._split(texts), dict[int, Floats]()
        for group, at in _batches(tokens.bounds):
            states = self._session(FULL).run(None, {"ids": tokens.ids[at], "shapes": tokens.shapes[at]})[1]
            means.update(zip(group, states[:, 1 : max(2, at.shape[1] - 1)].mean(axis=1), strict=True))
        return [means[index] / np.linalg.norm(means[index]) for index in range(len(texts))]

    def parse(
        self, sentences: list[str], given: list[list[Span]], only_given: tuple[str, ...], encoder: str = QUICK
    ) -> list[Parse]:
        """`given` holds each sentence's spans from elsewhere, which are the only ones of the kinds in `only_given`."""
        parses = [Parse() for _ in sentences]
        if not sentences:
            return parses
        tokens = self._split(sentences)
        for group, at in _batches(tokens.bounds):
            tags, states, looks = self._session(encoder).run(None, {"ids": tokens.ids[at], "shapes": tokens.shapes[at]})
            batch = Decoder([parses[i] for i in group], tokens.starts[at], tokens.ends[at], tokens.opens_word[at])
            batch.impose(tags, [given[i] for i in group], only_given)
            if batch.find_nodes(tags, [sentences[i] for i in group]):
                batch.judge(self._session(PAIRS), states, looks, self._least)
        return parses

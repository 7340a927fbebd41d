"""Sentences as the arrays that the encoder takes, for reading and for training alike."""

from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Ints = NDArray[np.int64]
SHAPES = 8


@dataclass
class Tokens:
    """All sentences' tokens end to end; sentence `i` has those from `bounds[i]` to `bounds[i + 1]`.

    The encoder is uncased, so `shapes` tells it whether a token starts with a capital (1), ends with one (2) and
    follows a space (4). `starts` and `ends` are character offsets in the token's sentence.
    """

    ids: Ints
    shapes: Ints
    starts: Ints
    ends: Ints
    opens_word: NDArray[np.bool_]
    bounds: Ints


@cache
def _capitals() -> NDArray[np.bool_]:
    return np.strings.isupper(np.arange(0x2000, dtype=np.uint32).view("U1"))


class Splitter:
    """WordPiece tokens with their letter case."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        tokenizer.no_padding()
        tokenizer.enable_truncation(512)
        self._opens_word = np.ones(tokenizer.get_vocab_size(), dtype=np.bool_)
        self._opens_word[[index for piece, index in tokenizer.get_vocab().items() if piece.startswith("##")]] = False

    def __call__(self, sentences: list[str]) -> Tokens:
        encodings = [self._tokenizer.encode(sentence) for sentence in sentences]
        lengths = [len(encoding) for encoding in encodings]
        ids = np.fromiter(chain.from_iterable(e.ids for e in encodings), np.int64)
        offsets = np.fromiter(chain.from_iterable(chain.from_iterable(e.offsets for e in encodings)), np.int64)
        starts, ends = offsets[0::2], offsets[1::2]
        characters = np.frombuffer((" " + " ".join(sentences) + " ").encode("utf-32-le"), np.uint32)
        is_capital = _capitals().take(characters, mode="clip")
        shift = np.repeat(np.cumsum([1] + [len(sentence) + 1 for sentence in sentences[:-1]]), lengths)
        shapes = (
            is_capital[starts + shift] + 2 * is_capital[ends + shift - 1] + 4 * (characters[starts + shift - 1] == 32)
        )
        # "U.S." is one word, though it has four pieces.
        is_stop = (characters[starts + shift] == ord(".")) & (ends > 0) & (shapes == 0)
        is_initial = (ends - starts == 1) & (shapes & 1 > 0) & np.roll(is_stop, -1)
        is_inner = is_initial & np.roll(is_initial, 2) & (shapes & 4 == 0)
        opens_word = self._opens_word[ids] & ~(is_inner | np.roll(is_inner, 1) | np.roll(is_inner, -1))
        return Tokens(ids, shapes * (ends > 0), starts, ends, opens_word, np.cumsum([0, *lengths]))

"""A vector for each sentence, from the reader or from any Hugging Face encoder."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from finloom.reader.batches import by_length
from finloom.schema.errors import FinloomError, InputError

if TYPE_CHECKING:
    from finloom.reader.model import Model

Encoder = Callable[[str], NDArray[np.float32]]
MOST_TOKENS = 256


@cache
def _reader() -> "Model":
    from finloom.reader.model import Model
    from finloom.reader.version import SHIPPED

    return Model(SHIPPED)


@cache
def encoder(name: str = "reader", device: str = "cpu") -> Encoder:
    """The mean of a sentence's token states. Each sentence is encoded alone, so its vector depends on no other."""
    return _reader().embed if name == "reader" else _Transformer(name, device)


def encode_each(texts: Sequence[str], name: str = "reader", device: str = "cpu") -> list[NDArray[np.float32]]:
    """As `encoder` gives them. The reader's batches change no digit, so it takes them."""
    return _reader().embed_each(list(texts)) if name == "reader" else list(map(encoder(name, device), texts))


def encode_together(texts: Sequence[str], name: str = "reader", device: str = "cpu") -> NDArray[np.float32]:
    """A row a text. Batches are quicker, but a vector's last digits depend on its batch: use it on training texts."""
    embed = encoder(name, device)
    return embed.together(texts) if isinstance(embed, _Transformer) else np.stack(encode_each(texts))


class _Transformer:
    def __init__(self, name: str, device: str) -> None:
        try:
            from transformers import AutoModel, AutoTokenizer

            from finloom.forecast.neural.runtime import choose_device
        except ImportError:
            raise FinloomError("--encoder needs the extra `neural`: pip install '.[neural]' in the clone.") from None
        self._place = choose_device(device)
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            self._network = AutoModel.from_pretrained(name, use_safetensors=True).to(self._place).eval()
        except (OSError, ValueError) as error:
            raise InputError(f"The encoder {name!r} cannot be loaded: {str(error).splitlines()[0]}") from None

    def __call__(self, words: str) -> NDArray[np.float32]:
        return np.asarray(self.together([words])[0])

    def together(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Texts are batched only with others of as many tokens, so that nothing is padded."""
        import torch

        tokens = self._tokenizer(list(texts), truncation=True, max_length=MOST_TOKENS)
        vectors: dict[int, NDArray[np.float32]] = {}
        for _, batch in by_length(map(len, tokens["input_ids"])):
            given = {key: torch.tensor([tokens[key][row] for row in batch], device=self._place) for key in tokens}
            with torch.inference_mode():
                means = self._network(**given).last_hidden_state.float().mean(1)
            vectors.update(zip(batch, means.cpu().numpy(), strict=True))
        return np.stack([vectors[row] for row in range(len(texts))])

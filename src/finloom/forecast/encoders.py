"""A vector for each sentence, from the reader or from any Hugging Face encoder."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from finloom.schema.errors import FinloomError, InputError

Encoder = Callable[[str], NDArray[np.float32]]
MOST_TOKENS = 256


@cache
def encoder(name: str = "reader", device: str = "cpu") -> Encoder:
    """The mean of a sentence's token states. Each sentence is encoded alone, so its vector depends on no other."""
    if name == "reader":
        from finloom.reader.model import Model
        from finloom.reader.version import SHIPPED

        return Model(SHIPPED).embed
    try:
        import torch
        from transformers import AutoModel, AutoTokenizer
    except ImportError:
        raise FinloomError("--encoder needs the extra `neural`: pip install '.[neural]' in the clone.") from None
    from finloom.forecast.neural.runtime import choose_device

    place = choose_device(device)
    try:
        tokenizer = AutoTokenizer.from_pretrained(name)
        network = AutoModel.from_pretrained(name, use_safetensors=True).to(place).eval()
    except (OSError, ValueError) as error:
        raise InputError(f"The encoder {name!r} cannot be loaded: {str(error).splitlines()[0]}") from None

    def embed(words: str) -> NDArray[np.float32]:
        tokens = tokenizer(words, truncation=True, max_length=MOST_TOKENS, return_tensors="pt").to(place)
        with torch.inference_mode():
            return np.asarray(network(**tokens).last_hidden_state[0].mean(0).float().cpu())

    return embed

"""A pretrained encoder, fine-tuned on the labels and averaged with the ensemble."""

import html
import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from finloom.forecast.neural.runtime import arrays_of, choose_device, restore_arrays, seeded
from finloom.forecast.protocols import Cases, State
from finloom.forecast.stance.cases import coded
from finloom.forecast.stance.ensemble import Ensemble
from finloom.forecast.stance.linear import Floats, softmax
from finloom.forecast.stance.ngrams import LINK
from finloom.forecast.stance.patterns import Patterns, load_patterns
from finloom.schema.errors import InputError

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
BATCH, MOST_TOKENS = 32, 256
TOKENS_A_PASS = 1024  # a whole batch of long reports would take gigabytes
SHARE = 0.4  # of the encoder in the average of logits
SYMBOL = re.compile(r"([\u2190-\u2bff\U0001f000-\U0001faff])\1*")
COLOURING = re.compile(r"[\u200d\ufe0f\U0001f3fb-\U0001f3ff]")


def spelled_out(text: str) -> str:
    """Most encoders know no emoji, but know the words in their names."""
    plain = COLOURING.sub("", LINK.sub("", html.unescape(text[: 10 * MOST_TOKENS])))
    return SYMBOL.sub(lambda symbol: f" {unicodedata.name(symbol[1], '').lower()} ", plain)


@dataclass
class Finetuned:
    """`pretrained` is a Hugging Face name or a folder. A text's logits come from the mean of its token states."""

    pretrained: str | None = None
    patterns: Patterns = field(default_factory=load_patterns)
    encoder: str = "reader"
    epochs: int = 3
    rate: float = 5e-5  # for 768 dimensions; a narrower encoder takes a higher one
    device: str = "cpu"
    seed: int = 0

    def __post_init__(self) -> None:
        self.pretrained = self.pretrained or SMALL
        self.ensemble = Ensemble(self.patterns, self.encoder, self.device)

    def _load(self) -> None:
        self._place = choose_device(self.device)
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(self.pretrained)
            body = AutoModel.from_pretrained(self.pretrained, use_safetensors=True, dtype=torch.float32)
        except (OSError, ValueError) as error:
            raise InputError(
                f"The encoder {self.pretrained!r} cannot be loaded: {str(error).splitlines()[0]}"
            ) from None
        # A few thousand texts say little of each word, and the table is most of a small encoder's weights.
        body.get_input_embeddings().requires_grad_(False)
        head = torch.nn.Linear(body.config.hidden_size, len(self.classes))
        self._network = torch.nn.ModuleDict({"body": body, "head": head}).to(self._place)

    def _ids(self, cases: Cases) -> list[list[int]]:
        texts = [spelled_out(text) for text in cases.features["text"]]
        return list(self._tokenizer(texts, truncation=True, max_length=MOST_TOKENS)["input_ids"])

    def _logits(self, ids: list[list[int]]) -> Any:
        batch = self._tokenizer.pad({"input_ids": ids}, return_tensors="pt").to(self._place)
        states, mask = self._network["body"](**batch).last_hidden_state, batch["attention_mask"][..., None]
        return self._network["head"]((states * mask).sum(1) / mask.sum(1)).float()

    def fit(self, cases: Cases) -> Self:
        self.ensemble.fit(cases)
        self.classes, codes = coded(cases)
        with seeded(self.seed, choose_device(self.device)):
            self._load()
            ids, random, batches = self._ids(cases), np.random.default_rng(self.seed), []
            for _ in range(self.epochs):
                # Texts of like length share a batch, so that little is padding.
                order = np.argsort([len(each) for each in ids] * random.uniform(0.9, 1.1, len(ids)))
                parts = np.array_split(order, -(-len(ids) // BATCH))
                batches += [parts[place] for place in random.permutation(len(parts))]
            rate = self.rate * 768 / max(256, self._network["head"].in_features)
            optimiser = torch.optim.AdamW([p for p in self._network.parameters() if p.requires_grad], rate, fused=True)
            schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 10, len(batches))
            is_quick = self._place.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
            self._network.train()
            for rows in batches:
                padded = len(rows) * max(len(ids[row]) for row in rows)
                for part in np.array_split(rows, -(-padded // TOKENS_A_PASS)):
                    with torch.autocast("cpu", torch.bfloat16, enabled=is_quick):
                        logits = self._logits([ids[row] for row in part])
                    wanted = torch.tensor(codes[part], device=self._place)
                    (torch.nn.functional.cross_entropy(logits, wanted, reduction="sum") / len(rows)).backward()
                torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
        return self

    def own_logits(self, cases: Cases) -> Floats:
        """Each text is encoded alone, so its answer depends on no other."""
        self._network.eval()
        with torch.inference_mode():
            return np.array([self._logits([ids])[0].cpu().numpy() for ids in self._ids(cases)], float)

    def predict(self, cases: Cases) -> pd.DataFrame:
        others = np.log(self.ensemble.predict(cases).reindex(columns=self.classes, fill_value=0).to_numpy() + 1e-9)
        return pd.DataFrame(softmax(SHARE * self.own_logits(cases) + (1 - SHARE) * others), columns=self.classes)

    def words(self, cases: Cases, labels: Sequence[str]) -> list[list[str]]:
        return self.ensemble.words(cases, labels)

    def state(self) -> State:
        return {**self.ensemble.state(), **arrays_of(self._network), "labels": json.dumps(self.classes)}

    def restore(self, state: Any) -> None:
        self.ensemble.restore(state)
        self.classes = json.loads(state["labels"])
        with seeded(self.seed):
            self._load()
        restore_arrays(self._network, state)

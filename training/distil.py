"""Prune the encoder, and teach what is left to answer as the full one does. No labels are needed.

    python -m training.distil training/runs/quick.safetensors --start training/runs/full.safetensors \
        --teacher src/finloom/reader/weights --data DIR --microseconds 16 --sentences 300000

The pair head is not trained, so both encoders share it.
"""

import argparse
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_model
from torch import Tensor
from torch.nn import functional

from finloom.reader.decoder import Decoder, Parse
from finloom.reader.labels import ALLOWED, KIND
from finloom.reader.model import FULL, open_session
from finloom.reader.sentences import blank_out, split_sentences
from training import datasets
from training.augment import Augmenter
from training.batches import LONGEST
from training.corpora import CORPORA, is_held_out
from training.example import Example
from training.network import Network
from training.prune import prune
from training.train import TOKENS_A_STEP, load_splitter

LABELLED_SHARE = 0.5  # those sentences are the richest in facts, and each showing swaps their names
MOST_OF_A_CORPUS = {"cmin_summaries": 110_000, "cmin_headlines": 40_000, "maec": 30_000, "stocknet": 25_000}
SOFTENING = 2.0


@dataclass
class Lesson:
    """Sentences of one length, the spans that the teacher found in them, and its outputs."""

    ids: Tensor
    shapes: Tensor
    spans: Tensor
    pairs: Tensor
    outputs: list[Tensor]


def sentences_of(data: Path, count: int, seed: int) -> list[str]:
    """Training sentences, rewritten at random. None is held out or kept for validation."""
    sampler = random.Random(seed)
    labelled = list(datasets.model_labelled(data))
    held = {example.text[:40] for example in labelled if datasets.is_validation(example)}
    labelled = [example for example in labelled if example.text[:40] not in held]
    plain = []
    for name, corpus in CORPORA.items():
        texts = sorted({text for text in corpus(data) if not is_held_out(text)})
        for text in sampler.sample(texts, min(len(texts), MOST_OF_A_CORPUS.get(name, len(texts)))):
            plain += [text[start : start + len(words)] for start, words in split_sentences(text)]
    plain = [text for text in plain if text[:40] not in held]
    examples = sampler.choices(labelled, [e.weight for e in labelled], k=int(count * LABELLED_SHARE))
    examples += [Example(text, [], [], "") for text in sampler.sample(plain, min(len(plain), count - len(examples)))]
    sampler.shuffle(examples)
    return [blank_out(example.text) for example in map(Augmenter(labelled, seed), examples)]


def lessons_of(sentences: list[str], teacher: Path) -> Iterator[tuple[int, Lesson]]:
    """Each lesson, with how many of the sentences have been taken."""
    session, split, waiting = open_session(teacher / FULL), load_splitter(), defaultdict(list)
    for start in range(0, len(sentences), 1000):
        lengths = np.diff(split(sentences[start : start + 1000]).bounds).tolist()
        for index, length in enumerate(lengths, start):
            waiting[length].append(sentences[index])
            if length > LONGEST or length * len(waiting[length]) < TOKENS_A_STEP // 2:
                continue
            group = waiting.pop(length)
            tokens = split(group)
            ids, shapes, *places = (
                column.reshape(-1, length)
                for column in (tokens.ids, tokens.shapes, tokens.starts, tokens.ends, tokens.opens_word)
            )
            outputs = session.run(None, {"ids": ids, "shapes": shapes})
            decoder = Decoder([Parse() for _ in group], *places)
            if decoder.find_nodes(outputs[0], group):
                arrays = map(torch.from_numpy, (ids, shapes, *decoder.questions()))
                yield index, Lesson(*arrays, list(map(torch.from_numpy, outputs)))


def _divergence(got: Tensor, want: Tensor) -> Tensor:
    logs = [(logits / SOFTENING).log_softmax(-1) for logits in (got, want)]
    return functional.kl_div(*logs, log_target=True, reduction="none").sum(-1) * SOFTENING**2


def loss_of(network: Network, lesson: Lesson) -> Tensor:
    with torch.autocast("cpu", torch.bfloat16):
        outputs = network.encoder(lesson.ids, lesson.shapes)
    (tags, states, looks), (their_tags, their_states, their_looks) = [o.float() for o in outputs], lesson.outputs
    got = network.head(states, looks, lesson.spans, lesson.pairs)
    want = network.head(their_states, their_looks, lesson.spans, lesson.pairs)
    kinds = lesson.spans[:, 3]
    allowed = torch.from_numpy(ALLOWED)[*kinds[lesson.pairs].T]
    chances = (want[2] / SOFTENING).sigmoid() * allowed
    relations = functional.binary_cross_entropy_with_logits(got[2] / SOFTENING, chances, allowed, reduction="none")
    is_fact, is_figure = chances.amax(1), kinds[lesson.pairs[:, 1]] >= KIND["figure"]
    return (
        3 * (states - their_states).square().mean(-1).sum()
        + _divergence(tags, their_tags).sum()
        + 1.5 * SOFTENING**2 * relations.sum()
        + 2 * (_divergence(got[3], want[3]) * is_fact).sum()
        + 0.3 * (_divergence(got[6], want[6]).sum(1) * is_fact).sum()
        + 0.3 * (_divergence(got[4], want[4]) + _divergence(got[5], want[5]))[is_figure].sum()
        + _divergence(got[0], want[0])[kinds == KIND["concept"]].sum()
        + _divergence(got[1], want[1])[kinds == KIND["organization"]].sum()
    ) / lesson.ids.numel()


def teach(network: Network, lessons: Iterator[tuple[int, Lesson]], count: int, rate: float) -> Iterator[float]:
    """Take a step for each lesson, and give its loss."""
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trained, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    for step, (taken, lesson) in enumerate(lessons, 1):
        optimizer.param_groups[0]["lr"] = rate * min(step / 100, (1 - taken / count) / 0.7, 1)
        loss = loss_of(network, lesson)
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(trained, 2.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        yield loss.item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--start", type=Path, required=True, help="the checkpoint to prune, or to go on from")
    parser.add_argument("--teacher", type=Path, required=True, help="an exported model folder")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--microseconds", type=float, help="prune the heads and neurons from 48 a token to this")
    parser.add_argument("--sentences", type=int, default=300_000)
    parser.add_argument("--rate", type=float, default=3e-4)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)
    network = Network.load(args.start).eval()
    network.head.requires_grad_(False)
    network.encoder.words.requires_grad_(False)
    lessons = lessons_of(sentences_of(args.data, args.sentences, args.seed), args.teacher)
    if args.microseconds:
        network.encoder.train()  # without dropout, an unpruned encoder would have no loss to rank its units by
        prune(network.encoder, (loss_of(network, lesson) for _, lesson in islice(lessons, 80)), args.microseconds)
        print("heads and neurons:", *network.encoder.eval().sizes(), flush=True)
    steps, started = teach(network, lessons, args.sentences, args.rate), time.process_time()
    while losses := list(islice(steps, 500)):
        save_model(network, str(args.checkpoint))
        print(f"{time.process_time() - started:.0f} CPU-seconds: loss {np.mean(losses):.4f}", flush=True)


if __name__ == "__main__":
    main()

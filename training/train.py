"""Fine-tune the reader, saving a checkpoint after each epoch.

python -m training.train training/runs/reader.safetensors --data DIR [--taught training/runs/taught.jsonl]
"""

import argparse
import random
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import torch
from safetensors.torch import load_model, save_model
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from finloom.forecast.neural.runtime import choose_device
from finloom.reader.tokens import Splitter
from training import datasets
from training.augment import Augmenter
from training.batches import IGNORE, Batch, make_batches
from training.network import Network, pretrained_folder

TOKENS_A_STEP = 1024
HEAD_RATE = 1e-3


def load_splitter() -> Splitter:
    return Splitter(Tokenizer.from_file(str(pretrained_folder() / "tokenizer.json")))


def run(network: Network, batch: Batch) -> list[Tensor]:
    mask = batch.ids > 0
    with torch.autocast(batch.ids.device.type, torch.bfloat16):
        tags, states, looks = network.encoder(batch.ids, batch.shapes, mask)
    return [tags.float(), *network.head(states.float(), looks.float(), batch.spans, batch.pairs, mask)]


def loss_of(batch: Batch, outputs: list[Tensor]) -> Tensor:
    tags, concepts, sentiments, relations, statuses, object_roles, subject_roles, predicates = outputs

    def entropy(logits: Tensor, targets: Tensor) -> Tensor:
        return functional.cross_entropy(logits, targets, ignore_index=IGNORE, reduction="sum")

    known = batch.relations >= 0
    by_object, by_subject, roles = batch.attachments.unbind(1)
    return (
        -tags.log_softmax(-1).masked_fill(~batch.tags, -1e4).logsumexp(-1).sum()
        + 1.5 * functional.binary_cross_entropy_with_logits(relations[known], batch.relations[known], reduction="sum")
        + entropy(statuses, batch.pair_targets[:, 0])
        + entropy(object_roles[by_object] + subject_roles[by_subject], roles)
        + 0.7 * entropy(concepts, batch.span_targets[:, 0])
        + 0.3 * entropy(sentiments, batch.span_targets[:, 1])
        + 0.3
        * (entropy(predicates[:, 0], batch.pair_targets[:, 1]) + entropy(predicates[:, 1], batch.pair_targets[:, 2]))
    ) / 100


@torch.no_grad()
def validate(network: Network, batches: Iterable[Batch]) -> str:
    """Each head's score when it is given the right spans. `benchmarks/reader.py` scores the whole reader."""
    network.eval()
    counts: Counter[str] = Counter()
    for batch in batches:
        tags, concepts, _, relations, statuses, object_roles, subject_roles, _ = run(network, batch)
        by_object, by_subject, roles = batch.attachments.unbind(1)
        tagged, known = batch.tags.sum(-1) == 1, batch.relations >= 0
        has_status, has_concept = batch.pair_targets[:, 0] >= 0, batch.span_targets[:, 0] >= 0
        for name, got, want in [
            ("tags", tags.argmax(-1)[tagged], batch.tags.long().argmax(-1)[tagged]),
            ("relations", relations[known] > 0, batch.relations[known]),
            ("statuses", statuses.argmax(1)[has_status], batch.pair_targets[has_status, 0]),
            ("roles", (object_roles[by_object] + subject_roles[by_subject]).argmax(1), roles),
            ("concepts", concepts.argmax(1)[has_concept] + 1, batch.span_targets[has_concept, 0] + 1),
        ]:
            counts[name] += 2 * int(((got == want) & (want > 0)).sum())
            counts[name + " of"] += int((got > 0).sum() + (want > 0).sum())
    return " ".join(f"{name} {counts[name] / max(counts[name + ' of'], 1):.3f}" for name in counts if " " not in name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--taught", type=Path, help="the output of training.teacher")
    parser.add_argument("--start", type=Path, help="a checkpoint to go on from")
    parser.add_argument("--epochs", type=int, default=16)
    parser.add_argument("--rate", type=float, default=2e-4)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu", help="cpu, cuda or auto")
    args = parser.parse_args()
    device = choose_device(args.device)
    torch.set_flush_denormal(True)  # vanishing gradients are otherwise computed in microcode, at half the speed
    torch.set_num_threads(args.threads)
    torch.manual_seed(args.seed)
    sampler = random.Random(args.seed)

    labelled = list(datasets.model_labelled(args.data))
    held = [example for example in labelled if datasets.is_validation(example)]
    full = [example for example in labelled if not datasets.is_validation(example)]
    openings = {example.text[:40] for example in held}
    public = [example for example in datasets.public(args.data) if example.text[:40] not in openings]
    taught = [e for e in datasets.taught(args.taught) if e.text[:40] not in openings] if args.taught else []
    print(
        f"{len(full)} model-labelled, {len(public)} public, {len(taught)} taught, {len(held)} to validate", flush=True
    )
    splitter, augment = load_splitter(), Augmenter(full + taught, args.seed)
    validation = [batch.to(device) for batch in make_batches(held, splitter, TOKENS_A_STEP, 0)]

    network = Network().load_pretrained()
    if args.start:
        load_model(network, args.start)
    network.to(device)
    # The word table stays as it was pretrained: updating it is slow, and moves seen words away from unseen ones.
    network.encoder.words.requires_grad_(False)
    fresh = [*network.head.parameters(), *network.encoder.tags.parameters(), *network.encoder.look.parameters()]
    fresh += network.encoder.shapes.parameters()
    tuned = [p for p in network.parameters() if p.requires_grad and not any(p is other for other in fresh)]
    optimizer = torch.optim.AdamW([{"params": tuned}, {"params": fresh}], weight_decay=0.02, fused=True)
    for epoch in range(args.epochs):
        started = time.monotonic()
        examples = [e for e in full for _ in range(int(e.weight + sampler.random()))]
        examples += sampler.sample(public, len(public) // 3) + sampler.sample(taught, len(taught) // 8)
        batches = list(make_batches(list(map(augment, examples)), splitter, TOKENS_A_STEP, args.seed + epoch))
        network.train()
        for step, batch in enumerate(batch.to(device) for batch in batches):
            done = (epoch + step / len(batches)) / args.epochs
            for group, rate in zip(optimizer.param_groups, (args.rate, HEAD_RATE), strict=True):
                group["lr"] = rate * min(done / 0.04, (1 - done) / 0.8, 1)
            loss_of(batch, run(network, batch)).backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(tuned + fresh, 2.0, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
        save_model(network, str(args.checkpoint))
        print(f"epoch {epoch + 1}, {time.monotonic() - started:.0f} s: {validate(network, validation)}", flush=True)


if __name__ == "__main__":
    main()

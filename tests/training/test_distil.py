import json

import pytest

from finloom.api.demo import SAMPLE
from finloom.reader.sentences import split_sentences
from finloom.reader.version import SHIPPED


def test_a_pruned_encoder_is_smaller_reloads_and_learns_from_its_teacher(tmp_path, monkeypatch):
    pytest.importorskip("onnx", reason="needs the extra training")
    import torch
    from safetensors.torch import save_model

    from training import distil
    from training.network import Network
    from training.prune import prune
    from training.restore import restore

    monkeypatch.setattr(distil, "TOKENS_A_STEP", 200)
    stories = (json.loads(line)["text"] for line in (SAMPLE / "news.jsonl").read_text(encoding="utf-8").splitlines())
    sentences = [sentence.words for story in stories for sentence in split_sentences(story)]
    lessons = [lesson for _, lesson in distil.lessons_of(sentences[:100], SHIPPED)][:4]
    network = restore(SHIPPED).eval()
    del network.encoder.layers[1:]  # ranking all six takes half a minute
    network.encoder.words.requires_grad_(False)
    prune(network.encoder, (distil.loss_of(network, lesson) for lesson in lessons), microseconds=4)
    [(heads, neurons)] = network.encoder.sizes()
    assert 3.6 < 0.32 * heads + 0.17 * neurons / 64 <= 4

    losses = list(distil.teach(network, iter([(0, lessons[0])] * 20), 1, rate=2e-3))
    assert losses[-1] < 0.8 * losses[0]
    network.encoder.layers.extend(Network().encoder.layers[1:])
    save_model(network, str(tmp_path / "pruned.safetensors"))
    loaded = Network.load(tmp_path / "pruned.safetensors")
    assert torch.equal(loaded.encoder.layers[0].narrow.weight, network.encoder.layers[0].narrow.weight)

from types import SimpleNamespace

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the extra `neural`")

from safetensors.numpy import load, save  # noqa: E402

from finloom.forecast.encoders import encode_together, encoder  # noqa: E402
from finloom.forecast.stance.cases import of_texts  # noqa: E402
from finloom.forecast.stance.graph import VARIANTS  # noqa: E402
from finloom.forecast.stance.graph.infomax import pretrain  # noqa: E402
from finloom.forecast.stance.graph.member import Member  # noqa: E402
from finloom.forecast.stance.graph.model import HinSage  # noqa: E402
from finloom.forecast.stance.graph.training import parts  # noqa: E402
from finloom.forecast.stance.registry import document_maps  # noqa: E402
from finloom.forecast.stance.task import Stance  # noqa: E402
from finloom.schema.errors import UsageError  # noqa: E402

CUES = {"long": ["moon", "buying"], "short": ["dump", "selling"], "education": ["lesson", "tutorial"]}
FILLERS = [f"{a}{b}x" for a in "bcdfg" for b in "aeiou"]


def reports(count, seed, cues=CUES):
    random = np.random.default_rng(seed)
    labels = random.choice(list(cues), count).tolist()
    return [" ".join([*random.choice(FILLERS, 5), random.choice(cues[label])]) for label in labels], labels


class Blind(HinSage):
    """Its vectors say nothing of a text, so all that it knows comes by the edges."""

    def text_vectors(self, texts):
        return np.ones((len(texts), 4), np.float32)

    word_vectors = text_vectors


@pytest.fixture(scope="module")
def fit():
    past, (texts, labels) = of_texts(*reports(150, 0)), reports(40, 1)
    model = HinSage(members=2, epochs=40).fit(past)
    return SimpleNamespace(model=model, past=past, texts=texts, labels=labels, said=model.predict(of_texts(texts)))


@pytest.mark.parametrize("name", ["hinsage", "hinsage-node", "hinsage-dgi", "hinsage-node-dgi"])
def test_each_way_learns_from_the_edges(name, fit):
    said = Blind(**VARIANTS[name], members=1, epochs=40).fit(fit.past).predict(of_texts(fit.texts))
    assert (said.idxmax(axis=1) == fit.labels).mean() > 0.9
    assert np.allclose(said.sum(axis=1), 1)


def test_nodes_left_out_tell_nothing(fit):
    said = Blind(nodes=("pattern",), members=1, epochs=5).fit(fit.past).predict(of_texts(fit.texts))
    assert np.ptp(said.to_numpy(), axis=0).max() < 1e-12


def test_a_report_is_classified_apart_from_the_others(fit):
    alone = [fit.model.predict(of_texts([text])).to_numpy()[0] for text in fit.texts]
    np.testing.assert_allclose(alone, fit.said, atol=1e-12)
    assert fit.model.predict(of_texts([])).shape == (0, 3)


def test_no_label_reaches_its_own_document():
    texts, labels = reports(30, 0)
    model = HinSage()

    def scores(labels, known):
        graph = model._graph(of_texts(texts, labels))
        torch.manual_seed(0)
        network = model._network()
        return network.logits(network.spread(graph, network.first(graph), known)[-1])

    other = ["short" if labels[0] == "long" else "long", *labels[1:]]
    everyone, all_but_it = torch.ones(30, 1), (torch.arange(30) > 0).float()[:, None]
    assert torch.equal(scores(labels, all_but_it), scores(other, all_but_it))
    assert not torch.allclose(scores(labels, everyone)[1:], scores(other, everyone)[1:])


def test_a_new_report_is_treated_as_one_is_in_training():
    cases, model = of_texts(*reports(30, 0)), HinSage()
    graph, network = model._graph(cases), model._network()
    found = network.spread(graph, network.first(graph), (torch.arange(30) > 0).float()[:, None])
    expected = network.logits(found[-1])[0].detach()
    shared = [{name: state.detach() for name, state in each.items() if name != "document"} for each in found]
    np.testing.assert_allclose(Member(network, shared, 1.0).logits(*model._joined(cases))[0], expected, atol=1e-4)


def test_reposts_with_random_labels_give_no_confidence():
    texts, _ = reports(120, 0, {"any": [""]})
    labels = np.random.default_rng(0).choice(["up", "down"], 120).tolist()
    model = HinSage(epochs=30).fit(of_texts(texts * 3, labels * 3))
    assert model.predict(of_texts(reports(50, 1, {"any": [""]})[0])).max(axis=1).mean() < 0.62


def test_a_pattern_never_seen_leans_to_the_side_that_it_implies():
    seen = {
        "Bullish": ["double bottom", "falling wedge", "morning star", "bull flag", "triple bottom"],
        "Bearish": ["double top", "rising wedge", "evening star", "bear flag", "triple top"],
    }
    past, new = of_texts(*reports(120, 0, seen)), of_texts(["cup and handle", "head and shoulders"])
    model = Blind(nodes=("pattern",), members=1, epochs=20)
    assert model.fit(past).predict(new).idxmax(axis=1).tolist() == ["Bullish", "Bearish"]
    assert model.fit(past.only(["words"])).predict(new.only(["words"]))["Bullish"].nunique() == 1


def test_the_words_behind_a_label(fit):
    words = fit.model.words(of_texts([*fit.texts, "unheard"]), [*fit.labels, "long"])
    assert np.mean([each[0] in CUES[label] for each, label in zip(words, fit.labels, strict=False)]) > 0.9
    assert words[-1] == []


def test_a_saved_fit_answers_alike(fit):
    state = fit.model.state()
    texts = {name: value for name, value in state.items() if isinstance(value, str)}
    arrays = load(save({name: np.array(value, order="C") for name, value in state.items() if name not in texts}))
    fresh = HinSage(members=2, epochs=40)
    fresh.restore(texts | arrays)
    np.testing.assert_allclose(fresh.predict(of_texts(fit.texts)), fit.said, atol=1e-12)


def test_words_start_from_any_encoder(small_encoder, fit):
    words = ["long", "a short report", "short", "a long report"]
    alone = [encoder(small_encoder)(word) for word in words]
    np.testing.assert_allclose(encode_together(words, small_encoder), alone, atol=1e-5)
    model = HinSage(encoder=small_encoder, members=1, epochs=40).fit(fit.past)
    assert (model.predict(of_texts(fit.texts)).idxmax(axis=1) == fit.labels).mean() > 0.9


def test_infomax_learns_to_tell_shuffled_nodes(fit):
    model = HinSage()
    graph = model._graph(fit.past)
    torch.manual_seed(0)
    losses = pretrain(model._network(), graph, 30)
    assert losses[-1] < 0.8 * losses[0]


@pytest.mark.parametrize("texts", [list("abcdefghijk"), ["same"] * 11, [""] * 10 + ["📈"]])
def test_the_least_data_and_a_class_of_one(texts):
    model = HinSage(infomax=True, epochs=3).fit(of_texts(texts, ["x"] * 5 + ["y"] * 5 + ["z.1"]))
    said = model.predict(new := of_texts(["same", ""]))
    assert list(said) == ["x", "y", "z.1"] and np.allclose(said.sum(axis=1), 1)
    assert model.words(new, ["x", "x"])[1] == []


def test_copies_are_held_out_together_and_a_lone_example_never():
    part = parts(np.array([0] * 14 + [1]), np.array([*range(7), *range(7), 7]), 0)
    assert (part[:7] == part[7:14]).all() and sorted(part[:7]) == list(range(-1, 6)) and part[14] == -1


def test_maps_of_the_documents(fit):
    maps = document_maps(Stance(), fit.model, fit.past, of_texts(fit.texts))
    assert {name: points.shape for name, points in maps.items()} == {"topics": (40, 2), "HinSAGE": (40, 2)}
    distances = np.linalg.norm(maps["HinSAGE"][:, None] - maps["HinSAGE"], axis=2) + 1e9 * np.eye(40)
    assert (np.array(fit.labels)[distances.argmin(1)] == fit.labels).mean() > 0.9


def test_wrong_settings_are_named():
    with pytest.raises(UsageError, match="topic"):
        HinSage(nodes=("topics",))
    with pytest.raises(UsageError, match="even size"):
        HinSage(size=33)

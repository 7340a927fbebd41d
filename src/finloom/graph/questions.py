"""Who makes, buys, operates in or works with something: the questions of `rules.toml`."""

import numpy as np

from finloom.graph.edges import Edges
from finloom.graph.facts import Ints, Mask
from finloom.graph.rules import QUESTIONS, Question
from finloom.graph.standing import Standing


def _asked_about(standing: Standing, question: Question, words: str) -> Ints:
    entities = standing.entities
    if "product" not in question.about or not len(products := entities.with_words(words, "product")):
        return standing.find(words, question.about)
    # "Boeing" can be an aircraft and a company at once, but "car" is not the ticker CAR.
    others = np.setdiff1d(entities.find(words) if words.isupper() else entities.by_name(words), products)
    return np.concatenate([products, entities.choose(words, others, question.about)])


def answer(standing: Standing, name: str, words: str) -> tuple[Ints, Edges]:
    """The entities that answer, each with its edge: those about the very name first, and people before others."""
    question = QUESTIONS[name]
    nodes = _asked_about(standing, question, words)

    def answering(edges: Edges) -> tuple[Mask, Mask]:
        ends = (edges.object, question.subjects), (edges.subject, question.objects)
        subjects, objects = (np.isin(end, nodes) & standing.facts.of(relations, edges.fact) for end, relations in ends)
        return subjects, subjects | objects

    near = standing.edges[np.unique(standing.graph.around(nodes)[0])]
    is_subject, is_answer = answering(near)
    edges, found = near[is_answer], np.where(is_subject, near.subject, near.object)[is_answer]
    if not len(edges):
        standing.explain_silence(f"{name} are known for {words!r}", words, answering(standing.with_plans)[1])
    order = np.lexsort((~standing.entities.of_type("person")[found], ~edges.touch(standing.entities.find(words))))
    return found[order], edges[order]

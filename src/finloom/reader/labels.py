"""The meaning of the model's inputs and outputs, shared with `training/`. A change here needs a new model."""

import numpy as np

from finloom.schema.ontology import FIGURE_ROLES, ontology

# Tag 0 is outside any span; kind k is opened by tag 2k - 1 and continued by tag 2k.
TAGGED = ("organization", "person", "place", "product", "concept", "sector", "reference")
KINDS = ("unnamed", *TAGGED, "figure", "date")
KIND = {kind: index for index, kind in enumerate(KINDS)}
TAG_COUNT = 1 + 2 * len(TAGGED)
ROLES = (None, *FIGURE_ROLES, "when")
RELATIONS = (*ontology().relations, "other")
# Concepts with wording of their own are told apart by it, not by the model.
CONCEPTS = (*(name for name in ontology().concepts if name not in ontology().wording), "other")
# What is often said with no subject: "Quill was downgraded", "Quill agreed to be acquired".
ANONYMOUS = ("upgrades", "downgrades", "rates", "acquires")
SYMMETRIC = np.array([name != "other" and ontology().relations[name].symmetric for name in RELATIONS])


def entity_type(kind: str) -> str:
    return "organization" if kind in ("unnamed", "reference") else kind


def _allows(relation: str, subject: str, target: str) -> bool:
    if target == "unnamed" or (subject == "unnamed" and target != "concept" and relation not in ANONYMOUS):
        return False
    subject, target = entity_type(subject), entity_type(target)
    if relation == "other":
        return subject in ("organization", "person") and target in ("organization", "person", "product")
    return ontology().relations[relation].allows(subject, target)


# ALLOWED[subject kind, object kind, relation]
ALLOWED = np.array([[[_allows(relation, s, o) for relation in RELATIONS] for o in KINDS] for s in KINDS])
# The pairs of kinds that the model judges: possible facts, and each party with each figure or date.
JUDGED = np.asarray(ALLOWED.any(axis=2))
JUDGED[: KIND["figure"], KIND["figure"] :] = True

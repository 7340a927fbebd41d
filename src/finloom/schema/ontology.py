"""Entity types, relations and concepts, loaded from `ontology.toml`."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

STATUSES = ("actual", "planned", "forecast", "rumoured", "denied")
FIGURE_ROLES = ("change", "level", "previous")


@dataclass(frozen=True)
class Relation:
    """A kind of edge, with the entity types that it may join."""

    name: str
    scenario: str
    subject: tuple[str, ...]
    object: tuple[str, ...]
    symmetric: bool = False

    def allows(self, subject_type: str, object_type: str) -> bool:
        return subject_type in self.subject and object_type in self.object


@dataclass(frozen=True)
class Ontology:
    """`concepts` maps each concept id to its branch of the taxonomy."""

    entity_types: tuple[str, ...]
    relations: dict[str, Relation]
    concepts: dict[str, str]


@cache
def ontology() -> Ontology:
    """The ontology that ships with the package."""
    data = tomllib.loads(files("finloom.schema").joinpath("ontology.toml").read_text(encoding="utf-8"))
    relations = {
        name: Relation(name, scenario, tuple(spec["subject"]), tuple(spec["object"]), spec.get("symmetric", False))
        for scenario, specs in data["relations"].items()
        for name, spec in specs.items()
    }
    concepts = {concept: branch for branch, ids in data["concepts"].items() for concept in ids}
    return Ontology(tuple(data["entity_types"]), relations, concepts)

"""Entity types, relations and concepts: those of `ontology.toml`, and any that a user's file adds."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

from finloom.schema.errors import InputError

STATUSES = ("actual", "planned", "forecast", "rumoured", "denied")
FIGURE_ROLES = ("change", "level", "previous")
SECTIONS = ("relations", "concepts", "products", "wording")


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
    """`concepts` maps each id to its branch of the taxonomy, and `products` each name to its spellings.

    `wording` holds the phrases that state a relation or name a concept; `users_wording` is the part from a user's file.
    """

    entity_types: tuple[str, ...]
    relations: dict[str, Relation]
    concepts: dict[str, str]
    products: dict[str, list[str]]
    wording: dict[str, list[str]]
    users_wording: dict[str, list[str]]

    @property
    def mutual(self) -> list[str]:
        """The relations that have no direction."""
        return [name for name, relation in self.relations.items() if relation.symmetric]

    @property
    def standing(self) -> list[str]:
        """The relations that last, where the others are events."""
        return [name for name, relation in self.relations.items() if relation.scenario == "network"]


def _lists(data: dict[str, Any], section: str) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = data.get(section, {})
    for name, items in lists.items():
        if not (isinstance(items, list) and all(isinstance(item, str) and item.strip() for item in items)):
            raise InputError(f"{section}.{name} must be a list of words in quotes.")
    return lists


def _relations(data: dict[str, Any], types: list[str]) -> dict[str, Relation]:
    relations = {}
    for scenario, specs in data.get("relations", {}).items():
        for name, given in specs.items() if isinstance(specs, dict) else [(scenario, None)]:
            spec = given if isinstance(given, dict) else {}
            ends = [spec.get("subject"), spec.get("object")]
            if not all(isinstance(end, list) and end and all(kind in types for kind in end) for end in ends):
                raise InputError(
                    f"the relation {name} must stand under [relations.SCENARIO] with a subject and an object, each a "
                    f"list of: {', '.join(types)}."
                )
            relations[name] = Relation(
                name, scenario, (*spec["subject"],), (*spec["object"],), bool(spec.get("symmetric"))
            )
    return relations


@cache
def ontology(extension: str = "") -> Ontology:
    """The package's ontology, with the TOML text of a user's additions."""
    base = tomllib.loads(files("finloom.schema").joinpath("ontology.toml").read_text(encoding="utf-8"))
    added = tomllib.loads(extension)
    if wrong := [name for name, section in added.items() if name not in SECTIONS or not isinstance(section, dict)]:
        raise InputError(f"{wrong[0]} is not one of the sections [{'], ['.join(SECTIONS)}].")
    relations, new_relations = (_relations(data, base["entity_types"]) for data in (base, added))
    concepts, new_concepts = (
        {concept: branch for branch, ids in _lists(data, "concepts").items() for concept in ids}
        for data in (base, added)
    )
    for name in (*new_relations, *new_concepts):
        if name in relations or name in concepts or name == "other" or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            raise InputError(
                f"{name!r} must be a new id, in lower case with underscores. Add words to one in [wording]."
            )
    relations, concepts = relations | new_relations, concepts | new_concepts
    users = {name: [name.replace("_", " ")] for name in (*new_relations, *new_concepts)}
    for name, phrases in _lists(added, "wording").items():
        if name not in relations and name not in concepts:
            raise InputError(f"wording.{name} is neither a relation nor a concept.")
        users[name] = users.get(name, []) + phrases
    own = _lists(base, "wording")
    wording = {name: own.get(name, []) + users.get(name, []) for name in own | users}
    return Ontology(tuple(base["entity_types"]), relations, concepts, _lists(added, "products"), wording, users)


def load_extension(path: str | PathLike[str]) -> str:
    """The text of a user's ontology file, once it has been checked."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        ontology(text)
    except (OSError, ValueError, InputError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    return text

"""The rules of `rules.toml`, which explains their fields."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True)
class Ending:
    relation: str
    status: str = "actual"
    match: str = "same"
    only: str | None = None
    strict: bool = False
    listed: bool = False


@dataclass(frozen=True)
class Rule:
    ended_by: tuple[Ending, ...] = ()
    means: str | None = None
    reversed: bool = False
    ending: bool = False
    deal: bool = False
    partial: str | None = None
    traded: tuple[str, ...] = ()


@dataclass(frozen=True)
class Hub:
    type: str | None = None
    subject_of: tuple[str, ...] = ()
    object_of: tuple[str, ...] = ()
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Question:
    about: tuple[str, ...]
    subjects: tuple[str, ...] = ()
    objects: tuple[str, ...] = ()


_DATA = tomllib.loads(files("finloom.graph").joinpath("rules.toml").read_text(encoding="utf-8"))
RULES = {
    name: Rule(**{**given, "ended_by": tuple(Ending(**ending) for ending in given.get("ended_by", ()))})
    for name, given in _DATA["relations"].items()
}
HUBS = {name: Hub(**given) for name, given in _DATA["hubs"].items()}
QUESTIONS = {name: Question(**given) for name, given in _DATA["questions"].items()}
DEALS = [name for name, rule in RULES.items() if rule.deal]
ENDINGS = [name for name, rule in RULES.items() if rule.ending]
KIN: list[str] = _DATA["kin"]
TRADERS: int = _DATA["traders"]

"""The definitions in `sql/`, and a connection on which some of them have been made."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

import pyarrow as pa

from finloom.store.database import Connection, script

# A name that is read from or called, but not one of `stored`.
USE = re.compile(r"(?:FROM|JOIN|UNPIVOT) (\w+)\b(?!\.)|\('(\w+)'(?:, '(\w+)', '(\w+)')?\)|\b(\w+)(?=\()")


class Definition(NamedTuple):
    kind: str
    body: str
    parameters: str = ""


@cache
def definitions(*scripts: str) -> dict[str, Definition]:
    text = re.sub(r"(?m)^--.*", "", "".join(script(f"{name}.sql") for name in scripts))
    found = re.findall(r"CREATE (VIEW|TABLE|MACRO) (\w+)(\([^)]*\))? AS([^;]*)", text)
    return {name: Definition(kind, body, parameters) for kind, name, parameters, body in found}


@lru_cache(maxsize=512)
def uses(query: str) -> list[str]:
    return list(dict.fromkeys(name for found in USE.findall(query) for name in found if name))


@dataclass
class Workspace:
    """A connection, with what sessions have left on it. `prepared` stands in for the scripts' own definitions.

    `filled` and `kept` may be shared for as long as the store does not change.
    """

    connection: Connection
    prepared: Mapping[str, Definition] = field(default_factory=dict)
    filled: dict[str, bool] = field(default_factory=dict)
    kept: dict[Hashable, pa.Table] = field(default_factory=dict)
    made: dict[str, object] = field(default_factory=dict)

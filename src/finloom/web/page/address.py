"""The address holds all of a page's state, so each control is a link to the same address with one thing changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from finloom.schema.errors import UsageError

Value = str | float | Sequence[str] | None
DATES = ("as_of", "since")


@dataclass(frozen=True)
class Address:
    path: str
    pairs: Sequence[tuple[str, str]]

    def all(self, name: str) -> list[str]:
        return [value for key, value in self.pairs if key == name and value.strip()]

    def get(self, name: str) -> str | None:
        return next(iter(self.all(name)), None)

    def number(self, name: str, default: float, low: float, high: float) -> float:
        words = self.get(name)
        try:
            if low <= (value := default if words is None else float(words)) <= high:
                return value
        except ValueError:
            pass
        raise UsageError(f"{name} must be a number from {low:g} to {high:g}, not {words!r}.")

    def but(self, **changes: Value) -> str:
        """This page with some parameters changed. None drops one."""
        pairs = [(name, value) for name, value in self.pairs if name not in changes]
        for name, value in changes.items():
            values = [] if value is None else [value] if isinstance(value, str | int | float) else value
            pairs += [(name, str(each)) for each in values]
        return f"{self.path}?{urlencode(pairs, safe=':')}" if pairs else self.path

    def to(self, path: str, /, **parameters: Value) -> str:
        """Another page, at the same date."""
        return Address(path, [pair for pair in self.pairs if pair[0] in DATES]).but(**parameters)

    def toggled(self, name: str, value: str) -> str:
        values = self.all(name)
        return self.but(**{name: [each for each in values if each != value] if value in values else [*values, value]})

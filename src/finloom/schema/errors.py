"""Errors that a user can cause and mend. Each message names the place, the cause and the way out."""

from collections.abc import Iterable


class FinloomError(Exception):
    """The base of every error that Finloom raises on purpose."""


class InputError(FinloomError):
    """A file, a value or a query that cannot be used."""


class NotFound(InputError):
    """A name or an id that nothing in the store has."""


class UsageError(FinloomError):
    """An option with a value that it does not take."""


class StoreError(FinloomError):
    """A store that cannot be opened or written."""


class NotEnoughData(FinloomError):
    """The store holds too little to fit or test a model."""


def check_choice(what: str, value: str, choices: Iterable[str]) -> None:
    choices = list(choices)
    if value not in choices:
        raise UsageError(f"Unknown {what} {value!r}. Choose from: {', '.join(choices)}.")

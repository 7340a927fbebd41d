"""What the library would print beside an answer, such as why it is empty."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_NOTES: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def _keep(record: logging.LogRecord) -> bool:
    notes = _NOTES.get()
    if notes is not None:
        notes.append(record.getMessage())
    return notes is None


@contextmanager
def collected() -> Iterator[list[str]]:
    """This thread's warnings go to the list instead of the log."""
    logging.getLogger("finloom").addFilter(_keep)
    token = _NOTES.set(notes := list[str]())
    try:
        yield notes
    finally:
        _NOTES.reset(token)

"""The real texts that are measured on, none of which the reader was trained on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from finloom.schema.inputs import Document
from finloom.sources.options import SourceOptions
from finloom.sources.recognise import read_file
from finloom.sources.walk import Walk
from training import corpora

# Errors were studied on the Reuters stories up to this id, so no score uses them.
STUDIED = 2000


def reuters(data: Path) -> list[Document]:
    found = Walk([data / "reuters-21578"]).read(partial(read_file, options=SourceOptions()))
    return [story for story in found if int(story.id) > STUDIED]


def _held_out(genre: str, *names: str) -> Callable[[Path], list[Document]]:
    def load(data: Path) -> list[Document]:
        texts = {text for name in names for text in corpora.CORPORA[name](data) if text and corpora.is_held_out(text)}
        issuer = ("ISSUER",) if genre == "call" else ()
        return [Document(text, names[0], genre=genre, tickers=issuer) for text in sorted(texts)]

    return load


CORPORA = {
    "reuters": reuters,
    "cmin": _held_out("news", "cmin_headlines", "cmin_summaries"),
    "stocknet": _held_out("post", "stocknet"),
    "maec": _held_out("call", "maec"),
}

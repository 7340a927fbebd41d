"""The real texts that model labels point into. Labels hold a text's hash and offsets, never its words."""

import csv
import hashlib
import html
import io
import json
import lzma
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

NO_SPACE_BEFORE = {",", ".", ")", "%", ";", ":", "!", "?", "'s", "’s", "n't"}
NO_SPACE_AFTER = {"(", "$", "£", "€"}


def text_hash(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def join_tokens(tokens: list[str]) -> tuple[str, list[tuple[int, int]]]:
    """A tokenised sentence as running text, with each token's span."""
    text, spans = "", []
    for i, token in enumerate(tokens):
        if i and token not in NO_SPACE_BEFORE and tokens[i - 1] not in NO_SPACE_AFTER:
            text += " "
        spans.append((len(text), len(text) + len(token)))
        text += token
    return text, spans


def read_json(path: Path) -> Any:
    return json.loads(lzma.decompress(path.read_bytes()))


def _members(archive: Path, suffix: str = "") -> Iterator[str]:
    with tarfile.open(archive, "r|*") as tar:
        for member in tar:
            if member.name.endswith(suffix) and (file := tar.extractfile(member)):
                yield file.read().decode()


def _json_lines(archive: Path) -> Iterator[Any]:
    for content in _members(archive):
        yield from map(json.loads, filter(None, content.split("\n")))


def cmin_headlines(data: Path) -> Iterator[str]:
    return (" ".join(row["text"]) for row in _json_lines(data / "cmin-us/news-headlines.tar.xz"))


def cmin_summaries(data: Path) -> Iterator[str]:
    for content in _members(data / "cmin-us/news-raw.tar.xz"):
        yield from (row["summary"] or "" for row in csv.DictReader(io.StringIO(content), delimiter="\t"))


def stocknet(data: Path) -> Iterator[str]:
    return (html.unescape(row["text"]) for row in _json_lines(data / "stocknet/tweets.tar.xz") if row["lang"] == "en")


def maec(data: Path) -> Iterator[str]:
    for content in _members(data / "maec-2015-2016/MAEC_Dataset_2015_2016.tar.xz", "text.txt"):
        yield from content.splitlines()


def fire(data: Path) -> Iterator[str]:
    return (join_tokens(row["tokens"])[0] for row in read_json(data / "fire/fire_train_2023-05.json.xz"))


def core(data: Path) -> Iterator[str]:
    return (join_tokens(row["context"])[0] for row in read_json(data / "core/train.json.xz"))


def finentity(data: Path) -> Iterator[str]:
    return (row["content"] for row in read_json(data / "finentity/FinEntity.json.xz"))


CORPORA: dict[str, Callable[[Path], Iterator[str]]] = {
    corpus.__name__: corpus for corpus in (cmin_headlines, cmin_summaries, stocknet, maec, fire, core, finentity)
}


def is_held_out(text: str) -> bool:
    """A fifth of every corpus is never labelled or trained on, so that the reader can be scored on it."""
    return int(text_hash(text), 16) % 5 == 0

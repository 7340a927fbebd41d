"""Let the risk model hear a call that is not in the store."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from finloom.api.store import open
from finloom.calls.analysis import Transcript
from finloom.schema.errors import FinloomError, InputError
from finloom.schema.inputs import Problem
from finloom.sources.files import File, existing
from finloom.sources.sound import passages
from finloom.sources.text.call_sets import AUDIO
from finloom.sources.walk import Walk
from finloom.store.view import View


def checked_sound(path: str | os.PathLike[str]) -> Path:
    found = existing(path)
    if not any(file.suffix.lower() in AUDIO for file in (found.rglob("*") if found.is_dir() else [found])):
        raise InputError(f"{found}: --audio takes a recording or a folder of clips, named {', '.join(AUDIO)}.")
    return found


def _try_each(sound: Path) -> None:
    """A model with no earlier calls to learn from never opens the sound, and a damaged file must not pass for heard."""

    def start_of(file: File) -> Iterator[object]:
        return islice(passages(file), 1) if file.suffix in AUDIO else iter(())

    if not find_spec("av"):
        raise FinloomError("--audio needs the extra `neural`: pip install '.[neural]' in the clone.")
    if problems := [found for found in Walk([sound]).read(start_of) if isinstance(found, Problem)]:
        raise InputError(str(problems[0]))


@contextmanager
def with_recording(view: View, call: Transcript, ticker: str, sound: Path) -> Iterator[View]:
    """The view, in a passing copy of its store that also holds the call, with the sound beside it."""
    assert call.held_at
    _try_each(sound)
    with TemporaryDirectory(prefix="finloom-") as temporary:
        folder, original = Path(temporary), view.database.path
        with view.database.connect():  # no one writes meanwhile
            shutil.copyfile(original, folder / original.name)
        with suppress(OSError):  # what has been heard is kept beside the real store
            (heard := original.with_name(f".{original.name}.sound")).mkdir(exist_ok=True)
            (folder / heard.name).symlink_to(heard.resolve(), target_is_directory=True)
        if sound.is_dir():
            shutil.copytree(sound, folder / "call")
        else:
            shutil.copyfile(sound, folder / f"call{sound.suffix}")
        row = {"text": call.text, "published_at": call.held_at.isoformat(), "ticker": ticker, "genre": "call"}
        (folder / "call.jsonl").write_text(json.dumps(row), encoding="utf-8")
        copy = open(folder / original.name)
        # The file itself gives the text its turns.
        copy.ingest(folder / "call.jsonl", *[call.place] * os.path.isfile(call.place), workers=1)
        try:
            yield replace(copy, instant=view.instant)
        except InputError as error:
            named = folder / ("call" if sound.is_dir() else f"call{sound.suffix}")
            raise InputError(str(error).replace(str(named), str(sound))) from None

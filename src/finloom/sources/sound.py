"""The sound of a call, which lies beside its transcript: clips, one recording, or MAEC's table of acoustic features.

A call's `home` is the path that its sound is named after. Nothing of it is stored.
"""

import csv
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from finloom.schema.errors import InputError
from finloom.schema.inputs import Problem
from finloom.sources.archives import DECOMPRESS
from finloom.sources.files import File
from finloom.sources.text.call_sets import AUDIO
from finloom.sources.text.settings import WORDS
from finloom.sources.walk import Walk

Made = TypeVar("Made")

RATE = 16_000
PASSAGE, SHORTEST = 15 * RATE, RATE // 10  # samples
LONGEST_HOURS = 12
SKIPPED = 0.02  # the most of a file that may fail to decode
NAMED = 10  # damaged files in one error
FEATURES, ACOUSTIC = "features.csv", WORDS["calls"]["acoustic"]
UNMEASURED = ("--undefined--", "", "na", "n/a")
# FFmpeg goes by content, and would follow a playlist that is named like a recording to other files and hosts.
FORMATS = {"format_whitelist": "mp3,wav,flac,ogg,mov,aac"}


def home_of(origin: str, call_id: str | None, is_alone: bool) -> str | None:
    """`origin` is the ingested file. Where it holds several calls, each goes by its id, if that can name a file."""
    path = Path(origin)
    if not is_alone:
        is_name = isinstance(call_id, str) and call_id == Path(call_id).name not in ("", "..")
        return str(path.with_name(str(call_id))) if is_name else None
    path = path.with_suffix("") if path.suffix.lower() in DECOMPRESS else path
    return str(path.parent if path.stem.lower() == "text" else path.with_suffix(""))


def _owners(name: str) -> list[str]:
    """The homes that a file could belong to."""
    path = Path(name)
    if path.suffix.lower() in AUDIO and not path.name.startswith("."):
        folder = path.parent.parent if path.parent.name.lower() == "audio" else path.parent
        return [str(path.with_suffix("")), str(folder)]
    return [str(path.parent)] * (path.name.lower() == FEATURES)


def places_of(homes: Collection[str]) -> dict[str, list[str]]:
    """For each home, the files on disk that may hold its sound: those beside it, or the archive that it is in."""
    found: dict[str, list[str]] = {home: [] for home in homes}
    folders = set()
    for home in map(Path, homes):
        above = next(parent for parent in home.parents if parent.exists())
        if above.is_file():
            found[str(home)].append(str(above))
        else:
            folders |= {home.parent, home, *(home / name for name in ("Audio", "audio"))}
    # Where names ignore case, the last two are one folder.
    for folder in sorted({os.stat(f)[1:3]: f for f in sorted(folders) if os.path.isdir(f)}.values()):
        for name in sorted(os.listdir(folder)):
            if owner := next((home for home in _owners(str(folder / name)) if home in found), None):
                found[owner].append(str(folder / name))
    return found


def read_sound(
    places: Collection[str], homes: Collection[str], read: Callable[[File], Made]
) -> Iterator[tuple[str, str, Made]]:
    """The home, path and result of `read` for each file of these homes. Files that fail are named at the end."""
    walk, problems = Walk(sorted(places)), []

    def parse(file: File) -> Iterator[tuple[str, str, Made]]:
        if home := next((home for home in _owners(walk.origin) if home in homes), None):
            yield home, walk.origin, read(file)

    for item in walk.read(parse):
        if isinstance(item, Problem):
            problems.append(item)
        else:
            yield item
    if problems:
        more = [f"So it is with {len(problems) - NAMED:,} more files."] * (len(problems) > NAMED)
        raise InputError("\n".join([*map(str, problems[:NAMED]), *more]))


def _frames(container: Any) -> Iterator[Any]:
    """Joined MP3 files and their tags give a packet or two that is no sound, which players skip too."""
    import av

    lost = 0
    for packet in container.demux(audio=0):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            if (lost := lost + packet.size) > SKIPPED * container.size:
                raise


def passages(file: File) -> Iterator[NDArray[np.float32]]:
    """Mono samples at `RATE`, a `PASSAGE` at a time. No more than that is ever held."""
    import av

    with ExitStack() as stack:
        path = Path(file.place)
        if not file.stream.seekable():  # it is in an archive
            path = Path(stack.enter_context(TemporaryDirectory(prefix="finloom-")), f"sound{file.suffix}")
            with path.open("wb") as copy:
                shutil.copyfileobj(file.stream, copy)
        try:
            container = stack.enter_context(av.open(path, "r", options=FORMATS))
            if not container.streams.audio:
                raise InputError("it has no sound track. Replace or remove it.")
            if (container.duration or 0) > LONGEST_HOURS * 3600 * av.time_base:
                raise InputError(f"it is over the limit of {LONGEST_HOURS} hours. Keep only the call.")
            resampler = av.AudioResampler("flt", "mono", RATE, frame_size=PASSAGE)
            for frame in chain(_frames(container), [None]):
                yield from (part.to_ndarray()[0] for part in resampler.resample(frame) if part.samples >= SHORTEST)
        except (av.FFmpegError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise InputError(f"it is damaged, or is not sound ({cause}). Replace or remove it.") from None


def acoustic_features(file: File) -> NDArray[np.float32]:
    """A row a sentence, and a column for each of `ACOUSTIC`. What Praat could not measure is NaN."""
    header, *lines = file.text(None).read().lower().splitlines() or [""]
    try:
        names, *rows = csv.reader([header, *filter(str.strip, lines)], delimiter=max(",;\t", key=header.count))
        if missing := [name for name in ACOUSTIC if name not in map(str.strip, names)]:
            raise InputError(f"it has no column {missing[0]!r}, as MAEC's acoustic features do. Replace or remove it.")
        places = [[*map(str.strip, names)].index(name) for name in ACOUSTIC]
        cells = ([row[place].strip() for place in places] for row in rows if any(row))
        return np.array([[np.nan if cell in UNMEASURED else float(cell) for cell in row] for row in cells], np.float32)
    except (csv.Error, ValueError, IndexError) as error:
        cause = "it is cut short" if isinstance(error, IndexError) else error
        raise InputError(f"a row is not MAEC's acoustic features ({cause}). Mend or remove it.") from None

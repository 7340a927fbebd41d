"""Vectors for a call's sentences and for its sound. Both are dear, so they are kept in folders beside the store."""

import hashlib
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from logging import getLogger
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from finloom.calls.features import call_features
from finloom.cluster.build import code_digest
from finloom.forecast.encoders import encoder
from finloom.forecast.fits import saved_folder
from finloom.forecast.neural.runtime import choose_device
from finloom.reader.sentences import split_sentences
from finloom.reader.version import reader_version
from finloom.schema.errors import FinloomError
from finloom.schema.inputs import Turn
from finloom.schema.records import ReaderSettings
from finloom.sources import sound
from finloom.sources.files import File
from finloom.store.view import View

log = getLogger("finloom")

Arrays = dict[str, NDArray[Any]]
WAV2VEC2 = "facebook/wav2vec2-base-960h"


def _path(folder: Path, *parts: object) -> Path:
    return folder / f"{hashlib.sha256(repr(parts).encode()).hexdigest()[:32]}.safetensors"


def _load(path: Path) -> Arrays | None:
    with suppress(OSError, SafetensorError):
        return dict(load_file(path))
    return None


def _keep(path: Path, arrays: Arrays) -> Arrays:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_bytes(save(arrays))
        draft.replace(path)
    return arrays


@cache
def wav2vec2(name: str, device: str) -> Callable[[NDArray[np.float32]], NDArray[np.float32]]:
    """The mean of `extract_features` over a passage: the paper's 512 numbers, which come before the Transformer."""
    from transformers import Wav2Vec2FeatureExtractor, Wav2Vec2Model, logging

    log.warning("Encoding new sound, which takes a core a few minutes for each hour of it. What is done is kept.")
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # it would list every weight of the layers that are left out
    try:
        normalise = Wav2Vec2FeatureExtractor.from_pretrained(name)
        whole = Wav2Vec2Model.from_pretrained(name, use_safetensors=True, num_hidden_layers=0)
    except (OSError, ValueError) as error:
        raise FinloomError(f"The audio encoder {name!r} cannot be loaded: {str(error).splitlines()[0]}") from None
    finally:
        logging.set_verbosity(verbosity)
    network = whole.to(place := choose_device(device)).eval()

    def embed(samples: NDArray[np.float32]) -> NDArray[np.float32]:
        values = normalise(samples, sampling_rate=sound.RATE, return_tensors="pt").input_values.to(place)
        # oneDNN is quicker, but keeps megabytes for each length that it has met.
        with torch.inference_mode(), torch.backends.mkldnn.flags(len(samples) == sound.PASSAGE, allow_tf32=None):
            frames = network.feature_projection.layer_norm(network.feature_extractor(values)[0].T)
            return np.asarray(frames.mean(0).cpu())

    return embed


def homes_of(view: View) -> dict[int, list[str]]:
    """For each call's `text_id`, where its sound may lie."""
    homes: dict[int, list[str]] = {}
    for text_id, *file in view.call_files().itertuples(index=False):
        if home := sound.home_of(*file):
            homes.setdefault(text_id, []).append(home)
    return homes


def stamps_of(places: Mapping[str, Sequence[str]]) -> dict[str, list[tuple[str, int, int]]]:
    """For each home with files that may hold sound, what changes when they do."""
    return {
        home: [(file, (found := os.stat(file)).st_size, found.st_mtime_ns) for file in files]
        for home, files in places.items()
        if files
    }


@dataclass(frozen=True)
class Vectors:
    view: View
    encoder: str = "reader"
    audio_encoder: str = WAV2VEC2
    device: str = "cpu"

    def _of_text(self, make: Callable[[], Arrays], *key: object) -> Arrays:
        path = _path(saved_folder(self.view) / "vectors", reader_version(ReaderSettings()), self.encoder, *key)
        return _load(path) or _keep(path, make())

    def of_text(self, text: str, turns: Sequence[Turn]) -> Arrays:
        """A row of `text` for each sentence, the analyser's numbers, and the vectors of its `summary` and answers."""
        sentences = [words for _, words in split_sentences(text)] or [text]

        def embed(words: str) -> NDArray[np.float32]:
            return encoder(self.encoder, self.device)(words)

        def analysed() -> Arrays:
            known = dict(zip(sentences, rows["text"].astype(np.float32), strict=True))
            numbers, *means = call_features(text, turns, embed=lambda of: known[of] if of in known else embed(of))
            return {"analysis": np.array([*numbers.values()], np.float32), "summary": np.array(means, np.float16)}

        rows = self._of_text(lambda: {"text": np.array([*map(embed, sentences)], np.float16)}, sentences)
        return rows | self._of_text(analysed, code_digest(), text, turns)

    def _passage(self, samples: NDArray[np.float32]) -> NDArray[np.float16]:
        """Kept by content and apart from the fits, so that it outlasts an error, a move and `forget`."""
        store = self.view.database.path
        path = _path(
            store.with_name(f".{store.name}.sound"), self.audio_encoder, hashlib.sha256(samples.data).hexdigest()
        )
        if not (kept := _load(path)):
            kept = _keep(path, {"audio": wav2vec2(self.audio_encoder, self.device)(samples).astype(np.float16)})
        return kept["audio"]

    def _read(self, file: File) -> tuple[str, list[NDArray[Any]]]:
        if file.name.lower() == sound.FEATURES:
            return "acoustic", list(sound.acoustic_features(file))
        try:
            return "audio", [self._passage(samples) for samples in sound.passages(file)]
        except ModuleNotFoundError as error:
            raise FinloomError(f"Sound needs {error.name}: pip install '.[neural]'") from None

    def sounds(self, homes: Collection[str]) -> dict[str, Arrays]:
        """For each home with any sound, a row of `audio` for each passage and of `acoustic` for each sentence."""
        places = sound.places_of(homes)
        paths = {
            home: _path(saved_folder(self.view) / "vectors", self.audio_encoder, home, stamp)
            for home, stamp in stamps_of(places).items()
        }
        found = {home: _load(path) for home, path in paths.items()}
        new: dict[str, dict[str, list[NDArray[Any]]]] = {home: {} for home in found if found[home] is None}
        files = sound.read_sound({place for home in new for place in places[home]}, new, self._read)
        for home, _, (kind, rows) in sorted(files, key=lambda file: file[:2]):
            new[home].setdefault(kind, []).extend(rows)
        for home, kinds in new.items():
            found[home] = _keep(paths[home], {kind: np.array(rows) for kind, rows in kinds.items() if rows})
        return {home: arrays for home, arrays in found.items() if arrays}

    def of_calls(self, text_ids: Sequence[int], parts: Collection[str]) -> list[Arrays]:
        if not text_ids:
            return []
        found: dict[int, Arrays] = {text_id: {} for text_id in text_ids}
        if {"text", "analysis"} & set(parts):
            for text_id, (text, turns) in self.view.call_texts(text_ids).items():
                found[text_id] |= self.of_text(text, turns)
        if "audio" in parts:
            homes = {text_id: own for text_id, own in homes_of(self.view).items() if text_id in found}
            sounds = self.sounds({home for own in homes.values() for home in own})
            for text_id, own in homes.items():
                for home in own:
                    found[text_id] |= sounds.get(home, {})
        return list(found.values())

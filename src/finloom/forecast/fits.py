"""Fit a model once on the same cases. A fit is found by a digest of all that went into it, so it is never stale."""

import hashlib
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from finloom.cluster.build import code_digest
from finloom.forecast.models import is_built_in
from finloom.forecast.protocols import Cases, Model, Saveable
from finloom.forecast.task import Task
from finloom.store.view import View

KEPT = 64  # the most files to keep; those used longest ago go first


def digest_of(settings: str, past: Cases) -> str:
    digest = hashlib.sha256(code_digest() + f"{settings} {past.groups}".encode())
    for frame in (past.keys, past.features, past.outcome, pd.DataFrame(past.target)):
        for name, column in () if frame is None else frame.items():
            values = column if column.dtype.kind in "fiu" else pd.util.hash_pandas_object(column, index=False)
            digest.update(str(name).encode())
            digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()[:32]


def stamp(view: View, task: Task) -> str:
    """What a context depends on. It cannot be digested, so any write to the store counts as a change to it."""
    file = view.database.path.stat()
    return f"{task!r} {view.with_backdated} {file.st_size} {file.st_mtime_ns}"


def saved_folder(view: View) -> Path:
    return view.database.path.with_name(f".{view.database.path.name}.models")


class Fits:
    """Saveable models, kept in memory and, given a view, in a hidden folder beside its store."""

    def __init__(self, view: View | None = None, *, reuse_saved: bool = False) -> None:
        self._folder = view and saved_folder(view)
        self._reuse_saved = reuse_saved
        self._fitted: dict[str, tuple[Model, str]] = {}
        self.reused = False

    def fitted(self, name: str, model: Model, past: Cases, context_stamp: str) -> Model:
        if not (is_built_in(model) and isinstance(model, Saveable)):
            model.fit(past)
            return model
        outside = model.outside(past) if hasattr(model, "outside") else ""  # the state of files that it reads
        key = digest_of(f"{name} {model} {outside}", past)
        earlier, needs = self._fitted.get(key, (None, ""))
        if earlier is not None and needs in ("", context_stamp):
            return earlier
        path = self._folder and self._folder / f"{key}.safetensors"
        if path and self._reuse_saved and _load(model, path, context_stamp):
            self.reused = True
            self._fitted[key] = model, context_stamp
            return model
        needs = ""

        def context_at(instant: pd.Timestamp, inputs: list[str]) -> Any:
            nonlocal needs
            needs = context_stamp
            return past.context_at and past.context_at(instant, inputs)

        model.fit(replace(past, context_at=context_at))
        self._fitted[key] = model, needs
        if path:
            _save(model, path, needs)
        return model


def _load(model: Saveable, path: Path, context_stamp: str) -> bool:
    """A file that is missing or damaged only costs a new fit."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "np") as file:
            texts = dict(file.metadata())
            if texts.pop("needs") not in ("", context_stamp):
                return False
            state = texts | {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError):
        return False
    if state.pop("checksum", None) != _checksum(state):
        return False
    model.restore(state)
    with suppress(OSError):
        path.touch()
    return True


def _checksum(state: dict[str, Any]) -> str:
    parts = (value.encode() if isinstance(value, str) else value.tobytes() for _, value in sorted(state.items()))
    return hashlib.sha256(b"".join(parts)).hexdigest()


def _save(model: Saveable, path: Path, needs: str) -> None:
    """A store in a folder that cannot be written still forecasts."""
    from safetensors.numpy import save

    state = model.state()
    texts = {name: value for name, value in state.items() if isinstance(value, str)}
    arrays = {name: np.array(value, order="C") for name, value in state.items() if not isinstance(value, str)}
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_bytes(save(arrays, texts | {"needs": needs, "checksum": _checksum(state)}))
        draft.replace(path)
        for old in sorted(filter(Path.is_file, path.parent.iterdir()), key=lambda file: file.stat().st_mtime)[:-KEPT]:
            old.unlink()

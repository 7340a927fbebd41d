"""The analyser's numbers for many calls. They are kept beside the store, or each forecast would read every call."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa

from finloom.cluster.build import code_digest
from finloom.forecast.fits import saved_folder
from finloom.schema.inputs import Turn
from finloom.store.view import View


def call_numbers(view: View, calls: Mapping[Any, tuple[str, Sequence[Turn]]]) -> pd.DataFrame:
    """A row for each call's text and turns, under its key."""
    from finloom.calls.features import call_features

    path, kept = saved_folder(view) / f"calls-{code_digest().hex()[:16]}.parquet", pd.DataFrame()
    with suppress(OSError, pa.ArrowException):
        kept = pd.read_parquet(path)
        path.touch()
    digests = {key: hashlib.sha256(repr(call).encode()).hexdigest()[:32] for key, call in calls.items()}
    new = {digest: call_features(*calls[key]).numbers for key, digest in digests.items() if digest not in kept.index}
    if new:
        kept = pd.concat([kept, pd.DataFrame.from_dict(new, orient="index")])
        with suppress(OSError):
            path.parent.mkdir(exist_ok=True)
            kept.to_parquet(draft := path.with_suffix(f".{os.getpid()}"))
            draft.replace(path)
    return kept.loc[list(digests.values())].set_axis(list(digests))

"""Documents as cases: their features, their labels and their folds."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finloom.forecast.protocols import Cases, Dataset
from finloom.schema.copies import LEAD, LINK
from finloom.schema.errors import InputError, NotEnoughData
from finloom.store.view import View

LEAST_EXAMPLES, MOST_CLASSES = 5, 50
GROWTH = 0.1
GROUPS = {"words": ["text"], "patterns": [], "tone": ["tone"]}
SPACE = re.compile(r"[\s.,'’\"]+")


def as_cases(documents: pd.DataFrame, inputs: Sequence[str] = tuple(GROUPS)) -> Cases:
    """`documents` has `known_at`, `id`, `text_id`, `text` and `tone`. Models find the patterns themselves."""
    keys = documents[["known_at", "id", "text_id"]].rename(columns={"known_at": "origin"})
    keys["repeat"] = documents.get("repeat", False)
    return Cases(keys, documents[["text", "tone"]], GROUPS).only(inputs)


def of_texts(texts: Sequence[str], labels: Sequence[str] | None = None) -> Cases:
    """Cases with no time and no tone, to fit or ask a model outside a store."""
    documents = pd.DataFrame({"text": list(texts), "tone": np.nan, "known_at": pd.Timestamp(0, tz="UTC")})
    cases = as_cases(documents.assign(id=documents.index.astype(str), text_id=documents.index))
    return Cases(cases.keys, cases.features, cases.groups, target=None if labels is None else pd.Series(list(labels)))


def coded(cases: Cases) -> tuple[list[str], NDArray[np.int64]]:
    """The classes in order, and each case's place among them."""
    assert isinstance(cases.target, pd.Series)
    codes, classes = pd.factorize(cases.target, sort=True)
    return list(classes), codes


def wording(text: str) -> str:
    """The same for a text and its repost. Emoji, tickers and numbers stay, as they can be all that a post says."""
    return SPACE.sub("", LINK.sub("", LEAD.sub("", text)).casefold()) or text


def spelled_alike(labels: pd.Series) -> pd.Series:
    """Labels that differ only in case take the earliest spelling."""
    labels = labels.groupby(labels.str.casefold()).transform("first")
    if (count := labels.nunique()) > MOST_CLASSES:
        raise InputError(
            f"The documents have {count:,} different labels, and the limit is {MOST_CLASSES}. "
            "Ingest them with --column label=NAME, for the column that holds their class."
        )
    return labels


def too_few(labels: pd.Series) -> str | None:
    """Why no model can be fitted on these labels, if none can."""
    counts = labels.value_counts()
    if (counts >= LEAST_EXAMPLES).sum() >= 2:
        return None
    if len(counts) < 2:
        held = f"only one class, {counts.index[0]!r}," if len(counts) else "no labelled documents"
        return f"{held} to learn from, and a model needs two classes of {LEAST_EXAMPLES} examples or more"
    return f"too few examples of {rare_classes(labels)}, and a model needs two classes of {LEAST_EXAMPLES} or more"


def rare_classes(labels: pd.Series) -> str:
    counts = labels.value_counts()
    return ", ".join(f"{label!r} ({count})" for label, count in counts[counts < LEAST_EXAMPLES].items())


def folds(days: pd.Series, is_new: NDArray[np.bool_], growth: float) -> NDArray[np.int64]:
    """A fold starts on a day by which the labelled texts have grown by a share, or by a fifth of it in a new month.

    So the number of fits follows the amount of data, whether it spans a week or a decade. `days` must be in order.
    """
    day, distinct = pd.factorize(days)
    added = np.bincount(day, is_new, len(distinct))
    starts, fitted_on, month = [], 0.0, None
    for date, known in zip(distinct, added.cumsum() - added, strict=True):
        needed = growth if (date.year, date.month) == month else growth / 5
        starts.append(known > fitted_on * (1 + needed))
        fitted_on, month = known if starts[-1] else fitted_on, (date.year, date.month)
    return np.cumsum(starts, dtype=np.int64)[day]


def days_of(view: View, documents: pd.DataFrame) -> pd.Series:
    return pd.Series(documents["known_at"].dt.tz_convert(view.market.zone).dt.date)


def as_dataset(
    view: View, labelled: pd.DataFrame, inputs: Sequence[str], asked: pd.DataFrame | None = None, *, refit: bool = False
) -> Dataset:
    """The labelled documents, then those `asked` about, which with `refit` have a fold of their own.

    Otherwise a text that was labelled in an earlier fold is a `repeat`: a model would only have to remember it, so it
    is predicted, but neither scored nor learned from again.
    """
    documents = pd.concat([labelled, asked], ignore_index=True)
    words, is_asked = documents["text"].map(wording), documents["label"].isna()
    fold = pd.Series(folds(days_of(view, documents), ~words.duplicated().to_numpy(), GROWTH)) + refit * is_asked
    documents["repeat"] = fold != fold.groupby(words).transform("first")
    counts = is_asked | refit | ~documents["repeat"]
    labels, notes = spelled_alike(documents["label"].astype("str").where(counts)), []
    if asked is not None:
        documents, fold = documents[counts].reset_index(drop=True), fold[counts]
        labels = labels[counts].reset_index(drop=True)
    elif repeats := int((~counts).sum()):
        notes.append(
            f"{repeats:,} labelled documents repeat a text which an earlier fold had. None is scored, and the "
            "predictions mark those of the test period as `repeat`."
        )
        if reason := too_few(labels[fold < fold[counts].max()]):
            raise NotEnoughData(
                f"{repeats:,} labelled documents repeat a text of an earlier fold, which leaves {reason}."
            )
    if (rare := rare_classes(labels)) and not too_few(labels):
        notes.append(f"There are too few examples to learn {rare}: a class needs {LEAST_EXAMPLES} or more.")
    covered = dict.fromkeys(inputs, np.ones(len(documents), bool)) | {"tone": documents["tone"].notna().to_numpy()}
    return Dataset(
        as_cases(documents, inputs),
        fold.to_numpy(),
        labels.to_frame(),
        documents["known_at"],
        covered,
        notes=notes,
    )

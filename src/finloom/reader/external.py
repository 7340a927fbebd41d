"""Any Hugging Face token classifier in place of the reader's own organizations, people and places."""

from finloom.reader.decoder import Span
from finloom.schema.errors import FinloomError, InputError

TYPES = {"ORG": "organization", "PER": "person", "LOC": "place", "GPE": "place"}
KINDS = ("organization", "person", "place")


class EntityModel:
    """Labels are matched by their first three letters, so `PER` and `PERSON` are alike."""

    def __init__(self, name: str) -> None:
        try:
            import torch  # noqa: F401  (transformers imports without it, and fails later)
            from transformers import pipeline
        except ImportError:
            raise FinloomError(
                "An entity model needs the extra `neural`: pip install '.[neural]' in the clone."
            ) from None
        try:
            self._tag = pipeline("token-classification", model=name, aggregation_strategy="first", device="cpu")
        except (OSError, ValueError) as error:
            raise InputError(f"The entity model {name!r} cannot be loaded: {str(error).splitlines()[0]}") from None
        if not any(label.split("-")[-1][:3].upper() in TYPES for label in self._tag.model.config.label2id or ()):
            raise InputError(f"The entity model {name!r} has no label for organizations, people or places.")

    def spans(self, sentence: str) -> list[Span]:
        return [
            Span(found["start"], found["end"], kind)
            for found in self._tag(sentence)
            if (kind := TYPES.get(found["entity_group"][:3].upper()))
        ]

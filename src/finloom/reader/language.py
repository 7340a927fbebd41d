"""Tell English from other languages, which the model would read into nonsense."""

import re

from finloom.reader.lexicon import LEXICON

ENGLISH, FOREIGN = frozenset(LEXICON["english_words"]), frozenset(LEXICON["foreign_words"])
OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u024f]")
SAMPLE = 2000  # characters


def is_english(text: str) -> bool:
    """False only on good evidence: headlines and posts are often too short to give any."""
    sample = text[:SAMPLE]
    words = sample.split()
    if not sample.isascii() and len(OTHER_SCRIPT.findall(sample)) > len(re.findall("[a-zA-Z]", sample)) / 2:
        return False
    foreign = len(FOREIGN.intersection(words))
    return foreign < 3 or foreign <= 2 * len(ENGLISH.intersection(map(str.lower, words))) + len(words) // 40

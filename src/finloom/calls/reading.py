"""One pass over a call, from which its analysis and its features are both made."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from finloom.calls.bank import Bank, default_bank
from finloom.calls.figures import FigureFinder, headline_figures
from finloom.calls.lines import read_lines
from finloom.calls.periods import reported_quarter
from finloom.calls.questions import Answer, Retriever
from finloom.calls.scenarios import match_scenarios
from finloom.calls.summary import Statement, summarise_call
from finloom.schema.inputs import Turn


class CallReading:
    """A pure function of the text, its turns, its title and the bank."""

    def __init__(self, text: str, turns: Sequence[Turn] = (), title: str | None = None, bank: Bank | None = None):
        self.bank = bank or default_bank()
        self.lines = read_lines(text, turns, self.bank)
        self.claims = [line for line in self.lines if line.is_claim]
        self.quarter = reported_quarter(title, self.lines)
        own_names = set(re.findall(r"[\w&]+", (title or "").lower())[:8])
        finder = FigureFinder(self.quarter, own_names)
        self.figures = headline_figures((found for line in self.lines for found in finder.read(line)), self.quarter)
        self.matches = match_scenarios(self.lines, self.bank, own_names)

    @cached_property
    def retriever(self) -> Retriever:
        return Retriever(self.lines, self.figures, self.matches)

    def summary(self) -> list[Statement]:
        return summarise_call(self.lines, self.figures, self.matches)

    def answers(self) -> list[Answer]:
        return [self.retriever.answer(question) for question in self.bank.questions]

    def topic_shares(self) -> dict[str, float]:
        """The share of the company's sentences that touch each topic. One sentence may touch several."""
        counts = Counter(topic for line in self.claims for topic in line.topics)
        return {topic: counts[topic] / max(len(self.claims), 1) for topic in self.bank.topics}

"""Have a language model summarise and answer, and keep only what the call bears out."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files

from finloom.calls.analysis import Analysis
from finloom.calls.endpoint import HINDSIGHT, BudgetSpent, LanguageModel
from finloom.calls.lines import PLANS, Line
from finloom.calls.reading import CallReading
from finloom.calls.standing import HEDGES, NEGATIONS, REFUSING
from finloom.calls.summary import Statement, shortened, weight
from finloom.calls.terms import AUXILIARIES, BARRIERS, LINKS, Vocabulary, words_of

PROMPTS = tomllib.loads(files("finloom.calls").joinpath("prompts.toml").read_text(encoding="utf-8"))
QUOTED = re.compile(r'["“]([^"“”]+)["”]?')
BULLET = re.compile(r"^\W*(?:\d+[.)] )?")
AMOUNT = re.compile(r"\d(?:[\d,.]*\d)?(?: ?(?:%|percent|[mb]illion))?")
EMPTY = AUXILIARIES | BARRIERS | LINKS | {"company", "management", "said", "says", "and"}
FEWEST_QUOTED = 4  # words
LEAST_SHARED = 0.7  # of a statement's words, which its sentence must have too
MOST_SENT, RETRIEVED = 40, 8  # sentences in a request: for a summary, and for a question
MOST_LINES, TOKENS_A_LINE = 6, 80


def _run(text: str) -> str:
    """Words alone, so that quotation marks, case and spacing do not matter."""
    return f" {' '.join(word for word in words_of(text.lower().replace('’', chr(39))) if word[0].isalnum())} "


def is_borne_out(claim: str, line: Line, vocabulary: Vocabulary) -> bool:
    """Whether a paraphrase keeps to its sentence's figures, names, directions, negations and hedges."""
    words = words_of(claim.lower().replace("’", "'"))
    terms = [term for term in vocabulary.terms(words) if term.word not in EMPTY]
    foreign = [term for term in terms if line.meanings.isdisjoint(term.meanings)]
    amounts, own = (
        {re.sub(" ?percent", "%", a) for a in AMOUNT.findall(text)} for text in (claim.lower(), line.lowered)
    )
    names = {name.lower() for name in re.findall(r"(?<=\w )[A-Z][a-z]+", claim)}
    return (
        bool(terms)
        and not line.is_disowned
        and not any(REFUSING.search(" ".join(line.words[:end])) for end in range(len(line.words)))
        and amounts <= own
        and names <= set(line.words)
        and not any(term.is_move or term.is_subject for term in foreign)
        and len(foreign) <= (1 - LEAST_SHARED) * len(terms)
        and all(kind.isdisjoint(words) == kind.isdisjoint(line.words) for kind in (NEGATIONS, HEDGES, PLANS))
    )


class Rewriter:
    """Changes an analysis in place, part by part, so that what is finished stays if the server fails."""

    def __init__(self, model: LanguageModel, reading: CallReading) -> None:
        self._model, self._reading = model, reading
        self.kept = self.dropped = 0

    def checked(self, reply: str, passage: Sequence[Line]) -> list[Statement]:
        """A line needs a quotation from the passage. If it says more than that sentence, the sentence stands for it."""
        found: dict[int, Statement] = {}
        for row in (BULLET.sub("", row) if row[:1] != '"' else row for row in map(str.strip, reply.splitlines())):
            if len(row.split()) < FEWEST_QUOTED:
                continue
            runs = [run for run in map(_run, QUOTED.findall(row) or [row]) if len(run.split()) >= FEWEST_QUOTED]
            lines = [next((line for line in passage if run in _run(line.spoken)), None) for run in runs]
            if not (lines and all(lines) and (line := lines[0])):
                self.dropped += 1
                continue
            claim = QUOTED.sub("", row).strip(" :|-–—()") if QUOTED.search(row) else ""
            text = claim if is_borne_out(claim, line, self._reading.bank.vocabulary) else shortened(line).text
            found.setdefault(line.quote.start, Statement(text, line.quote, "llm"))
        self.kept += len(found)
        return list(found.values())

    def _ask(self, kind: str, passage: Sequence[Line], count: int, question: str = "") -> list[Statement]:
        if not passage:
            return []
        passage = sorted(passage, key=lambda line: line.quote.start)
        said, form = "\n".join(line.spoken for line in passage), PROMPTS["form"].format(count=count)
        prompt = PROMPTS[kind].format(passage=said, form=form, question=question)
        return self.checked(self._model.ask(prompt, count * TOKENS_A_LINE), passage)[:count]

    def _rewrite(self, analysis: Analysis) -> None:
        """Only the company's sentences are sent. The whole is summarised from its segments' summaries."""
        claims = sorted(self._reading.claims, key=lambda line: -weight(line))
        for number, segment in enumerate(analysis.segments):
            passage = [line for line in claims if segment.start <= line.quote.start < segment.end]
            if len(passage) > 1 and (summary := self._ask("segment", passage[:MOST_SENT], len(segment.summary))):
                analysis.segments[number] = replace(segment, summary=summary)
        cited = {said.quote for said in (*analysis.bullets, *(s for each in analysis.segments for s in each.summary))}
        passage = [line for line in claims if line.quote in cited][:MOST_SENT]
        analysis.bullets = self._ask("whole", passage, min(MOST_LINES, len(passage))) or analysis.bullets
        for number, question in enumerate(self._reading.bank.questions):
            on_topic = (line for line in claims if question.topic in line.topics)
            passage = list(
                {line.quote: line for line in (*self._reading.retriever.ranked(question), *on_topic)}.values()
            )
            if statements := self._ask("question", passage[:RETRIEVED], 2, question.ask):
                analysis.answers[number] = replace(analysis.answers[number], statements=statements)

    def rewrite(self, analysis: Analysis) -> None:
        try:
            self._rewrite(analysis)
        except BudgetSpent as error:
            analysis.notes.append(f"{error} The rest was done without the language model.")
        finally:
            if self.kept or self.dropped or self._model.spent:
                analysis.notes += [
                    HINDSIGHT,
                    f"{self._model.name} gave the {self.kept} statements marked llm. {self.dropped} more were dropped, "
                    "as they did not quote what the company said; where it gave none, the local one stands.",
                ]

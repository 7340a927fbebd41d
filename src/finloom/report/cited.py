"""A page of statements with their quotations, as text for a terminal and as HTML. All text is escaped here."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

import pandas as pd

from finloom.graph.picture import in_notebook
from finloom.report.page import framed

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\s]+")


@dataclass(frozen=True)
class Citation:
    """`start` is its offset in the transcript at the foot of the page, if it is there."""

    words: str
    credit: str
    start: int | None = None


@dataclass(frozen=True)
class Entry:
    """With no `text`, its first citation stands for it."""

    text: str = ""
    citations: Sequence[Citation] = ()
    heading: str = ""


@dataclass(frozen=True)
class Section:
    """`table` holds words, not numbers."""

    title: str
    entries: Sequence[Entry] = ()
    table: pd.DataFrame | None = None
    remarks: Sequence[str] = ()


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]
    notes: Sequence[str]

    def _lines(self, width: int) -> Iterator[str]:
        def wrapped(words: str, first: str = "", rest: str = "") -> str:
            words = CONTROL.sub(" ", words).strip()
            return textwrap.fill(
                words, width, initial_indent=first, subsequent_indent=rest or first, break_on_hyphens=False
            )

        yield from (wrapped(self.title), wrapped(self.subtitle))
        for section in self.sections:
            yield f"\n{wrapped(section.title)}\n{'=' * min(len(section.title), width)}"
            for entry in section.entries:
                if entry.heading:
                    yield wrapped(entry.heading)
                if entry.text:
                    yield wrapped(entry.text, "- ", "  ")
                for cited in entry.citations:
                    yield wrapped(f'"{cited.words}" ({cited.credit})', "    ", "     ")
            if section.table is not None:
                yield section.table.map(lambda cell: CONTROL.sub(" ", str(cell))).to_string(index=False)
            yield from map(wrapped, section.remarks)
        yield from (
            wrapped(note, "\nNote: " if number == 0 else "Note: ", "  ") for number, note in enumerate(self.notes)
        )

    def text(self, width: int = 120) -> str:
        return "\n".join(self._lines(width))

    def _body(self, *, linked: bool = True) -> str:
        notes = [Section("Notes", remarks=self.notes)] if self.notes else []
        return "\n".join(_section(section, linked) for section in (*self.sections, *notes))

    def display(self) -> str:
        """For a notebook."""
        return in_notebook(self.title, self._body(linked=False))

    def continued(self) -> str:
        """To follow another page in the same file."""
        return f'<h1 class="next">{escape(self.title)}</h1><p class="quiet">{escape(self.subtitle)}</p>{self._body()}'

    def html(self, appendix: str = "") -> str:
        return framed(self.title, self.subtitle, self._body() + appendix, ())


def _citation(cited: Citation, linked: bool) -> str:
    credit = escape(cited.credit)
    credit = f'<a href="#at-{cited.start}">{credit}</a>' if linked and cited.start is not None else credit
    return f"<blockquote>{escape(cited.words)} <small>{credit}</small></blockquote>"


def _section(section: Section, linked: bool) -> str:
    parts = [f"<h2>{escape(section.title)}</h2>"]
    for entry in section.entries:
        parts += [f"<h3>{escape(entry.heading)}</h3>"] * bool(entry.heading)
        parts += [f'<p class="said">{escape(entry.text)}</p>'] * bool(entry.text)
        parts += [_citation(cited, linked) for cited in entry.citations]
    if section.table is not None:
        parts.append(f'<div class="wide">{section.table.to_html(index=False, border=0)}</div>')
    return "".join([*parts, *(f'<p class="quiet">{escape(remark)}</p>' for remark in section.remarks)])

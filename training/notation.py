"""Turn labels in the notation of LABELLING.md into the JSON Lines kept in `labels/`.

    python -m training.notation NOTES.txt... [--batch BATCH.jsonl] [--out labels/NAME.jsonl]

A batch, from `training.sample`, holds the numbered sentences. Without one, the notes are sentences marked in place.
"""

import argparse
import json
import re
import sys
from dataclasses import astuple
from pathlib import Path
from typing import Any

from finloom.reader.labels import CONCEPTS
from finloom.schema.ontology import STATUSES, ontology
from training.example import Link, Mark, Span

TYPES = {"O": "organization", "P": "person", "L": "place", "G": "product", "S": "sector", "R": "reference"}
IN_PLACE = re.compile(r"\{(\w+) (\S+) ([^{}]+)\}")
BRACKETED = re.compile(r"(\w*)\[([^\]]+)\]")


class NotationError(ValueError):
    """A line that breaks the notation or the ontology."""


def occurrences(text: str, words: str) -> list[Span]:
    before = r"(?<![^\W\d_])" if words[0].isalpha() else r"(?<!\d)" if words[0].isdigit() else ""
    after = r"(?![^\W\d_])" if words[-1].isalpha() else r"(?!\d)" if words[-1].isdigit() else ""
    pattern = r"\s+".join(map(re.escape, words.split())).replace("'", "['’]")
    return [match.span() for match in re.finditer(before + pattern + after, text)]


def parse_mark(kind: str, start: int, end: int) -> Mark:
    if kind in CONCEPTS:
        return Mark(start, end, "concept", kind)
    if kind.rstrip("+-") not in TYPES:
        raise NotationError(f"unknown type {kind!r}")
    sentiment = {"+": 1, "-": -1}.get(kind[-1], 0) if kind[0] in "OR" else None
    return Mark(start, end, TYPES[kind[0]], sentiment=sentiment)


def listed_marks(text: str, notes: str) -> dict[str, Mark]:
    marks: dict[str, Mark] = {}
    position = 0
    for note in filter(str.strip, notes.split(" ; ")):
        if not (parts := re.fullmatch(r"(\w+) (\S+) (.+?)(?:#(\d))?", note.strip())) or parts[1] in marks:
            raise NotationError(f"expected 'letter TYPE words', with a new letter, in {note!r}")
        later = [span for span in occurrences(text, parts[3]) if span[0] >= position][int(parts[4] or 1) - 1 :]
        if not later:
            raise NotationError(f"{parts[3]!r} is not in the sentence after the mention before it")
        marks[parts[1]] = parse_mark(parts[2], *later[0])
        position = later[0][1]
    return marks


def marks_in_place(marked: str) -> tuple[str, dict[str, Mark]]:
    marks: dict[str, Mark] = {}
    while match := IN_PLACE.search(marked):
        if match[1] in marks:
            raise NotationError(f"the letter {match[1]} is used twice")
        marks[match[1]] = parse_mark(match[2], match.start(), match.start() + len(match[3]))
        marked = marked[: match.start()] + match[3] + marked[match.end() :]
    if "{" in marked or "}" in marked:
        raise NotationError("a mention is not in the form {letter TYPE words}")
    return marked, marks


def parse_link(text: str, note: str, marks: dict[str, Mark]) -> Link:
    words = BRACKETED.sub(" ", note).split()
    if len(words) not in (3, 4) or words[0] not in (*marks, "0") or words[2] not in marks or words[0] == words[2]:
        raise NotationError(f"expected 'subject relation object [status]', with listed letters, in {note!r}")
    subject, relation, target, status = (*words, "actual")[:4]
    if status not in STATUSES:
        raise NotationError(f"unknown status {status!r}")
    ends = [str(marks[end].type if end in marks else "reference") for end in (subject, target)]
    types = [end.replace("reference", "organization") for end in ends]
    known = ontology().relations.get(relation)
    if relation != "other" and not (known and known.allows(*types)):
        raise NotationError(f"{relation!r} cannot join {types[0]} to {types[1]}")
    letters = list(marks)
    link = Link(letters.index(subject) if subject in marks else None, relation, letters.index(target), status)
    near = marks[target]
    for role, quoted in BRACKETED.findall(note):
        if role not in ("", "change", "level", "previous", "when") or not (spans := occurrences(text, quoted.strip())):
            raise NotationError(f"{role}[{quoted}] has an unknown role or is not in the sentence")
        unused = [span for span in spans if span not in [figure[1:] for figure in link.figures]] or spans
        span = min(unused, key=lambda span: max(span[0] - near.end, 2 * (near.start - span[1])))
        if role:
            link.figures.append((role, *span))
        else:
            link.predicate = span
    return link


def parse_line(line: str, batch: dict[str, dict[str, Any]] | None) -> dict[str, Any] | None:
    parts = [part.strip() for part in re.split(r"(?<!\S)\|(?!\S)", line)] + ["", ""]
    if batch is None:
        text, marks = marks_in_place(parts[0])
        row, facts = {"text": text}, parts[1]
    elif parts[0].endswith("skip"):
        return None
    elif parts[0] not in batch:
        raise NotationError(f"no sentence has the number {parts[0]!r}")
    else:
        row = dict(batch[parts[0]])
        text = row.pop("text")
        marks, facts = listed_marks(text, parts[1]), parts[2]
    links = [parse_link(text, note, marks) for note in facts.split(" ; ") if note.strip()]
    return {**row, "marks": [astuple(mark) for mark in marks.values()], "links": [astuple(link) for link in links]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path, nargs="+")
    parser.add_argument("--batch", type=Path)
    parser.add_argument("--out", type=Path)
    args = parser.parse_args()
    batch = None
    if args.batch:
        batch = {str(n): json.loads(line) for n, line in enumerate(args.batch.read_text().splitlines(), 1)}
    rows, errors = [], 0
    for path in args.notes:
        for number, line in enumerate(path.read_text().split("\n"), 1):
            try:
                if line.strip() and (row := parse_line(line, batch)):
                    rows.append(json.dumps(row, ensure_ascii=False, separators=(",", ":")))
            except NotationError as error:
                errors += 1
                print(f"{path.name}:{number}: {error}: {line[:50]}")
    print(f"{len(rows)} sentences, {errors} errors")
    if args.out:
        args.out.write_text("\n".join(rows) + "\n")
    sys.exit(bool(errors))


if __name__ == "__main__":
    main()

import json

import pytest

from finloom.api.demo import SAMPLE
from finloom.reader.reader import Reader
from finloom.reader.sentences import blank_out, split_sentences
from training.augment import reverse, rewrite
from training.datasets import LABELS
from training.example import Example, Link, Mark
from training.notation import NotationError, parse_line
from training.sample import unsure

TEXT = "Marlow bought Quill for $4 million."


def test_both_notations_give_the_same_offsets_and_real_text_is_not_kept():
    facts = "a acquires b [bought] level[$4 million]"
    written = parse_line(f"{{a O Marlow}} bought {{b O Quill}} for $4 million. | {facts}", None)
    numbered = parse_line(f"1 | a O Marlow ; b O Quill | {facts}", {"1": {"hash": "x", "text": TEXT}})
    assert written["links"] == numbered["links"] == [(0, "acquires", 1, "actual", (7, 13), [("level", 24, 34)])]
    assert (written["marks"], written["text"], "text" in numbered) == (numbered["marks"], TEXT, False)


def test_a_label_that_breaks_the_ontology_is_refused():
    with pytest.raises(NotationError, match="cannot join"):
        parse_line("{a L Ohio} bought {b O Quill} | a acquires b", None)


def test_labels_move_with_their_words():
    example = Example(
        TEXT, [Mark(0, 6, None), Mark(14, 19, None)], [Link(0, "acquires", 1, figures=[("level", 24, 34)])], ""
    )
    moved = rewrite(example, [(0, 6, "Verlane Corp"), (24, 34, "4 mln dlrs")])
    assert [moved.text[mark.start : mark.end] for mark in moved.marks] == ["Verlane Corp", "Quill"]
    assert moved.text[slice(*moved.links[0].figures[0][1:])] == "4 mln dlrs"


def test_only_sentences_written_for_the_project_are_stored_as_text():
    for path in LABELS.glob("*.jsonl"):
        rows = map(json.loads, filter(None, path.read_text(encoding="utf-8").split("\n")))
        assert {"text" in row for row in rows} == {path.name.startswith("written-")}


def test_a_direction_is_reversed_only_where_one_word_gives_it():
    marks, links = [Mark(0, 5, "concept", "revenue")], [Link(None, "increases", 0, predicate=(6, 10))]
    turned = reverse(Example("Sales rose 4%.", marks, links, ""))
    assert (turned.text, turned.links[0].relation) == ("Sales fell 4%.", "decreases")
    assert reverse(Example("Sales rose, up 4%.", marks, links, "")).links == links


def test_unsure_sentences_include_those_whose_fact_the_reader_drops():
    stories = [json.loads(line)["text"] for line in (SAMPLE / "news.jsonl").read_text(encoding="utf-8").splitlines()]
    rows = [{"text": sentence.words} for story in stories for sentence in split_sentences(story)]
    chosen = [blank_out(row["text"]) for row in unsure(rows, len(rows))]
    assert len(chosen) < len(rows)
    assert any(not parse.edges for parse in Reader().parse(chosen))

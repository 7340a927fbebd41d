"""Tag organizations, people and places in unlabelled prose with a large model, for the reader to learn from.

python -m training.teacher training/runs/taught.jsonl --data DIR
"""

import argparse
import json
import random
import re
from itertools import groupby
from pathlib import Path

import torch
from sentencex import segment
from transformers import AutoModelForTokenClassification, AutoTokenizer

from training.corpora import cmin_summaries, core, is_held_out

TYPES = {"ORG": "organization", "PER": "person", "LOC": "place"}
SURE = 0.7  # a sentence is kept only if the teacher gives every word's tag this probability
BATCH = 48


def sentences(data: Path, count: int) -> list[str]:
    """Sentences with names in them, at most one for each opening, as templated news repeats itself."""
    texts = sorted(set(core(data))) + random.Random(0).sample(sorted(set(cmin_summaries(data))), 60_000)
    found = (sentence.strip() for text in texts if not is_held_out(text) for sentence in segment("en", text))
    named = [s for s in found if 40 < len(s) < 300 and 2 < len(re.findall(r"\b[A-Z]", s)) < len(s.split()) / 2]
    varied = list({" ".join(re.findall(r"\b[a-z]+", s))[:30]: s for s in named}.values())
    random.Random(0).shuffle(varied)
    return varied[:count]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--teacher", default="dslim/bert-large-NER")
    parser.add_argument("--count", type=int, default=24_000)
    args = parser.parse_args()
    tokenizer = AutoTokenizer.from_pretrained(args.teacher)
    model = AutoModelForTokenClassification.from_pretrained(args.teacher, dtype=torch.bfloat16).eval()
    texts = sorted(sentences(args.data, args.count), key=lambda text: len(tokenizer.tokenize(text)))
    batches = [texts[i : i + BATCH] for i in range(0, len(texts), BATCH)]
    random.Random(0).shuffle(batches)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    with args.out.open("w") as out, torch.inference_mode():
        for batch in batches:
            encoded = tokenizer(batch, padding=True, return_tensors="pt")
            chances, tags = model(**encoded).logits.float().softmax(-1).max(-1)
            for text, tokens, chance, tag in zip(batch, encoded.encodings, chances, tags.tolist(), strict=True):
                marks: list[list] = []  # type: ignore[type-arg]
                sure, previous = True, "O"
                for word, group in groupby(range(len(tokens.ids)), tokens.word_ids.__getitem__):
                    if word is None:
                        continue
                    first = next(group)
                    start, end = tokens.word_to_chars(word)
                    label = model.config.id2label[tag[first]]
                    sure = sure and bool(chance[first] > SURE)
                    if label[0] == "I" and label[2:] == previous[2:]:
                        marks[-1][1] = end
                    elif label != "O":
                        marks.append([start, end, TYPES.get(label[2:])])
                    previous = label
                if sure:
                    print(json.dumps({"text": text, "marks": [m for m in marks if m[2]], "links": []}), file=out)


if __name__ == "__main__":
    main()

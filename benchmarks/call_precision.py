"""The share of the call analyser's scenario matches and answers that are right, by model labels.

    python -m benchmarks.call_precision --data DIR                 score by the labels in labels/
    python -m benchmarks.call_precision --data DIR --show FILE     write the sample out, to be labelled

A match is right if the company says that this scenario holds for it now, or expects it if the status is `forecast`.
An answer is right if the company said the sentence and it tells something of what was asked. The other labels are
`not said`, `wrong time` (long past, or a fact taken for a forecast or the reverse) and `wrong party` (a segment or an
outsider). Errors may be studied with --studied, on other calls. Labels are keyed by a hash of the call and the claim,
so new rules need new ones.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from finloom.calls.lines import Quote
from finloom.calls.reading import CallReading
from finloom.schema.inputs import Document
from finloom.sources.files import File
from finloom.sources.options import SourceOptions
from finloom.sources.recognise import read_file
from finloom.sources.walk import Walk
from training.corpora import text_hash

LABELS = Path(__file__).parent / "labels" / "call-precision.json"
# Each set's archive, and what marks the files that errors are studied on and those that are scored.
SETS = {
    "ectsum": ("ectsum/ectsum_final.tar.xz", "/train/", "/val/"),
    "maec": ("maec-2015-2016/MAEC_Person_Label_2015_2016.tar.xz", "/2015", "/2016"),
}
CALLS, SAMPLE = 99, 75  # of each set; and of each set's matches, and of its answers
SEED = 1
SPENT = 150  # of the scored files, the first that this seed draws: their errors were studied too


def claims(call: Document) -> Iterator[tuple[str, str, Quote]]:
    reading = CallReading(call.text, call.turns)
    yield from (("matches", f"{match.scenario.name} ({match.status})", match.quote) for match in reading.matches)
    yield from (("answers", answer.question, said.quote) for answer in reading.answers() for said in answer.statements)


def sample(archive: Path, mark: str, seed: int) -> dict[str, dict[str, str]]:
    """For matches and for answers: claims drawn evenly from those of some random calls, as text for a labeller."""

    def read(file: File) -> Iterator[Document]:
        return read_file(file, SourceOptions()) if mark in file.trail else iter(())

    calls = sorted(Walk([archive]).read(read), key=lambda call: call.id)
    spent = {call.id for call in random.Random(SEED).sample(calls, SPENT)}
    found: dict[str, dict[str, str]] = {"matches": {}, "answers": {}}
    for call in random.Random(seed).sample([call for call in calls if call.id not in spent], CALLS):
        for kind, claim, quote in claims(call):
            shown = " ".join(f"{call.text[: quote.start][-150:]} >>> {quote.evidence} <<<".split())
            found[kind][text_hash(f"{call.id}{quote.start}{claim}")] = f"{claim} {call.id}\n{shown}"
    return {kind: dict(random.Random(seed).sample(sorted(own.items()), SAMPLE)) for kind, own in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--show", type=Path)
    parser.add_argument("--studied", type=int, metavar="SEED", help="with --show, a sample of the other calls")
    args = parser.parse_args()
    samples = {
        f"{name} {kind}": drawn
        for name, (archive, studied, scored) in SETS.items()
        for kind, drawn in sample(
            args.data / archive, studied if args.studied else scored, args.studied or SEED
        ).items()
    }
    if args.show:
        args.show.write_text("".join(f"{key} {shown}\n\n" for own in samples.values() for key, shown in own.items()))
        return
    labels = json.loads(LABELS.read_bytes())
    if missing := {key for own in samples.values() for key in own} - labels.keys():
        raise SystemExit(f"{len(missing)} claims have no label. Write them out with --show, and label them.")
    for name, own in samples.items():
        print(f"{name}, of {SAMPLE}: {dict(Counter(labels[key] for key in own).most_common())}")


if __name__ == "__main__":
    main()

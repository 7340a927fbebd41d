"""Score the summaries that `finloom call` prints against ECTSum's, and time the command on a call of an hour.

Usage: python -m benchmarks.summaries --data DIR [--split train|val|test]
Needs rouge-score.
"""

import argparse
import re
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
from rouge_score.rouge_scorer import RougeScorer

import finloom

KINDS = ["rouge1", "rouge2", "rougeL", "rougeLsum"]
# py-rouge takes this root of ROUGE-L's precision and recall when it is given ROUGE-W's usual weight.
WEIGHT = 1.2
HOUR = 10_000  # words
NUMBER = re.compile(r"(?<![QH\d])\d+(?:[.,]\d+)*")
DOLLARS = r"\$(\d[\d,]*(?:\.\d+)?)(?: (million|billion))?"
REFERENCES = {
    "eps": re.compile(rf"^(?:q\d|qtrly) [\w -]*per share {DOLLARS}", re.MULTILINE),
    "revenue": re.compile(
        rf"^(?:q\d|qtrly) (?:revenue|sales)(?: (?:rose|fell) \S+ percent to)? {DOLLARS}", re.MULTILINE
    ),
}
SCALES = {"": 1, "million": 1e6, "billion": 1e9}
LEEWAY = {"eps": 1e-6, "revenue": 0.04}  # a call rounds its revenue


def rooted(precision: float, recall: float) -> float:
    precision, recall = precision ** (1 / WEIGHT), recall ** (1 / WEIGHT)
    return 2 * precision * recall / (precision + recall) if precision else 0.0


def agreement(call: finloom.Call, reference: str, measure: str) -> list[bool | None]:
    """Where the reference gives the quarter's figure: whether one of ours is the same, or None if we give none."""
    theirs = [
        float(digits.replace(",", "")) * SCALES[scale] for digits, scale in REFERENCES[measure].findall(reference)
    ]
    figures = (f for f in call.figures if f.status == "actual" and f.period and f.period.is_quarter)
    ours = [
        abs(f.value) for f in figures if f.value and measure == {"ffo": "eps", "affo": "eps"}.get(f.measure, f.measure)
    ]
    agrees = any(abs(one - other) <= LEEWAY[measure] * other for one in ours for other in theirs)
    return [agrees if ours else None] if theirs else []


def score(folder: Path) -> None:
    scorer, scores, leads, lengths = RougeScorer(KINDS, use_stemmer=True), [], [], []
    agreed: dict[str, list[bool | None]] = {measure: [] for measure in REFERENCES}
    unsupported = 0
    for path in sorted((folder / "ects").iterdir()):
        call = finloom.analyse_call(path)
        reference = (folder / "gt_summaries" / path.name).read_text(encoding="utf-8")
        summary = "\n".join(bullet.text for bullet in call.bullets)
        lead = "\n".join(call.text.split("\n\n")[:3])
        for rows, words in ((scores, summary), (leads, lead)):
            found = scorer.score(reference, words)
            rows.append([*(found[kind].fmeasure for kind in KINDS), rooted(*found["rougeLsum"][:2])])
        lengths.append([len(summary.split()), len(reference.split())])
        unsupported += sum(n not in b.quote.evidence for b in call.bullets for n in NUMBER.findall(b.text))
        for measure, answers in agreed.items():
            answers += agreement(call, reference, measure)
    print(f"{len(scores)} calls; words in a summary and in a reference: {np.mean(lengths, axis=0).round()}")
    errors = 1.96 * np.std(scores, axis=0) / np.sqrt(len(scores))
    means = zip([*KINDS, "rougeLsum, rooted"], np.mean(scores, axis=0), errors, np.mean(leads, axis=0), strict=True)
    for kind, mean, error, of_lead in means:
        print(f"{kind:18} {mean:.3f} +- {error:.3f}   first three sentences {of_lead:.3f}")
    print(f"numbers that their sentence lacks: {unsupported}")
    for measure, answers in agreed.items():
        print(f"{measure}: same {answers.count(True)}, different {answers.count(False)}, none {answers.count(None)}")


def time_command(folder: Path) -> None:
    """On transcripts joined into one of an hour, compared with another such."""
    lines = (line for path in sorted((folder / "ects").iterdir()) for line in path.read_text("utf-8").splitlines())
    for name in ("now.txt", "last.txt"):
        said, words = [], 0
        while words < HOUR:
            said.append(next(lines))
            words += len(said[-1].split())
        (folder / name).write_text("\n\n".join(said), encoding="utf-8")
    command = [sys.executable, "-m", "finloom", "call", "now.txt", "--previous", "last.txt", "--report", "call.html"]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"a call of an hour: {time.perf_counter() - start:.1f} s, {used.ru_utime + used.ru_stime:.1f} CPU-seconds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=["train", "val", "test"], default="val")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, tarfile.open(args.data / "ectsum" / "ectsum_final.tar.xz") as archive:
        archive.extractall(folder, (member for member in archive if f"/{args.split}/" in member.name), filter="data")
        score(Path(folder, "final", args.split))
        time_command(Path(folder, "final", args.split))


if __name__ == "__main__":
    main()

"""How close the body taken from a saved news page is to its reference text.

    python -m benchmarks.pages --data DIR

The pages and references are from Zyte's article extraction benchmark. Precision and recall are those of runs of four
words, averaged over pages. The references have no title, so the title is left out.
"""

import argparse
import gzip
import json
import re
from collections import Counter
from pathlib import Path
from statistics import mean

import finloom


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(zip(words, words[1:], words[2:], words[3:], strict=False))


def score(found: dict[str, str], references: dict[str, str]) -> str:
    pairs = [(shingles(found.get(name, "")), shingles(reference)) for name, reference in references.items()]
    precision = mean((ours & theirs).total() / max(ours.total(), 1) for ours, theirs in pairs)
    recall = mean((ours & theirs).total() / theirs.total() for ours, theirs in pairs)
    return f"precision {precision:.3f}, recall {recall:.3f}, F1 {2 * precision * recall / (precision + recall):.3f}"


def main() -> None:
    import lxml.html
    import trafilatura

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    folder = parser.parse_args().data / "news-html"
    truth = json.loads((folder / "ground-truth.json").read_bytes())
    references = {name: page["articleBody"] for name, page in truth.items()}
    pages = {name: gzip.decompress((folder / "html" / f"{name}.html.gz").read_bytes()) for name in references}
    ours = {page["id"]: page["text"].partition("\n\n")[2] for page in finloom.extract(folder / "html", workers=1)}
    visible = "//body//text()[not(ancestor::script or ancestor::style)]"
    for name, found in {
        "Finloom": ours,
        "trafilatura's defaults": {name: trafilatura.extract(page) or "" for name, page in pages.items()},
        "All of the page's text": {
            name: " ".join(lxml.html.fromstring(page).xpath(visible)) for name, page in pages.items()
        },
    }.items():
        print(f"{name}: {score(found, references)}")


if __name__ == "__main__":
    main()

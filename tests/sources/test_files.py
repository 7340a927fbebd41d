import bz2
import gzip
import io
import lzma
import shutil
import zipfile

import pytest

from finloom import InputError

ROWS = b"text,date\n" + b"".join(b"story %d,2021-03-14\n" % number for number in range(500))


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_whole_and_cut_short(load, write, suffix, module):
    packed = module.compress(ROWS)
    assert len(load(write(f"a.csv.{suffix}", packed)).documents) == 500
    assert "damaged" in load(write(f"b.csv.{suffix}", packed[:-20])).problems[0].cause


@pytest.mark.parametrize("form", ["zip", "tar", "gztar", "xztar"])
def test_an_archive_reads_like_its_folder(load, write, tmp_path, form):
    write("in/news/a.csv.gz", gzip.compress(ROWS))
    write("in/README.md", "Not data.")
    write("in/.DS_Store", b"\0")
    packed = load(shutil.make_archive(tmp_path / "packed", form, tmp_path / "in"))
    assert (packed.documents, packed.problems) == (load(tmp_path / "in").documents, [])
    assert len(packed.documents) == 500


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.png", b"\x89PNG", "kind is unknown"),
        ("a.csv", "x,y\n1,2\n", "kind is unknown from the columns 'x', 'y'"),
        ("a.csv", "", "empty"),
        ("a.csv", "x,y\n", "no rows"),
        ("a.txt", b"\x7fELF\0\0\0\0", "not a text file"),
        ("a.txt", "x" * 10_000_001, "over the limit"),
        ("a.parquet", "text", "Parquet"),
        ("a.zip", "text", "damaged"),
        ("a.json", "[{", "not valid JSON"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_and_its_neighbours_are_read(load, write, tmp_path, name, content, cause):
    write(f"in/{name}", content)
    write("in/z.csv", ROWS)
    found = load(tmp_path / "in")
    [problem] = found.problems
    assert (problem.file.endswith(name), cause in problem.cause, len(found.documents)) == (True, True, 500)


def test_a_missing_path_is_refused(load, tmp_path):
    with pytest.raises(InputError, match=r"nothing\.csv: there is no such file"):
        load(tmp_path / "nothing.csv")


def test_an_archive_that_expands_without_measure_is_refused(load, write, monkeypatch):
    monkeypatch.setattr("finloom.sources.archives.FREE_EXPANSION", 1000)
    line, packed = b'{"text": "a"}\n', io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.jsonl", line * 100_000)
    for name, content in [("a.zip", packed.getvalue()), ("a.txt.gz", gzip.compress(line[2:] * 100_000))]:
        found = load(write(name, content))
        assert (found.documents, "200 times its size" in found.problems[0].cause) == ([], True)

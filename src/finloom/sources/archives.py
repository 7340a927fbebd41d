"""Open what holds other files: compressed files, archives and workbooks."""

import bz2
import csv
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import IO, Any

from finloom.schema.errors import InputError
from finloom.sources.files import HEAD, File

DECOMPRESS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
PACKING = {".tgz": ".gz", ".txz": ".xz", ".tbz2": ".bz2"}
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
CONTAINERS = frozenset([*DECOMPRESS, *PACKING, *WORKBOOKS, ".zip", ".tar"])
# Sheets with such names are parts of one company's workbook, and not tickers.
PART = re.compile(r"(?i)IS|BS|P&L|sheet ?[2-9]|(19|20)\d\d|(income|balance|cash).*")
# Real data packs up to about fifty times.
EXPANSION, FREE_EXPANSION = 200, 256 << 20


class TooLarge(Exception):
    """Ends the reading of a whole archive, and not just of one member."""


class _Stream(io.RawIOBase):
    """Gives any readable object the interface that buffered and text readers need, and counts what it reads."""

    def __init__(self, source: IO[bytes], count: Callable[[int], object] = int) -> None:
        self._source, self._count = source, count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._source.read(len(buffer))
        self._count(len(data))
        buffer[: len(data)] = data
        return len(data)


def _cell(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


class Unpacker:
    """Opens all that is inside one file on disk, of `size` bytes."""

    def __init__(self, size: int) -> None:
        self._left = max(FREE_EXPANSION, EXPANSION * size)

    def _count(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise TooLarge(f"it unpacks to over {EXPANSION} times its size. If that is right, unpack it first.")

    def _zip(self, file: File) -> Iterator[tuple[str, IO[bytes]]]:
        with zipfile.ZipFile(file.seekable()) as archive:
            self._count(sum(entry.file_size for entry in archive.infolist()))  # zipfile reads no more than is declared
            for entry in archive.infolist():
                if not entry.is_dir():
                    try:
                        member = archive.open(entry)
                    except RuntimeError as error:  # encrypted, or packed by a method that Python lacks
                        raise InputError(str(error)) from None
                    with member:
                        yield entry.filename, member

    def _tar(self, file: File) -> Iterator[tuple[str, IO[bytes]]]:
        with tarfile.open(fileobj=file.stream, mode="r|*") as tar:
            for info in tar:
                self._count(info.size)
                if info.isfile() and (content := tar.extractfile(info)):
                    yield info.name, content
        while file.stream.read(HEAD):  # a compressed stream is checked only at its end
            pass

    def _sheets(self, file: File) -> Iterator[File]:
        """Each sheet as the CSV file that it would be saved as, and named after the workbook if it is the only one."""
        from python_calamine import CalamineError, load_workbook

        content = io.BytesIO(file.content())
        if zipfile.is_zipfile(content):
            self._count(sum(entry.file_size for entry in zipfile.ZipFile(content).infolist()))
        content.seek(0)
        try:
            book = load_workbook(content)
            opened = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
            sheets = [sheet for sheet in opened if sheet.height > 1]
        except CalamineError as error:
            raise InputError(f"it is not a readable workbook ({error}).") from None
        if not sheets:
            raise InputError("the workbook is empty.")
        is_part = len(sheets) > 1 and any(PART.fullmatch(sheet.name) for sheet in sheets)
        for sheet in sheets:
            text = io.StringIO("\n" * (sheet.start or (0, 0))[0])
            text.seek(0, io.SEEK_END)
            csv.writer(text).writerows(map(_cell, row) for row in sheet.to_python())
            stream = io.BufferedReader(io.BytesIO(text.getvalue().encode()), HEAD)
            name, folder = (
                (file.stem, sheet.name if is_part else file.folder)
                if is_part or len(sheets) == 1
                else (sheet.name, file.stem)
            )
            place, trail = f"{file.place}/{sheet.name}", f"{file.trail}/{sheet.name}"
            yield File(place, trail, folder, f"{name}.csv", stream, "utf-8")

    def inside(self, file: File) -> Iterator[File]:
        if file.suffix in WORKBOOKS:
            yield from self._sheets(file)
        elif file.suffix in (".zip", ".tar"):
            for path, content in self._zip(file) if file.suffix == ".zip" else self._tar(file):
                *folders, name = path.split("/")
                stream = io.BufferedReader(_Stream(content), HEAD)
                yield File(f"{file.place}/{path}", f"{file.trail}/{path}", (folders or [file.stem])[-1], name, stream)
        else:
            name = file.stem + ".tar" * (file.suffix in PACKING)
            content = DECOMPRESS[PACKING.get(file.suffix, file.suffix)](file.stream)
            count = int if name.lower().endswith(".tar") else self._count  # a tar's members are counted themselves
            yield replace(file, name=name, stream=io.BufferedReader(_Stream(content, count), HEAD))

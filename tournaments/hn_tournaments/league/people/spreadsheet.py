"""A teacher's table, as CSV or as a workbook: reading it, and filling in one column of it."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from hn_env import InputError

MAX_BYTES = 20 * 2**20
MAX_ROWS, MAX_COLUMNS = 50_000, 1_000
NOT_UTF_8 = "It is not UTF-8 text. Save it as CSV UTF-8, or as .xlsx."

_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# Bytes of another encoding pass through unread, so that they are written back as they were.
_AS_IT_IS = "surrogateescape"
_UNREAD = re.compile("[\udc80-\udcff]")
_reader = partial(csv.reader, skipinitialspace=True)

Cells = Mapping[int, str | float]
"""By row. Rows and columns count from 0."""


@dataclass(frozen=True)
class Sheet:
    """One way to read a file: a worksheet, or its text under one separator."""

    path: Path
    rows: list[list[str]]
    """Each cell with its spaces tidied, and without the empty cells that end a row."""
    separator: str = ""
    worksheet: str = ""

    @property
    def is_unicode(self) -> bool:
        """If not, only its ASCII characters are understood."""
        return all(is_legible("".join(row)) for row in self.rows)

    def filled(self, column: int, cells: Cells, insert: bool = False) -> bytes:
        """The file with these cells of one column written. `insert` moves the old ones right."""
        return (_filled_workbook if self.worksheet else _filled_text)(self, column, cells, insert)


def is_legible(text: str) -> bool:
    return not _UNREAD.search(text)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Whatever is wrong with the file is said with its name."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def read_sheets(path: Path) -> list[Sheet]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"It is over {MAX_BYTES >> 20} MB.")
    if path.suffix.lower() == ".xlsx":
        return _worksheets(path)
    lines = _lines(path)[0]
    return [Sheet(path, _tidy(_reader(lines, delimiter=each)), separator=each) for each in ",;\t|"]


def _tidy(rows: Iterator[Sequence[object]]) -> list[list[str]]:
    table = []
    for row in islice(rows, MAX_ROWS + 1):
        table.append(cells := ["" if cell is None else " ".join(str(cell).split()) for cell in row])
        while cells and not cells[-1]:
            cells.pop()
    if len(table) > MAX_ROWS and table[-1]:
        raise InputError(f"It may have at most {MAX_ROWS:,} rows.")
    return table


def _lines(path: Path) -> tuple[list[str], str, str]:
    """With their endings. Then its byte order mark, if it has one, and its encoding."""
    data = path.read_bytes()
    encoding = _UTF_16.get(data[:2], "utf-8")
    try:
        text = data.decode(encoding, _AS_IT_IS)
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(NOT_UTF_8)
    mark = "\ufeff" * text.startswith("\ufeff")
    return io.StringIO(text.removeprefix(mark), newline="").readlines(), mark, encoding


def _filled_text(sheet: Sheet, column: int, cells: Cells, insert: bool) -> bytes:
    """Only those cells are rewritten, so that every other keeps its quotes and its spaces."""
    lines, mark, encoding = _lines(sheet.path)
    separator, reader = sheet.separator, _reader(lines, delimiter=sheet.separator)
    starts = [0, *(reader.line_num for _ in reader)]
    records = ["".join(lines[start:end]) for start, end in pairwise(starts)]
    cell = re.compile(rf'((?: *"(?:[^"]|"")*")?[^{separator}]*)[{separator}]')
    point = _decimal_point(sheet)
    for number, value in cells.items():
        body = records[number].rstrip("\r\n")
        raw = cell.findall(body + separator)
        raw += [""] * (column + 1 - len(raw))
        text = value if isinstance(value, str) else f"{value:.10g}".replace(".", point)
        all_quoted = all(each.startswith('"') for each in raw if each)
        if re.search(f'["{separator}]', text) or (text and all_quoted):
            text = '"' + text.replace('"', '""') + '"'
        raw[column : column + (not insert)] = [text]
        records[number] = separator.join(raw) + records[number][len(body) :]
    return (mark + "".join(records)).encode(encoding, _AS_IT_IS)


def _decimal_point(sheet: Sheet) -> str:
    """That of its own numbers. Where it has none, semicolons are the sign of a decimal comma."""
    numbers = (re.fullmatch(r"-?\d+([.,])\d\d?", cell) for row in sheet.rows for cell in row)
    return next((found[1] for found in numbers if found), "," if sheet.separator == ";" else ".")


def _filled_workbook(sheet: Sheet, column: int, cells: Cells, insert: bool) -> bytes:
    import openpyxl

    book, saved = openpyxl.load_workbook(sheet.path, rich_text=True), io.BytesIO()
    if insert:
        book[sheet.worksheet].insert_cols(column + 1)
    for number, value in cells.items():
        book[sheet.worksheet].cell(number + 1, column + 1).value = None if value == "" else value
    book.save(saved)
    return saved.getvalue()


def _worksheets(path: Path) -> list[Sheet]:
    import openpyxl

    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > 5 * MAX_BYTES:
                raise InputError(f"Unpacked, it is over {5 * MAX_BYTES >> 20} MB.")
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        sheets = []
        for each in book.worksheets:
            # Some programs write a size of one cell, whatever the sheet holds.
            each.reset_dimensions()
            rows = (row[:MAX_COLUMNS] for row in each.iter_rows(values_only=True))
            sheets.append(Sheet(path, _tidy(rows), worksheet=each.title))
    except (BadZipFile, KeyError, SyntaxError):
        raise InputError("It is not a workbook. Save it again as .xlsx, or as CSV UTF-8.") from None
    return sheets

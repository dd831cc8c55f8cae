"""Reads points from CSV, as programs write it and as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from roadlens import errors

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_ROWS = 50
_METRES = re.compile(r"(_m|\s*[(\[]m[)\]])$")
# How spreadsheets label a row that is computed from the others.
_TOTAL = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|average|mean", re.IGNORECASE)
_NOT_PLAIN = {"point": re.compile(r"[^-+0-9eE .]"), "comma": re.compile(r"[^-+0-9eE ,]")}


def _number_pattern(decimal: str, other: str) -> re.Pattern[str]:
    # Thousands are grouped by the other mark, a space of some width, or an apostrophe.
    grouped = rf"[1-9]\d{{0,2}}(?:[{other} \xa0\u202f'\u2019]\d{{3}})+"
    digits = rf"(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[+-]?(?:{digits})(?:[eE][+-]?\d+)?", re.ASCII)


_NUMBERS = {"point": _number_pattern(".", ","), "comma": _number_pattern(",", ".")}
_GROUPING = dict.fromkeys(map(ord, " \xa0\u202f'\u2019"))
_TO_PLAIN = {
    "point": _GROUPING | str.maketrans({",": None}),
    "comma": _GROUPING | str.maketrans({",": ".", ".": None}),
}


@dataclass(frozen=True, slots=True)
class Table:
    """The wanted columns of a file, less its empty rows."""

    source: str
    delimiter: str
    lines: list[int]  # Where each row ends in the file.
    columns: dict[str, list[str]]

    def fault(self, row: int, message: str) -> errors.Error:
        return errors.invalid(f"{self.source}, line {self.lines[row]}: {message}")


def _key(heading: str) -> str:
    return _METRES.sub("", heading.strip().lstrip("#").strip().casefold())


def _find_header(text: io.StringIO, source: str, names: Sequence[str]) -> tuple[str, int]:
    """The delimiter, and how many rows of titles come before the one that has all `names`."""
    wanted = set(map(_key, names))
    nearest: set[str] = set()
    for delimiter in _DELIMITERS:
        text.seek(0)
        rows = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
        for index, row in enumerate(islice(rows, _HEADER_WITHIN_ROWS)):
            found = wanted.intersection(map(_key, row))
            if found == wanted:
                return delimiter, index
            nearest = max(nearest, found, key=len)
    missing = [name for name in names if _key(name) not in nearest]
    if missing == ["z"]:
        raise errors.invalid(f"{source} has no column z; heights count, so add one or give --z")
    raise errors.invalid(
        f"{source} has no header row with the column{'s' * (len(missing) > 1)} "
        f"{', '.join(missing)}; add one, or name the file's own with --columns"
    )


def _read_rows(text: io.StringIO, source: str, names: Sequence[str]) -> Table:
    delimiter, titles = _find_header(text, source, names)
    text.seek(0)
    rows = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
    header = [_key(heading) for heading in next(islice(rows, titles, None))]
    while not header[-1]:
        header.pop()
    for name in names:
        if header.count(_key(name)) > 1:
            raise errors.invalid(f"{source}, line {rows.line_num}: two columns are named {name}")
    table = Table(source, delimiter, [], {name: [] for name in names})
    picks = [(header.index(_key(name)), cells.append) for name, cells in table.columns.items()]
    width = len(header)
    # A quote that is never closed would swallow the rows after it, unless the reader is strict.
    above = rows.line_num
    rows = csv.reader(text, rows.dialect, strict=True)
    try:
        for row in rows:
            if not (label := next(filter(None, map(str.strip, row)), "")):
                continue
            table.lines.append(above + rows.line_num)
            if _TOTAL.fullmatch(label.rstrip(":")):
                raise table.fault(-1, f"{label!r} marks a row of totals, which is no point")
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise table.fault(-1, f"it has {len(row)} cells, and the header has {width}")
                row += [""] * (width - len(row))
            for index, add in picks:
                add(row[index])
    except csv.Error as error:
        line = table.lines[-1] if table.lines else above
        raise errors.invalid(f"{source}, after line {line}: check the quotes: {error}") from error
    return table


def read_table(data: bytes, source: str, names: Sequence[str], encoding: str) -> Table:
    """Finds the columns `names`, whatever their case, order and delimiter."""
    try:
        # Numbers are ASCII, so text in an older code page does no harm.
        text = data.decode(encoding, "surrogateescape").removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise errors.invalid(f"cannot read {source} as {encoding}: {error}") from error
    if "\0" in text:
        raise errors.invalid(
            f"{source} has a NUL byte, which text in {encoding} does not; "
            "save a workbook as CSV, and for UTF-16 give --encoding utf-16"
        )
    try:
        return _read_rows(io.StringIO(text, newline=""), source, names)
    except csv.Error as error:
        raise errors.invalid(f"{source} is not CSV: {error}") from error


def _read_number(cell: str, decimal: str) -> float | None:
    text = cell.strip().replace("\N{MINUS SIGN}", "-")
    if not _NUMBERS[decimal].fullmatch(text):
        return None
    return float(text.translate(_TO_PLAIN[decimal]))


def _decimal_mark(table: Table, names: Sequence[str]) -> str:
    """The mark that the first number with only one reading shows."""
    doubt = None
    for name in names:
        for row, cell in enumerate(table.columns[name]):
            point, comma = _read_number(cell, "point"), _read_number(cell, "comma")
            if (point is None) != (comma is None):
                return "comma" if point is None else "point"
            if doubt is None and point != comma and (table.delimiter != "," or "," in cell):
                doubt = table.fault(
                    row,
                    f"{name} is {cell!r}, which is {point:g} with a decimal point and {comma:g} "
                    "with a decimal comma; give --decimal point or --decimal comma",
                )
    if doubt is not None:
        raise doubt
    return "point"


def _read_column(table: Table, name: str, decimal: str) -> NDArray[np.float64]:
    cells = table.columns[name]
    if not _NOT_PLAIN[decimal].search("".join(cells)):
        try:  # Ten times as fast as the loop below.
            return np.array([cell.replace(",", ".") for cell in cells], np.float64)
        except ValueError:
            pass
    values = [_read_number(cell, decimal) for cell in cells]
    if None in values:
        row = values.index(None)
        found = repr(cells[row]) if cells[row].strip() else "empty"
        raise table.fault(row, f"{name} is {found}; expected a number with a decimal {decimal}")
    return np.array(values, np.float64)


def read_numbers(table: Table, names: Sequence[str], decimal: str | None) -> NDArray[np.float64]:
    """A row of finite numbers for each of the table's. `decimal` is "point", "comma" or unknown."""
    decimal = decimal or _decimal_mark(table, names)
    numbers = np.column_stack([_read_column(table, name, decimal) for name in names])
    if len(huge := np.argwhere(np.isinf(numbers))):
        row, name = huge[0][0], names[huge[0][1]]
        raise table.fault(row, f"{name} is {table.columns[name][row]!r}, which is too large")
    return numbers

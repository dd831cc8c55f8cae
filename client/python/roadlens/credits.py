"""The attribution that pictures of real assets owe."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from roadlens import errors

FILE_NAME = "CREDITS.txt"


@dataclass(frozen=True, slots=True)
class Credit:
    """An asset whose licence asks for attribution. `str` gives it as one line."""

    id: str
    title: str
    author: str
    source: str
    license: str
    changes: str

    def __str__(self) -> str:
        line = f'"{self.title or self.id}" by {self.author}, {self.source}, {self.license}'
        if self.changes:
            line += f". Changes: {self.changes}"
        return "".join(" " if each < " " or each == "\x7f" else each for each in line)


def write_credits(folder: str | os.PathLike[str], credits: Iterable[Credit | str]) -> None:
    """Adds to the folder's CREDITS.txt the lines that it lacks. With none, makes no file."""
    path = Path(folder) / FILE_NAME
    lines = {str(credit).encode() for credit in credits}
    if not lines:
        return
    with errors.blaming("write", path):
        known = set(path.read_bytes().splitlines()) if path.exists() else set()
        if not lines <= known:
            # A kill must not lose the lines that earlier pictures owe.
            partial = path.with_name(f"{FILE_NAME}.partial")
            partial.write_bytes(b"".join(line + b"\n" for line in sorted(lines | known)))
            partial.replace(path)

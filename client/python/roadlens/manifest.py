"""Reads what an asset manifest says of files and licences."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roadlens import errors
from roadlens.credits import Credit

_NEEDS_CREDIT = {"CC0-1.0": False, "CC-BY-4.0": True}


@dataclass(frozen=True, slots=True)
class File:
    path: str  # In the cache.
    url: str | None
    sha256: str
    members: Sequence[tuple[str, str]]  # For an archive: names in it, and their paths.


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    files: Sequence[File]
    credit: Credit | None  # None if its licence asks for none.


def _field(given: Any, key: str, kind: type, default: Any = None) -> Any:
    if not isinstance(given, dict):
        raise ValueError(f"found {given!r:.60}; expected an object with {key!r}")
    value = given.get(key)
    value = default if value is None else value
    if not isinstance(value, kind):
        raise ValueError(f"{key} is {value!r:.60}; expected a {kind.__name__}")
    return value


def _path(given: Any) -> str:
    path: str = _field(given, "path", str)
    if not Path(path).name or path.startswith("/") or ".." in path or "\0" in path:
        raise ValueError(f"path is {path!r}; expected a relative one without '..'")
    return path


def _file(given: Any) -> File:
    sha256 = _field(given, "sha256", str).lower()
    if not re.fullmatch("[0-9a-f]{64}", sha256):
        raise ValueError(f"sha256 is {sha256!r:.80}; expected 64 hexadecimal digits")
    extract = _field(given, "extract", list) if given.get("role") == "archive" else []
    members = [(_field(each, "member", str), _path(each)) for each in extract]
    return File(_path(given), _field(given, "url", str, "") or None, sha256, members)


def _entry(given: Any) -> Entry:
    name = _field(given, "id", str)
    with errors.checking(f"entry {name!r}"):
        license_id = _field(given, "license", str)
        if license_id not in _NEEDS_CREDIT:
            raise ValueError(f"license is {license_id!r}; expected {' or '.join(_NEEDS_CREDIT)}")
        credit = Credit(
            id=name,
            title=_field(given, "title", str, ""),
            author=_field(given, "author", str),
            source=_field(given, "source", str),
            license=license_id,
            changes=_field(given, "changes", str, ""),
        )
        files = [_file(each) for each in _field(given, "files", list)]
    return Entry(name, files, credit if _NEEDS_CREDIT[license_id] else None)


def read(path: Path, ids: Sequence[str] = ()) -> list[Entry]:
    """The entries with those ids, or without any, all of them."""
    entries: dict[str, Entry] = {}
    with errors.blaming("read", path):
        text = path.read_bytes()
    with errors.checking(repr(str(path))):
        manifest = json.loads(text)
        if (version := _field(manifest, "format", int)) != 1:
            raise ValueError(f"format is {version}; expected 1")
        for entry in map(_entry, _field(manifest, "entries", list)):
            if entries.setdefault(entry.id, entry) is not entry:
                raise ValueError(f"the id {entry.id!r} is used more than once")
        if unknown := [name for name in ids if name not in entries]:
            raise ValueError(f"no entry has the id {unknown[0]!r}")
    return [entries[name] for name in dict.fromkeys(ids or entries)]

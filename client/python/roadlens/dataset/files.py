"""Files that are whole or absent, locks, and names that every file system takes."""

import fcntl
import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from roadlens import errors

Json = dict[str, Any]

PARTIAL = ".partial"
_MAX_NAME = 48
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that gets its name only once it is whole and on the disk.

    The temporary name is fixed, so that the next attempt clears up after a killed one. The caller
    must therefore hold the lock that covers `path`.
    """
    partial = path.with_name(path.name + PARTIAL)
    with errors.blaming("write", path):
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        except BaseException:
            with suppress(OSError):
                partial.unlink()
            raise


def write(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def one_line(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode()


def write_json(path: Path, value: Json) -> None:
    write(path, json.dumps(value, indent=2, allow_nan=False).encode() + b"\n")


def read_json(path: Path) -> Json:
    with errors.blaming("read", path):
        data = path.read_bytes()
    with suppress(ValueError):
        if isinstance(value := json.loads(data), dict):
            return value
    raise errors.refusal(f"{str(path)!r} is not a JSON object")


def open_locked(path: Path, *, wait: bool = True) -> BinaryIO:
    """Opens a file to append to, with a lock that ends when it is closed or this process dies.

    Without `wait`, raises BlockingIOError if another holds the lock.
    """
    file = path.open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BaseException:
        file.close()
        raise
    return file


def plain(text: str) -> str:
    """`text` as part of a file name. Different texts may give the same."""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", text)[:_MAX_NAME].strip("_-")


def folder_names(names: list[str]) -> dict[str, str]:
    """A folder for each name: itself where that is safe, even on a disk that ignores case."""
    lowered = [name.lower() for name in names]
    folders = {}
    for name in names:
        safe = name and plain(name) == name and not _WINDOWS_DEVICE.fullmatch(name)
        if safe and lowered.count(name.lower()) == 1:
            folders[name] = name
        else:  # No safe name has a plus sign.
            digest = hashlib.sha256(name.encode()).hexdigest()[:12]
            folders[name] = f"{plain(name) or 'camera'}+{digest}"
    return folders

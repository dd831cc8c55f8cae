"""Fills and checks the folder that holds a manifest's files."""

import hashlib
import http.client
import secrets
import shutil
import urllib.parse
import urllib.request
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from tqdm import tqdm

from roadlens.manifest import Entry, File

DEFAULT_FOLDER = Path(".cache/carla-assets")
_TIMEOUT_S = 60
_CHUNK_BYTES = 1 << 18
# What the disk, the network and a bad archive raise; zipfile's RuntimeError is for encryption.
_FAILURES = (
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    http.client.HTTPException,
    zipfile.BadZipFile,
    zlib.error,
)


def _inside(cache: Path, path: str) -> Path:
    resolved = (cache / path).resolve()
    if not resolved.is_relative_to(cache.resolve()):
        raise ValueError(f"a link leads {path!r} out of the cache")
    return resolved


def _sha256(stream: Any) -> str:
    with stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _holds(path: Path, sha256: str) -> bool:
    return path.is_file() and _sha256(path.open("rb")) == sha256


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with partial.open("xb") as out:
            yield out
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _download(file: File, path: Path) -> None:
    if file.url is None:
        raise ValueError("it is missing or damaged, and has no url")
    if urllib.parse.urlsplit(file.url).scheme not in ("http", "https"):
        raise ValueError(f"url is {file.url!r}; expected http or https")
    # Some hosts refuse urllib's own name.
    request = urllib.request.Request(file.url, headers={"User-Agent": "roadlens"})
    digest = hashlib.sha256()
    with (
        urllib.request.urlopen(request, timeout=_TIMEOUT_S) as reply,
        _replacing(path) as out,
        tqdm(desc=repr(path.name), total=reply.length, unit="B", unit_scale=True) as progress,
    ):
        while chunk := reply.read(_CHUNK_BYTES):
            digest.update(chunk)
            progress.update(out.write(chunk))
        if digest.hexdigest() != file.sha256:
            raise ValueError(f"its download's SHA-256 is {digest.hexdigest()}, not {file.sha256}")


def _stale_members(cache: Path, file: File) -> Iterator[tuple[IO[bytes], str]]:
    """Opens each member that the cache lacks. The manifest, never the zip, says where it goes."""
    if not file.members:
        return
    with zipfile.ZipFile(_inside(cache, file.path)) as archive:
        for member, path in file.members:
            if member not in archive.namelist():
                raise ValueError(f"the archive has no member {member!r}")
            if not _holds(_inside(cache, path), _sha256(archive.open(member))):
                with archive.open(member) as stream:
                    yield stream, path


def _fetch(cache: Path, file: File) -> None:
    target = _inside(cache, file.path)
    if not _holds(target, file.sha256):
        _download(file, target)
    for stream, path in _stale_members(cache, file):
        with _replacing(_inside(cache, path)) as out:
            shutil.copyfileobj(stream, out)


def _verify(cache: Path, file: File) -> None:
    target = _inside(cache, file.path)
    if not _holds(target, file.sha256):
        raise ValueError("its SHA-256 differs" if target.exists() else "it is missing")
    if stale := [path for _, path in _stale_members(cache, file)]:
        raise ValueError(f"missing, or not as in the archive: {', '.join(map(repr, stale))}")


def _faults(act: Callable[[Path, File], None], cache: Path, entries: Sequence[Entry]) -> list[str]:
    faults = []
    for entry in entries:
        for file in entry.files:
            try:
                act(cache, file)
            except _FAILURES as error:
                faults.append(f"entry {entry.id!r}, file {file.path!r}: {error}")
    return faults


def fetch(cache: Path, entries: Sequence[Entry]) -> list[str]:
    """Downloads and extracts what is missing or damaged. Returns a line for each failure."""
    return _faults(_fetch, cache, entries)


def verify(cache: Path, entries: Sequence[Entry]) -> list[str]:
    """Returns a line for each file that is missing or damaged. Changes nothing."""
    return _faults(_verify, cache, entries)

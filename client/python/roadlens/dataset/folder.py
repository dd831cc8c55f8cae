"""A dataset's folder: who may write to it, and the files that cover all its episodes."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from roadlens import credits, errors
from roadlens.dataset import coco, files, journal, preview, records
from roadlens.dataset.files import Json
from roadlens.dataset.rig import Rig
from roadlens.labels import Tag

FORMAT = "roadlens-dataset"
FORMAT_VERSION = 1
DESCRIPTION = "dataset.json"
CALIBRATION = "calibration.json"
_LOCK = ".lock"
# What a run leaves if it is killed at its very start, and what a new volume holds.
_HARMLESS = {_LOCK, DESCRIPTION + files.PARTIAL, "lost+found"}
_ENCODINGS = {
    "rgb": "8-bit sRGB",
    "semantic": "8-bit grey: the tag",
    "depth": "float32 metres; +inf is the sky or 1000 m and more, and NaN is outside the lens",
    "instance": "8-bit RGBA: the id is R + 2^8 G + 2^16 B + 2^24 A",
    "normals": "float32 x, y, z in the optical frame; zeros where there is no surface",
    "flow": "float32 x, y in pixels, now less one tick ago; NaN is invalid",
}


def describe(rig: Rig, settings: Json, episodes: list[Json]) -> Json:
    """The content of dataset.json. Each episode has a "name", which is its folder's."""
    with errors.checking("settings"):
        as_saved = json.loads(files.one_line(settings))
    return {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "axes": records.AXES,
        "encodings": _ENCODINGS,
        "tags": [tag.name.lower() for tag in Tag],
        "settings": as_saved,
        "rig": rig.to_json(),
        "episodes": episodes,
    }


def read_description(root: Path) -> Json:
    description = files.read_json(root / DESCRIPTION)
    if description.get("format") != FORMAT:
        raise errors.refusal(f"{str(root / DESCRIPTION)!r} is not from roadlens")
    if description.get("version") != FORMAT_VERSION:
        raise errors.refusal(
            f"{str(root)!r} is in format version {description.get('version')!r}; "
            f"this release of roadlens knows version {FORMAT_VERSION}"
        )
    return description


def episode_folder(root: Path, episode: Json) -> Path:
    name: str = episode["name"]
    return root / "episodes" / name


def _contents(root: Path) -> set[str]:
    with errors.blaming("write to", root):
        return set(os.listdir(root)) - _HARMLESS if root.exists() else set()


def _occupied(root: Path, contents: set[str]) -> Exception:
    return errors.refusal(
        f"{str(root)!r} already holds {min(contents)!r}; choose a new or empty folder"
    )


def require_empty(folder: str | os.PathLike[str]) -> None:
    """Raises unless a new dataset can be written there without touching anything."""
    if contents := _contents(Path(folder)):
        raise _occupied(Path(folder), contents)


def _differences(place: str, saved: Any, wanted: Any) -> Iterator[str]:
    if isinstance(saved, dict) and isinstance(wanted, dict):
        for key in saved | wanted:
            yield from _differences(f"{place}.{key}".lstrip("."), saved.get(key), wanted.get(key))
    elif saved != wanted:
        there, here = (json.dumps(each, ensure_ascii=False) for each in (saved, wanted))
        there, here = (each if len(each) < 100 else each[:97] + "..." for each in (there, here))
        yield f"{place} is {there} there and {here} here"


def check_resumable(root: Path, description: Json) -> bool:
    """Whether this very run has begun in `root`. Raises if anything else is there."""
    contents = _contents(root)
    if not contents:
        return False
    if DESCRIPTION not in contents:
        raise _occupied(root, contents)
    saved = read_description(root)
    for part, place in (("settings", ""), ("rig", "rig"), ("episodes", "episodes")):
        for difference in _differences(place, saved.get(part), description[part]):
            raise errors.refusal(
                f"{str(root)!r} holds another run: {difference}; "
                "repeat its settings to resume it, or choose a new folder"
            )
    return True


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    with errors.blaming("write to", root):
        root.mkdir(parents=True, exist_ok=True)
        with files.open_locked(root / _LOCK):
            yield


def begin(root: Path, description: Json, calibration: Json, *, resume: bool) -> None:
    """Claims the folder. With `resume`, other processes of the same run may share it."""
    with _locked(root):
        if not resume:
            require_empty(root)
        if not check_resumable(root, description):
            files.write_json(root / DESCRIPTION, description)
        if not (root / CALIBRATION).exists():
            files.write_json(root / CALIBRATION, calibration)


def reopen(root: Path, episode: Path) -> None:
    """Takes back the files which say that the episode, and so the dataset, is finished."""
    with _locked(root):
        (root / journal.ANNOTATIONS).unlink(missing_ok=True)
        (episode / journal.SUMMARY).unlink(missing_ok=True)


def read_credits(folder: Path) -> set[bytes]:
    path = folder / credits.FILE_NAME
    with errors.blaming("read", path):
        return set(path.read_bytes().splitlines()) if path.exists() else set()


def write_credits(folder: Path, lines: Iterable[bytes]) -> None:
    if text := b"".join(line + b"\n" for line in sorted(lines)):
        files.write(folder / credits.FILE_NAME, text)


def episode_folders(root: Path) -> list[Path]:
    return [episode_folder(root, each) for each in read_description(root)["episodes"]]


def add_preview(root: Path, episodes: Sequence[Path]) -> None:
    """Writes the preview, unless it is there or its samples are not."""
    path = root / preview.FILE_NAME
    if not path.exists() and (data := preview.draw(episodes)):
        with _locked(root):
            files.write(path, data)


def finish(root: Path) -> int:
    """Returns how many episodes are unfinished. If none is, writes what covers them all."""
    episodes = episode_folders(root)
    with _locked(root):
        if unfinished := sum(not journal.is_finished(episode) for episode in episodes):
            return unfinished
        write_credits(root, set[bytes]().union(*map(read_credits, episodes)))
        if not (root / journal.ANNOTATIONS).exists():
            coco.merge(root, episodes)
    add_preview(root, episodes)
    return 0

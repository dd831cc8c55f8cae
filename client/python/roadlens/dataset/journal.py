"""An episode's files, and reading its list of samples.

A sample exists once its line is in samples.jsonl, which is after its files are on the disk. An
episode is finished once episode.json is there.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from roadlens import errors
from roadlens.dataset import files
from roadlens.dataset.files import Json

SAMPLES = "samples.jsonl"
SUMMARY = "episode.json"
ANNOTATIONS = "annotations.json"


def _lines(episode: Path) -> Iterator[bytes]:
    """Leaves out a last line that is still being written, or that a kill cut short."""
    path = episode / SAMPLES
    with errors.blaming("read", path):
        if path.exists():
            with path.open("rb") as file:
                yield from (line for line in file if line.endswith(b"\n"))


def records(episode: Path) -> Iterator[Json]:
    for number, line in enumerate(_lines(episode), 1):
        try:
            yield json.loads(line)
        except ValueError as error:
            raise errors.refusal(f"{str(episode / SAMPLES)!r}: line {number} is damaged") from error


@dataclass(slots=True)
class Progress:
    """An episode's samples up to the first that is missing or damaged."""

    samples: int = 0
    size: int = 0  # Of their lines, in bytes.
    last: Json | None = None


def _is_whole(episode: Path, record: Json) -> bool:
    return all(
        (episode / path).stat().st_size == view["bytes"][output]
        for view in record["cameras"].values()
        for output, path in view["files"].items()
    )


def progress(episode: Path) -> Progress:
    found = Progress()
    for line in _lines(episode):
        with errors.blaming("check", episode):
            try:
                record = json.loads(line)
                if record["index"] != found.samples or not _is_whole(episode, record):
                    break
            except (FileNotFoundError, KeyError, TypeError, ValueError):
                break
        found = Progress(found.samples + 1, found.size + len(line), record)
    return found


def is_finished(episode: Path) -> bool:
    return (episode / SUMMARY).exists()


def summary(episode: Path, samples: int) -> Json:
    return {"samples": samples, "annotations_bytes": (episode / ANNOTATIONS).stat().st_size}


def is_closed_at(episode: Path, samples: int) -> bool:
    """Whether it was finished with that many samples, and still has the annotations of them."""
    with suppress(errors.Error, OSError):
        return summary(episode, samples).items() <= files.read_json(episode / SUMMARY).items()
    return False

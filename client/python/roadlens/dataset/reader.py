"""Reads a dataset back."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from roadlens import errors, wire
from roadlens.dataset import files, images, journal
from roadlens.dataset import folder as root_folder
from roadlens.dataset.files import Json


@dataclass(frozen=True, slots=True)
class Sample:
    """What a rig saw at one tick."""

    folder: Path  # Its episode's.
    episode: Json  # As dataset.json lists it.
    record: Json = field(repr=False)  # Its line of samples.jsonl.
    calibration: Json = field(repr=False)  # By camera.

    def load(self, camera: str, output: str) -> NDArray[Any]:
        """An image, shaped as in a `Shot`. Sky is +inf in depth; invalid depth and flow are NaN."""
        if camera not in self.record["cameras"]:
            raise errors.refusal(f"camera is {camera!r}; expected one of {list(self.calibration)}")
        path = self.folder / wire.choose(self.record["cameras"][camera]["files"], output, "output")
        return images.load(path, output.lower())


def read(folder: str | os.PathLike[str]) -> Iterator[Sample]:
    """Yields a dataset's samples in order; of a shard or an unfinished run, those that it has."""
    root = Path(folder)
    episodes = root_folder.read_description(root)["episodes"]
    calibration = files.read_json(root / root_folder.CALIBRATION)["cameras"]
    for episode in episodes:
        path = root_folder.episode_folder(root, episode)
        for record in journal.records(path):
            yield Sample(path, episode, record, calibration)

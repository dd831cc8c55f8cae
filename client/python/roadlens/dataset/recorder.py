"""Records any simulator's stream as a dataset of one episode."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from roadlens import errors
from roadlens.dataset import files, records, space
from roadlens.dataset import folder as root_folder
from roadlens.dataset.episode import Busy, EpisodeWriter
from roadlens.dataset.files import Json
from roadlens.dataset.rig import Rig
from roadlens.road_map import Map
from roadlens.stream import TickResult


class Recorder:
    """Saves the results of a stream that was opened with `rig.cameras` and `rig.outputs`.

    `folder` must be new or empty, and is not touched before the first sample. `settings` go in
    dataset.json as they are. With `expected_samples`, the first sample prints the disk use to
    expect, and raises if that is not free. `before_sample` is called with the folder before each
    sample is saved, to write files that the sample needs. Closing it, also after an error,
    finishes the dataset with the samples so far.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        rig: Rig,
        town: Map,
        *,
        map_name: str = "map",
        settings: Json | None = None,
        expected_samples: int | None = None,
        before_sample: Callable[[Path], None] | None = None,
    ) -> None:
        root_folder.require_empty(folder)
        self._root = Path(folder)
        self._rig = rig
        name = f"00000_{files.plain(map_name) or 'map'}"
        self._episode = {"name": name, "map": map_name, "map_sha256": town.id}
        self._description = root_folder.describe(rig, settings or {}, [self._episode])
        self._expected_samples = expected_samples
        self._before_sample = before_sample
        self._writer: EpisodeWriter | None = None
        self._closed = False

    @property
    def samples(self) -> int:
        """How many are on the disk. Until it is closed, a few more may be on their way."""
        return 0 if self._writer is None else self._writer.samples

    def add(self, result: TickResult, vehicle_id: int | None = None) -> None:
        """Saves a tick's shots, if it has any, on other threads: leave their arrays unchanged.

        `vehicle_id` is saved with them, to tell the rig's own vehicle among the boxes.
        """
        if self._closed:
            raise errors.refusal("the recorder is closed")
        if not result.shots:
            return
        records.check(self._rig, result.shots)
        if self._writer is None:
            if self._expected_samples is not None:
                each = space.estimate(self._rig, [result.shots])
                print(space.report(self._root, self._expected_samples, each), file=sys.stderr)
            calibration = records.calibration(self._rig, result.shots)
            root_folder.begin(self._root, self._description, calibration, resume=False)
            self._writer = EpisodeWriter(self._root, self._episode)
        if self._before_sample is not None:
            self._before_sample(self._root)
        self._writer.add(self._rig, result.shots, vehicle_id)

    def close(self) -> None:
        closed, self._closed = self._closed, True
        if self._writer is not None and not closed:
            with self._writer:
                self._writer.finish()
            root_folder.finish(self._root)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # The first failure is the one to report.
        with suppress(*([errors.Error] if kind else [])):
            self.close()


def salvage(folder: str | os.PathLike[str]) -> int:
    """Finishes the dataset of a `Recorder` that was killed, and returns how many samples it has."""
    root = Path(folder)
    description = root_folder.read_description(root)
    if description["settings"].get("command") == "dataset":
        raise errors.refusal(f"{str(root)!r} is from roadlens dataset; run that again to finish it")
    (episode,) = description["episodes"]
    try:
        writer = EpisodeWriter(root, episode)
    except Busy:
        raise errors.refusal(f"{str(root)!r} is still being recorded") from None
    with writer, errors.blaming("write to", writer.folder):
        # Files of samples that never got their line.
        for path in writer.folder.glob("*/*/[0-9][0-9][0-9][0-9][0-9][0-9]*.*"):
            number = path.name.partition(".")[0]
            if number.isdecimal() and int(number) >= writer.samples:
                path.unlink()
        for path in root.glob(f"*{files.PARTIAL}"):
            path.unlink()
        writer.finish()
    root_folder.finish(root)
    return writer.samples

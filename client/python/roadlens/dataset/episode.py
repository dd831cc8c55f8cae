"""Writes one episode's samples."""

import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Self

from roadlens import errors
from roadlens.dataset import coco, files, folder, journal, records
from roadlens.dataset.files import Json
from roadlens.dataset.rig import Rig

_IN_FLIGHT = 4  # Samples being saved at once. They mostly wait for the disk.


class Busy(Exception):  # noqa: N818
    """Another process is writing the episode."""


class EpisodeWriter:
    """Holds an episode against other processes, and adds to the sound samples that it has."""

    def __init__(self, root: Path, episode: Json) -> None:
        self._root = root
        self._episode = episode
        self.folder = folder.episode_folder(root, episode)
        with errors.blaming("write to", self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                self._journal = files.open_locked(self.folder / journal.SAMPLES, wait=False)
            except BlockingIOError:
                raise Busy from None
        self._pool = ThreadPoolExecutor(_IN_FLIGHT)
        self._pending: deque[Future[None]] = deque()
        self._annotations: coco.Annotations | None = None
        try:
            self.found = journal.progress(self.folder)
            self._credits = folder.read_credits(self.folder)
            with errors.blaming("write to", self.folder):
                cut = self.found.size != self._journal.tell()
                if cut or not journal.is_closed_at(self.folder, self.found.samples):
                    folder.reopen(root, self.folder)
                    self._journal.truncate(self.found.size)
        except BaseException:
            self.close()
            raise
        self.samples = self._next_index = self.found.samples

    def add(self, rig: Rig, shots: records.Shots, vehicle_id: int | None) -> None:
        """Saves a sample on another thread. Raises if an earlier one could not be saved."""
        while self._pending and (len(self._pending) >= _IN_FLIGHT or self._pending[0].done()):
            self._pending[0].result()
            self._pending.popleft()
        earlier = self._pending[-1] if self._pending else None
        job = self._pool.submit(self._save, rig, shots, self._next_index, vehicle_id, earlier)
        self._pending.append(job)
        self._next_index += 1

    def _save(
        self,
        rig: Rig,
        shots: records.Shots,
        index: int,
        vehicle_id: int | None,
        earlier: Future[None] | None,
    ) -> None:
        record, saved = records.sample(rig, shots, index, vehicle_id)
        for name, data in saved.items():
            path = self.folder / name
            with errors.blaming("write to", path.parent):
                path.parent.mkdir(parents=True, exist_ok=True)
            files.write(path, data)
        line = files.one_line(record) + b"\n"
        if earlier is not None:
            earlier.result()  # Lines go in order, and none follows a failure.
        owed = {str(credit).encode() for shot in shots.values() for credit in shot.credits}
        if not owed <= self._credits:
            self._credits |= owed
            folder.write_credits(self.folder, self._credits)
        with errors.blaming("write", self.folder / journal.ANNOTATIONS):
            self._coco().add(record)
        with errors.blaming("write", self.folder / journal.SAMPLES):
            self._journal.write(line)
            self._journal.flush()
        self.samples += 1

    def _coco(self) -> coco.Annotations:
        """Begun at need, since an episode that another process has finished is only looked at."""
        if self._annotations is None:
            calibration = files.read_json(self._root / folder.CALIBRATION)
            self._annotations = coco.Annotations(self._root, self.folder, calibration)
        return self._annotations

    def finish(self) -> None:
        """Waits for the samples, and marks the episode as finished."""
        self._pool.shutdown()
        for job in self._pending:
            job.result()
        if journal.is_finished(self.folder):
            return
        with errors.blaming("write", self.folder / journal.SAMPLES):
            os.fsync(self._journal.fileno())
        self._coco().write()
        with errors.blaming("check", self.folder):
            summary = self._episode | journal.summary(self.folder, self.samples)
        files.write_json(self.folder / journal.SUMMARY, summary)

    def close(self) -> None:
        self._pool.shutdown()
        with suppress(OSError):  # A line that could not be written has already raised.
            self._journal.close()
        if self._annotations is not None:
            with suppress(OSError):
                self._annotations.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

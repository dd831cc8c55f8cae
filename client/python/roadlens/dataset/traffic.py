"""An episode's ticks, from roadlens-drive."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from roadlens import programs
from roadlens.client import Client
from roadlens.dataset.plan import Drive, Episode
from roadlens.v1 import world_pb2

VEHICLE_ID = 1  # The car that roadlens-drive means for a camera.


def _read(output: IO[bytes], log: IO[str], drive: Drive, count: int) -> Iterator[world_pb2.Tick]:
    for frame in range(count):
        size = int.from_bytes(output.read(4))
        data = output.read(size)
        if size == 0 or len(data) < size:
            raise programs.drive_failure(log)
        if drive.shows(frame):
            yield world_pb2.Tick.FromString(data)


@contextmanager
def ticks(lanes: Client, episode: Episode, drive: Drive) -> Iterator[Iterator[world_pb2.Tick]]:
    """The ticks that the samples depend on. The server of `lanes` answers the lane queries."""
    count = drive.frame_of(drive.samples - 1) + 1
    flags = {
        "print_ticks": "true",
        "server": lanes.address,
        "map": episode.map.path,
        "seed": episode.seed,
        "weather": episode.weather,
        "ticks": count,
        "step_s": drive.step_s,
        "vehicles": drive.vehicles,
        "walkers": drive.walkers,
    }
    arguments = programs.flags(flags)
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        programs.start("roadlens-drive", arguments, own_session=True, stderr=log) as process,
        lanes._serving(process),
    ):
        assert isinstance(process.stdout, io.TextIOWrapper)
        try:
            yield _read(cast(IO[bytes], process.stdout.buffer), log, drive, count)
        finally:
            process.kill()

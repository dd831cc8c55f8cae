"""Mirrors a running CARLA world tick by tick, and saves a labelled dataset.

CARLA draws nothing, so it can run with -nullrhi on a machine without a GPU. By default this command
only watches. With --drive it ticks CARLA itself, which then waits for each picture.

examples:
  roadlens carla --out data
  roadlens carla --host carla-server --follow 86 --rig rig.toml --interval 0.5 --out data
  roadlens carla --drive --ticks 1000 --follow autopilot --out data
"""

import argparse
from collections.abc import Iterator
from contextlib import closing

from roadlens import carla, dataset, errors
from roadlens.cli import complain, recording, server, values
from roadlens.tick import Tick


def describe(parser: argparse.ArgumentParser) -> None:
    recording.add_options(parser)
    option = parser.add_argument
    option("--ticks", type=values.positive, metavar="N", help="at most (until the vehicle is gone)")
    option(
        "--follow",
        type=lambda text: int(text) if text.isdecimal() else text,
        metavar="ID|ROLE",
        help="the actor that carries the rig (the role hero, ego or ego_vehicle)",
    )
    option = parser.add_argument_group("CARLA").add_argument
    option("--host", default="127.0.0.1", help="its server (%(default)s)")
    option(
        "--port",
        type=values.within(values.whole, 1, 65535),
        default=2000,
        help="its server's port (%(default)s)",
    )
    option(
        "--timeout",
        type=values.above_zero,
        default=20.0,
        metavar="SECONDS",
        help="to wait for an answer, a frame or the vehicle (%(default)g)",
    )
    option("--drive", action="store_true", help="tick it in synchronous mode; no other client may")
    option(
        "--step",
        type=values.above_zero,
        metavar="SECONDS",
        help="of a tick, with --drive (its fixed step, or 0.05)",
    )
    server.add_options(parser)


def run(given: argparse.Namespace) -> int:
    if given.step is not None and not given.drive:
        raise errors.invalid("--step needs --drive; otherwise CARLA keeps its own")
    rig = recording.prepare(given)
    source = carla.connect(given.host, given.port, timeout_s=given.timeout)
    with server.open_client(given) as client:
        mirror = carla.Mirror(client, source)
        settings = recording.settings(given, "carla", ["follow", "drive", "step"])
        recorder = dataset.Recorder(
            given.out, rig, mirror.town, map_name=mirror.map_name, settings=settings
        )
        frames = mirror.drive(given.step) if given.drive else mirror.watch(given.timeout)
        with recording.open_world(client, mirror.town, rig, given) as world, closing(frames):
            ticks: Iterator[Tick] = frames
            vehicle_id = None
            if rig.needs_vehicle:
                vehicle_id, ticks = mirror.follow(frames, given.follow, given.timeout)
            try:
                count = recording.record(given, recorder, rig, world, ticks, vehicle_id)
            finally:
                recording.report("CARLA's lights that its map lacks", mirror.unmatched_lights)
                if mirror.missed:
                    complain(f"missed {mirror.missed:,} frames; use --drive or a longer --interval")
    if count != given.ticks:
        print(f"Actor {vehicle_id} was destroyed after {count:,} ticks")
    return 0

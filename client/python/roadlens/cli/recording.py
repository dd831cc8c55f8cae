"""What the commands that record another simulator have in common."""

import argparse
import itertools
import signal
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from roadlens import dataset, errors
from roadlens.cli import complain, shared, values
from roadlens.client import Client
from roadlens.road_map import Map
from roadlens.tick import Tick
from roadlens.world import World

_MOST_NAMED = 20
_MOST_WARNINGS = 10


def add_options(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("--out", type=Path, required=True, metavar="DIR", help="a new folder for the dataset")
    option("--rig", type=Path, metavar="FILE", help="the cameras (one forward, of 800x600)")
    option(
        "--interval",
        type=values.seconds,
        default=0,
        metavar="SECONDS",
        help="between samples (a tick)",
    )
    shared.add_town_options(parser)


def prepare(given: argparse.Namespace) -> dataset.Rig:
    """Refuses a bad rig or folder before a simulator is touched."""
    # A request to stop then finishes the dataset, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    dataset.require_empty(given.out)
    rig = dataset.read_rig(given.rig)
    if given.follow is not None and not rig.needs_vehicle:
        raise errors.invalid("--follow has no use, since all of the rig's cameras are fixed")
    return rig


@contextmanager
def open_world(
    client: Client, town: Map, rig: dataset.Rig, given: argparse.Namespace
) -> Iterator[World]:
    """Has the server refuse a bad camera before the simulator is stepped or a file is written."""
    with client.create_world(
        town, seed=given.seed, package=given.package, require_package=True
    ) as world:
        world.stream(rig.cameras(vehicle_id=1), rig.outputs()).close()
        yield world


def report(what: str, names: Sequence[str]) -> None:
    if names:
        more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        complain(f"{what}: {', '.join(names[:_MOST_NAMED])}{more}")


def record(
    given: argparse.Namespace,
    recorder: dataset.Recorder,
    rig: dataset.Rig,
    world: World,
    ticks: Iterable[Tick],
    vehicle_id: int | None,
) -> int:
    """Renders and saves up to `--ticks` of the ticks, and returns how many there were."""
    count = 0
    warnings: dict[str, str] = {}  # The first of each actor's, since they repeat with every tick.
    failures: list[errors.Error] = []

    # So that the tick that is being rendered when the simulator fails is saved too.
    def until_failure() -> Iterator[Tick]:
        try:
            yield from itertools.islice(ticks, given.ticks)
        except errors.Error as error:
            failures.append(error)

    try:
        with (
            recorder,
            world.stream(rig.cameras(vehicle_id, given.interval), rig.outputs()) as stream,
            shared.progress("Recording", given.ticks, "ticks") as bar,
        ):
            for result in stream.run(until_failure()):
                if count == 0:
                    bar.clear()  # The first sample prints the disk use.
                recorder.add(result, vehicle_id)
                for warning in result.acknowledgement.warnings:
                    warnings.setdefault(" ".join(warning.split()[:3]), warning)
                count += 1
                bar.update()
    finally:
        for warning in itertools.islice(warnings.values(), _MOST_WARNINGS):
            complain(warning)
        if recorder.samples:
            print(f"Wrote {recorder.samples:,} samples to {given.out}")
    if failures:
        raise failures[0]
    return count


def settings(given: argparse.Namespace, command: str, names: Sequence[str]) -> dict[str, Any]:
    """The options that decided a recording, for its dataset.json."""
    names = ["ticks", "interval", "seed", "package", *names]
    return {"command": command} | {name: getattr(given, name) for name in names}

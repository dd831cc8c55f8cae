"""Drives a camera rig through seeded traffic, and saves a labelled dataset.

Each map, seed and weather makes one episode. The same command resumes a run that was stopped.

examples:
  roadlens dataset demo --out data
  roadlens dataset Town03.xodr Town04.xodr --rig rig.toml --out data \\
      --seeds 1-20 --weathers ClearNoon,WetSunset,ClearNight --samples 200
  roadlens dataset demo --out data --seeds 1-100 --shard 0/4
"""

import argparse
import hashlib
import itertools
import re
import signal
import sys
import threading
from contextlib import ExitStack, closing
from pathlib import Path

from roadlens import errors
from roadlens.cli import server, shared, values
from roadlens.client import Client, launch
from roadlens.dataset import folder, generate, plan, records, rehearsal, space
from roadlens.dataset.rig import read_rig


def _seeds(text: str) -> list[int]:
    seeds: list[int] = []
    for entry in values.listed(text):
        # Larger seeds would not survive a JSON reader that has only doubles.
        match = re.fullmatch(r"([0-9]{1,15})(?:-([0-9]{1,15}))?", entry)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span:
            raise argparse.ArgumentTypeError(
                f"{entry!r} is not a seed of up to 15 digits, or a rising range such as 1-20"
            )
        if len(seeds) + len(span) > plan.MAX_EPISODES:
            raise argparse.ArgumentTypeError(f"that is more than {plan.MAX_EPISODES:,} seeds")
        seeds += span
    return seeds


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not match or int(match[1]) >= int(match[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 0 to N - 1, as in 0/4")
    return int(match[1]), int(match[2])


def describe(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("maps", nargs="+", type=values.map_path, metavar="MAP", help=values.MAP_HELP)
    option("--out", type=Path, required=True, metavar="DIR", help="the dataset's folder")
    option("--rig", type=Path, metavar="FILE", help="the cameras (one forward, of 800x600)")
    for name, kind, default, value, meaning in (
        ("seeds", _seeds, "1", "LIST", "each decides a town and its traffic, as in 1-20,50"),
        ("weathers", values.listed, "ClearNoon", "LIST", "CARLA's presets, with commas between"),
        (
            "samples",
            values.within(values.whole, 1, plan.MAX_SAMPLES),
            "100",
            "N",
            "in each episode",
        ),
        (
            "interval",
            values.within(values.number, plan.MIN_INTERVAL_S, plan.MAX_INTERVAL_S),
            "0.5",
            "SECONDS",
            "of driving between samples",
        ),
        (
            "vehicles",
            values.within(values.whole, 1, 1000),
            "50",
            "N",
            "at most, with the rig's car",
        ),
        ("walkers", values.within(values.whole, 0, 1000), "80", "N", "at most"),
        ("parked", values.within(values.number, 0, 1), "0.3", "SHARE", "of parking places in use"),
        ("shard", _shard, "0/1", "I/N", "record only episodes I, I + N, I + 2N, ..."),
        ("jobs", values.within(values.whole, 1, 64), "2", "N", "episodes to record at once"),
    ):
        option(
            f"--{name}", type=kind, default=default, metavar=value, help=f"{meaning} ({default})"
        )
    shared.add_package(parser)
    option("--estimate", action="store_true", help="print the disk use, and write nothing")
    option("--no-disk-check", action="store_true", help="start even if it seems not to fit")
    server.add_options(parser)


def _sha256(path: Path) -> str:
    with errors.blaming("read", path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _plan(given: argparse.Namespace) -> plan.Plan:
    drive = plan.Drive(
        samples=given.samples,
        interval_s=given.interval,
        vehicles=given.vehicles,
        walkers=given.walkers,
        parked=given.parked,
        package=given.package,
        assets_sha256=_sha256(given.assets) if given.assets else None,
    )
    maps = [plan.MapFile(path, _sha256(path)) for path in given.maps]
    return plan.Plan(read_rig(given.rig), maps, given.seeds, given.weathers, drive)


def _lanes_server() -> Client:
    """The traffic asks about lanes at every tick, which is too often to cross a network."""
    try:
        return launch(threads=1)
    except errors.Error as error:
        message = f"even with --server, the traffic needs a server on this machine: {error.message}"
        raise errors.Error(error.code, message) from error


def _record(given: argparse.Namespace, wanted: plan.Plan, todo: dict[plan.Episode, int]) -> None:
    total, done = len(todo) * given.samples, sum(todo.values())
    with ExitStack() as stack:
        # As a container's first process, it would otherwise ignore the request to stop.
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGTERM, usual)
        client = stack.enter_context(server.open_client(given))
        lanes = client if given.server is None else stack.enter_context(_lanes_server())
        episodes = list(todo) or wanted.episodes()[:1]
        trials = stack.enter_context(closing(rehearsal.shots(client, lanes, wanted, episodes)))
        first = next(trials)
        each = space.estimate(wanted.rig, itertools.chain([first], trials))
        must_fit = not (given.estimate or given.no_disk_check)
        print(space.report(given.out, total - done, each, must_fit=must_fit), flush=True)
        if given.estimate:
            return
        calibration = records.calibration(wanted.rig, first)
        folder.begin(given.out, wanted.description(), calibration, resume=True)
        bar = stack.enter_context(shared.progress("Recording", total, "samples", done))
        counting = threading.Lock()

        def on_samples(count: int) -> None:
            with counting:
                bar.update(count)

        def on_wait(episode: plan.Episode) -> None:
            bar.write(f"Waiting for another process to finish episode {episode.index}", sys.stderr)

        generator = generate.Generator(client, lanes, wanted, given.out, on_samples, on_wait)
        generator.run(todo, given.jobs)


def run(given: argparse.Namespace) -> int:
    wanted = _plan(given)
    index, shards = given.shard
    episodes = wanted.episodes()
    folder.check_resumable(given.out, wanted.description())
    todo = generate.unfinished(given.out, wanted, episodes[index::shards])
    if todo or given.estimate or not (given.out / folder.CALIBRATION).exists():
        _record(given, wanted, todo)
    if given.estimate:
        return 0
    if missing := folder.finish(given.out):
        print(
            f"Shard {index}/{shards} is finished in {given.out}. "
            f"The dataset lacks {missing:,} of its {len(episodes):,} episodes."
        )
    else:
        print(f"The dataset is finished in {given.out}: {len(episodes) * given.samples:,} samples")
    return 0

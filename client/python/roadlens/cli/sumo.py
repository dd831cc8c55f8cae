"""Runs SUMO's traffic, and saves a labelled dataset of what a camera rig sees in it.

Give a map for random traffic, a .sumocfg for your own, or both if its network was made from the
map. Without a map, one is made from the network.

examples:
  roadlens sumo demo --out data
  roadlens sumo Town10HD.xodr --vehicles 80 --people 100 --weather WetSunset --out data
  roadlens sumo --config city.sumocfg --follow veh12 --rig rig.toml --out data
  roadlens sumo city.xodr --config city.sumocfg --sumo-options="--step-length 0.1" --out data
"""

import argparse
import math
import shlex
import tempfile
from contextlib import ExitStack
from pathlib import Path

from roadlens import dataset, errors, sumo
from roadlens.cli import complain, recording, server, shared, values
from roadlens.dataset import files
from roadlens.road_map import Map

_STEP_S = 0.1
_SAVED_S = 600  # The least that a saved scenario lasts.
_GOOD_FIT = 0.9
_RANDOM_ONLY = ("vehicles", "people", "step", "save_scenario")


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{text!r}: {error}") from None


def describe(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("map", nargs="?", type=values.map_path, metavar="MAP", help=values.MAP_HELP)
    recording.add_options(parser)
    option("--ticks", type=values.positive, default=200, metavar="N", help="at most (%(default)s)")
    option("--weather", default="ClearNoon", help="one of CARLA's presets (%(default)s)")
    option("--follow", metavar="ID", help="the vehicle that carries the rig (the first car)")
    option("--start", type=values.seconds, default=0, metavar="SECONDS", help="on SUMO's clock")
    option(
        "--radius",
        type=values.above_zero,
        metavar="METRES",
        help="leave out traffic further from that vehicle (none)",
    )
    option("--sumo-options", type=_words, default=[], metavar="TEXT", help="more of SUMO's own")

    option = parser.add_argument_group("random traffic").add_argument
    option(
        "--vehicles", type=values.whole, metavar="N", help="besides the rig's (by the map's size)"
    )
    option("--people", type=values.whole, metavar="N", help="on foot (by the map's size)")
    option("--step", type=values.above_zero, metavar="SECONDS", help=f"of a tick ({_STEP_S})")
    option("--save-scenario", type=Path, metavar="DIR", help="keep SUMO's files there")

    option = parser.add_argument_group("your own traffic").add_argument
    option("--config", type=Path, metavar="FILE", help="a .sumocfg")
    option(
        "--offset",
        type=values.number,
        nargs=2,
        metavar=("X", "Y"),
        help="SUMO's coordinates less the map's (found from the network)",
    )
    server.add_options(parser)


def _check(given: argparse.Namespace, rig: dataset.Rig) -> None:
    if given.map is None and given.config is None:
        raise errors.invalid("give a MAP, --config FILE, or both")
    if given.map is not None and given.map.suffix == ".sumocfg":
        raise errors.invalid(f"{str(given.map)!r} is not a map; put --config before it")
    if given.config is None:
        shared.refuse(given, ["offset"], "needs --config")
    else:
        shared.refuse(given, _RANDOM_ONLY, "is for random traffic, not --config")
    if given.save_scenario and given.save_scenario.resolve().is_relative_to(given.out.resolve()):
        raise errors.invalid("--save-scenario is within --out, which is for the dataset alone")
    if given.radius is not None and not rig.needs_vehicle:
        raise errors.invalid("--radius has no use, since all of the rig's cameras are fixed")


def _write_scenario(given: argparse.Namespace, town: Map, folder: str | Path) -> Path:
    step_s = given.step or _STEP_S
    duration_s = math.ceil(given.start + (given.ticks + 1) * step_s)
    return sumo.write_scenario(
        town,
        given.map,
        folder,
        duration_s=max(duration_s, _SAVED_S) if given.save_scenario else duration_s,
        step_s=step_s,
        vehicles=given.vehicles,
        people=given.people,
        seed=given.seed,
    )


def _report_matching(simulation: sumo.Simulation) -> None:
    if simulation.fit < _GOOD_FIT:
        complain(f"{1 - simulation.fit:.0%} of SUMO's lanes miss the map's by more than 1 m")
    recording.report("lights that match none of SUMO's stay dark", simulation.unmatched_lights)
    recording.report("SUMO's lights that the map does not show", simulation.unseen_lights)


class _IdsFile:
    """sumo_ids.json, which is on the disk before any sample that holds one of its ids."""

    def __init__(self, simulation: sumo.Simulation) -> None:
        self._ids = {"vehicles": simulation.vehicle_ids, "people": simulation.person_ids}
        self._saved: int | None = None

    def update(self, folder: Path) -> None:
        count = sum(map(len, self._ids.values()))  # Ids are only ever added.
        if count != self._saved:
            files.write(folder / "sumo_ids.json", files.one_line(self._ids) + b"\n")
            self._saved = count


def run(given: argparse.Namespace) -> int:
    rig = recording.prepare(given)
    _check(given, rig)
    with ExitStack() as stack:
        client = stack.enter_context(server.open_client(given))
        town = client.load_map(given.map or sumo.export_map(given.config))
        world = stack.enter_context(recording.open_world(client, town, rig, given))
        world.update(0, 0, weather=given.weather)  # To refuse a bad one as early.
        config, follow = given.config, given.follow
        if config is None:
            folder = given.save_scenario or stack.enter_context(tempfile.TemporaryDirectory())
            config = _write_scenario(given, town, folder)
        simulation = sumo.Simulation(town, config, given.sumo_options, offset=given.offset)
        stack.enter_context(simulation)
        _report_matching(simulation)
        simulation.skip_to(given.start)
        vehicle_id = None
        if rig.needs_vehicle:
            follow = simulation.wait_for(follow)
            vehicle_id = simulation.actor_id(follow)
        options = ["weather", "start", "radius", "sumo_options", "vehicles", "people", "offset"]
        settings = recording.settings(given, "sumo", options)
        step_s = simulation.sumo.simulation.getDeltaT()
        settings |= {"step": step_s, "follow": follow, "config": given.config and config.name}
        recorder = dataset.Recorder(
            given.out,
            rig,
            town,
            map_name=(given.map or config).stem,
            settings=settings,
            expected_samples=math.ceil(given.ticks * step_s / max(given.interval, step_s)),
            before_sample=_IdsFile(simulation).update,
        )
        radius_m = given.radius or math.inf
        ticks = simulation.ticks(None, given.weather, follow=follow, radius_m=radius_m)
        count = recording.record(given, recorder, rig, world, ticks, vehicle_id)
    if count < given.ticks:
        ending = "The simulation ended" if follow is None else f"The drive of {follow!r} ended"
        if count == 0:
            raise errors.invalid(f"{ending} before the first tick")
        print(f"{ending} after {count:,} ticks")
    return 0

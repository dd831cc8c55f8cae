"""Times the SUMO and CARLA bridges with few and with many vehicles. Run it by ./dev bench.

A row gives the median milliseconds of a tick: the simulator's own step, the bridge's reading of it,
and a stream step with no camera due, which sends the tick and puts its actors on the ground.
CARLA is the tests' fake, so its rows leave out the two calls to a real server.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import roadlens as rl
from roadlens import sumo
from roadlens.carla import Mirror
from roadlens.sumo import programs

sys.path.insert(0, str(Path(__file__).parents[2]))

from tests.e2e.scenes import BARE
from tests.e2e.sumo_scenes import configure

TICKS = 40
IDLE = {"idle": rl.Camera(image_size_x=16, image_size_y=16, sensor_tick=1e6)}


def row(name: str, stream: rl.Stream, step: Callable[[], object], read: Callable[[], rl.Tick]):
    times = []
    for _ in range(TICKS):
        marks = [time.perf_counter()]
        step()
        marks.append(time.perf_counter())
        tick = read()
        marks.append(time.perf_counter())
        stream.step(tick)
        marks.append(time.perf_counter())
        times.append([1e3 * (marks[i + 1] - marks[i]) for i in range(3)])
    medians = "".join(f"{statistics.median(column):10.2f}" for column in zip(*times, strict=True))
    print(f"{name:8}{len(tick.actors):8}{medians}", flush=True)


def time_sumo(client: rl.Client, folder: Path) -> None:
    grid = ["--grid", "--grid.number=12", "--grid.length=200", "--default.lanenumber=2"]
    programs.run("netgenerate", [*grid, "--tls.guess", "-o", "own.net.xml"], "make a grid", folder)
    data = sumo.export_map(configure(folder, ""))
    town = client.load_map(data)
    for count in (20, 200, 2000):
        start = time.perf_counter()
        config = sumo.write_scenario(town, data, folder / str(count), duration_s=60, vehicles=count)
        with sumo.Simulation(town, config) as simulation:
            started_s = time.perf_counter() - start
            with client.stream(town, IDLE, "depth", **BARE) as stream:
                row("SUMO", stream, simulation.step, simulation.tick)
    print(f"From a map of {len(town.junctions)} junctions to the first step: {started_s:.1f} s")


def time_carla(client: rl.Client) -> None:
    import carla

    from tests.e2e import fake_carla

    for count in (20, 200, 2000):
        world = fake_carla.World(rl.DEMO_TOWN.read_bytes())
        mirror = Mirror(client, world)
        for index in range(count):
            x, y, z = mirror.town.spawn_points[index % len(mirror.town.spawn_points)].location
            pose = carla.Transform(carla.Location(x, y, z))
            vehicle = world.spawn_actor(fake_carla.Vehicle("vehicle.audi.tt", pose))
            vehicle.set_target_velocity(carla.Vector3D(1, 0, 0))
        with client.stream(mirror.town, IDLE, "depth", **BARE) as stream:
            row("CARLA", stream, world.tick, mirror.tick)


def main() -> None:
    print(f"{'':8}{'actors':>8}{'step ms':>10}{'read ms':>10}{'send ms':>10}")
    with rl.launch() as client, tempfile.TemporaryDirectory() as folder:
        time_sumo(client, Path(folder))
        time_carla(client)


if __name__ == "__main__":
    main()

"""The map, traffic and camera that the Python benchmarks share."""

import argparse
from pathlib import Path

import numpy as np

import roadlens as rl

SHARED_TOWNS = Path(__file__).parents[3] / "shared/data/maps/carla"
STEP_S = 0.05
MOUNT = rl.Transform(x=1.5, z=1.7)
BLUEPRINTS = ["vehicle.audi.a2", "vehicle.tesla.model3", "vehicle.nissan.patrol"]
BLUEPRINTS += ["vehicle.mercedes.sprinter", "vehicle.lincoln.mkz_2020", "vehicle.yamaha.yzf"]


def find_town(name: str) -> Path:
    """One of CARLA's towns, or the demo town where those are absent."""
    path = SHARED_TOWNS / f"{name}.xodr"
    return path if path.exists() else rl.DEMO_TOWN


def front(size: tuple[int, int], quality: str = "fast") -> rl.Camera:
    return rl.Camera(
        MOUNT, attach_to=1, quality=quality, image_size_x=size[0], image_size_y=size[1]
    )


def follow_lanes(
    town: rl.Map, count: int, lane_type: str, step_m: float, options: argparse.Namespace
) -> list[list[rl.Transform]]:
    """The poses at each tick of `count` movers, who wait at a dead end."""
    random = np.random.default_rng(options.seed)
    spawns = random.permutation([point.location for point in town.spawn_points])
    here = town.certified_waypoints(np.resize(spawns, (count, 3)), lane_type)
    here = here.select(here["found"])
    poses = []
    for _ in range(options.ticks):
        ahead = town.step_waypoints(here, "next", step_m)
        ahead = ahead.select(np.unique(ahead["source"], return_index=True)[1])
        here = rl.Waypoints(
            {name: np.where(ahead["found"], column, here[name]) for name, column in ahead.items()}
        )
        poses.append([here.transform(row) for row in range(len(here["s"]))])
    return poses


def traffic(town: rl.Map, options: argparse.Namespace) -> list[rl.Tick]:
    """60 moving vehicles and 40 walkers."""
    driving = follow_lanes(town, 60, "driving", 8 * STEP_S, options)
    walking = follow_lanes(town, 40, "sidewalk", 1.4 * STEP_S, options)
    ticks = []
    for frame, (cars, people) in enumerate(zip(driving, walking, strict=True), 1):
        actors = [rl.Actor(i + 1, BLUEPRINTS[i % 6], pose) for i, pose in enumerate(cars)]
        for i, pose in enumerate(people):
            actors.append(rl.Actor(100 + i, "walker.pedestrian.0001", pose, on_ground=True))
        ticks.append(rl.Tick(frame, frame * STEP_S, actors, reset=frame == 1))
    return ticks


def memory_mib(client: rl.Client, field: str) -> float:
    status = Path(f"/proc/{client.server_pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024

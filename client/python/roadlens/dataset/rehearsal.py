"""A few shots like a plan's, which find its faults and its size before anything is written."""

import dataclasses
import math
from collections.abc import Generator, Sequence
from typing import TypeVar

from roadlens import errors
from roadlens.client import Client
from roadlens.dataset import records, traffic
from roadlens.dataset.plan import Drive, Episode, Plan
from roadlens.v1 import world_pb2

_VIEWS = 6  # In each town.
_SAMPLES_PER_TOWN = 2000  # Building a town costs about as much as twenty samples.
_MOST_TOWNS = 8
_REACH_MPS = 5  # In a straight line, with its turns and stops.

_Item = TypeVar("_Item")


def _spread(items: Sequence[_Item], count: int) -> list[_Item]:
    """From the middles of `count` equal parts."""
    return [items[(2 * part + 1) * len(items) // (2 * count)] for part in range(count)]


def _within_reach(tick: world_pb2.Tick, drive: Drive) -> list[int]:
    """The vehicles that stand where the rig's car may come in an episode, and that car."""
    places = {
        actor.id: (actor.transform.x, actor.transform.y)
        for actor in tick.actors
        if actor.blueprint.startswith("vehicle.")
    }
    start, reach_m = places[traffic.VEHICLE_ID], _REACH_MPS * drive.samples * drive.interval_s
    return [id_ for id_, place in places.items() if math.dist(place, start) <= reach_m]


def _riding(tick: world_pb2.Tick, vehicle_id: int, weather: str) -> world_pb2.Tick:
    """The tick with the rig's car in the place of a vehicle, which takes the car's."""
    changed = world_pb2.Tick()
    changed.CopyFrom(tick)
    changed.weather.preset = weather
    poses = {actor.id: actor.transform for actor in tick.actors}
    swaps = {traffic.VEHICLE_ID: vehicle_id, vehicle_id: traffic.VEHICLE_ID}
    for actor in changed.actors:
        if actor.id in swaps:
            actor.transform.CopyFrom(poses[swaps[actor.id]])
    return changed


def shots(
    client: Client, lanes: Client, plan: Plan, episodes: Sequence[Episode]
) -> Generator[records.Shots, None, None]:
    """Views from all over some of the episodes' towns, in their mix of weathers.

    Raises for any bad map, weather or camera of the plan.
    """
    samples = len(episodes) * plan.drive.samples
    towns = min(1 + samples // _SAMPLES_PER_TOWN, _MOST_TOWNS, len(episodes))
    views = min(_VIEWS, samples)
    weathers = _spread(sorted(episode.weather for episode in episodes), towns * views)
    drive = dataclasses.replace(plan.drive, samples=1)
    cameras, outputs = plan.rig.cameras(traffic.VEHICLE_ID), plan.rig.outputs()
    # A small run tries its first town, which is then built already.
    for number, episode in enumerate(episodes[:1] if towns == 1 else _spread(episodes, towns)):
        with traffic.ticks(lanes, episode, drive) as ticks:  # It starts while the town is built.
            for file in () if number else plan.maps:
                if not file.load(client).spawn_points:
                    raise errors.invalid(f"{file.path} has no lane to drive on")
            with episode.create_world(client, drive) as world, world.stream({}) as stream:
                for weather in () if number else plan.weathers:
                    world.update(0, 0, weather=weather, reset=True)
                *_, before, now = ticks
                before.reset = True
                vehicles = _within_reach(now, plan.drive)
                for choice in zip(_spread(vehicles, views), weathers[number::towns], strict=True):
                    stream.step(_riding(before, *choice))
                    stream.step(_riding(now, *choice))
                    yield world.capture(cameras, outputs)

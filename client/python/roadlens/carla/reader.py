"""CARLA's snapshots, as ticks."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from roadlens.road_map import Map
from roadlens.tick import Actor, Tick, Weather
from roadlens.transform import Transform, Vector

_DRAWN = ("vehicle.", "walker.", "static.")
_BASE_TYPES = ("van", "truck", "bus", "motorcycle", "bicycle")
# Further than this, an actor was placed and did not travel. Its own speed is no guide, since one
# without physics has none.
_FASTEST_MPS = 100.0
_SLACK_M = 2.0
# CARLA takes any number, and scripts overshoot. The other parameters run from 0 to 100.
_WEATHER_RANGES = {
    "sun_azimuth_angle": (-1, 360),
    "sun_altitude_angle": (-90, 90),
    "fog_distance": (0, 1e9),
    "fog_falloff": (0, 1e9),
    "mie_scattering_scale": (0, 5),
    "rayleigh_scattering_scale": (0, 2),
}


@dataclass(slots=True)
class _Body:
    blueprint: str
    actor_class: str | None
    extent: Vector | None
    center: Vector | None
    color: str | None
    location: Vector | None = None  # At the last tick.


def _describe(actor: Any) -> _Body:
    box, attributes = actor.bounding_box, actor.attributes
    extent = abs(box.extent.x), abs(box.extent.y), abs(box.extent.z)
    center = box.location.x, box.location.y, box.location.z
    base_type = attributes.get("base_type", "").lower()
    # An actor without a mesh has a box of zeros or infinities.
    sized = any(extent) and all(map(math.isfinite, (*extent, *center)))
    return _Body(
        actor.type_id,
        base_type if base_type in _BASE_TYPES else None,
        extent if sized else None,
        center if sized else None,
        attributes.get("color") or None,
    )


def _read_weather(given: Any) -> Weather:
    weather = Weather.from_carla(given)
    for name, value in weather.overrides.items():
        if name == "sun_azimuth_angle" and value != -1:  # -1 leaves it to the town.
            value %= 360
        low, high = _WEATHER_RANGES.get(name, (0, 100))
        weather.overrides[name] = min(max(value, low), high)
    return weather


class Reader:
    """A tick costs two calls to the server, and one more if it has new actors."""

    def __init__(self, town: Map, world: Any) -> None:
        self._world = world
        self._signals: dict[str, list[str]] = defaultdict(list)  # The file may repeat an id.
        for signal in town.signals:
            first, _, repeat = signal.id.rpartition("#")
            repeated = repeat.isdecimal() and first in self._signals
            self._signals[first if repeated else signal.id].append(signal.id)
        self._known: set[int] = set()
        self._bodies: dict[int, _Body] = {}
        self._lights: dict[int, tuple[Any, list[str]]] = {}
        self._weather: tuple[Any, Weather] | None = None
        self._time_s = 0.0
        self.roles: dict[int, str] = {}
        self.unmatched_lights: list[str] = []

    def read(self, snapshot: Any) -> Tick:
        states = {state.id: state for state in snapshot}
        self._meet(set(states))
        lamps = self._world.get_vehicles_light_states()
        time_s = snapshot.timestamp.elapsed_seconds
        reach_m = _SLACK_M + _FASTEST_MPS * (time_s - self._time_s)
        self._time_s = time_s
        actors = []
        for id_, body in self._bodies.items():
            pose, moving = states[id_].get_transform(), states[id_].get_velocity()
            at, turn = pose.location, pose.rotation
            last, body.location = body.location, (at.x, at.y, at.z)
            velocity = moving.x, moving.y, moving.z
            actor = Actor(
                id_,
                body.blueprint,
                Transform(*body.location, turn.pitch, turn.yaw, turn.roll),
                actor_class=body.actor_class,
                extent=body.extent,
                center=body.center,
                velocity=velocity if any(velocity) else None,
                color=body.color,
                light_state=int(lamps.get(id_, 0)),
                teleported=last is not None and math.dist(last, body.location) > reach_m,
            )
            actors.append(actor)
        signals = {name: light.state for light, names in self._lights.values() for name in names}
        weather = self._world.get_weather()
        if self._weather is None or self._weather[0] != weather:
            self._weather = weather, _read_weather(weather)
        return Tick(snapshot.frame, time_s, actors, self._weather[1], signals)

    def _meet(self, present: set[int]) -> None:
        for gone in self._known - present:
            self._bodies.pop(gone, None)
            self._lights.pop(gone, None)
        self._known &= present
        new = sorted(present - self._known)
        for actor in self._world.get_actors(new) if new else ():
            self._known.add(actor.id)
            if actor.type_id.startswith(_DRAWN):
                self._bodies[actor.id] = _describe(actor)
                self.roles[actor.id] = actor.attributes.get("role_name", "")
            elif actor.type_id == "traffic.traffic_light":
                name = actor.get_opendrive_id()
                if name in self._signals:
                    self._lights[actor.id] = actor, self._signals[name]
                else:
                    self.unmatched_lights.append(name)

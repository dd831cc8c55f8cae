"""What a simulator sends at each step, and what it hears back."""

import enum
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Protocol

import numpy as np

from roadlens import wire
from roadlens.transform import Transform, TransformLike, VectorLike
from roadlens.v1 import common_pb2, world_pb2

SIGNAL_STATES = wire.short_names(common_pb2.SignalState, "SIGNAL_STATE_")
_WEATHER_FIELDS = [name for name in world_pb2.Weather.DESCRIPTOR.fields_by_name if name != "preset"]


class Light(enum.IntFlag):
    """The bits of CARLA's `VehicleLightState`, less its two special lights."""

    NONE = 0
    POSITION = 1
    LOW_BEAM = 2
    HIGH_BEAM = 4
    BRAKE = 8
    RIGHT_BLINKER = 16
    LEFT_BLINKER = 32
    REVERSE = 64
    FOG = 128
    INTERIOR = 256


@dataclass(slots=True)
class Actor:
    """A vehicle, walker or prop, given by a CARLA blueprint id or by class and size."""

    id: int  # From 1 to 2**31 - 1.
    blueprint: str = ""
    transform: TransformLike = field(default_factory=Transform)
    _: KW_ONLY
    # "sedan", "hatchback", "suv", "van", "truck", "bus", "motorcycle", "bicycle", "walker", "prop".
    actor_class: str | None = None
    extent: VectorLike | None = None  # Half sizes of its box, in metres.
    center: VectorLike | None = None  # Of its box, in its own frame.
    velocity: VectorLike | None = None  # Metres a second.
    color: str | tuple[int, int, int] | None = None  # Also "R,G,B", "#RRGGBB" or CARLA's.
    light_state: int | None = None  # `Light` bits. None is low beam at night.
    tag: int | None = None  # Replaces its class's semantic tag.
    teleported: bool = False  # It did not travel to this pose.
    on_ground: bool = False  # Takes z, pitch and roll from the surface under it.


class CarlaWeather(Protocol):
    """A `carla.WeatherParameters`."""

    cloudiness: float
    sun_altitude_angle: float


class Weather:
    """One of CARLA's presets, with any of its `WeatherParameters` replaced by name."""

    def __init__(self, preset: str = "ClearNoon", **overrides: float) -> None:
        self.preset = preset
        self.overrides = overrides

    @classmethod
    def from_carla(cls, given: CarlaWeather) -> "Weather":
        """A copy of a `carla.WeatherParameters`. Ticks also take one as it is."""
        # CARLA's float32 0.1 is read as 0.1, so that its presets equal ours to the bit.
        values = {name: float(str(np.float32(getattr(given, name)))) for name in _WEATHER_FIELDS}
        if values["cloudiness"] == -1:  # Its `Default` marks what it leaves to the town like this.
            values = {name: value for name, value in values.items() if value != -1}
        return cls("ClearNoon", **values)

    def __repr__(self) -> str:
        overrides = "".join(f", {name}={value!r}" for name, value in self.overrides.items())
        return f"Weather({self.preset!r}{overrides})"


WeatherLike = str | Weather | CarlaWeather


def as_weather(given: WeatherLike) -> Weather:
    if isinstance(given, Weather):
        return given
    return Weather(given) if isinstance(given, str) else Weather.from_carla(given)


@dataclass(slots=True)
class Tick:
    """One step of a simulation."""

    frame: int
    time_s: float
    actors: Iterable[Actor] = ()  # All of them: an absent actor is destroyed.
    weather: WeatherLike | None = None  # None keeps the last.
    # "red", "yellow", "green", "off" or CARLA's state, by signal id. The others keep theirs.
    signals: Mapping[str, object] | None = None
    _: KW_ONLY
    reset: bool = False  # Makes it a fresh world's first tick.
    checkpoint: bool = False  # Asks for `Acknowledgement.checkpoint`.


@dataclass(frozen=True, slots=True)
class Acknowledgement:
    """The server's answer to a tick that it applied."""

    frame: int
    time_s: float
    warnings: list[str]  # Fall-back models and buried actors.
    grounded: Mapping[int, Transform]  # Where each `on_ground` actor was put, by id.
    checkpoint: bytes | None = field(repr=False)  # Restores the world on any server.

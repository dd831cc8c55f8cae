"""What a simulator sends at each step, and what it hears back."""

import enum
import functools
import itertools
import struct
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Protocol

import numpy as np

from roadlens import errors, packed, transform, wire
from roadlens.transform import Transform, TransformLike, VectorLike, as_transform, as_vector
from roadlens.v1 import common_pb2, world_pb2

_CLASSES = wire.short_names(world_pb2.ActorClass, "ACTOR_CLASS_")
SIGNAL_STATES = wire.short_names(common_pb2.SignalState, "SIGNAL_STATE_")
_GIVEN_SIGNAL_STATES = SIGNAL_STATES | {"unknown": SIGNAL_STATES["off"]}  # CARLA has a fifth.
_WEATHER_FIELDS = [name for name in world_pb2.Weather.DESCRIPTOR.fields_by_name if name != "preset"]


class Light(enum.IntFlag):
    """The bits of CARLA's `VehicleLightState`."""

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


@dataclass(slots=True)
class Tick:
    """One step of a simulation."""

    frame: int
    time_s: float
    actors: Iterable[Actor] = ()  # All of them: an absent actor is destroyed.
    weather: WeatherLike | None = None  # None keeps the last.
    # "red", "yellow", "green" "off" or CARLA's state, by signal id. The others keep theirs.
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


@dataclass(frozen=True, slots=True, eq=False)
class WireTick:
    """A tick as it is sent, and kept for replay."""

    data: bytes  # A Tick message.
    reset: bool
    checkpoint: bool  # Whether the caller wants one.


# Setting a Protobuf field takes as long as packing a whole pose, so actors are put together from
# their wire form: what seldom changes is cached, and the numbers are packed.
_POSE = struct.Struct("<2s" + "Bd" * 6).pack
_VECTOR = struct.Struct("<2s" + "Bd" * 3).pack
_POSE_HEADER = packed.header(world_pb2.Actor.TRANSFORM_FIELD_NUMBER, 6 * 9)
_EXTENT_HEADER = packed.header(world_pb2.Actor.BOX_EXTENT_FIELD_NUMBER, 3 * 9)
_CENTER_HEADER = packed.header(world_pb2.Actor.BOX_CENTER_FIELD_NUMBER, 3 * 9)
_VELOCITY_HEADER = packed.header(world_pb2.Actor.VELOCITY_FIELD_NUMBER, 3 * 9)


@functools.lru_cache(1024)
def _actor_header(length: int) -> bytes:
    return packed.header(world_pb2.Tick.ACTORS_FIELD_NUMBER, length)


@functools.lru_cache(1 << 15)
def _id_field(actor_id: int) -> bytes:
    out = world_pb2.Actor()
    out.id = actor_id
    return out.SerializeToString()


def _channel(value: float | str) -> str:
    """A cache takes 255.0 for 255 and -0.0 for 0, so they must be written alike."""
    return value if isinstance(value, str) else f"{value + 0:g}"


@functools.lru_cache(1 << 14)
def _other_fields(
    blueprint: str,
    actor_class: str | None,
    color: str | tuple[int, ...] | None,
    light_state: int | None,
    tag: int | None,
    teleported: bool,
    on_ground: bool,
) -> bytes:
    out = world_pb2.Actor(tag=tag, teleported=bool(teleported), on_ground=bool(on_ground))
    out.blueprint = blueprint
    if actor_class is not None:
        out.actor_class = wire.choose(_CLASSES, actor_class, "actor_class")
    if color is not None:
        out.color = color if isinstance(color, str) else ",".join(map(_channel, color))
    if light_state is not None:
        # CARLA's wheel gives its `All` as -1.
        out.light_state = 0xFFFFFFFF if light_state == -1 else light_state
    return out.SerializeToString()


def _vector_field(header: bytes, given: VectorLike) -> bytes:
    x, y, z = given if type(given) is tuple else as_vector(given)
    return _VECTOR(header, 0x09, x, 0x11, y, 0x19, z)  # Field n, a double, has the key 8 n + 1.


def _serialize_actors(actors: Iterable[Actor], parts: list[bytes]) -> None:
    for actor in actors:
        try:  # `checking` would double the time of this loop.
            color: Any = actor.color
            if color is not None and not isinstance(color, str):
                color = (color.r, color.g, color.b) if hasattr(color, "r") else tuple(color)
            at = actor.transform
            if type(at) is not Transform:
                at = as_transform(at)
            body = _id_field(actor.id) + _other_fields(
                actor.blueprint,
                actor.actor_class,
                color,
                actor.light_state,
                actor.tag,
                actor.teleported,
                actor.on_ground,
            )
            body += _POSE(
                _POSE_HEADER, 0x09, at.x, 0x11, at.y, 0x19, at.z,
                0x21, at.pitch, 0x29, at.yaw, 0x31, at.roll,
            )  # fmt: skip
            if actor.extent is not None:
                body += _vector_field(_EXTENT_HEADER, actor.extent)
            if actor.center is not None:
                body += _vector_field(_CENTER_HEADER, actor.center)
            if actor.velocity is not None:
                body += _vector_field(_VELOCITY_HEADER, actor.velocity)
        except errors.BAD_VALUE as error:
            raise errors.invalid(f"{actor!r}: {error}") from error
        except errors.Error as error:
            raise errors.invalid(f"actor {actor.id}: {error.message}") from None
        parts.append(_actor_header(len(body)))
        parts.append(body)


def _write_weather(given: WeatherLike, out: world_pb2.Weather) -> None:
    if isinstance(given, str):
        given = Weather(given)
    elif not isinstance(given, Weather):
        given = Weather.from_carla(given)
    out.CopyFrom(world_pb2.Weather(preset=given.preset, **given.overrides))


@functools.lru_cache(1 << 16, typed=True)  # A city's simulator sends thousands with every tick.
def _signal_field(name: object, given: Any) -> bytes:
    out = world_pb2.Tick()
    state = wire.choose(_GIVEN_SIGNAL_STATES, given, f"signals[{name!r}]")
    out.signals.add(id=str(name), state=state)
    return out.SerializeToString()


def serialize(tick: Tick | world_pb2.Tick) -> WireTick:
    if isinstance(tick, world_pb2.Tick):
        return WireTick(tick.SerializeToString(), tick.reset, tick.return_checkpoint)
    with errors.checking("tick"):
        out = world_pb2.Tick(reset=bool(tick.reset), return_checkpoint=bool(tick.checkpoint))
        with errors.checking("frame"):
            out.frame = tick.frame
        with errors.checking("time_s"):
            out.time_s = tick.time_s
        if tick.weather is not None:
            with errors.checking("weather"):
                _write_weather(tick.weather, out.weather)
        parts = [out.SerializeToString()]
        with errors.checking("signals"):
            parts += itertools.starmap(_signal_field, (tick.signals or {}).items())
        _serialize_actors(tick.actors, parts)
    return WireTick(b"".join(parts), out.reset, out.return_checkpoint)


class _Grounded(Mapping[int, Transform]):
    """Converted on first use: most callers never look, and it can cost more than the tick."""

    def __init__(self, given: world_pb2.Acknowledgement) -> None:
        self._given = given

    @functools.cached_property
    def _poses(self) -> dict[int, Transform]:
        return {actor.id: transform.read(actor.transform) for actor in self._given.grounded}

    def __getitem__(self, actor_id: int) -> Transform:
        return self._poses[actor_id]

    def __iter__(self) -> Iterator[int]:
        return iter(self._poses)

    def __len__(self) -> int:
        return len(self._given.grounded)

    def __repr__(self) -> str:
        return repr(self._poses)


def read_acknowledgement(
    given: world_pb2.Acknowledgement, *, with_checkpoint: bool
) -> Acknowledgement:
    """`with_checkpoint` is false where only the journal could have asked for one."""
    has_checkpoint = with_checkpoint and given.HasField("checkpoint")
    return Acknowledgement(
        given.frame,
        given.time_s,
        list(given.warnings),
        _Grounded(given) if given.grounded else {},
        given.checkpoint.SerializeToString() if has_checkpoint else None,
    )

"""What a simulator sends at each step, and what it hears back."""

import enum
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field

from roadlens import errors, transform, wire
from roadlens.transform import Transform, Vector
from roadlens.v1 import common_pb2, world_pb2

_CLASSES = wire.short_names(world_pb2.ActorClass, "ACTOR_CLASS_")
SIGNAL_STATES = wire.short_names(common_pb2.SignalState, "SIGNAL_STATE_")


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
    transform: Transform = field(default_factory=Transform)
    _: KW_ONLY
    # "sedan", "hatchback", "suv", "van", "truck", "bus", "motorcycle", "bicycle", "walker", "prop".
    actor_class: str | None = None
    extent: Vector | None = None  # Half sizes of its box, in metres.
    center: Vector | None = None  # Of its box, in its own frame.
    velocity: Vector | None = None  # Metres a second.
    color: str | tuple[int, int, int] | None = None  # Also "R,G,B" or "#RRGGBB".
    light_state: int | None = None  # `Light` bits. None is low beam at night.
    tag: int | None = None  # Replaces its class's semantic tag.
    teleported: bool = False  # It did not travel to this pose.
    on_ground: bool = False  # Takes z, pitch and roll from the surface under it.


class Weather:
    """One of CARLA's presets, with any of its `WeatherParameters` replaced by name."""

    def __init__(self, preset: str = "ClearNoon", **overrides: float) -> None:
        self.preset = preset
        self.overrides = overrides

    def __repr__(self) -> str:
        overrides = "".join(f", {name}={value!r}" for name, value in self.overrides.items())
        return f"Weather({self.preset!r}{overrides})"


@dataclass(slots=True)
class Tick:
    """One step of a simulation."""

    frame: int
    time_s: float
    actors: Iterable[Actor] = ()  # All of them: an absent actor is destroyed.
    weather: str | Weather | None = None  # None keeps the last.
    # "red", "yellow", "green" or "off" by signal id. The others keep their states.
    signals: Mapping[str, str] | None = None
    _: KW_ONLY
    reset: bool = False  # Makes it a fresh world's first tick.
    checkpoint: bool = False  # Asks for `Acknowledgement.checkpoint`.


@dataclass(frozen=True, slots=True)
class Acknowledgement:
    """The server's answer to a tick that it applied."""

    frame: int
    time_s: float
    warnings: list[str]  # Fall-back models and buried actors.
    grounded: dict[int, Transform]  # Where each `on_ground` actor was put, by id.
    checkpoint: bytes | None = field(repr=False)  # Restores the world on any server.


def _write_actor(actor: Actor, out: world_pb2.Actor) -> None:
    out.id = actor.id
    out.blueprint = actor.blueprint
    transform.write(actor.transform, out.transform)
    if actor.actor_class is not None:
        out.actor_class = wire.choose(_CLASSES, actor.actor_class, f"actor {actor.id}: actor_class")
    if actor.extent is not None:
        vector = out.box_extent
        vector.x, vector.y, vector.z = actor.extent
    if actor.center is not None:
        vector = out.box_center
        vector.x, vector.y, vector.z = actor.center
    if actor.velocity is not None:
        vector = out.velocity
        vector.x, vector.y, vector.z = actor.velocity
    if actor.color is not None:
        out.color = actor.color if isinstance(actor.color, str) else ",".join(map(str, actor.color))
    if actor.light_state is not None:
        # CARLA's wheel gives its `All` as -1.
        out.light_state = 0xFFFFFFFF if actor.light_state == -1 else actor.light_state
    if actor.tag is not None:
        out.tag = actor.tag
    if actor.teleported:
        out.teleported = True
    if actor.on_ground:
        out.on_ground = True


def write(tick: Tick, out: world_pb2.Tick) -> None:
    with errors.checking("tick"):
        with errors.checking("frame"):
            out.frame = tick.frame
        with errors.checking("time_s"):
            out.time_s = tick.time_s
        out.reset = bool(tick.reset)
        out.return_checkpoint = bool(tick.checkpoint)
        add_actor = out.actors.add
        for actor in tick.actors:
            try:  # `checking` would double the time of this loop.
                _write_actor(actor, add_actor())
            except errors.BAD_VALUE as error:
                raise errors.invalid(f"{actor!r}: {error}") from error
    if tick.weather is not None:
        weather = Weather(tick.weather) if isinstance(tick.weather, str) else tick.weather
        with errors.checking("weather"):
            out.weather.CopyFrom(world_pb2.Weather(preset=weather.preset, **weather.overrides))
    with errors.checking("signals"):
        for name, state in (tick.signals or {}).items():
            out.signals.add(
                id=str(name), state=wire.choose(SIGNAL_STATES, state, f"signals[{name!r}]")
            )


def read_acknowledgement(given: world_pb2.Acknowledgement) -> Acknowledgement:
    return Acknowledgement(
        given.frame,
        given.time_s,
        list(given.warnings),
        {actor.id: transform.read(actor.transform) for actor in given.grounded},
        given.checkpoint.SerializeToString() if given.HasField("checkpoint") else None,
    )

"""Ticks and acknowledgements as they travel."""

import functools
import itertools
import struct
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from roadlens import errors, packed, transform, wire
from roadlens.tick import SIGNAL_STATES, Acknowledgement, Actor, Tick, as_weather
from roadlens.transform import Transform, VectorLike, as_transform, as_vector
from roadlens.v1 import world_pb2

_CLASSES = wire.short_names(world_pb2.ActorClass, "ACTOR_CLASS_")
_GIVEN_SIGNAL_STATES = SIGNAL_STATES | {"unknown": SIGNAL_STATES["off"]}  # CARLA has a fifth.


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
                weather = as_weather(tick.weather)
                out.weather.CopyFrom(world_pb2.Weather(preset=weather.preset, **weather.overrides))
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

"""What the objects in a shot are, and where."""

import enum
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadlens.tick import SIGNAL_STATES
from roadlens.transform import Vector, read_vector
from roadlens.v1 import camera_pb2

_STATE_NAMES = {value: name for name, value in SIGNAL_STATES.items()}


class Tag(enum.IntEnum):
    """CARLA's semantic tags."""

    UNLABELED = 0
    ROAD = 1
    SIDEWALK = 2
    BUILDING = 3
    WALL = 4
    FENCE = 5
    POLE = 6
    TRAFFIC_LIGHT = 7
    TRAFFIC_SIGN = 8
    VEGETATION = 9
    TERRAIN = 10
    SKY = 11
    PEDESTRIAN = 12
    RIDER = 13
    CAR = 14
    TRUCK = 15
    BUS = 16
    TRAIN = 17
    MOTORCYCLE = 18
    BICYCLE = 19
    STATIC = 20
    DYNAMIC = 21
    OTHER = 22
    WATER = 23
    ROAD_LINE = 24
    GROUND = 25
    BRIDGE = 26
    RAIL_TRACK = 27
    GUARD_RAIL = 28
    ROCK = 29


@dataclass(frozen=True, slots=True)
class Label:
    """What an instance id stands for."""

    id: int  # An actor's, or from 2**31 up for scenery.
    tag: Tag
    # For a light or a sign, as the OpenDRIVE file gives them; otherwise empty.
    signal_id: str
    signal_type: str
    signal_subtype: str
    signal_state: str | None  # For a light: "red", "yellow", "green" or "off".


@dataclass(frozen=True, slots=True)
class Box(Label):
    """An object that at least one pixel shows. 2D boxes are x0, y0, x1, y1, half-open."""

    visible_box: tuple[int, ...]  # Exactly the pixels that hold its id.
    visible_pixels: int
    full_box: tuple[float, ...]  # Its projected 3D box, which may leave the image.
    # Its 3D box in the optical frame: x right, y down and z forward, in metres.
    center: Vector
    axes: NDArray[np.float64] = field(repr=False, compare=False)  # Columns: forward, right, up.
    extent: Vector  # Half sizes along the axes.
    occlusion: float  # Of the pixels that it would cover alone, the share that others hide.
    truncation: float  # The share of `full_box` that is outside the image or the lens.
    fog_transmittance: float  # The share of its light that the fog lets through.


def _label_fields(given: camera_pb2.Label) -> dict[str, Any]:
    return {
        "id": given.id,
        "tag": Tag(given.tag),
        "signal_id": given.signal_id,
        "signal_type": given.signal_type,
        "signal_subtype": given.signal_subtype,
        "signal_state": _STATE_NAMES.get(given.signal_state),
    }


def read_label(given: camera_pb2.Label) -> Label:
    return Label(**_label_fields(given))


def read_box(given: camera_pb2.Box) -> Box:
    return Box(
        **_label_fields(given.label),
        visible_box=tuple(given.visible_box[:]),
        visible_pixels=given.visible_pixels,
        full_box=tuple(given.full_box[:]),
        center=read_vector(given.center),
        axes=np.array(given.axes[:]).reshape(3, 3),
        extent=read_vector(given.extent),
        occlusion=given.occlusion,
        truncation=given.truncation,
        fog_transmittance=given.fog_transmittance,
    )

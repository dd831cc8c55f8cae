"""What a camera saw."""

import enum
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from roadlens import transform
from roadlens.camera import OUTPUTS
from roadlens.transform import Transform
from roadlens.v1 import camera_pb2

_OUTPUT_NAMES = {value: name for name, value in OUTPUTS.items()}

# The type of a format's values, and the shape of one pixel.
_LAYOUTS: dict[int, tuple[DTypeLike, tuple[int, ...]]] = {
    camera_pb2.FORMAT_RGB8: ("u1", (3,)),
    camera_pb2.FORMAT_BGRA8: ("u1", (4,)),
    camera_pb2.FORMAT_TAG8: ("u1", ()),
    camera_pb2.FORMAT_TAG_BGRA8: ("u1", (4,)),
    camera_pb2.FORMAT_CITYSCAPES_RGB8: ("u1", (3,)),
    camera_pb2.FORMAT_DEPTH_F32: ("<f4", ()),
    camera_pb2.FORMAT_DEPTH_BGRA8: ("u1", (4,)),
    camera_pb2.FORMAT_LOG_DEPTH8: ("u1", ()),
    camera_pb2.FORMAT_INSTANCE_U32: ("<u4", ()),
    camera_pb2.FORMAT_INSTANCE_BGRA8: ("u1", (4,)),
}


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


@dataclass(frozen=True, slots=True, eq=False)
class Shot:
    """One camera's outputs at one tick. An output that was not asked for is None."""

    frame: int
    time_s: float
    width: int
    height: int
    transform: Transform  # The camera in the world.
    # OpenCV's K and distCoeffs: pixel (i, j) has its centre at (i, j).
    intrinsics: NDArray[np.float64] = field(repr=False)
    distortion: NDArray[np.float64] = field(repr=False)
    lens_model: str
    # 3x4, to x right, y down, z forward. `intrinsics @ world_to_optical` projects a point.
    world_to_optical: NDArray[np.float64] = field(repr=False)
    depth_along_ray: bool  # Else along the optical axis.
    exposure_ev100: float | None  # Set with RGB.
    files: dict[str, bytes] = field(repr=False)  # The PNG and JPEG outputs, by name.

    rgb: NDArray[np.uint8] | None = field(default=None, repr=False)
    semantic: NDArray[np.uint8] | None = field(default=None, repr=False)
    depth: NDArray[np.float32] | None = field(default=None, repr=False)
    instance: NDArray[np.uint32] | None = field(default=None, repr=False)

    @property
    def exposure(self) -> tuple[float, float] | None:
        """What to give as the camera's next `previous_exposure`."""
        return None if self.exposure_ev100 is None else (self.exposure_ev100, self.time_s)


def _read(given: camera_pb2.Shot, image_data: Iterator[memoryview]) -> Shot:
    files: dict[str, bytes] = {}
    arrays: dict[str, Any] = {}
    for image in given.images:
        name = _OUTPUT_NAMES[image.output]
        data = next(image_data)
        if image.compression != camera_pb2.COMPRESSION_NONE:
            files[name] = bytes(data)
            continue
        dtype, pixel = _LAYOUTS[image.format]
        # The one copy makes it aligned and writable, and frees the rest of the reply.
        arrays[name] = np.frombuffer(data, dtype).reshape(given.height, given.width, *pixel).copy()
    return Shot(
        frame=given.frame,
        time_s=given.time_s,
        width=given.width,
        height=given.height,
        transform=transform.read(given.transform),
        intrinsics=np.array(given.intrinsics).reshape(3, 3),
        distortion=np.array(given.distortion, float),
        lens_model=given.lens_model,
        world_to_optical=np.array(given.world_to_optical).reshape(3, 4),
        depth_along_ray=given.depth_along_ray,
        exposure_ev100=given.exposure_ev100 if given.HasField("exposure_ev100") else None,
        files=files,
        **arrays,
    )


def read_all(shots: Iterable[camera_pb2.Shot], image_data: Iterator[memoryview]) -> dict[str, Shot]:
    """The shots by name. `image_data` has the data of each of their images in turn."""
    return {each.name: _read(each, image_data) for each in shots}

"""Poses in CARLA's frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roadlens import errors
from roadlens.v1 import common_pb2

Vector = tuple[float, float, float]


@runtime_checkable
class Xyz(Protocol):
    """Such as a `carla.Location` or a `carla.Vector3D`."""

    x: float
    y: float
    z: float


class CarlaTransform(Protocol):
    """A `carla.Transform`."""

    location: Any
    rotation: Any


VectorLike = Vector | Xyz
# An (N, 3) array, or one or several points, which may be CARLA's `Location`s.
Points = ArrayLike | VectorLike | Sequence[VectorLike]


def as_vector(given: VectorLike) -> Vector:
    vector: Any = given
    x, y, z = (vector.x, vector.y, vector.z) if hasattr(vector, "z") else vector
    return x, y, z


def as_array(points: Points) -> NDArray[np.float64]:
    with errors.checking("points"):
        given: Any = points
        if isinstance(given, list | tuple) and given and isinstance(given[0], Xyz):
            given = [as_vector(point) for point in given]
        elif not hasattr(given, "__len__") and isinstance(given, Xyz):
            given = as_vector(given)
        return np.asarray(given, np.float64)


def mirror(points: Points) -> NDArray[np.float64]:
    """Takes (..., 3) points or directions to OpenDRIVE's right-handed frame, or back from it."""
    array = as_array(points)
    if array.shape[-1:] != (3,):
        raise errors.invalid(f"points has the shape {array.shape}; expected (..., 3)")
    return array * [1.0, -1.0, 1.0]


@dataclass(slots=True)
class Transform:
    """A pose: x forward, y right and z up in metres, and angles in degrees.

    Roll acts first, then pitch, then yaw. Positive yaw turns right, positive pitch lifts the nose
    and positive roll lowers the right side.
    """

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    pitch: float = 0.0
    yaw: float = 0.0
    roll: float = 0.0

    @property
    def location(self) -> Vector:
        return (self.x, self.y, self.z)

    def matrix(self) -> NDArray[np.float64]:
        """The 4x4 matrix from this frame to its parent's, as CARLA's `get_matrix` gives it."""
        angles = np.radians([self.pitch, self.yaw, self.roll])
        (cp, cy, cr), (sp, sy, sr) = np.cos(angles), np.sin(angles)
        return np.array(
            [
                [cp * cy, cy * sp * sr - sy * cr, -cy * sp * cr - sy * sr, self.x],
                [cp * sy, sy * sp * sr + cy * cr, -sy * sp * cr + cy * sr, self.y],
                [sp, -cp * sr, cp * cr, self.z],
                [0, 0, 0, 1],
            ]
        )

    @classmethod
    def from_opendrive(
        cls,
        x: float = 0.0,
        y: float = 0.0,
        z: float = 0.0,
        heading: float = 0.0,
        pitch: float = 0.0,
        roll: float = 0.0,
    ) -> Self:
        """A pose from the right-handed frame of OpenDRIVE, ISO 8855 and ROS, in radians.

        There y is to the left, positive heading turns left, positive pitch lowers the nose and
        positive roll lowers the right side.
        """
        with errors.checking("the pose"):
            return cls(x, -y, z, -math.degrees(pitch), -math.degrees(heading), math.degrees(roll))

    def to_opendrive(self) -> tuple[float, float, float, float, float, float]:
        """x, y, z, heading, pitch and roll, as `from_opendrive` takes them."""
        heading, pitch, roll = map(math.radians, (-self.yaw, -self.pitch, self.roll))
        return self.x, -self.y, self.z, heading, pitch, roll

    @classmethod
    def from_carla(cls, given: CarlaTransform) -> Self:
        """A copy of a `carla.Transform`. Actors and cameras also take one as it is."""
        at, turn = given.location, given.rotation
        return cls(at.x, at.y, at.z, turn.pitch, turn.yaw, turn.roll)

    @classmethod
    def from_extrinsics(
        cls,
        translation: ArrayLike,
        *,
        wxyz: ArrayLike | None = None,
        xyzw: ArrayLike | None = None,
        inverse: bool = False,
    ) -> Self:
        """A camera's pose from a calibration file.

        The translation, in metres, and the unit quaternion take a point from the camera's optical
        frame (x right, y down, z forward) to its parent's right-handed frame (x forward, y left,
        z up), or with `inverse`, the other way. Name the quaternion's order: nuScenes writes
        `wxyz` and ROS writes `xyzw`.
        """
        if (wxyz is None) == (xyzw is None):
            raise errors.invalid("give the quaternion as either wxyz or xyzw")
        with errors.checking("extrinsics"):
            position = np.asarray(translation, float).reshape(3)
            quaternion = np.asarray(xyzw if wxyz is None else wxyz, float).reshape(4)
        rotation = _rotation(np.roll(quaternion, 1) if wxyz is None else quaternion)
        if inverse:
            rotation, position = rotation.T, -rotation.T @ position
        right, down, forward = mirror(rotation.T)
        x, y, z = mirror(position).tolist()
        level = math.hypot(forward[0], forward[1])
        pitch = math.degrees(math.atan2(forward[2], level))
        if level < 1e-8:  # Straight up or down, where yaw and roll are the same turn.
            return cls(x, y, z, pitch, math.degrees(math.atan2(-right[0], right[1])))
        yaw = math.degrees(math.atan2(forward[1], forward[0]))
        return cls(x, y, z, pitch, yaw, math.degrees(math.atan2(-right[2], -down[2])))


TransformLike = Transform | CarlaTransform


def as_transform(given: TransformLike) -> Transform:
    if isinstance(given, Transform):
        return given
    if not hasattr(given, "rotation"):
        raise TypeError(f"the transform is {given!r}; expected an rl.Transform or CARLA's")
    return Transform.from_carla(given)


def _rotation(wxyz: NDArray[np.float64]) -> NDArray[np.float64]:
    length = float(np.linalg.norm(wxyz))
    if not abs(length - 1) < 0.02:  # Files round their numbers.
        raise errors.invalid(f"the quaternion's length is {length:g}; expected 1")
    w, x, y, z = wxyz / length
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    rotation: NDArray[np.float64] = np.eye(3) + 2 * w * cross + 2 * cross @ cross
    return rotation


def write(given: TransformLike, out: common_pb2.Transform) -> None:
    transform = as_transform(given)
    out.x, out.y, out.z = transform.x, transform.y, transform.z
    out.pitch, out.yaw, out.roll = transform.pitch, transform.yaw, transform.roll


def read(given: common_pb2.Transform) -> Transform:
    return Transform(given.x, given.y, given.z, given.pitch, given.yaw, given.roll)


def read_vector(given: common_pb2.Vector3) -> Vector:
    return (given.x, given.y, given.z)

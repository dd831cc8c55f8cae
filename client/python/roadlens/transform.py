"""Poses in CARLA's frame."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roadlens import errors
from roadlens.v1 import common_pb2

Vector = tuple[float, float, float]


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
        mirror = np.array([1.0, -1.0, 1.0])
        right, down, forward = rotation.T * mirror
        x, y, z = (position * mirror).tolist()
        level = math.hypot(forward[0], forward[1])
        pitch = math.degrees(math.atan2(forward[2], level))
        if level < 1e-8:  # Straight up or down, where yaw and roll are the same turn.
            return cls(x, y, z, pitch, math.degrees(math.atan2(-right[0], right[1])))
        yaw = math.degrees(math.atan2(forward[1], forward[0]))
        return cls(x, y, z, pitch, yaw, math.degrees(math.atan2(-right[2], -down[2])))


def _rotation(wxyz: NDArray[np.float64]) -> NDArray[np.float64]:
    length = float(np.linalg.norm(wxyz))
    if not abs(length - 1) < 0.02:  # Files round their numbers.
        raise errors.invalid(f"the quaternion's length is {length:g}; expected 1")
    w, x, y, z = wxyz / length
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    rotation: NDArray[np.float64] = np.eye(3) + 2 * w * cross + 2 * cross @ cross
    return rotation


def write(transform: Transform, out: common_pb2.Transform) -> None:
    out.x, out.y, out.z = transform.x, transform.y, transform.z
    out.pitch, out.yaw, out.roll = transform.pitch, transform.yaw, transform.roll


def read(given: common_pb2.Transform) -> Transform:
    return Transform(given.x, given.y, given.z, given.pitch, given.yaw, given.roll)


def read_vector(given: common_pb2.Vector3) -> Vector:
    return (given.x, given.y, given.z)

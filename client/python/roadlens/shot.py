"""What a camera saw."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadlens import errors, packed, transform, wire
from roadlens.camera import OUTPUTS
from roadlens.credits import Credit
from roadlens.labels import Box, Label, read_box, read_label
from roadlens.transform import Transform
from roadlens.v1 import camera_pb2

_OUTPUT_NAMES = {value: name for name, value in OUTPUTS.items()}
SKY_M = 1000  # The depth of the sky, and the limit for all else.
OPTICAL_TO_CAMERA = np.array([[0, 0, 1, 0], [1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])

# The type of a format's values, and the shape of one pixel.
_LAYOUTS: dict[int, tuple[str, tuple[int, ...]]] = {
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
    camera_pb2.FORMAT_NORMALS_F32: ("<f4", (3,)),
    camera_pb2.FORMAT_FLOW_F32: ("<f4", (2,)),
    camera_pb2.FORMAT_RAYS_F32: ("<f4", (3,)),
    camera_pb2.FORMAT_MASK8: ("?", ()),
}


@dataclass(frozen=True, slots=True, eq=False)
class Shot:
    """One camera's outputs at one tick. An image that was not asked for is None."""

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
    boxes: list[Box] = field(repr=False)  # By id. Empty unless asked for.
    scenery: dict[int, Label] = field(repr=False)  # The scenery ids in `instance`.
    credits: list[Credit] = field(repr=False)  # What its images owe; see `write_credits`.

    rgb: NDArray[np.uint8] | None = field(default=None, repr=False)
    semantic: NDArray[np.uint8] | None = field(default=None, repr=False)
    depth: NDArray[np.float32] | None = field(default=None, repr=False)
    instance: NDArray[np.uint32] | None = field(default=None, repr=False)
    normals: NDArray[np.float32] | None = field(default=None, repr=False)  # In the optical frame.
    flow: NDArray[np.float32] | None = field(default=None, repr=False)  # Now less a tick ago.
    flow_valid: NDArray[np.bool_] | None = field(default=None, repr=False)  # Comes with `flow`.
    valid: NDArray[np.bool_] | None = field(default=None, repr=False)  # Inside the lens.
    rays: NDArray[np.float32] | None = field(default=None, repr=False)  # Unit, optical frame.

    @property
    def exposure(self) -> tuple[float, float] | None:
        """What to give as the camera's next `previous_exposure`."""
        return None if self.exposure_ev100 is None else (self.exposure_ev100, self.time_s)

    def points(
        self, frame: str = "world", *, rays: NDArray[np.float32] | None = None
    ) -> NDArray[np.float64]:
        """(H, W, 3): where each pixel's surface is, in metres; NaN for the sky and outside a lens.

        `frame` is "world", "camera" (x forward, y right, z up) or "optical" (x right, y down,
        z forward). It needs the output "depth" in metres. Any lens but a pinhole without distortion
        also needs the output "rays", of this shot or as `rays` from an earlier one of its camera.
        """
        if self.depth is None or self.depth.dtype != np.float32:
            raise errors.invalid('the shot has no depth in metres; ask for the output "depth"')
        poses = {"world": self.transform.matrix()[:3], "camera": np.eye(3, 4)}
        frames = {name: pose @ OPTICAL_TO_CAMERA for name, pose in poses.items()}
        matrix = wire.choose(frames | {"optical": np.eye(3, 4)}, frame, "frame")
        directions = self._directions(self.rays if rays is None else rays)
        length = np.where(self.depth < SKY_M, self.depth, np.nan)
        if self.depth_along_ray:
            length /= np.sqrt(np.einsum("ijk,ijk->ij", directions, directions))
        else:
            length /= directions[..., 2]
        points: NDArray[np.float64] = directions.reshape(-1, 3) @ matrix[:, :3].T
        points *= length.reshape(-1, 1)
        points += matrix[:, 3]
        return points.reshape(directions.shape)

    def _directions(self, rays: NDArray[np.float32] | None) -> NDArray[np.floating]:
        shape = (self.height, self.width, 3)
        if rays is not None:
            if np.shape(rays) != shape:
                raise errors.invalid(f"rays has the shape {np.shape(rays)}; expected {shape}")
            return rays
        if self.lens_model != "pinhole" or self.distortion.any():
            raise errors.invalid('the lens bends rays; ask for the output "rays" too')
        (fx, _, cx), (_, fy, cy), _ = self.intrinsics
        directions = np.ones(shape)
        directions[..., 0] = (np.arange(self.width) - cx) / fx
        directions[..., 1] = (np.arange(self.height)[:, None] - cy) / fy
        return directions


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
        arrays[name] = packed.take_array(data, dtype, (given.height, given.width, *pixel))
    return Shot(
        frame=given.frame,
        time_s=given.time_s,
        width=given.width,
        height=given.height,
        transform=transform.read(given.transform),
        intrinsics=np.fromiter(given.intrinsics, float).reshape(3, 3),
        distortion=np.fromiter(given.distortion, float),
        lens_model=given.lens_model,
        world_to_optical=np.fromiter(given.world_to_optical, float).reshape(3, 4),
        depth_along_ray=given.depth_along_ray,
        exposure_ev100=given.exposure_ev100 if given.HasField("exposure_ev100") else None,
        files=files,
        boxes=[read_box(box) for box in given.boxes],
        scenery={label.id: read_label(label) for label in given.scenery},
        credits=[Credit(**wire.to_dict(credit)) for credit in given.credits],
        **arrays,
    )


def read_all(shots: Iterable[camera_pb2.Shot], image_data: Iterator[memoryview]) -> dict[str, Shot]:
    """The shots by name. `image_data` has the data of each of their images in turn."""
    return {each.name: _read(each, image_data) for each in shots}

"""Cameras, and what to ask of them."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from roadlens import errors, wire
from roadlens.transform import Transform, TransformLike
from roadlens.transform import write as write_transform
from roadlens.v1 import camera_pb2

OUTPUTS = wire.short_names(camera_pb2.Output, "OUTPUT_")
_FORMATS = wire.short_names(camera_pb2.Format, "FORMAT_")
_COMPRESSIONS = wire.short_names(camera_pb2.Compression, "COMPRESSION_")
_QUALITIES = wire.short_names(camera_pb2.Quality, "QUALITY_")


class Camera:
    """A camera that looks along its +x, on the actor `attach_to` or else in the world.

    Other keywords are attributes by CARLA's names, such as `image_size_x` and `fov`, or by
    OpenCV's, such as `fx` and `k1`. `quality` is "fast", "standard" or "high".

    `previous_transform` is where it was one tick ago, for flow and motion blur; a parent's own
    motion is always counted. `previous_exposure` is the `Shot.exposure` to adapt from; a stream
    carries that by itself.
    """

    def __init__(
        self,
        transform: TransformLike | None = None,
        *,
        attach_to: int | None = None,
        quality: str = "standard",
        previous_transform: TransformLike | None = None,
        previous_exposure: tuple[float, float] | None = None,
        **attributes: float | str,
    ) -> None:
        self.transform = Transform() if transform is None else transform
        self.attach_to = attach_to
        self.quality = quality
        self.previous_transform = previous_transform
        self.previous_exposure = previous_exposure
        self.attributes = attributes

    @classmethod
    def from_calibration(
        cls,
        transform: TransformLike,
        size: tuple[int, int],
        intrinsics: ArrayLike,
        distortion: ArrayLike = (),
        *,
        fisheye: bool = False,
        **options: Any,
    ) -> Self:
        """A camera from OpenCV's image size, K and distCoeffs, or those of `cv2.fisheye`."""
        with errors.checking("calibration"):
            (fx, skew, cx), (_, fy, cy), _ = np.asarray(intrinsics, float).reshape(3, 3).tolist()
            values = np.asarray(distortion, float).ravel().tolist()
            width, height = size
        names = ("k1 k2 k3 k4" if fisheye else "k1 k2 p1 p2 k3 k4 k5 k6").split()
        if skew:
            raise errors.invalid(f"intrinsics[0][1] is {skew}; expected no skew")
        if any(values[len(names) :]):
            raise errors.invalid(f"distortion is {values}; expected only {', '.join(names)}")
        attributes: dict[str, Any] = dict(zip(names, values, strict=False))
        attributes |= {"image_size_x": width, "image_size_y": height}
        attributes |= {"fx": fx, "fy": fy, "cx": cx, "cy": cy}
        attributes["camera_model"] = "opencv-fisheye" if fisheye else "pinhole"
        return cls(transform, **(attributes | options))

    def __repr__(self) -> str:
        options = {"attach_to": self.attach_to, "quality": self.quality, **self.attributes}
        return f"Camera({self.transform}, {', '.join(f'{k}={v!r}' for k, v in options.items())})"


@dataclass(frozen=True, slots=True)
class Output:
    """An output, such as "semantic", in other than its default encoding."""

    name: str
    format: str | None = None  # Such as "bgra8" or "cityscapes_rgb8".
    _: KW_ONLY
    compression: str | None = None  # "png" or "jpeg". The image is then in `Shot.files`.
    jpeg_quality: int | None = None


Outputs = str | Output | Iterable[str | Output]
# The same for every camera, or each camera's own by its name.
RigOutputs = Outputs | Mapping[str, Outputs]


def _write_camera(camera: Camera, out: camera_pb2.Camera) -> None:
    write_transform(camera.transform, out.transform)
    out.attach_to = camera.attach_to or 0
    out.quality = wire.choose(_QUALITIES, camera.quality, "quality")
    for name, value in camera.attributes.items():
        out.attributes[name] = str(value)
    if camera.previous_transform is not None:
        write_transform(camera.previous_transform, out.previous_transform)
    if camera.previous_exposure is not None:
        out.previous_exposure.ev100, out.previous_exposure.time_s = camera.previous_exposure


def _write_output(output: Output, out: camera_pb2.OutputRequest) -> None:
    out.output = wire.choose(OUTPUTS, output.name, "output")
    if output.format is not None:
        out.encoding.format = wire.choose(_FORMATS, output.format, "format")
    if output.compression is not None:
        out.encoding.compression = wire.choose(_COMPRESSIONS, output.compression, "compression")
    if output.jpeg_quality is not None:
        out.encoding.jpeg_quality = output.jpeg_quality


def _listed(outputs: Outputs) -> list[Output]:
    given = [outputs] if isinstance(outputs, str | Output) else outputs
    listed = [Output(each) if isinstance(each, str) else each for each in given]
    names = {each.name.lower() for each in listed}
    return (
        [*listed, Output("flow_valid")] if "flow" in names and "flow_valid" not in names else listed
    )


def rig_messages(cameras: Mapping[str, Camera], outputs: RigOutputs) -> list[camera_pb2.RigCamera]:
    if not isinstance(cameras, Mapping):
        raise errors.invalid(f"cameras is {cameras!r}; expected a dict of cameras by name")
    with errors.checking("outputs"):
        if isinstance(outputs, Mapping):
            wanted = {name: _listed(each) for name, each in outputs.items()}
        else:
            wanted = dict.fromkeys(cameras, _listed(outputs))
    if wanted.keys() != cameras.keys():
        raise errors.invalid(f"outputs names {list(wanted)}; expected the cameras {list(cameras)}")
    messages = []
    for name, camera in cameras.items():
        with errors.checking(f"camera {name!r}" if name else "camera"):
            message = camera_pb2.RigCamera(name=name)
            _write_camera(camera, message.camera)
            for output in wanted[name]:
                _write_output(output, message.outputs.add())
        messages.append(message)
    return messages

"""Turns shots into what is saved: a sample's record and files, and the calibration."""

import dataclasses
from collections.abc import Mapping

import numpy as np

from roadlens import errors
from roadlens.dataset import images, masks
from roadlens.dataset.files import Json
from roadlens.dataset.rig import Mount, Rig
from roadlens.labels import Box
from roadlens.shot import OPTICAL_TO_CAMERA, Shot

Shots = Mapping[str, Shot]

_LEFT_HANDED = {"x": "forward", "y": "right", "z": "up", "handedness": "left"}
AXES = {
    "units": {"length": "metre", "angle": "degree", "time": "second"},
    "world": _LEFT_HANDED | {"x": "OpenDRIVE's x", "y": "OpenDRIVE's -y"},
    "vehicle": _LEFT_HANDED | {"origin": "the actor's: on the ground for a vehicle"},
    "camera": _LEFT_HANDED,
    "optical": {"x": "right", "y": "down", "z": "forward", "handedness": "right"},
    "transform": "roll, then pitch, then yaw; positive yaw turns right, positive pitch lifts "
    "the nose and positive roll lowers the right side",
    "matrices": "lists of rows; a_to_b times the column (x, y, z, 1) in a gives the point in b",
    "intrinsics": "OpenCV's: pixel (i, j) has its centre at (i, j), from the top left",
    "boxes_2d": "x0, y0, x1, y1; pixel (i, j) spans [i, i + 1) x [j, j + 1)",
    "boxes_3d": "in the optical frame; a corner is center + axes @ (extent * signs)",
}


def calibration(rig: Rig, shots: Shots) -> Json:
    cameras = {}
    for name, mount in rig.mounts.items():
        shot = shots[name]
        to_optical = OPTICAL_TO_CAMERA.T[:3] @ np.linalg.inv(mount.transform.matrix())
        cameras[name] = {
            "width": shot.width,
            "height": shot.height,
            "lens_model": shot.lens_model,
            "intrinsics": shot.intrinsics.tolist(),
            "distortion": shot.distortion.tolist(),
            "depth_along": "ray" if shot.depth_along_ray else "axis",
            "parent": "world" if mount.fixed else "vehicle",
            "transform": dataclasses.asdict(mount.transform),
            "parent_to_optical": to_optical.tolist(),
        }
    return {"axes": AXES, "cameras": cameras}


def _box(box: Box, mask: str) -> Json:
    record = {
        "id": box.id,
        "tag": int(box.tag),
        "visible_box": box.visible_box,
        "visible_pixels": box.visible_pixels,
        "full_box": box.full_box,
        "center": box.center,
        "axes": box.axes.tolist(),
        "extent": box.extent,
        "occlusion": box.occlusion,
        "truncation": box.truncation,
        "fog_transmittance": box.fog_transmittance,
        "mask": mask,
    }
    if box.signal_id:
        record["signal"] = {
            "id": box.signal_id,
            "type": box.signal_type,
            "subtype": box.signal_subtype,
            "state": box.signal_state,
        }
    return record


def _view(mount: Mount, shot: Shot, folder: str, index: int, saved: dict[str, bytes]) -> Json:
    paths = {
        output: f"{folder}/{output}/{index:06d}.{images.suffix(mount, output)}"
        for output in mount.outputs
        if output != "boxes"
    }
    saved.update({path: images.encode(shot, output) for output, path in paths.items()})
    view: Json = {
        "files": paths,
        "bytes": {output: len(saved[path]) for output, path in paths.items()},
        "transform": dataclasses.asdict(shot.transform),
        "world_to_optical": shot.world_to_optical.tolist(),
        "exposure_ev100": shot.exposure_ev100,
    }
    if "boxes" in mount.outputs:
        assert shot.instance is not None
        encoded = masks.encode(shot.instance, [box.id for box in shot.boxes])
        view["boxes"] = [_box(*pair) for pair in zip(shot.boxes, encoded, strict=True)]
    return view


def check(rig: Rig, shots: Shots) -> None:
    """Raises unless these are the shots of `rig.cameras` and `rig.outputs`."""
    if shots.keys() != rig.mounts.keys():
        raise errors.invalid(f"the shots are from {list(shots)}; expected {list(rig.mounts)}")
    for name, wanted in rig.outputs().items():
        shot = shots[name]
        for output in wanted:
            in_file = output.name in shot.files
            if not (in_file if output.compression else getattr(shot, output.name) is not None):
                raise errors.invalid(f"camera {name!r} lacks {output.name}; use rig.outputs()")


def sample(
    rig: Rig, shots: Shots, index: int, vehicle_id: int | None = None
) -> tuple[Json, dict[str, bytes]]:
    """A sample's record, and its files by their paths in the episode."""
    saved: dict[str, bytes] = {}
    views = {}
    to_world = None
    for name, mount in rig.mounts.items():
        shot = shots[name]
        views[name] = _view(mount, shot, rig.folders[name], index, saved)
        if to_world is None and not mount.fixed:
            to_world = (shot.transform.matrix() @ np.linalg.inv(mount.transform.matrix())).tolist()
    record = {"index": index, "frame": shot.frame, "time_s": shot.time_s}
    return record | {
        "vehicle_id": vehicle_id,
        "vehicle_to_world": to_world,
        "cameras": views,
    }, saved

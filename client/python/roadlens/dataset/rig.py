"""The rig file: which cameras there are, and what to save from each."""

import dataclasses
import math
import os
import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from roadlens import errors
from roadlens.camera import Camera, Output
from roadlens.dataset import files
from roadlens.dataset.files import Json
from roadlens.transform import Transform

VERSION = 1
_OUTPUTS = ("rgb", "semantic", "depth", "instance", "normals", "flow", "boxes")
_DEFAULT_OUTPUTS = ["rgb", "semantic", "depth", "instance", "boxes"]
_POSE = ("x", "y", "z", "pitch", "yaw", "roll")
# Above a car's bonnet, so that the car stays out of the picture.
_DEFAULT = {"version": VERSION, "cameras": {"front": {"x": 1.9, "z": 1.7}}}


@dataclass(frozen=True, slots=True)
class Mount:
    """One camera of a rig."""

    transform: Transform  # On the vehicle, or in the world if it is fixed.
    fixed: bool
    quality: str
    outputs: list[str]
    rgb_format: str
    jpeg_quality: int | None
    attributes: dict[str, float | str]

    def requests(self) -> list[Output]:
        """What the server must send for the outputs to be saved."""
        needs = {"depth": "valid", "boxes": "instance", "flow": "flow_valid"}
        names = [*self.outputs, *(needs[name] for name in self.outputs if name in needs)]
        wanted = {name: Output(name) for name in names}
        if "rgb" in wanted and self.rgb_format == "jpeg":
            wanted["rgb"] = Output("rgb", compression="jpeg", jpeg_quality=self.jpeg_quality)
        return list(wanted.values())


@dataclass(frozen=True)
class Rig:
    """Cameras by name, from `read_rig`. The server checks their attributes."""

    mounts: dict[str, Mount]

    @property
    def needs_vehicle(self) -> bool:
        return not all(mount.fixed for mount in self.mounts.values())

    @cached_property
    def folders(self) -> dict[str, str]:
        """Where in an episode each camera's files go."""
        return files.folder_names(list(self.mounts))

    def cameras(self, vehicle_id: int | None, interval_s: float = 0.0) -> dict[str, Camera]:
        """The cameras of a stream, on that actor. They fire together, `interval_s` apart."""
        if self.needs_vehicle and not vehicle_id:
            raise errors.invalid("the rig has cameras that need a vehicle to ride on")
        cameras = {}
        for name, mount in self.mounts.items():
            parent = None if mount.fixed else vehicle_id
            cameras[name] = Camera(mount.transform, attach_to=parent, quality=mount.quality)
            cameras[name].attributes = mount.attributes | {"sensor_tick": interval_s}
        return cameras

    def outputs(self) -> dict[str, list[Output]]:
        """The outputs of that stream."""
        return {name: mount.requests() for name, mount in self.mounts.items()}

    def to_json(self) -> Json:
        return {name: dataclasses.asdict(mount) for name, mount in self.mounts.items()}


def _wrong(key: str, value: object, expected: str) -> ValueError:
    return ValueError(f"{key} is {'missing' if value is None else repr(value)}; {expected}")


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _choice(key: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value.lower() not in choices:
        raise _wrong(key, value, f"expected one of: {', '.join(choices)}")
    return value.lower()


def _table(key: str, value: Any) -> Json:
    if not isinstance(value, dict):
        raise _wrong(key, value, f"expected a table, as [{key}] starts")
    return value


def _read_outputs(given: Any) -> list[str]:
    if not isinstance(given, list):
        raise _wrong("outputs", given, 'expected a list, such as ["rgb", "boxes"]')
    chosen = {_choice("an output", name, _OUTPUTS) for name in given}
    if not chosen - {"boxes"}:
        raise _wrong("outputs", given, "expected at least one image")
    return [name for name in _OUTPUTS if name in chosen]


def _read_attribute(key: str, value: Any) -> float | str:
    if key == "sensor_tick":
        raise ValueError("sensor_tick is set; a rig's cameras fire together, so use --interval")
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str) and not _is_number(value):
        raise _wrong(key, value, "expected a finite number, a string, true or false")
    attribute: float | str = value
    return attribute


def _read_mount(keys: Json) -> Mount:
    pose = {key: keys.pop(key, 0) for key in _POSE}
    for key, value in pose.items():
        if not _is_number(value):
            raise _wrong(key, value, "expected a finite number, without quotes")
    if not isinstance(fixed := keys.pop("fixed", False), bool):
        raise _wrong("fixed", fixed, "expected true or false, without quotes")
    rgb_format = _choice("rgb_format", keys.pop("rgb_format", "png"), ("png", "jpeg"))
    jpeg_quality = keys.pop("jpeg_quality", 90)
    if type(jpeg_quality) is not int or not 1 <= jpeg_quality <= 100:
        raise _wrong("jpeg_quality", jpeg_quality, "expected a whole number from 1 to 100")
    return Mount(
        transform=Transform(*map(float, pose.values())),
        fixed=fixed,
        quality=_choice("quality", keys.pop("quality", "standard"), ("fast", "standard", "high")),
        outputs=_read_outputs(keys.pop("outputs", _DEFAULT_OUTPUTS)),
        rgb_format=rgb_format,
        jpeg_quality=jpeg_quality if rgb_format == "jpeg" else None,
        attributes={key: _read_attribute(key, keys[key]) for key in sorted(keys)},
    )


def _read(document: Json) -> Rig:
    version = document.get("version")
    if type(version) is not int or version != VERSION:
        raise _wrong("version", version, f"this release reads files with `version = {VERSION}`")
    for key in document:
        if key not in ("version", "defaults", "cameras"):
            raise ValueError(f"{key!r} is unknown; expected version, [defaults] or [cameras.NAME]")
    defaults = _table("defaults", document.get("defaults", {}))
    cameras = document.get("cameras")
    if not cameras or not isinstance(cameras, dict):
        raise ValueError("it has no named camera; expected a table such as [cameras.front]")
    mounts = {}
    for name, given in cameras.items():
        keys = defaults | _table(f"cameras.{name}", given)
        try:
            mounts[name] = _read_mount(keys)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"camera {name!r}: {error}") from error
    return Rig(mounts)


def read_rig(path: str | os.PathLike[str] | None = None) -> Rig:
    """Reads a rig file. Without one, the rig is a forward camera of 800x600."""
    if path is None:
        return _read(_DEFAULT)
    with errors.blaming("read", Path(path)):
        data = Path(path).read_bytes()
    try:
        return _read(tomllib.loads(data.decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise errors.invalid(f"{os.fspath(path)} is not UTF-8 text; save it as that") from error
    except tomllib.TOMLDecodeError as error:
        raise errors.invalid(f"{os.fspath(path)} is not TOML: {error}") from error
    except ValueError as error:
        raise errors.invalid(f"{os.fspath(path)}: {error}") from error

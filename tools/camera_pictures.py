"""Writes the manual's picture of every output and lens, on a street of the demo town."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

import roadlens as rl
from roadlens.transform import TransformLike, as_transform
from tools import weather_pictures

_WIDTH, _HEIGHT = 360, 270
_COLUMNS = 4
_CAPTION_HEIGHT = 18

_LENSES: dict[str, dict[str, Any]] = {
    "pinhole, k1 = -0.3, k2 = 0.08": {"fx": 200, "k1": -0.3, "k2": 0.08},
    "lens_circle_multiplier = 4": {"lens_circle_multiplier": 4},
    "opencv-fisheye": {"camera_model": "opencv-fisheye", "fx": 115, "k1": 0.04, "cx": 170},
    "perspective, 120": {"camera_model": "perspective", "fov": 120},
    "stereographic, 190": {"camera_model": "stereographic", "fov": 190},
    "equidistant, 190": {"camera_model": "equidistant", "fov": 190},
    "equisolid, 190": {"camera_model": "equisolid", "fov": 190},
    "orthographic, 180": {"camera_model": "orthographic", "fov": 180},
    "kannala-brandt, 190, masked and faded": {
        "camera_model": "kannala-brandt",
        "fov": 190,
        "fov_mask": True,
        "fov_fade_size": 15,
    },
    "equirectangular": {"equirectangular": True, "longitude_offset": -90},
}


def _image(values: NDArray[Any] | None) -> Image.Image:
    """From bytes, or from values between 0 and 1."""
    assert values is not None
    if values.dtype != np.uint8:
        values = np.round(255 * np.clip(values, 0.0, 1.0)).astype(np.uint8)
    return Image.fromarray(values).convert("RGB")


def _with_boxes(shot: rl.Shot) -> Image.Image:
    image = _image(shot.rgb)
    draw = ImageDraw.Draw(image)
    for box in shot.boxes:
        x0, y0, x1, y1 = box.visible_box
        draw.rectangle(box.full_box, outline="cyan")
        draw.rectangle((x0, y0, x1 - 1, y1 - 1), outline="red" if box.occlusion > 0.3 else "yellow")
    return image


def _flow_colors(flow: NDArray[np.float32]) -> Image.Image:
    hue = np.arctan2(flow[..., 1], flow[..., 0]) / (2 * np.pi) % 1
    saturation = np.sqrt(np.linalg.norm(flow, axis=-1) / 20)
    channels = _image(np.dstack([hue, saturation, np.ones_like(hue)])).split()
    return Image.merge("HSV", channels).convert("RGB")


def _outputs(world: rl.World, camera: rl.Camera) -> Iterator[tuple[str, Image.Image]]:
    semantic, depth = rl.Output("semantic", "cityscapes_rgb8"), rl.Output("depth", "log_depth8")
    shot = world.render(camera, ["rgb", semantic, depth, "instance", "boxes", "normals", "flow"])
    assert shot.instance is not None
    assert shot.normals is not None
    assert shot.flow is not None
    palette = np.random.default_rng(1).integers(40, 255, (251, 3), np.uint8)
    palette[0] = 0
    yield "rgb", _image(shot.rgb)
    yield "semantic", _image(shot.semantic)
    yield "depth", _image(shot.depth)
    yield "instance", _image(palette[shot.instance % len(palette)])
    yield "boxes: full in cyan; visible in yellow, or red if occluded", _with_boxes(shot)
    yield "normals", _image(0.5 - shot.normals / 2)
    yield "flow: hue is direction", _flow_colors(shot.flow)
    yield "flow_valid", _image(shot.flow_valid)


def _behind(given: TransformLike, metres: float) -> rl.Transform:
    pose = as_transform(given)
    yaw = math.radians(pose.yaw)
    return dataclasses.replace(
        pose, x=pose.x - metres * math.cos(yaw), y=pose.y - metres * math.sin(yaw)
    )


def _panels(client: rl.Client) -> Iterator[tuple[str, Image.Image]]:
    town = client.load_map(rl.DEMO_TOWN)
    start = town.certified_waypoints(town.spawn_points[weather_pictures.SPAWN_POINT].location)
    actors = weather_pictures.street_actors(town, start)
    lane = _behind(start.transform(), -3)
    pose = dataclasses.replace(lane, z=lane.z + 1.7)
    weather = rl.Weather("ClearNoon", sun_azimuth_angle=(pose.yaw + 162) % 360)
    size: dict[str, Any] = {"image_size_x": _WIDTH, "image_size_y": _HEIGHT}
    with client.create_world(town, seed=1) as world:
        before = [dataclasses.replace(a, transform=_behind(a.transform, 0.6)) for a in actors]
        world.update(frame=1, time_s=0.1, actors=before, weather=weather)
        world.update(frame=2, time_s=0.2, actors=actors)
        moving = rl.Camera(pose, previous_transform=_behind(pose, 0.3), fov=70, **size)
        yield from _outputs(world, moving)
        for name, attributes in _LENSES.items():
            camera = rl.Camera(pose, **size, **attributes)
            yield name, _image(world.render_rgb(camera))
        fisheye = rl.Camera(pose, camera_model="equisolid", fov=300, fov_mask=True, **size)
        shot = world.render(fisheye, [rl.Output("semantic", "cityscapes_rgb8"), "valid"])
        yield "semantic: equisolid, 300, masked", _image(shot.semantic)
        yield "valid: the same lens", _image(shot.valid)


def main() -> None:
    with rl.launch() as client:
        panels = list(_panels(client))
    row_height = _HEIGHT + _CAPTION_HEIGHT
    rows = math.ceil(len(panels) / _COLUMNS)
    sheet = Image.new("RGB", (_COLUMNS * _WIDTH, rows * row_height), "white")
    for index, (caption, image) in enumerate(panels):
        x, y = index % _COLUMNS * _WIDTH, index // _COLUMNS * row_height
        sheet.paste(image, (x, y + _CAPTION_HEIGHT))
        ImageDraw.Draw(sheet).text((x + 4, y + 2), caption, fill="black", font_size=13)
    path = weather_pictures.PICTURES / "outputs-and-lenses.jpg"
    path.parent.mkdir(exist_ok=True)
    sheet.save(path, quality=80, optimize=True)
    print(path.relative_to(weather_pictures.ROOT))


if __name__ == "__main__":
    main()

"""Saves a view of a map's town, or a sheet of it in several weathers, and a picture from above
that numbers the spawn points.

examples:
  roadlens render demo
  roadlens render Town03.xodr --spawn 12 --weather ClearNoon,WetSunset,ClearNight
  roadlens render Town03.xodr --pose 40 -3.5 12 -20 90 0 --size 1920x1080 --only view
"""

import argparse
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from roadlens import credits, errors
from roadlens.camera import Camera
from roadlens.cli import overhead, overhead_marks, pictures, server, shared, values
from roadlens.road_map import Map
from roadlens.transform import Transform
from roadlens.world import World

_EYE_HEIGHT_M = 1.7
# CARLA's presets, in the order of a sheet with seven to a row.
ALL_WEATHERS = [
    *(f"{sky}Noon" for sky in ("Clear", "Cloudy", "Wet", "WetCloudy", "SoftRain")),
    *("MidRainyNoon", "HardRainNoon"),
    *(f"{sky}Sunset" for sky in ("Clear", "Cloudy", "Wet", "WetCloudy", "SoftRain")),
    *("MidRainSunset", "HardRainSunset"),
    *(f"{sky}Night" for sky in ("Clear", "Cloudy", "Wet", "WetCloudy", "SoftRain")),
    *("MidRainyNight", "HardRainNight", "DustStorm"),
]


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)[xX](\d+)", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 1280x720")
    return int(match[1]), int(match[2])


def _weathers(text: str) -> list[str]:
    return ALL_WEATHERS if text == "all" else list(dict.fromkeys(values.listed(text)))


def describe(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("map", type=values.map_path, metavar="MAP", help=values.MAP_HELP)
    option("--out", type=Path, default="out", metavar="DIR", help="to write to (%(default)s)")
    option("--only", choices=["view", "overhead"], help="write one picture of the two")
    place = parser.add_mutually_exclusive_group().add_argument
    place("--spawn", type=values.whole, metavar="N", help="look from above this spawn point (0)")
    place(
        "--pose",
        type=values.number,
        nargs=6,
        metavar=("X", "Y", "Z", "PITCH", "YAW", "ROLL"),
        help="the camera's own pose, in CARLA's frame, in metres and degrees",
    )
    option(
        "--weather",
        type=_weathers,
        default="ClearNoon",
        metavar="NAMES",
        help="one of CARLA's presets (%(default)s); several with commas, or all, make a sheet",
    )
    option("--size", type=_size, metavar="WxH", help="of a view (1280x720; 640x360 in a sheet)")
    option("--fov", type=values.number, default=90, help="horizontal degrees (%(default)s)")
    option("--quality", choices=["fast", "standard", "high"], default="high", help="(%(default)s)")
    option(
        "--span",
        type=values.positive,
        metavar="METRES",
        help="from above, show a square this wide around the camera (the whole map)",
    )
    shared.add_town_options(parser)
    server.add_options(parser)


def _eye(town: Map, given: argparse.Namespace) -> Transform:
    if given.pose is not None:
        return Transform(*given.pose)
    count = len(town.spawn_points)
    if given.spawn is not None and given.spawn >= count:
        known = f"has 0 to {count - 1}" if count else "has none, so give --pose"
        raise errors.invalid(f"there is no spawn point {given.spawn}; the map {known}")
    foot = town.spawn_points[given.spawn or 0] if count else pictures.middle_lane(town)
    return Transform(foot.x, foot.y, foot.z + _EYE_HEIGHT_M, foot.pitch, foot.yaw, foot.roll)


def _views(
    world: World, town: Map, camera: Camera, weathers: Sequence[str], out: Path
) -> Image.Image:
    lights = {signal.id: "red" for signal in town.signals if signal.is_light}
    views = []
    with shared.progress("Rendering", len(weathers), "views", shown=len(weathers) > 1) as progress:
        for weather in weathers:
            world.update(0, 0, weather=weather, signals=lights, reset=True)
            shot = world.render(camera, "rgb")
            credits.write_credits(out, shot.credits)
            views.append(Image.fromarray(np.asarray(shot.rgb)))
            progress.update()
    if len(views) == 1:
        return views[0]
    for view, weather in zip(views, weathers, strict=True):
        pictures.caption(view, weather)
    columns = 7 if weathers == ALL_WEATHERS else math.ceil(math.sqrt(len(views)))
    return pictures.sheet(views, len(views) if len(views) <= 3 else columns)


def run(given: argparse.Namespace) -> int:
    single = len(given.weather) == 1
    width, height = given.size or ((1280, 720) if single else (640, 360))
    with server.open_client(given) as client:
        town = client.load_map(given.map)
        eye = _eye(town, given)
        camera = Camera(
            eye, image_size_x=width, image_size_y=height, fov=given.fov, quality=given.quality
        )
        with client.create_world(town, **shared.town_settings(given)) as world:
            # Bad options are refused here, before anything is drawn or written.
            for weather in given.weather:
                world.update(0, 0, weather=weather, reset=True)
            world.render(camera, "valid")
            given.out.mkdir(parents=True, exist_ok=True)
            if given.only != "overhead":
                path = given.out / f"{given.map.stem}_{'view' if single else 'weathers'}.png"
                pictures.save(_views(world, town, camera, given.weather, given.out), path)
            if given.only != "view":
                plan = overhead.make_plan(town, eye, given.span)
                image = overhead.photograph(world, plan, given.out)
                overhead_marks.mark(image, plan, town, eye)
                pictures.save(image, given.out / f"{given.map.stem}_overhead.png")
    return 0

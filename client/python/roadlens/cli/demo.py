"""Drives through a town in traffic, and saves a sheet of what a camera saw.

examples:
  roadlens demo
  roadlens demo Town03.xodr --weather WetSunset
"""

import argparse
import math
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from roadlens import credits, programs
from roadlens.camera import Camera, Output
from roadlens.cli import pictures, server, shared, values
from roadlens.client import Client
from roadlens.road_map import Map
from roadlens.transform import Transform
from roadlens.world import World

_OUTPUTS = ("rgb", "semantic", "depth")
_VIEWS = 4
_TAKES = 4  # Frames saved for each view, of which the one with the most traffic is kept.
# The CityScapes colours of people, riders, cars, trucks and buses.
_TRAFFIC = {(220, 20, 60), (255, 0, 0), (0, 0, 142), (0, 0, 70), (0, 60, 100)}


def _drive(client: Client, flags: Sequence[str], ticks: int) -> None:
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        with programs.start("roadlens-drive", flags, own_session=False, stderr=log) as drive:
            assert drive.stdout is not None
            with client._serving(drive), shared.progress("Driving", ticks, "ticks") as progress:
                for line in drive.stdout:
                    progress.update(line.startswith("tick "))
        if drive.returncode != 0:
            raise programs.drive_failure(log)


def _look_around(world: World, town: Map, saved: Path) -> None:
    """Saves fixed views of the lane nearest to the map's middle, named as a drive's would be."""
    aim = pictures.middle_lane(town)
    formats = (None, "cityscapes_rgb8", "log_depth8")
    outputs = [Output(*each, compression="png") for each in zip(_OUTPUTS, formats, strict=True)]
    for view in range(_VIEWS):
        pose = Transform(aim.x, aim.y, aim.z + 2, pitch=-10, yaw=aim.yaw + view * 360 / _VIEWS)
        shot = world.render(Camera(pose), outputs)
        credits.write_credits(saved, shot.credits)
        for name, data in shot.files.items():
            (saved / f"{view}_{name}.png").write_bytes(data)


def _traffic_pixels(views: Sequence[Path]) -> int:
    with Image.open(views[_OUTPUTS.index("semantic")]) as image:
        return sum(count for count, colour in image.getcolors() or () if colour in _TRAFFIC)


def _choose_rows(saved: Path) -> list[Sequence[Path]]:
    columns = [sorted(saved.glob(f"*_{name}.png")) for name in _OUTPUTS]
    rows = list(zip(*columns, strict=True))
    takes = math.ceil(len(rows) / _VIEWS)
    return [max(rows[i : i + takes], key=_traffic_pixels) for i in range(0, len(rows), takes)]


def _save(saved: Path, out: Path, stem: str) -> None:
    """Keeps a few of the views in `saved`, each by itself and on a sheet, and their credits."""
    rows = _choose_rows(saved)
    if (owed := saved / credits.FILE_NAME).exists():
        credits.write_credits(out, owed.read_text("utf-8").rstrip("\n").split("\n"))
    for view, row in enumerate(rows, 1):
        for name, path in zip(_OUTPUTS, row, strict=True):
            shutil.copyfile(path, out / f"{stem}_{view}_{name}.png")
    views = [Image.open(path).convert("RGB") for row in rows for path in row]
    pictures.save(pictures.sheet(views, len(_OUTPUTS)), out / f"{stem}.png")


def describe(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("map", nargs="?", type=values.map_path, default="demo", help=values.MAP_HELP)
    option("--out", type=Path, default=Path("out"), help="the folder to write to (%(default)s)")
    option("--weather", default="ClearNoon", help="one of CARLA's presets (%(default)s)")
    option("--ticks", type=values.positive, default=1200, help="the drive's length (%(default)s)")
    shared.add_town_options(parser)
    server.add_options(parser)


def run(given: argparse.Namespace) -> int:
    settings = shared.town_settings(given)
    with server.open_client(given) as client, tempfile.TemporaryDirectory() as saved:
        town = client.load_map(given.map)
        with client.create_world(town, **settings) as world:
            # This gives bad weather a one-line error, and the drive finds its town built.
            world.update(0, 0, weather=given.weather)
            given.out.mkdir(parents=True, exist_ok=True)
            flags = {
                "server": client.address,
                **server.credentials(given),
                "map": given.map,
                "out": saved,
                "ticks": given.ticks,
                "save_every": math.ceil(given.ticks / (_VIEWS * _TAKES)),
                "weather": given.weather,
                "seed": given.seed,
                "package": given.package,
                "parked": settings["parked_vehicle_density"],
            }
            if town.spawn_points:
                _drive(client, programs.flags(flags), given.ticks)
            else:
                print("The map has no driving lane, so the camera stands still.")
                _look_around(world, town, Path(saved))
        _save(Path(saved), given.out, given.map.stem)
    return 0

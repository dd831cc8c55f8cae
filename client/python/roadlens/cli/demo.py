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

import grpc
import numpy as np
from PIL import Image

from roadlens import credits, errors, programs
from roadlens.camera import Camera, Output
from roadlens.cli import shared
from roadlens.client import Client
from roadlens.road_map import Map
from roadlens.transform import Transform
from roadlens.world import World

_OUTPUTS = ("rgb", "semantic", "depth")
_VIEWS = 4
_TAKES = 4  # Frames saved for each view, of which the one with the most traffic is kept.
# The CityScapes colours of people, cars, trucks and buses.
_TRAFFIC = {(220, 20, 60), (255, 0, 0), (0, 0, 142), (0, 0, 70), (0, 60, 100)}
_GUTTER_PX = 4
_PARKED = 0.35


def _drive(flags: Sequence[str], ticks: int) -> None:
    with programs.start("roadlens-drive", flags, own_session=False) as drive:
        assert drive.stdout is not None
        with shared.progress("Driving", ticks, "ticks") as progress:
            for line in drive.stdout:
                progress.update(line.startswith("tick "))
    if drive.returncode != 0:
        raise errors.Error(grpc.StatusCode.ABORTED, "roadlens-drive failed; see its message above")


def _look_around(world: World, town: Map, saved: Path) -> None:
    """Saves fixed views of the lane nearest to the map's middle, named as a drive's would be."""
    middle = np.mean(town.bounds, axis=0)
    lane = town.certified_waypoints(middle, ["any", "none"], check=False)
    aim = lane.transform() if lane["found"][0] else Transform(*middle)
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


def _make_sheet(rows: Sequence[Sequence[Path]]) -> Image.Image:
    with Image.open(rows[0][0]) as first:
        across, down = first.width + _GUTTER_PX, first.height + _GUTTER_PX
    size = (len(rows[0]) * across - _GUTTER_PX, len(rows) * down - _GUTTER_PX)
    sheet = Image.new("RGB", size, "white")
    for y, row in enumerate(rows):
        for x, path in enumerate(row):
            with Image.open(path) as image:
                sheet.paste(image, (x * across, y * down))
    return sheet


def _record(
    client: Client,
    opendrive: Path,
    out: Path,
    *,
    ticks: int,
    seed: int,
    weather: str,
    package: str = "",
) -> Path:
    """Writes a few views of the drive to `out`, with any credits, and returns their sheet."""
    town = client.load_map(opendrive)
    world = client.create_world(town, seed=seed, parked_vehicle_density=_PARKED, package=package)
    print(
        f"{opendrive.name}: {len(town.junctions)} junctions, {len(town.signals)} signals, "
        f"{len(town.repairs)} repairs",
        flush=True,
    )
    sheet_path = out / f"{opendrive.stem}.png"
    try:
        with world, tempfile.TemporaryDirectory() as saved:
            # This gives bad weather a one-line error, and the drive finds its town built.
            world.update(0, 0, weather=weather)
            out.mkdir(parents=True, exist_ok=True)
            flags = {
                "server": client.address,
                "map": opendrive,
                "out": saved,
                "ticks": ticks,
                "parked": _PARKED,
            }
            flags |= {
                "save_every": math.ceil(ticks / (_VIEWS * _TAKES)),
                "seed": seed,
                "weather": weather,
                "package": package,
            }
            if town.spawn_points:
                _drive([f"--{name}={value}" for name, value in flags.items()], ticks)
            else:
                print("The map has no driving lane, so the camera stands still.")
                _look_around(world, town, Path(saved))
            rows = _choose_rows(Path(saved))
            if (owed := Path(saved) / credits.FILE_NAME).exists():
                credits.write_credits(out, owed.read_text("utf-8").rstrip("\n").split("\n"))
            _make_sheet(rows).save(sheet_path, compress_level=3)
            for view, row in enumerate(rows, 1):
                for name, path in zip(_OUTPUTS, row, strict=True):
                    shutil.copyfile(path, out / f"{opendrive.stem}_{view}_{name}.png")
    except OSError as error:
        raise errors.from_os(error, f"write to {str(out)!r}") from error
    return sheet_path


def describe(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("map", nargs="?", type=shared.map_path, default="demo", help=shared.MAP_HELP)
    option("--out", type=Path, default=Path("out"), help="the folder to write to (%(default)s)")
    option("--weather", default="ClearNoon", help="one of CARLA's presets (%(default)s)")
    option("--ticks", type=shared.positive, default=1200, help="the drive's length (%(default)s)")
    option("--seed", type=shared.whole, default=1, help="decides town and traffic (%(default)s)")
    option("--package", default="", metavar="TOWN", help="a town package of the server's manifest")
    shared.add_server_options(parser)


def run(given: argparse.Namespace) -> int:
    with shared.open_client(given) as client:
        sheet = _record(
            client,
            given.map,
            given.out,
            ticks=given.ticks,
            seed=given.seed,
            weather=given.weather,
            package=given.package,
        )
    print(f"Wrote {sheet}")
    return 0

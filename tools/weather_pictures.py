"""Photographs one street of the demo town in several weathers.

Writes the manual's pictures or, with --references, the images that guard the look.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import numpy.typing as npt
from PIL import Image

import roadlens as rl

ROOT = Path(__file__).resolve().parent.parent
PICTURES = ROOT / "docs" / "images"
REFERENCES = ROOT / "tests" / "e2e" / "references"
REFERENCE_WIDTH = 320

# Each is a preset, its overrides, and the sun's azimuth less the camera's yaw.
_WEATHERS: dict[str, tuple[str, dict[str, float], float]] = {
    "clear-noon": ("ClearNoon", {}, 162),
    "wet-sunset": ("WetSunset", {"sun_altitude_angle": 9}, -9),
    "rain": ("HardRainNoon", {}, 0),
    "fog": ("ClearSunset", {"fog_density": 45, "sun_altitude_angle": 24}, 20),
    "night": ("WetNight", {}, 0),
}
SPAWN_POINT = 0
# A blueprint, metres ahead, and lanes to the left of the camera's.
_VEHICLES = (
    ("vehicle.tesla.model3", 11, 0, (150, 20, 24)),
    ("vehicle.nissan.patrol", 9, 1, (225, 225, 220)),
    ("vehicle.audi.a2", 22, 1, (30, 70, 140)),
    ("vehicle.mercedes.sprinter", 26, 0, (230, 230, 230)),
    ("vehicle.yamaha.yzf", 16, 1, (20, 20, 20)),
)
_WALKERS_AHEAD_M = (8, 14, 15, 27)


def street_actors(town: rl.Map, start: rl.Waypoints) -> list[rl.Actor]:
    actors: list[rl.Actor] = []
    for blueprint, ahead_m, lanes_left, color in _VEHICLES:
        place = town.step_waypoints(start, "next", ahead_m).select(0)
        for _ in range(lanes_left):
            place = town.step_waypoints(place, "left").select(0)
        actors.append(
            rl.Actor(
                id=len(actors) + 1, blueprint=blueprint, transform=place.transform(), color=color
            )
        )
    for ahead_m in _WALKERS_AHEAD_M:
        beside = town.step_waypoints(start, "next", ahead_m).select(0).transform()
        sidewalk = town.certified_waypoints(beside.location, lane_type="sidewalk").transform()
        actors.append(
            rl.Actor(
                id=len(actors) + 1,
                actor_class="walker",
                transform=sidewalk,
                velocity=(1.4, 0, 0),
                on_ground=True,
            )
        )
    return actors


def photographs(client: rl.Client, width: int) -> Iterator[tuple[str, npt.NDArray[np.uint8]]]:
    """Yields each weather's name and its picture, at 16:9."""
    town = client.load_map(rl.DEMO_TOWN)
    start = town.certified_waypoints(town.spawn_points[SPAWN_POINT].location)
    actors = street_actors(town, start)
    at = start.transform()
    camera = rl.Camera(
        rl.Transform(x=at.x, y=at.y, z=at.z + 1.6, yaw=at.yaw, pitch=2),
        image_size_x=width,
        image_size_y=width * 9 // 16,
        fov=80,
    )
    signals = {signal.id: "green" for signal in town.signals if signal.is_light}
    for name, (preset, overrides, sun_yaw) in _WEATHERS.items():
        weather = rl.Weather(preset, sun_azimuth_angle=(at.yaw + sun_yaw) % 360, **overrides)
        with client.create_world(town, seed=1) as world:
            # The second tick puts the walkers in mid-stride.
            for frame in (1, 2):
                world.update(
                    frame=frame, time_s=0.3 * frame, actors=actors, weather=weather, signals=signals
                )
            yield name, world.render_rgb(camera)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--references", action="store_true", help="accept today's look in tests")
    references = parser.parse_args().references
    folder, width, suffix = (
        (REFERENCES, REFERENCE_WIDTH, "png") if references else (PICTURES, 1280, "jpg")
    )
    folder.mkdir(exist_ok=True)
    with rl.launch() as client:
        for name, rgb in photographs(client, width):
            path = folder / f"{name}.{suffix}"
            Image.fromarray(rgb).save(path, quality=86, optimize=True)
            print(path.relative_to(ROOT))


if __name__ == "__main__":
    main()

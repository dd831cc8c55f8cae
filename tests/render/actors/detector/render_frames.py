"""Renders street scenes and their boxes, for detect.py and score.py. See docs/actors.md."""

import argparse
import json
import math
from pathlib import Path

import numpy as np
from PIL import Image

import roadlens as rl

MAPS = Path("../shared/data/maps")
# Maps and seeds. Models are tuned on the first set only, so that the second stays a fair test.
SETS = {
    "tuning": [
        (rl.DEMO_TOWN, 1),
        (MAPS / "carla/Town10HD.xodr", 2),
        (MAPS / "carla/Town01.xodr", 6101),
        (MAPS / "carla/Town02.xodr", 6102),
        (MAPS / "carla/Town04.xodr", 6103),
    ],
    "scoring": [
        (MAPS / "carla/Town03.xodr", 7201),
        (MAPS / "esmini/multi_intersections.xodr", 7202),
        (MAPS / "esmini/fabriksgatan_traffic_lights.xodr", 7203),
    ],
}
DAY_WEATHER = ["ClearNoon", "CloudyNoon", "WetNoon", "ClearSunset"]
NIGHT_WEATHER = ["ClearNight"]
FOV_DEG = 60
VEHICLES_PER_FRAME = 6
WALKERS_PER_FRAME = 5
# Each blueprint's length in metres, and its weight in the traffic.
TRAFFIC = {
    "vehicle.lincoln.mkz_2020": (4.9, 3),
    "vehicle.tesla.model3": (4.8, 3),
    "vehicle.audi.a2": (3.7, 3),
    "vehicle.seat.leon": (4.2, 3),
    "vehicle.nissan.patrol": (4.6, 2),
    "vehicle.audi.etron": (4.9, 2),
    "vehicle.mercedes.sprinter": (5.9, 1.5),
    "vehicle.carlamotors.european_hgv": (7.9, 1),
    "vehicle.mitsubishi.fusorosa": (10.3, 0.7),
    "vehicle.yamaha.yzf": (2.2, 1),
    "vehicle.diamondback.century": (1.7, 1),
}
CLASSES = {
    rl.Tag.CAR: "vehicle",
    rl.Tag.TRUCK: "vehicle",
    rl.Tag.BUS: "vehicle",
    rl.Tag.MOTORCYCLE: "vehicle",
    rl.Tag.BICYCLE: "vehicle",
    rl.Tag.PEDESTRIAN: "person",
    rl.Tag.RIDER: "person",
    rl.Tag.TRAFFIC_LIGHT: "traffic light",
}


def seen_from(eye, thing):
    """How far ahead of `eye` something is, and how far to its right."""
    yaw = math.radians(eye.yaw)
    dx, dy = thing.x - eye.x, thing.y - eye.y
    return dx * math.cos(yaw) + dy * math.sin(yaw), dy * math.cos(yaw) - dx * math.sin(yaw)


def in_view(eye, thing, near_m, far_m):
    ahead, right = seen_from(eye, thing)
    return near_m < ahead < far_m and abs(right) < ahead * math.tan(math.radians(FOV_DEG / 2))


def lane_poses(town, middle, radius_m, lane_type, rng):
    """The lane centres nearest to random points around `middle`."""
    points = [middle.x, middle.y, middle.z] + rng.uniform(-1, 1, (400, 3)) * [radius_m, radius_m, 0]
    hits = town.certified_waypoints(points, lane_type)
    return [hits.transform(row) for row in np.flatnonzero(hits["found"])]


def choose_eye(town, rng):
    """A place on a lane from which a traffic light shows its face, if the map has any."""
    lights = [signal.transform for signal in town.signals if signal.is_light]
    if not lights:
        return town.spawn_points[rng.integers(len(town.spawn_points))]
    for _ in range(200):
        light = lights[rng.integers(len(lights))]
        for eye in lane_poses(town, light, 22, "driving", rng):
            if in_view(eye, light, 10, 21) and math.cos(math.radians(eye.yaw - light.yaw)) < -0.9:
                return eye
    raise SystemExit("no lane of this map looks at a traffic light")


def place_actors(town, eye, rng):
    taken = [(eye, 5.0)]  # Poses and lengths.
    actors = []

    def add(blueprint, pose, length_m, **options):
        for other, other_m in taken:
            ahead, right = seen_from(other, pose)
            turn = abs(math.sin(math.radians(pose.yaw - other.yaw)))
            if (
                abs(ahead) < (length_m + other_m) / 2 + 1
                and abs(right) < (min(length_m, 2.8) + min(other_m, 2.8) + turn * length_m) / 2
            ):
                return
        taken.append((pose, length_m))
        actor_id = int(rng.integers(1, 2**31))
        actors.append(rl.Actor(actor_id, blueprint, pose, on_ground=True, **options))

    weights = np.array([weight for _, weight in TRAFFIC.values()])
    for pose in lane_poses(town, eye, 45, "driving", rng):
        if in_view(eye, pose, 12, 45) and len(actors) < VEHICLES_PER_FRAME:
            blueprint = str(rng.choice(list(TRAFFIC), p=weights / weights.sum()))
            add(blueprint, pose, TRAFFIC[blueprint][0])
    wanted = len(actors) + WALKERS_PER_FRAME
    for pose in lane_poses(town, eye, 35, "sidewalk", rng):
        if in_view(eye, pose, 5, 35) and len(actors) < wanted:
            yaw = pose.yaw + rng.choice([0, 180, 0, 180, 90, 270]) + rng.normal(0, 10)
            dx, dy = rng.uniform(-0.5, 0.5, 2)
            speed = rng.choice([0, 1.1, 1.4, 1.7])
            add(
                f"walker.pedestrian.{rng.integers(1, 50):04}",
                rl.Transform(x=pose.x + dx, y=pose.y + dy, z=pose.z, yaw=yaw),
                0.6,
                velocity=(
                    speed * math.cos(math.radians(yaw)),
                    speed * math.sin(math.radians(yaw)),
                    0,
                ),
            )
    return actors


def shoot(town, world, weather, rng):
    eye = choose_eye(town, rng)
    actors = place_actors(town, eye, rng)
    states = ["red", "red", "green", "green", "yellow"]
    signals = {each.id: str(rng.choice(states)) for each in town.signals if each.is_light}
    sky = rl.Weather(weather, sun_azimuth_angle=rng.uniform(0, 360))
    world.update(1, 0, actors, sky, signals, reset=True)
    world.update(2, rng.uniform(1, 2), actors)  # Gets the walkers into their stride.
    mount = rl.Transform(x=eye.x, y=eye.y, z=eye.z + 1.7, pitch=eye.pitch, yaw=eye.yaw)
    return world.render(rl.Camera(mount, fov=FOV_DEG), ["rgb", "boxes"])


def truth_of(shot):
    return [
        {
            "class": CLASSES[box.tag],
            "tag": rl.Tag(box.tag).name,
            "box": list(box.visible_box),
            "visible": (1 - box.occlusion) * (1 - box.truncation),
        }
        for box in shot.boxes
        if box.tag in CLASSES
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", choices=SETS, default="scoring")
    parser.add_argument("--night", action="store_true")
    parser.add_argument("--frames", type=int, default=32, help="for each map")
    args = parser.parse_args()

    args.folder.mkdir(parents=True)  # Refuses a folder that may hold older detections.
    weathers = NIGHT_WEATHER if args.night else DAY_WEATHER
    with rl.launch() as client:
        for path, seed in SETS[args.set]:
            town = client.load_map(path)
            with client.create_world(town, seed=seed) as world:
                for index in range(args.frames):
                    rng = np.random.default_rng([seed, index])
                    shot = shoot(town, world, weathers[index % len(weathers)], rng)
                    stem = args.folder / f"{Path(path).stem}-{index:03}"
                    Image.fromarray(shot.rgb).save(f"{stem}.png", compress_level=1)
                    Path(f"{stem}.truth.json").write_text(json.dumps(truth_of(shot)))


if __name__ == "__main__":
    main()

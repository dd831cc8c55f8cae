"""Bad input names its field and value, and changes nothing."""

import math
import pickle

import numpy as np
import pytest

import roadlens as rl
from tests.e2e.scenes import BARE, SMALL, car, opendrive, refused, resident_mb, road

CAMERA = rl.Camera(rl.Transform(x=10, y=2, z=2), **SMALL)


@pytest.mark.parametrize(
    ("xodr", "words"),
    [
        (b"", []),
        (b"<OpenDRIVE><road", ["line"]),
        (b"\xff\xfe\x00\x01\x80", []),
        (opendrive(), ["road"]),
        (opendrive(road(x="3,5")), ["main", "3,5"]),
        (opendrive(road(slope="nan")), ["main", "nan"]),
        (opendrive(road(), road()), ["main"]),
    ],
    ids=["empty", "cut", "binary", "no roads", "comma", "nan", "repeated id"],
)
def test_a_bad_map_is_refused(client, xodr, words):
    with refused("INVALID_ARGUMENT", *words, reason="INVALID_MAP"):
        client.load_map(xodr)


def test_a_map_that_cannot_be_read_is_refused(client, tmp_path):
    with refused("NOT_FOUND", "absent.xodr"):
        client.load_map(tmp_path / "absent.xodr")
    with refused("INVALID_ARGUMENT", "bytes"):
        client.load_map(opendrive(road()).decode())
    with refused("INVALID_ARGUMENT", "opendrive"):
        client.load_map(None)


def test_an_unknown_map_is_not_found(client):
    town = client.load_map(opendrive(road()))
    town.id = "lost\n"
    with refused("NOT_FOUND", r'"lost\n"', reason="MAP_NOT_LOADED"):
        client.create_world(town)
    with refused("NOT_FOUND", reason="MAP_NOT_LOADED"):
        town.certified_waypoints([0, 0, 0])


def test_a_closed_world_is_gone(world):
    world.close()
    for call in (
        lambda: world.update(1, 0),
        lambda: world.render(CAMERA),
        lambda: world.stream({}),
    ):
        with refused("NOT_FOUND", world.id, reason="WORLD_GONE"):
            call()


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"time_s": math.nan}, ["time_s", "nan"]),
        ({"frame": -1}, ["frame", "-1"]),
        ({"actors": [car(3, x=math.inf)]}, ["actor 3", "transform.x", "inf"]),
        ({"actors": [car(3, velocity=(0, math.nan, 0))]}, ["velocity", "nan"]),
        ({"actors": [car(3), car(4), car(3)]}, ["3"]),
        ({"actors": [car(0)]}, ["id is 0"]),
        ({"actors": [car(2**31)]}, ["2147483648"]),
        ({"actors": [car(-5)]}, ["id=-5"]),
        ({"actors": [car(extent=(1, -1, 1))]}, ["extent", "-1"]),
        ({"actors": [car(extent=(1, 1))]}, ["extent=(1, 1)"]),
        ({"actors": [car(color="mauve")]}, ["color", "mauve"]),
        ({"actors": [car(tag=270)]}, ["tag", "270"]),
        ({"actors": [car(actor_class="tank")]}, ["actor_class", "tank", "sedan"]),
        ({"actors": None}, ["tick"]),
        ({"weather": "Snow"}, ["Snow", "ClearNoon"]),
        ({"weather": rl.Weather(cloudiness=101)}, ["cloudiness", "101"]),
        ({"weather": rl.Weather(snow=1)}, ["snow"]),
        ({"signals": {"8": "red"}}, ['"8"']),
        ({"signals": {"7": "blue"}}, ["blue", "green"]),
    ],
)
def test_a_bad_tick_leaves_the_world_as_it_was(world, fields, words):
    before = world.update(1, 0.05, [car()], checkpoint=True)
    with refused("INVALID_ARGUMENT", *words, reason="INVALID_REQUEST"):
        world.update(**({"frame": 2, "time_s": 0.1, "weather": "WetNight"} | fields))
    assert world.update(1, 0.05, [car()], checkpoint=True) == before


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"image_size_x": 0}, ["image_size_x", "0"]),
        ({"image_size_y": 10**9}, ["image_size_y", "1000000000"]),
        ({"fov": 0}, ["fov", "0"]),
        ({"fov": 180}, ["fov", "180"]),
        ({"fov": math.nan}, ["fov", "nan"]),
        ({"zoom": 2}, ["zoom"]),
        ({"quality": "best"}, ["quality", "best"]),
        ({"transform": rl.Transform(yaw=math.nan)}, ["transform.yaw", "nan"]),
        ({"previous_transform": rl.Transform(z=math.inf)}, ["previous_transform.z", "inf"]),
        ({"previous_exposure": (math.nan, 0)}, ["previous_exposure.ev100", "nan"]),
    ],
)
def test_a_bad_camera_is_refused(world, options, words):
    with refused("INVALID_ARGUMENT", *words):
        world.capture({"good": CAMERA, "bad": rl.Camera(**options)})


@pytest.mark.parametrize(
    ("outputs", "words"),
    [
        ([], ["outputs"]),
        (["lidar"], ["lidar", "depth"]),
        (rl.Output("boxes", compression="png"), ["OUTPUT_BOXES"]),
        (rl.Output("normals", compression="png"), ["NORMALS_F32"]),
        (["rgb", "rgb"], ["OUTPUT_RGB"]),
        (rl.Output("rgb", "tag8"), ["FORMAT_TAG8", "FORMAT_RGB8"]),
        (rl.Output("semantic", compression="jpeg"), ["JPEG"]),
        (rl.Output("depth", compression="png"), ["PNG", "DEPTH_F32"]),
        (rl.Output("rgb", compression="jpeg", jpeg_quality=0), ["jpeg_quality", "0"]),
    ],
)
def test_a_bad_output_is_refused(world, outputs, words):
    with refused("INVALID_ARGUMENT", *words):
        world.render(CAMERA, outputs)


def test_an_absent_parent_is_not_found(world):
    world.update(1, 0, [car(1)])
    with refused("NOT_FOUND", '"rear"', "attach_to is 9", reason="ACTOR_NOT_FOUND"):
        world.capture({"rear": rl.Camera(attach_to=9)})


@pytest.mark.parametrize(
    "setting", [{"tree_density": 2}, {"tree_density": math.nan}, {"seed": -1}, {"moat": 1}]
)
def test_a_bad_town_setting_is_refused(client, flat, setting):
    with refused("INVALID_ARGUMENT", *setting):
        client.create_world(flat, **setting)


def test_a_damaged_or_foreign_checkpoint_is_refused(client, flat, demo_town, world):
    checkpoint = world.update(1, 0, [car()], checkpoint=True).checkpoint
    with refused("INVALID_ARGUMENT", "checkpoint.map_id"):
        client.create_world(demo_town, checkpoint=checkpoint)
    for damaged in (checkpoint[:-9], checkpoint[:-20] + b"\xff" * 20):
        with refused("INVALID_ARGUMENT", "checkpoint"):
            client.create_world(flat, checkpoint=damaged, **BARE)


def test_bad_points_are_refused(flat):
    for query in (flat.certified_waypoints, flat.waypoints):
        with refused("INVALID_ARGUMENT", "points[1].y", "nan"):
            query([[0, 0, 0], [0, math.nan, 0]])
        with refused("INVALID_ARGUMENT", "(3, 2)"):
            query(np.zeros((3, 2)))
        with refused("INVALID_ARGUMENT", "lane_type", "canal"):
            query([0, 0, 0], "canal")
    with refused("INVALID_ARGUMENT", "tolerance"):
        flat.certified_waypoints([0, 0, 0], tolerance_m=0)
    with refused("INVALID_ARGUMENT", "yaw"):
        flat.certified_waypoints([0, 0, 0], yaw=[1, 2])


@pytest.mark.parametrize(
    ("change", "word"),
    [
        ({"road_id": "side"}, "side"),
        ({"lane_id": 5}, "5"),
        ({"lane_id": 1.5}, "1.5"),
        ({"s": 201}, "201"),
    ],
)
def test_a_position_off_the_map_is_refused(flat, change, word):
    with refused("INVALID_ARGUMENT", word):
        flat.step_waypoints({"road_id": "main", "lane_id": 1, "s": 10} | change, "here")


def test_a_request_over_a_limit_is_refused(world, flat):
    def over(*words):
        return refused("RESOURCE_EXHAUSTED", *words, reason="LIMIT_EXCEEDED")

    tiny = rl.Camera(image_size_x=1, image_size_y=1)
    assert len(world.capture({str(i): tiny for i in range(64)}, "depth")) == 64
    with over("65 cameras", "64"):
        world.capture({str(i): tiny for i in range(65)})
    with over("pixels", "image_size_x"):
        world.capture({str(i): rl.Camera(image_size_x=3840, image_size_y=2160) for i in range(9)})
    with over("bytes of images"):
        world.render(
            rl.Camera(image_size_x=8000, image_size_y=4000), ["normals", "flow", "rays", "depth"]
        )
    with over("10001 actors"):
        world.update(1, 0, [car(i + 1) for i in range(10_001)])
    with over("points"):
        flat.waypoints(np.zeros((2**21 + 1, 3)))


def test_an_oversized_lens_is_refused_before_it_is_built(client, world):
    before_mb = resident_mb(client.server_pid)
    with refused("RESOURCE_EXHAUSTED", "pixels"):
        world.render(rl.Camera(image_size_x=8192, image_size_y=8192, camera_model="equidistant"))
    assert resident_mb(client.server_pid) - before_mb < 50


def test_a_full_server_says_to_try_again():
    with rl.launch(1) as client:
        town = client.load_map(opendrive(road()))
        worlds = [client.create_world(town, **BARE) for _ in range(1024)]
        with pytest.raises(rl.Error) as caught:
            client.create_world(town, **BARE)
        worlds[0].close()
        assert client.create_world(town, **BARE).id not in {world.id for world in worlds}
    error = pickle.loads(pickle.dumps(caught.value))  # As a process pool would pass it on.
    assert (error.code.name, error.reason) == ("RESOURCE_EXHAUSTED", "OVERLOADED")
    assert error.retryable

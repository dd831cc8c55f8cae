"""What the Python client converts: CARLA's values, other frames, depth, and ticks' wire form."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roadlens as rl
from roadlens.tick_wire import serialize
from roadlens.v1 import world_pb2
from tests.e2e.scenes import BARE, CAR, SMALL, car, opendrive, quick, refused, road

numbers = st.floats(allow_nan=False)
vectors = st.tuples(numbers, numbers, numbers)
actors = st.builds(
    rl.Actor,
    id=st.integers(0, 2**32 - 1),
    blueprint=st.text(max_size=200),
    transform=st.builds(rl.Transform, *[numbers] * 6),
    actor_class=st.sampled_from([None, "van", "WALKER"]),
    extent=st.none() | vectors,
    center=st.none() | vectors.map(np.array),
    velocity=st.none() | vectors.map(list),
    color=st.sampled_from([None, "#102030"]),
    light_state=st.none() | st.integers(0, 511),
    tag=st.none() | st.integers(0, 29),
    teleported=st.booleans(),
    on_ground=st.booleans(),
)


@quick
@given(st.lists(actors, max_size=4))
def test_packed_actors_are_those_that_protobuf_would_build(given_actors):
    def vector(values):
        return None if values is None else dict(zip("xyz", values, strict=True))

    expected = world_pb2.Tick(frame=3, time_s=0.5)
    for each in given_actors:
        pose = ("x", "y", "z", "pitch", "yaw", "roll")
        same = ("id", "blueprint", "color", "light_state", "tag", "teleported", "on_ground")
        expected.actors.add(
            transform={name: getattr(each.transform, name) for name in pose},
            actor_class=each.actor_class and f"ACTOR_CLASS_{each.actor_class.upper()}",
            box_extent=vector(each.extent),
            box_center=vector(each.center),
            velocity=vector(each.velocity),
            **{name: getattr(each, name) for name in same},
        )
    assert world_pb2.Tick.FromString(serialize(rl.Tick(3, 0.5, given_actors)).data) == expected


def test_equal_colours_are_sent_alike_whatever_came_before(world):
    colors = [(201.0, 31.0, -0.0), np.array([201.0, 31, 0]), (201, 31, 0), "201,31,0"]
    colors.append(["201", "31", "0"])
    saved = {world.update(1, 0, [car(color=each)], checkpoint=True).checkpoint for each in colors}
    assert len(saved) == 1
    with refused("INVALID_ARGUMENT", "color", "0.5"):
        world.update(2, 0, [car(color=(1.0, 0.5, 0.0))])


def test_an_acknowledgement_can_be_sent_to_another_process(world):
    answer = world.update(1, 0, [car(z=5, on_ground=True)])
    assert pickle.loads(pickle.dumps(answer)).grounded == {1: rl.Transform(20, 2, 0)}


def test_carlas_values_give_the_same_picture_as_our_own(client, flat):
    carla = pytest.importorskip("carla")

    def picture(actor, mount, weather, state):
        camera = {"a": rl.Camera(mount, attach_to=1, **SMALL)}
        ours = rl.Tick(1, 0, [actor], weather, {"7": state})
        return client.capture(flat, camera, tick=ours, **BARE)["a"].rgb

    theirs = picture(
        rl.Actor(
            1,
            CAR,
            carla.Transform(carla.Location(20, 2, 0.25), carla.Rotation(pitch=2, yaw=10, roll=-3)),
            extent=carla.Vector3D(2, 1, 0.75),
            center=carla.Location(0.5, 0, 0.75),
            color=carla.Color(200, 30, 10),
            light_state=carla.VehicleLightState.Brake,
        ),
        carla.Transform(carla.Location(-7, 1, 3), carla.Rotation(pitch=-8)),
        carla.WeatherParameters.WetSunset,
        carla.TrafficLightState.Red,
    )
    pose = rl.Transform(20, 2, 0.25, pitch=2, yaw=10, roll=-3)
    fields = {"extent": (2, 1, 0.75), "center": (0.5, 0, 0.75), "color": (200, 30, 10)}
    actor = rl.Actor(1, CAR, pose, light_state=rl.Light.BRAKE, **fields)
    mount = rl.Transform(-7, 1, 3, pitch=-8)
    assert np.array_equal(theirs, picture(actor, mount, "WetSunset", "red"))
    assert not np.array_equal(theirs, picture(actor, mount, "WetSunset", "green"))


def test_each_of_carlas_weathers_is_our_preset(world):
    carla = pytest.importorskip("carla")
    kind = carla.WeatherParameters
    names = [name for name in dir(kind) if name[0].isupper()]
    assert len(names) == 23

    def state(weather):
        return world.update(1, 0, weather=weather, reset=True, checkpoint=True).checkpoint

    for name in names:
        assert state(getattr(kind, name)) == state(name), name
    dusk = rl.Weather.from_carla(kind(sun_altitude_angle=-1))
    assert dusk.overrides["sun_altitude_angle"] == -1


def test_lane_queries_take_carlas_locations(flat):
    carla = pytest.importorskip("carla")
    assert flat.waypoints(carla.Location(30, 2.5, 0))["lane_id"] == [-1]
    hits = flat.certified_waypoints([carla.Location(30, 2.5, 0), carla.Location(40, -1, 0)])
    assert hits["lane_id"].tolist() == [-1, 1]


@quick
@given(st.tuples(*[st.floats(-3, 3)] * 6))
def test_an_opendrive_pose_is_the_mirror_image_of_turns_about_z_y_and_x(pose):
    def turn(axis, angle):
        matrix, first, second = np.eye(3), (axis + 1) % 3, (axis + 2) % 3
        matrix[first, first] = matrix[second, second] = math.cos(angle)
        matrix[second, first], matrix[first, second] = math.sin(angle), -math.sin(angle)
        return matrix

    point = np.array([1.0, 2.0, 3.0])
    expected = turn(2, pose[3]) @ turn(1, pose[4]) @ turn(0, pose[5]) @ point + pose[:3]
    ours = rl.Transform.from_opendrive(*pose)
    assert rl.mirror((ours.matrix() @ [*rl.mirror(point), 1])[:3]) == pytest.approx(expected)
    assert ours.to_opendrive() == pytest.approx(pose)


def test_a_roads_own_numbers_put_a_pose_on_its_lane(client):
    town = client.load_map(opendrive(road(x=10, y=30, heading=0.5, slope=0.1)))
    # 20 m along the road, and 2 m to its right.
    x, y = 10 + 20 * math.cos(0.5) + 2 * math.sin(0.5), 30 + 20 * math.sin(0.5) - 2 * math.cos(0.5)
    hit = town.certified_waypoints(rl.mirror([x, y, 2]))
    assert hit.transform().to_opendrive() == pytest.approx(
        (x, y, 2, 0.5, -math.atan(0.1), 0), abs=1e-4
    )


@pytest.mark.parametrize(
    ("lens", "outputs"),
    [
        ({}, []),
        ({"depth_mode": "ray", "cx": 50}, []),
        ({"k1": 0.1, "p1": 0.01}, ["rays"]),
        ({"camera_model": "equidistant", "fov": 190, "fov_mask": True}, ["rays"]),
    ],
)
def test_depth_gives_points_on_a_boxs_face_at_utm_distances(client, lens, outputs):
    x, y = 500_000, 4_000_000
    town = client.load_map(opendrive(road(x=x, y=-y)))
    wall = rl.Actor(1, transform=rl.Transform(x + 30, y), actor_class="prop", extent=(1, 20, 5))
    camera = rl.Camera(rl.Transform(x + 20, y, 2, pitch=5, yaw=15, roll=10), **SMALL, **lens)
    wanted = ["depth", "instance", "semantic", "valid", *outputs]
    shot = client.capture(town, {"a": camera}, wanted, tick=rl.Tick(1, 0, [wall]), **BARE)["a"]
    points = shot.points()
    on_wall, on_road = points[shot.instance == 1], points[shot.semantic == rl.Tag.ROAD]
    assert min(len(on_wall), len(on_road)) > 500
    assert np.percentile(abs(on_wall[:, 0] - (x + 29)), 95) < 0.05
    assert np.percentile(abs(on_road[:, 2]), 95) < 0.02
    assert np.isnan(points[(shot.semantic == rl.Tag.SKY) | ~shot.valid]).all()

    optical = shot.points("optical")
    np.testing.assert_allclose(shot.points("camera"), optical[..., [2, 0, 1]] * [1, 1, -1])
    matrix = shot.world_to_optical
    np.testing.assert_allclose(points @ matrix[:, :3].T + matrix[:, 3], optical, atol=1e-6)


def test_points_say_which_output_they_lack(world):
    bent = rl.Camera(rl.Transform(20, 2, 2), k1=0.1, **SMALL)
    with refused("INVALID_ARGUMENT", '"depth"'):
        world.render(bent, "semantic").points()
    shot = world.render(bent, "depth")
    with refused("INVALID_ARGUMENT", '"rays"'):
        shot.points()
    assert np.isfinite(shot.points(rays=world.render(bent, "rays").rays)[-1]).all()


def test_carlas_points_are_mirrored_as_they_are():
    carla = pytest.importorskip("carla")
    assert rl.mirror(carla.Location(1, 2, 3)).tolist() == [1, -2, 3]
    assert rl.mirror([carla.Vector3D(1, 2, 3)] * 2).tolist() == [[1, -2, 3]] * 2

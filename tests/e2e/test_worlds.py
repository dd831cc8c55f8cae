"""Ticks, checkpoints, the ground, and what a world shows."""

import math

import numpy as np
import pytest

import roadlens as rl
from tests.e2e.scenes import BARE, CAR, SMALL, car, opendrive, refused, resident_mb, road

CAMERA = rl.Camera(rl.Transform(x=12, y=2, z=1.5), **SMALL)
WALKER = "walker.pedestrian.0001"


def walking(frame):
    walker = rl.Actor(2, WALKER, rl.Transform(x=16, y=frame * 0.15, z=0.93, yaw=90))
    return rl.Tick(frame, frame / 10, [car(x=20 + frame), walker])


def apply(world, tick, **options):
    return world.update(tick.frame, tick.time_s, tick.actors, **options)


def test_an_absent_actor_is_destroyed(world):
    world.update(1, 0, [car(5), car(70_000, y=-2)])
    assert {5, 70_000} <= set(np.unique(world.render(CAMERA, "instance").instance))
    world.update(2, 0, [car(5)])
    seen = set(np.unique(world.render(CAMERA, "instance").instance))
    assert 5 in seen and 70_000 not in seen


def test_a_resent_tick_advances_nothing_and_a_step_back_needs_a_reset(world):
    apply(world, walking(1))
    first = apply(world, walking(2), checkpoint=True)
    assert apply(world, walking(2), checkpoint=True) == first
    for frame, time_s in ((2, 0.2), (1, 0.3), (3, 0.1)):
        with refused("FAILED_PRECONDITION", reason="TICK_OUT_OF_ORDER"):
            world.update(frame, time_s)
    world.update(1, 0, reset=True)
    assert world.render(CAMERA, "depth").frame == 1


def test_a_capture_gets_the_frame_that_it_names_or_none(world):
    world.update(4, 0.2)
    shot = world.render(CAMERA, "depth", frame=4)
    assert (shot.frame, shot.time_s) == (4, 0.2)
    for frame in (0, 3, 5):
        with refused("FAILED_PRECONDITION", str(frame), reason="FRAME_UNAVAILABLE"):
            world.render_depth(CAMERA, frame=frame)


def test_a_checkpoint_carries_all_that_pixels_depend_on(client, flat, world):
    apply(world, walking(1), weather="WetSunset", signals={"7": "red"})
    apply(world, walking(2))
    checkpoint = apply(world, walking(3), checkpoint=True).checkpoint
    now = world.render_rgb(CAMERA)
    apply(world, walking(4))
    later = world.render_rgb(CAMERA)

    def alone(**options):
        return client.capture(flat, {"a": CAMERA}, **BARE, **options)["a"].rgb

    assert np.array_equal(alone(checkpoint=checkpoint), now)
    assert np.array_equal(alone(checkpoint=checkpoint, tick=walking(4)), later)
    assert not np.array_equal(alone(tick=walking(4)), later)
    with client.create_world(flat, checkpoint=checkpoint, **BARE) as restored:
        apply(restored, walking(4))
        assert np.array_equal(restored.render_rgb(CAMERA), later)


def test_weather_is_a_preset_plus_overrides_and_stays(world):
    def state(weather):
        world.update(1, 0, weather=weather, reset=True)
        world.update(2, 0)
        return world.render_rgb(CAMERA)

    sunset = state("ClearSunset")
    assert not np.array_equal(sunset, state(None))
    assert np.array_equal(sunset, state(rl.Weather("ClearNoon", sun_altitude_angle=15)))
    assert not np.array_equal(sunset, state(rl.Weather("ClearSunset", cloudiness=0)))


def test_a_signal_shows_its_state_until_it_is_changed(flat, world):
    (light,) = flat.signals
    assert (light.id, light.is_light, light.type) == ("7", True, "1000001")
    camera = rl.Camera(rl.Transform(x=25, y=3, z=4), fov=40, image_size_x=320, image_size_y=240)

    def view(frame, signals):
        world.update(frame, 0, signals=signals)
        return world.render_rgb(camera).astype(int)

    off, red, still = view(1, None), view(2, {"7": "red"}), view(3, None)
    green = view(4, {"7": "green"})
    assert np.array_equal(red, still)
    assert (red - off).sum(axis=(0, 1)).argmax() == 0
    assert (green - off).sum(axis=(0, 1)).argmax() == 1


def test_an_actors_class_colour_and_lights_reach_the_picture(world):
    def view(**fields):
        actor = rl.Actor(1, transform=rl.Transform(x=20, y=2), **fields)
        world.update(1, 0, [actor], reset=True)
        return world.render(CAMERA, ["rgb", "semantic", "instance"])

    tags = {"sedan": 14, "suv": 14, "truck": 15, "bus": 16, "motorcycle": 18, "bicycle": 19}
    for actor_class, tag in (tags | {"walker": 12, "prop": 21}).items():
        shot = view(actor_class=actor_class)
        assert tag in shot.semantic[shot.instance == 1], actor_class
    shot = view(actor_class="prop", tag=rl.Tag.ROCK)
    assert set(shot.semantic[shot.instance == 1]) == {rl.Tag.ROCK}

    red, blue = view(blueprint=CAR, color=(200, 0, 0)), view(blueprint=CAR, color="#0000c8")
    change = (red.rgb.astype(int) - blue.rgb)[red.instance == 1].mean(axis=0)
    assert change[0] > 10 and change[2] < -10
    braking = view(blueprint=CAR, color="#0000c8", light_state=rl.Light.BRAKE)
    assert (braking.rgb.astype(int) - blue.rgb)[..., 0].max() > 40


def test_a_fallback_is_reported(world):
    actors = [rl.Actor(8, "vehicle.acme.rocket", rl.Transform(x=9)), car(9, extent=(2, 0, 1))]
    unknown, flattened = world.update(1, 0, actors).warnings
    assert "actor 8" in unknown and "vehicle.acme.rocket" in unknown
    assert "actor 9" in flattened
    assert world.update(2, 0, [car()]).warnings == []


def test_the_seed_decides_the_town(client, flat):
    def view(seed):
        return client.capture(flat, {"a": CAMERA}, "depth", seed=seed, texture_size=64)["a"].depth

    first = view(1)
    # More towns than the server keeps, so that the first is built again.
    assert not any(np.array_equal(first, view(seed)) for seed in range(2, 8))
    assert np.array_equal(first, view(1))


def test_an_actor_on_the_ground_follows_a_slope_and_a_buried_one_is_reported(client):
    hill = client.load_map(opendrive(road(slope=0.1)))
    walker = rl.Actor(2, WALKER, rl.Transform(x=50, y=5), on_ground=True)
    across = rl.Actor(3, CAR, rl.Transform(x=70, y=0, yaw=90), on_ground=True)
    actors = [car(1, x=30, on_ground=True), walker, across, car(4, x=90), car(5, x=90, z=9)]
    with client.create_world(hill, **BARE) as world:
        answer = world.update(1, 0, actors)
        assert world.update(1, 0, actors) == answer
        seen = world.render(rl.Camera(attach_to=1, **SMALL), "depth").transform
    slope_deg = math.degrees(math.atan(0.1))
    assert answer.grounded.keys() == {1, 2, 3}
    assert answer.grounded[1].location == pytest.approx((30, 2, 3), abs=1e-3)
    assert answer.grounded[1].pitch == pytest.approx(slope_deg, abs=0.01)
    assert seen == answer.grounded[1]
    # Its middle is half its 1.86 m above a sidewalk, which is a kerb above the road.
    assert answer.grounded[2].z == pytest.approx(5 + 0.1524 + 0.93, abs=2e-3)
    assert answer.grounded[2].pitch == 0
    # Facing +y, its right side is toward -x, which is downhill.
    assert answer.grounded[3].roll == pytest.approx(slope_deg, abs=0.01)
    (warning,) = answer.warnings
    assert "actor 4 is buried 9.00 m" in warning


def test_a_crowd_stands_just_as_its_actors_do_in_small_ticks(client):
    hill = client.load_map(opendrive(road(slope=0.1, curve=0.001)))
    # Out of the order of their ids, and with some that are not on the ground.
    crowd = [car(2000 - i, x=i / 10, y=i % 9 - 3, z=99, on_ground=i % 7 > 0) for i in range(1999)]
    with client.create_world(hill, **BARE) as world:
        together = world.update(0, 0, crowd).grounded
        apart = {}
        for first in range(0, len(crowd), 100):
            apart |= world.update(0, 0, crowd[first : first + 100], reset=True).grounded
    assert list(together) == [each.id for each in crowd if each.on_ground]
    assert together == apart


def test_an_actor_on_the_ground_stays_on_its_level(client):
    stacked = client.load_map(opendrive(road("low"), road("high", z=8)))
    with client.create_world(stacked, **BARE) as world:

        def height(frame, z, **fields):
            return world.update(frame, 0, [car(z=z, on_ground=True, **fields)]).grounded[1].z

        assert height(1, 7) == pytest.approx(8)
        assert height(2, 0) == pytest.approx(8)
        assert height(3, 0, teleported=True) == pytest.approx(0)


def test_spawning_and_destroying_100_000_actors_leaves_memory_flat():
    random = np.random.default_rng(1)
    classes = ["sedan", "hatchback", "suv", "van", "truck", "bus", "motorcycle", "bicycle"]
    classes += ["walker", "prop"]
    camera = rl.Camera(
        rl.Transform(z=15, pitch=-20), quality="fast", image_size_x=64, image_size_y=48
    )

    def crowd(frame):
        rows = random.uniform([0, -40, 0.2, 0.2, 0.5], [200, 40, 5, 1.5, 2], (1000, 5)).tolist()
        return [
            rl.Actor(
                frame * 1000 + i, "", rl.Transform(x, y), actor_class=classes[i % 10], extent=size
            )
            for i, (x, y, *size) in enumerate(rows)
        ]

    with rl.launch(2) as client:
        world = client.create_world(client.load_map(opendrive(road())), **BARE)
        resident = []
        for frame in range(1, 121):
            world.update(frame, frame / 20, crowd(frame))
            assert (world.render(camera, ["rgb", "instance"]).instance // 1000 == frame).any()
            resident.append(resident_mb(client.server_pid))
    # Keeping even 100 bytes of each would add 10 MB.
    assert resident[119] - resident[19] < 5, resident[::10]

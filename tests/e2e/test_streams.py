"""Rigs and streams."""

import itertools

import numpy as np
import pytest

import roadlens as rl
from tests.e2e.scenes import BARE, SMALL, car, is_on_server, refused

OUTPUTS = ["rgb", "semantic", "depth", "instance", "normals", "flow"]


def on_car(yaw=0, **options):
    return rl.Camera(rl.Transform(z=2.2, yaw=yaw), attach_to=1, **SMALL, **options)


def tick(frame, **fields):
    return rl.Tick(frame, frame / 20, [car(x=20 + frame / 2), car(2, x=32, y=-2)], **fields)


def same(first, second):
    return all(np.array_equal(getattr(first, name), getattr(second, name)) for name in OUTPUTS)


def test_a_cameras_images_are_the_same_alone_and_in_a_rig(world):
    world.update(1, 0.05, tick(1).actors)
    world.update(2, 0.1, tick(2).actors)
    rig = {str(yaw): on_car(yaw) for yaw in (0, 60, 180)}
    rig["fisheye"] = on_car(camera_model="equidistant", fov=150)
    rig["mast"] = rl.Camera(rl.Transform(x=40, z=6, pitch=-20, yaw=180), quality="fast", **SMALL)
    shots = world.capture(rig, OUTPUTS)
    assert list(shots) == list(rig)
    for name, camera in rig.items():
        assert same(shots[name], world.render(camera, OUTPUTS)), name
    assert shots["60"].transform.location == pytest.approx((21, 2, 2.2))


def test_each_camera_can_have_its_own_outputs(world):
    world.update(1, 0, [car()])
    shots = world.capture({"a": on_car(), "b": on_car()}, {"a": "rgb", "b": ["depth"]})
    assert shots["a"].depth is None and shots["a"].rgb is not None
    assert shots["b"].rgb is None and shots["b"].depth is not None


def test_a_stream_answers_every_tick_in_order_as_captures_would(client, flat, world):
    camera = on_car()
    with client.stream(flat, {"a": camera}, OUTPUTS, **BARE) as stream:
        results = list(stream.run(tick(frame) for frame in range(1, 7)))
    assert [result.acknowledgement.frame for result in results] == [1, 2, 3, 4, 5, 6]
    for frame, result in enumerate(results, 1):
        world.update(frame, frame / 20, tick(frame).actors)
        shot = world.render(camera, OUTPUTS)
        assert same(shot, result["a"]), frame
        camera.previous_exposure = shot.exposure


@pytest.mark.parametrize(
    ("period_s", "expected"),
    [
        (0, list(range(13))),
        (0.01, list(range(13))),
        (0.3, [0, 3, 6, 9, 12]),
        (0.25, [0, 3, 5, 8, 10]),  # The first tick at or after each multiple.
        (100, [0]),
    ],
)
def test_a_stream_honours_sensor_tick(world, period_s, expected):
    # Summed as a simulator would, so that 0.1 + 0.1 + 0.1 is not 0.3.
    times = itertools.accumulate([0.1] * 12, initial=7.03)
    ticks = [rl.Tick(frame, time_s, [car()]) for frame, time_s in enumerate(times)]
    with world.stream({"slow": on_car(sensor_tick=period_s), "each": on_car()}, "depth") as stream:
        results = list(stream.run(ticks))
    assert [result["slow"].frame for result in results if "slow" in result] == expected
    assert all("each" in result for result in results)


def test_exposure_adapts_over_a_stream_and_a_reset_forgets_it(world):
    with world.stream({"a": on_car()}) as stream:

        def ev100(*arguments, **fields):
            return stream.step(tick(*arguments, **fields))["a"].exposure_ev100

        noon = ev100(1)
        dusk = [ev100(frame, weather="ClearNight") for frame in (2, 3, 4)]
        night = ev100(5, weather="ClearNight", reset=True)
    assert noon > dusk[0] > dusk[1] > dusk[2] > night + 3


def test_a_resent_tick_and_a_restored_stream_give_the_same_images(client, flat):
    rig = {"a": on_car(), "slow": on_car(sensor_tick=0.15)}
    ticks = [tick(1)] + [tick(f, weather="ClearSunset", checkpoint=True) for f in range(2, 9)]

    def assert_same(first, second):
        assert first.acknowledgement == second.acknowledgement
        assert first.shots.keys() == second.shots.keys()
        assert all(same(shot, second[name]) for name, shot in first.shots.items())

    with client.stream(flat, rig, **BARE) as stream:
        expected = []
        for each in ticks:
            expected.append(stream.step(each))
            assert_same(stream.step(each), expected[-1])
    checkpoint = expected[4].acknowledgement.checkpoint
    with client.stream(flat, rig, checkpoint=checkpoint, **BARE) as stream:
        for result, wanted in zip(stream.run(ticks[4:]), expected[4:], strict=True):
            assert_same(result, wanted)
    alone = client.capture(flat, rig, checkpoint=checkpoint, tick=ticks[5], **BARE)
    assert same(alone["a"], expected[5]["a"])


def test_a_refused_tick_changes_nothing_and_the_stream_goes_on(world):
    with world.stream({"a": on_car()}, "depth") as stream:
        stream.step(tick(5))
        with refused("FAILED_PRECONDITION", reason="TICK_OUT_OF_ORDER"):
            stream.step(tick(4))
        with refused("NOT_FOUND", "attach_to is 1", reason="ACTOR_NOT_FOUND"):
            stream.step(rl.Tick(9, 1))
        with refused("INVALID_ARGUMENT", "Snow"):
            list(stream.run([tick(6, weather="Snow"), tick(6)]))
        assert stream.step(tick(7))["a"].frame == 7


def test_a_stream_destroys_only_a_world_that_it_made(client, flat, world):
    with world.stream({}) as stream:
        assert stream.step(tick(1)).shots == {}
    assert world.render(on_car(), "depth").frame == 1
    with refused("FAILED_PRECONDITION", "closed"):
        stream.step(tick(2))

    with client.stream(flat, {}, **BARE) as stream:
        assert is_on_server(client, stream.world_id)
    assert not is_on_server(client, stream.world_id)


def test_destroying_a_world_ends_its_stream(world):
    with world.stream({}) as stream:
        world.close()
        with refused("NOT_FOUND", reason="WORLD_GONE"):
            stream.step(tick(1))


@pytest.mark.parametrize("start_s", [100, 1000])
def test_sensor_tick_is_steady_with_float32_times(world, start_s):
    ticks = [rl.Tick(i, np.float32(start_s + i * 0.05)) for i in range(20)]
    with world.stream({"a": rl.Camera(sensor_tick=0.1, **SMALL)}, "depth") as stream:
        assert ["a" in result for result in stream.run(ticks)] == [True, False] * 10


def test_an_error_says_whether_its_tick_was_applied(world):
    camera = rl.Camera(rl.Transform(x=12, y=2, z=1), **SMALL)
    with world.stream({"a": camera}, rl.Output("instance", "instance_bgra8")) as stream:
        with pytest.raises(rl.Error, match="70000") as applied:
            stream.step(rl.Tick(3, 0, [car(70_000)]))
        with pytest.raises(rl.Error) as not_applied:
            stream.step(rl.Tick(2, 0))
    assert applied.value.acknowledgement.frame == 3
    assert not_applied.value.acknowledgement is None


def test_a_restored_world_keeps_camera_history_unless_an_exposure_is_given(client, flat):
    rig = {"a": on_car(), "slow": on_car(sensor_tick=1)}
    night = tick(2, weather="ClearNight")
    with client.stream(flat, rig, **BARE) as stream:
        checkpoint = stream.step(tick(1, checkpoint=True)).acknowledgement.checkpoint
        expected = stream.step(night)["a"]
    with (
        client.create_world(flat, checkpoint=checkpoint, **BARE) as world,
        world.stream(rig) as stream,
    ):
        result = stream.step(night)
    assert "slow" not in result and same(result["a"], expected)
    rig = {"a": on_car(previous_exposure=(5, 0.05))}
    given = client.capture(flat, rig, checkpoint=checkpoint, tick=night, **BARE)["a"]
    assert given.exposure_ev100 <= 5 < expected.exposure_ev100

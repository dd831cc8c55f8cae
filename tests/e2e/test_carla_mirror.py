"""The CARLA mirror, against a fake world that is built on the wheel's value types."""

import re
import socket

import numpy as np
import pytest

import roadlens as rl
from roadlens import dataset
from roadlens.carla import Mirror
from roadlens.cli import main
from roadlens.v1 import world_pb2
from tests.e2e.scenes import BARE, ROOT, SMALL, refused

carla = pytest.importorskip("carla")
fake = pytest.importorskip("tests.e2e.fake_carla")

DEMO = rl.DEMO_TOWN.read_bytes()


def pose(x, y, z=0.0, **rotation):
    return carla.Transform(carla.Location(x, y, z), carla.Rotation(**rotation))


@pytest.fixture
def source(monkeypatch):
    """A world in which the hero drives toward light 63. No test can reach a real server."""
    world = fake.World(DEMO)
    monkeypatch.setattr(carla, "Client", lambda host, port: fake.Client(world))
    world.spawn_actor(fake.Actor("spectator"))
    world.light = world.spawn_actor(fake.TrafficLight("63"))
    world.hero = world.spawn_actor(fake.Vehicle("vehicle.audi.tt", pose(-40, 2), role_name="hero"))
    world.hero.set_target_velocity(carla.Vector3D(10, 0, 0))
    world.spawn_actor(fake.Actor("sensor.other.imu"))
    return world


def step(world, mirror):
    world.tick()
    return mirror.tick()


def test_the_fake_has_only_names_that_carla_has():
    world = fake.World(DEMO)
    actor = world.spawn_actor(fake.Actor("spectator"))
    made = [world, actor, fake.Client(world), world.get_snapshot(), fake.ActorSnapshot(actor)]
    for each in [*made, fake.TrafficLight("1"), fake.Vehicle("vehicle.audi.tt", None)]:
        names = {name for name in dir(each) if not name.startswith("_")}
        assert names <= set(dir(getattr(carla, type(each).__name__)))


def test_boxes_lights_and_weather_are_drawn_as_carla_has_them(client, source):
    tilted = pose(-28, -1, 0.3, pitch=8, yaw=150, roll=-5)
    truck = source.spawn_actor(fake.Vehicle("vehicle.new.model", tilted, base_type="Truck"))
    box = carla.BoundingBox(carla.Location(), carla.Vector3D(0.19, 0.19, 0.93))
    walker = source.spawn_actor(fake.Actor("walker.pedestrian.0001", pose(-30, 7, 1.1), box))
    source.light.state = carla.TrafficLightState.Yellow
    source.set_weather(carla.WeatherParameters.WetSunset)
    mirror = Mirror(client, source)
    tick = step(source, mirror)
    camera = rl.Camera(rl.Transform(x=2, z=1.7), attach_to=source.hero.id, image_size_y=300)
    shot = client.capture(mirror.town, {"": camera}, ["rgb", "boxes"], tick=tick, **BARE)[""]

    assert (shot.frame, shot.time_s) == (1001, 50.02)
    boxes = {box.id: box for box in shot.boxes}
    assert (boxes[truck.id].tag, boxes[walker.id].tag) == (rl.Tag.TRUCK, rl.Tag.PEDESTRIAN)
    signs = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    for actor in (truck, walker):
        vertices = actor.bounding_box.get_world_vertices(actor._transform)
        expected = np.array([[v.x, v.y, v.z, 1] for v in vertices]) @ shot.world_to_optical.T
        drawn = boxes[actor.id]
        corners = drawn.center + (signs * drawn.extent) @ drawn.axes.T
        assert corners == pytest.approx(expected, abs=1e-3)
    assert {box.signal_state for box in shot.boxes if box.signal_id == "63"} == {"yellow"}
    tick.weather = "WetSunset"
    preset = client.capture(mirror.town, {"": camera}, "rgb", tick=tick, **BARE)[""]
    assert np.array_equal(shot.rgb, preset.rgb)


def test_actors_come_go_and_jump_for_two_calls_a_tick(client, source):
    mirror = Mirror(client, source)
    assert [actor.id for actor in step(source, mirror).actors] == [source.hero.id]
    other = source.spawn_actor(fake.Vehicle("vehicle.audi.a2", pose(0, 0), color="1,2,3"))
    other.set_light_state(carla.VehicleLightState.Brake | carla.VehicleLightState.LeftBlinker)
    hero, new = step(source, mirror).actors
    assert (hero.velocity, hero.light_state, hero.teleported) == ((10, 0, 0), 0, False)
    assert (new.color, new.light_state) == ("1,2,3", rl.Light.BRAKE | rl.Light.LEFT_BLINKER)

    calls = source._calls
    other.set_transform(pose(0.5, 0))  # As a script moves an actor that has no physics.
    source.hero.set_transform(pose(100, 2))
    hero, new = step(source, mirror).actors
    assert (hero.teleported, new.teleported, new.velocity) == (True, False, None)
    assert source._calls == calls + 2
    fake.destroy(source, source.hero)
    assert [actor.id for actor in step(source, mirror).actors] == [other.id]


def test_what_carla_allows_and_the_server_would_refuse_is_mended(client, source):
    endless = carla.BoundingBox(carla.Location(), carla.Vector3D(*[float("inf")] * 3))
    source.spawn_actor(fake.Actor("static.prop.mesh", pose(0, 9), endless))
    source.spawn_actor(fake.TrafficLight("9999"))
    source.light.state = carla.TrafficLightState.Unknown
    mirror = Mirror(client, source)
    wild = carla.WeatherParameters(cloudiness=130, wetness=-4, sun_azimuth_angle=-90)
    names = [name for name in world_pb2.Weather.DESCRIPTOR.fields_by_name if name != "preset"]
    extremes = [carla.WeatherParameters(**dict.fromkeys(names, each)) for each in (-1e30, 1e30)]
    with client.create_world(mirror.town, **BARE) as world:
        for weather in (carla.WeatherParameters.Default, *extremes, wild):
            source.set_weather(weather)
            tick = step(source, mirror)
            world.update(tick.frame, tick.time_s, tick.actors, tick.weather, tick.signals)
    mended = [tick.weather.overrides[n] for n in ("cloudiness", "wetness", "sun_azimuth_angle")]
    assert mended == [100, 0, 270]
    assert mirror.unmatched_lights == ["9999"]


def test_the_roads_are_where_carla_has_them_despite_a_header_offset(client):
    offset = b'<offset x="500" y="900" z="3" hdg="0.5"/></header>'
    shifted, count = re.subn(rb"(<header[^>]*?)/>", rb"\1>" + offset, DEMO)
    assert count == 1
    source = fake.World(shifted)
    places = [each.transform.location for each in source.get_map().generate_waypoints(30)]
    hits = Mirror(client, source).town.certified_waypoints([(p.x, p.y, p.z) for p in places])
    assert hits["distance_upper"].max() < 0.05


def test_driving_restores_carlas_settings(client, source):
    ticks = Mirror(client, source).drive(0.1)
    assert [next(ticks).time_s for _ in range(2)] == pytest.approx([50.1, 50.2])
    assert source.get_settings().synchronous_mode
    ticks.close()
    assert source.get_settings() == carla.WorldSettings(no_rendering_mode=True)


def test_watching_keeps_each_frames_own_lights_and_counts_what_it_loses(client, source):
    states = [carla.TrafficLightState.Green, carla.TrafficLightState.Red]
    source._script = lambda frame: setattr(source.light, "state", states[frame % 2])
    mirror = Mirror(client, source)
    ticks = mirror.watch()
    fake.when_watched(source, source.tick)
    assert next(ticks).frame == 1001
    late = source.get_snapshot()
    for _ in range(510):
        source.tick()
    kept = [next(ticks) for _ in range(500)]
    assert [(t.frame, t.signals["63"]) for t in kept] == [
        (f, states[f % 2]) for f in range(1002, 1502)
    ]
    (callback,) = source._callbacks.values()
    callback(late)
    source.tick()
    assert (next(ticks).frame, mirror.missed) == (1512, 10)
    ticks.close()
    assert not source._callbacks


def test_a_new_world_or_a_silent_one_ends_the_watch(client, source):
    with refused("UNAVAILABLE", "no frame"):
        next(Mirror(client, source).watch(timeout_s=0.01))
    source._watched.clear()
    ticks = Mirror(client, source).watch()
    source.id += 1
    fake.when_watched(source, source.tick)
    with refused("ABORTED", "another world"):
        next(ticks)


@pytest.fixture
def command(client, tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keys = "\n".join(f"{name} = {value}" for name, value in SMALL.items())
    (tmp_path / "rig.toml").write_text(f"version = 1\n[cameras.chase]\nx = -8\nz = 3\n{keys}")

    def command(*arguments):
        capfd.readouterr()  # The wheel's complaints about the map.
        status = main(
            ["carla", "--server", client.address, "--rig=rig.toml", "--out=out", *arguments]
        )
        return status, *capfd.readouterr()

    return command


def test_the_command_records_every_frame_until_the_hero_is_destroyed(command, source):
    source._script = lambda frame: frame == 1006 and fake.destroy(source, source.hero)
    fake.when_watched(source, lambda: [source.tick() for _ in range(8)])
    status, out, _ = command()
    assert (status, out) == (0, "Wrote 5 samples to out\nActor 82 was destroyed after 5 ticks\n")
    samples = list(dataset.read("out"))
    assert [sample.record["frame"] for sample in samples] == list(range(1001, 1006))
    assert samples[-1].record["vehicle_to_world"][0][3] == pytest.approx(-39, abs=1e-3)
    assert samples[-1].load("chase", "instance")[80, 80] == source.hero.id
    assert samples[0].episode["map"] == "Fake01"
    assert not source.get_settings().synchronous_mode


def test_the_command_keeps_its_samples_when_carla_is_lost(command, source):
    def script(frame):
        if frame == 1005:
            raise RuntimeError("time-out of 20000ms while waiting for the simulator")

    source._script = script
    status, _, error = command("--drive", "--follow=82")
    assert status == 1
    assert error.endswith("roadlens: CARLA: time-out of 20000ms while waiting for the simulator\n")
    assert [sample.record["frame"] for sample in dataset.read("out")] == list(range(1001, 1005))
    assert not source.get_settings().synchronous_mode


def test_the_command_lists_the_actors_when_the_one_to_follow_never_comes(command, source, tmp_path):
    status, _, error = command("--drive", "--follow=villain", "--timeout=0.05")
    assert (status, error.count("\n")) == (1, 1)
    assert "'villain'" in error and "82 (hero)" in error
    assert not (tmp_path / "out").exists()


def test_a_bad_camera_is_refused_before_carla_is_ticked(command, source, tmp_path):
    (tmp_path / "rig.toml").write_text("version = 1\ncameras.front = {fow = 60}")
    before = source.get_snapshot().frame
    status, _, error = command("--drive")
    assert (status, source.get_snapshot().frame) == (1, before)
    assert "fow" in error


def test_the_real_client_gives_one_line_when_no_server_answers(command):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        status, _, error = command(f"--port={silent.getsockname()[1]}", "--timeout=0.2")
    assert (status, error.count("\n")) == (1, 1)
    assert error.startswith("roadlens: CARLA: time-out")


def test_the_manuals_python_runs(source):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/carla-mirror.md").read_text(), re.S)
    names = {}
    exec("\n".join(blocks), names)
    first, second = names["pictures"](source, source.hero, 2)
    assert first.shape == (600, 800, 3)
    assert not np.array_equal(first, second)

"""What SUMO's vehicles, people and lights become, on networks small enough to work out by hand."""

import json
import math
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

import roadlens as rl
from roadlens import dataset, sumo
from roadlens.cli import main
from roadlens.sumo import programs
from tests.e2e.scenes import BARE, opendrive, refused, road
from tests.e2e.sumo_scenes import configure, net_offset, netconvert, standing

FLAT = opendrive(road(x=1000, y=500))


@pytest.fixture
def start(client, tmp_path):
    """Runs routes on a network that netconvert made from a map."""
    running = []

    def start(routes, data=FLAT, *conversion, **options):
        netconvert(tmp_path, data, *conversion)
        town = client.load_map(data)
        running.append(sumo.Simulation(town, configure(tmp_path, routes, **options)))
        return town, running[-1]

    yield start
    for simulation in running:
        simulation.close()


def test_a_vehicle_stands_behind_sumos_front_bumper_on_the_slope(client, start, tmp_path):
    # North from (1000, 500) in OpenDRIVE's frame, rising by 10%.
    hill = opendrive(road(x=1000, y=500, heading=math.pi / 2, z=20, slope=0.1))
    bus = '<vType id="bus" vClass="bus" length="12" width="2.5" height="3"/>'
    town, simulation = start(bus + standing("b", "bus", at=50), hill)
    assert net_offset(tmp_path / "own.net.xml") == (-1000, -500)
    (tick,) = simulation.ticks(1)
    with client.create_world(town, **BARE) as world:
        pose = world.update(tick.frame, tick.time_s, tick.actors).grounded[1]
    s = (50 - 6) * math.cos(math.atan(0.1))
    assert pose.location == pytest.approx((1002, -500 - s, 20 + 0.1 * s), abs=0.02)
    assert (pose.pitch, pose.yaw) == pytest.approx((math.degrees(math.atan(0.1)), -90), abs=0.05)
    assert tick.actors[0].extent == (6, 1.25, 1.5)


def test_class_comes_from_vclass_then_shape_then_size(start):
    kinds = {
        'vClass="coach"': "bus",
        'vClass="trailer"': "truck",
        'vClass="delivery"': "van",
        'vClass="moped"': "motorcycle",
        'vClass="bicycle"': "bicycle",
        'vClass="emergency" guiShape="firebrigade"': "truck",
        'guiShape="passenger/hatchback"': "hatchback",
        'height="1.8"': "suv",
        'length="3.6"': "hatchback",
        "": "sedan",
    }
    routes = "".join(
        f'<vType id="t{i}" {kind}/>' + standing(f"v{i}", f"t{i}", at=195 - 19 * i)
        for i, kind in enumerate(kinds)
    )
    _, simulation = start(routes)
    actors = {actor.id: actor for actor in list(simulation.ticks(20))[-1].actors}
    drawn = [actors[simulation.vehicle_ids[f"v{i}"]].actor_class for i in range(len(kinds))]
    assert drawn == list(kinds.values())


def test_colour_is_the_vehicles_or_its_types_but_not_sumos_default_yellow(start):
    routes = '<vType id="blue" color="0,0,200"/>' + standing("a", "blue", at=90, more='color="red"')
    _, simulation = start(routes + standing("b", "blue", at=60) + standing("c", at=30))
    (tick,) = simulation.ticks(1)
    assert [actor.color for actor in tick.actors] == ["255,0,0", "0,0,200", None]


def test_brake_lights_and_blinkers_show_on_their_own_side(client, start):
    town, simulation = start(standing("car"))
    behind = rl.Camera(rl.Transform(x=-7, z=1), attach_to=1, image_size_x=200, image_size_y=120)

    def look(world, signals):
        simulation.sumo.vehicle.setSignals("car", signals)
        tick = simulation.tick()
        world.update(0, 0.1, tick.actors, reset=True)  # Blinkers are lit at this time.
        return world.render_rgb(behind).astype(int)

    simulation.step()
    with client.create_world(town, **BARE) as world:
        dark = look(world, 0)
        for signals, sides in ((1, [0, 1]), (2, [1, 0]), (4, [1, 1]), (8, [1, 1])):
            brighter = (look(world, signals) - dark)[:, :, 0] > 40
            assert [brighter[:, :90].any(), brighter[:, 110:].any()] == sides, signals


def test_sumos_own_signals_come_before_a_turn_and_while_braking(demo_town, tmp_path):
    config = sumo.write_scenario(demo_town, rl.DEMO_TOWN, tmp_path, step_s=0.5, people=0)
    turned = {rl.Light.LEFT_BLINKER: 0.0, rl.Light.RIGHT_BLINKER: 0.0}
    speeding_up = []
    with sumo.Simulation(demo_town, config) as simulation:
        before = {}
        for tick in simulation.ticks(100):
            for actor in tick.actors:
                last = before.get(actor.id, actor)
                turn = (actor.transform.yaw - last.transform.yaw + 180) % 360 - 180
                for blinker in turned:
                    turned[blinker] += turn if actor.light_state & blinker else 0
                if actor.light_state & rl.Light.BRAKE:
                    speeding_up.append(math.hypot(*actor.velocity) - math.hypot(*last.velocity))
            before = {actor.id: actor for actor in tick.actors}
    assert turned[rl.Light.LEFT_BLINKER] < -360  # Positive yaw turns right.
    assert turned[rl.Light.RIGHT_BLINKER] > 360
    assert min(speeding_up) < -1
    assert max(speeding_up) < 0.1


def test_headlights_follow_the_weather_until_it_is_given_again(start):
    _, simulation = start(standing("car"))
    simulation.step()
    weathers = ["ClearNight", None, "ClearSunset", rl.Weather(sun_altitude_angle=-5)]
    states = [simulation.tick(each).actors[0].light_state for each in weathers]
    assert [bool(state & rl.Light.LOW_BEAM) for state in states] == [True, True, False, True]


def test_people_stand_on_the_kerb_and_passengers_are_not_drawn(client, start):
    routes = standing("same") + (
        '<person id="same" depart="0" departPos="20"><walk edges="-main" arrivalPos="99"/></person>'
        '<person id="rider" depart="triggered">'
        '<ride from="-main" to="-main" lines="same"/></person>'
    )
    town, simulation = start(routes, FLAT, "--opendrive.import-all-lanes", "--sidewalks.guess=0")
    (tick,) = simulation.ticks(1)
    assert simulation.sumo.person.getIDCount() == 2
    assert (simulation.vehicle_ids, simulation.person_ids) == ({"same": 1}, {"same": 2})
    with client.create_world(town, **BARE) as world:
        pose = world.update(tick.frame, tick.time_s, tick.actors).grounded[2]
    assert -496 < pose.y < -494
    assert pose.z == pytest.approx(0.1524 + 1.719 / 2)  # The kerb, and SUMO's default height.


def test_a_jump_is_marked_and_a_radius_leaves_out_the_far(start):
    _, simulation = start(standing("far", at=190) + standing("near", at=70) + standing("car"))
    ticks = simulation.ticks(follow="car", radius_m=30)
    ids = [simulation.actor_id(name) for name in ("car", "near")]
    assert {actor.id: actor.teleported for actor in next(ticks).actors} == dict.fromkeys(ids, False)
    simulation.sumo.vehicle.moveTo("near", "-main_0", 60)
    assert [actor.id for actor in next(ticks).actors if actor.teleported] == ids[1:]


def test_ticks_last_while_the_followed_vehicle_is_on_the_road(start):
    late = """<vType id="steady" maxSpeed="10" sigma="0"/>
      <vehicle id="late" type="steady" depart="3" departPos="150" departSpeed="10">
      <route edges="-main"/></vehicle>"""
    _, simulation = start(standing("parked") + late, step_length=1)
    assert [tick.time_s for tick in simulation.ticks(follow="late")] == [4, 5, 6, 7, 8]


def test_a_light_shows_its_most_permissive_link_and_a_stray_one_is_reported(client, tmp_path):
    stray = b"""<signal id="stray" s="50" t="9" zOffset="3" orientation="-" type="1000001"/>"""
    original = rl.DEMO_TOWN.read_bytes()
    town = client.load_map(original.replace(b"<signals>", b"<signals>" + stray, 1))
    netconvert(tmp_path, original)
    with sumo.Simulation(town, configure(tmp_path, "", end=10)) as simulation:
        assert simulation.unmatched_lights == ["stray"]
        links = simulation.light_links["63"]  # Right, straight on and left.
        lights = simulation.sumo.trafficlight
        for letters, shown in {"rGr": "green", "ryu": "yellow", "uru": "red", "oyr": "off"}.items():
            phase = list("G" * len(lights.getRedYellowGreenState("1")))
            for (_, index), letter in zip(links, letters, strict=True):
                phase[index] = letter
            lights.setRedYellowGreenState("1", "".join(phase))
            signals = simulation.tick().signals
            assert (signals["63"], signals["65"]) == (shown, "green")
            assert "stray" not in signals


def test_another_maps_network_is_refused_unless_the_offset_is_given(client, tmp_path):
    netconvert(tmp_path, FLAT)
    config = configure(tmp_path, standing("car"))
    town = client.load_map(opendrive(road(x=40, y=70)))
    with refused("INVALID_ARGUMENT", "0%", "offset"):
        sumo.Simulation(town, config)
    with sumo.Simulation(town, config, offset=(-40, -70)) as simulation:
        (tick,) = simulation.ticks(1)
        with refused("FAILED_PRECONDITION", "close it first"):
            sumo.Simulation(town, config)
    assert tick.actors[0].transform.location == pytest.approx((40 + 47.5, -68, 0))


def test_a_bridge_reads_a_sumo_that_its_caller_runs(client, tmp_path):
    netconvert(tmp_path, FLAT)
    own = programs.library()
    own.start(["sumo", "-c", str(configure(tmp_path, standing("car")))])
    try:
        bridge = sumo.Bridge(client.load_map(FLAT), own)
        own.simulationStep(2)
        tick = bridge.tick()
    finally:
        own.close()
    assert (tick.frame, tick.time_s) == (20, 2)
    assert tick.actors[0].transform.location == pytest.approx((1047.5, -498, 0))


RIG = """version = 1
[cameras.chase]
x = -8
z = 3
image_size_x = 160
image_size_y = 120
quality = "fast"
"""


@pytest.fixture
def command(client, tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rig.toml").write_text(RIG)

    def command(*arguments):
        status = main(
            ["sumo", "--server", client.address, "--rig=rig.toml", "--out=out", *arguments]
        )
        return status, *capfd.readouterr()

    return command


def test_the_command_records_random_traffic_from_a_map_alone(command, tmp_path):
    status, out, _ = command("demo", "--ticks=10", "--interval=0.5", "--save-scenario=kept")
    assert (status, out) == (0, "Wrote 2 samples to out\n")
    ego = json.loads((tmp_path / "out/sumo_ids.json").read_text())["vehicles"]["ego"]
    for sample in dataset.read("out"):
        assert sample.record["vehicle_id"] == ego
        assert sample.load("chase", "instance")[80, 80] == ego
    assert (tmp_path / "kept/traffic.sumocfg").exists()


def test_a_request_to_stop_leaves_a_finished_dataset(client, tmp_path):
    arguments = ["sumo", "demo", "--ticks=5000", "--server", client.address, "--out=out"]
    with subprocess.Popen(
        [sys.executable, "-m", "roadlens", *arguments], cwd=tmp_path, stderr=subprocess.PIPE
    ) as process:
        while process.poll() is None and len(list(tmp_path.glob("out/*/*/front/rgb/*"))) < 2:
            time.sleep(0.1)
        process.terminate()
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    images = json.loads((tmp_path / "out/annotations.json").read_text())["images"]
    assert len(images) == len(list(dataset.read(tmp_path / "out"))) >= 2
    assert (tmp_path / "out/sumo_ids.json").exists()


def test_a_kill_leaves_the_sumo_id_of_every_actor_in_a_saved_sample(client, tmp_path):
    netconvert(tmp_path, FLAT)
    late = standing("late", at=60).replace('depart="0"', 'depart="1"')
    configure(tmp_path, standing("early", at=20) + late)
    (tmp_path / "rig.toml").write_text(RIG)
    arguments = ["own.xodr", "--config=own.sumocfg", "--rig=rig.toml", "--ticks=900", "--out=out"]
    command = [sys.executable, "-m", "roadlens", "sumo", "--server", client.address, *arguments]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while process.poll() is None and len(list(tmp_path.glob("out/*/*/chase/rgb/*"))) < 20:
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    (tmp_path / "out/sumo_ids.json.partial").touch()  # As a kill in its next update would leave.
    assert dataset.salvage(tmp_path / "out") > 10
    ids = json.loads((tmp_path / "out/sumo_ids.json").read_text())
    assert ids == {"vehicles": {"early": 1, "late": 2}, "people": {}}
    assert not list(tmp_path.glob("out/*.partial"))


def test_the_command_records_a_configuration_until_its_end(command, tmp_path):
    netconvert(tmp_path, FLAT)
    # SUMO must not listen on the configuration's TraCI port. This one is taken, so it would fail.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        configure(tmp_path, standing("a") + standing("b", at=20), end=2, remote_port=port)
        status, out, _ = command("own.xodr", "--config=own.sumocfg", "--follow=b", "--start=1.5")
    assert (status, out) == (0, "Wrote 5 samples to out\nThe drive of 'b' ended after 5 ticks\n")
    first = next(dataset.read("out")).record
    assert first["time_s"] == 1.6
    assert np.array(first["vehicle_to_world"])[:3, 3] == pytest.approx([1017.5, -498, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give a MAP"),
        (["own.sumocfg"], "put --config before it"),
        (["--config=none.sumocfg"], "none.sumocfg"),
        (["own.xodr", "--config=none.sumocfg"], "none.sumocfg"),
        (["own.xodr", "--config=own.xodr"], "own.xodr"),
        (["--config=own.sumocfg", "--vehicles=3"], "--vehicles is for random traffic"),
        (["--config=own.sumocfg", "--sumo-options=--nonsense"], "'nonsense'"),
        (["--config=own.sumocfg", "--sumo-options=-a own.none.xml"], "own.none.xml"),
        (["--config=own.sumocfg", "--follow=nobody"], "'nobody'"),
        (["--config=own.sumocfg", "--start=500"], "before 500 s"),
        (["--config=own.sumocfg", "--weather=Snow"], "Snow"),
        (["own.xodr", "--save-scenario=kept", "--weather=Snow"], "Snow"),
        (["own.xodr", "--save-scenario=kept", "--rig=bad.toml"], "fow"),
        (["own.xodr", "--save-scenario=out/kept"], "within --out"),
        (["demo", "--config=own.sumocfg"], "lanes lie on the map's"),
    ],
)
def test_the_command_names_the_cause_and_writes_nothing(command, tmp_path, arguments, cause):
    netconvert(tmp_path, FLAT)
    configure(tmp_path, standing("car"))
    (tmp_path / "bad.toml").write_text(RIG + "fow = 60")
    status, out, error = command(*arguments)
    lines = [line for line in error.splitlines() if line and not line.startswith("Recording")]
    assert (status, out, len(lines)) == (1, "", 1), error
    assert cause in lines[0]
    assert not (tmp_path / "out").exists() and not (tmp_path / "kept").exists()

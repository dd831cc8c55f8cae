"""Real SUMO's traffic keeps to the map's lanes and obeys the lights that are shown."""

import gzip
from collections import Counter, defaultdict
from xml.etree import ElementTree

import numpy as np
import pytest

import roadlens as rl
from roadlens import sumo
from roadlens.sumo import programs
from tests.e2e.scenes import BARE, SHARED_MAPS, needs_shared_maps, opendrive, refused, road
from tests.e2e.sumo_scenes import configure, net_offset, netconvert, origins

TICKS = 200
STEP_S = 0.5  # So that the ticks span a whole cycle of the lights.


def shared(name):
    return pytest.param(SHARED_MAPS / f"{name}.xodr", marks=needs_shared_maps, id=name)


def audit(client, town, simulation, lane_of):
    """Runs the simulation, and returns how often each thing was seen and what went wrong.

    `lane_of` gives the map's road and lane for a SUMO lane. It comes from netconvert, and the
    lights' lanes from the map, so neither depends on the bridge's matching.
    """
    vehicles = simulation.sumo.vehicle
    facing = defaultdict(set)
    for signal in town.signals:
        for road_id, _, lane_id, _ in signal.lanes if signal.is_light else ():
            facing[road_id, lane_id].add(signal.id)
    seen, wrong, last_lanes, changing_until_m = Counter(), [], {}, {}
    with client.create_world(town, **BARE) as world:
        for tick in simulation.ticks(TICKS):
            placed = world.update(tick.frame, tick.time_s, tick.actors, None, tick.signals).grounded
            seen["ticks"] += 1
            lanes = {name: vehicles.getLaneID(name) for name in vehicles.getIDList()}
            # A lane change lasts until the rear has followed the front.
            for name in lanes:
                if vehicles.getLateralLanePosition(name) != 0:
                    changing_until_m[name] = vehicles.getDistance(name) + vehicles.getLength(name)
            settled = [
                name
                for name, lane in lanes.items()
                if not lane.startswith(":")
                and vehicles.getLanePosition(name) > vehicles.getLength(name)
                and vehicles.getDistance(name) > changing_until_m.get(name, -1)
            ]
            poses = [placed[simulation.vehicle_ids[name]] for name in settled]
            hits = town.certified_waypoints([pose.location for pose in poses], "any")
            for row, (name, pose) in enumerate(zip(settled, poses, strict=True)):
                seen["lanes"] += 1
                found = hits["road_id"][row], hits["lane_id"][row]
                along = np.cos(np.radians(hits["yaw"][row] - pose.yaw))
                if found != lane_of[lanes[name]] or along < 0.8:
                    wrong.append(f"{tick.time_s} s: {name} on {lanes[name]} is in {found}")
            for name, lane in lanes.items():
                before = last_lanes.get(name, lane)
                if before.startswith(":"):
                    continue
                if lane.startswith(":") and lane in lane_of:  # On a connecting road.
                    for light in facing[lane_of[before]] | facing[lane_of[lane]]:
                        seen["entered"] += 1
                        if tick.signals[light] == "red":
                            wrong.append(f"{tick.time_s} s: {name} passed {light} into {lane}")
            seen.update({(light, state) for light, state in tick.signals.items()})
            last_lanes = lanes
    return seen, wrong


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(rl.DEMO_TOWN, id="demo"),
        shared("carla/Town10HD"),
        shared("esmini/multi_intersections"),
    ],
)
def test_random_traffic_is_in_sumos_lanes_and_runs_no_red_light(client, path, tmp_path):
    town = client.load_map(path)
    config = sumo.write_scenario(town, path, tmp_path, duration_s=120, step_s=STEP_S, people=20)
    with sumo.Simulation(town, config) as simulation:
        seen, wrong = audit(client, town, simulation, origins(tmp_path / "map.net.xml"))
    assert wrong == []
    assert seen["ticks"] == TICKS
    assert seen["lanes"] > 2000
    assert seen["entered"] > 20
    assert simulation.unmatched_lights == simulation.unseen_lights == []
    for light in (signal.id for signal in town.signals if signal.is_light):
        assert all(seen[light, state] for state in ("red", "yellow", "green")), light


@pytest.mark.parametrize("path", [pytest.param(rl.DEMO_TOWN, id="demo"), shared("carla/Town10HD")])
def test_so_is_traffic_on_a_users_own_shifted_network(client, path, tmp_path):
    town = client.load_map(path)
    net = netconvert(tmp_path, path.read_bytes())
    assert min(np.abs(net_offset(net))) > 50
    edges = [edge.get("id") for edge in ElementTree.parse(net).iterfind("edge[@from]")]
    pairs = np.random.default_rng(1).choice(edges, (80, 2))
    trips = "".join(
        f'<trip id="{i}" depart="{i}" from="{start}" to="{end}" departLane="best"/>'
        for i, (start, end) in enumerate(pairs)
    )
    config = configure(tmp_path, trips, step_length=STEP_S, no_warnings=True, end=1000)
    with sumo.Simulation(town, config, ["--ignore-route-errors"]) as simulation:
        assert simulation.offset == net_offset(net)
        seen, wrong = audit(client, town, simulation, origins(net))
    assert wrong == []
    assert seen["lanes"] > 1000
    assert seen["entered"] > 20


@pytest.mark.parametrize("lefthand", [False, True])
def test_a_network_alone_gives_a_map_with_its_lanes_and_lights(client, tmp_path, lefthand):
    tmp_path /= "my café"
    tmp_path.mkdir()
    grid = ["--grid", "--grid.number=3", "--grid.length=80", "--default.lanenumber=2"]
    grid += ["--tls.set=B1", "--offset.x=5000", "--no-turnarounds", "-o", "grid.net.xml.gz"]
    programs.run("netgenerate", [*grid, f"--lefthand={lefthand}"], "make a grid", tmp_path)
    ways = [("A1B1", "B1C1"), ("B0B1", "B1B2"), ("C1B1", "B1B0"), ("B2B1", "B1A1")]
    flows = "".join(
        f'<flow id="{start}" from="{start}" to="{end}" period="8" departLane="best"/>'
        for start, end in ways
    )
    config = configure(tmp_path, flows, "grid.net.xml.gz", step_length=STEP_S)
    town = client.load_map(sumo.export_map(config))
    assert town.id == client.load_map(sumo.export_map(config)).id
    # The export names each head after the link that it was made for.
    letters = {"G": "green", "g": "green", "y": "yellow", "r": "red"}
    with sumo.Simulation(town, config) as simulation:
        assert simulation.fit == 1
        assert simulation.unmatched_lights == []
        for tick in simulation.ticks(TICKS):
            phase = simulation.sumo.trafficlight.getRedYellowGreenState("B1")
            assert tick.signals == {f"B1_{i}": letters[each] for i, each in enumerate(phase)}
            points = [actor.transform.location for actor in tick.actors]
            hits = town.certified_waypoints(points)
            along = np.cos(np.radians(hits["yaw"] - [each.transform.yaw for each in tick.actors]))
            assert ((hits["distance_upper"] < 0.7) & (along > 0.8))[hits["junction_id"] == ""].all()


def test_people_keep_to_sidewalks_except_to_cross_at_junctions(client, demo_town, tmp_path):
    config = sumo.write_scenario(demo_town, rl.DEMO_TOWN, tmp_path, step_s=1, vehicles=0, people=60)
    with sumo.Simulation(demo_town, config) as simulation:
        people = [each for tick in simulation.ticks(80) for each in tick.actors if each.id != 1]
    assert len(people) == 80 * 60
    assert not any(person.teleported for person in people)
    hits = demo_town.certified_waypoints([each.transform.location for each in people], "any")
    walking = hits["lane_type"] == 1 << 5  # CARLA's Sidewalk.
    assert walking[hits["junction_id"] == ""].all()
    assert 0 < np.mean(~walking) < 0.3


def drive_on(client, data, folder, count=30):
    """The map, and the poses of its random traffic with the lanes under them."""
    town = client.load_map(data)
    config = sumo.write_scenario(town, data, folder, duration_s=60, step_s=0.5, people=0)
    with sumo.Simulation(town, config) as simulation:
        poses = [each.transform for tick in simulation.ticks(count) for each in tick.actors]
    assert len(poses) > 2 * count
    return poses, town.certified_waypoints([pose.location for pose in poses])


STRAIGHT = opendrive(road())


@pytest.mark.parametrize(
    "data",
    [
        STRAIGHT.replace(b'junction="-1"', b'junction="-1" rule="LHT"'),
        STRAIGHT.replace(b'"6"/>', b'"6"><offset x="6e5" y="5e6" z="300" hdg="1"/></header>'),
        STRAIGHT.replace(b"<OpenDRIVE>", b'<OpenDRIVE xmlns="http://code.asam.net/opendrive">'),
        STRAIGHT.replace(b' type="none"', b"").replace(b"driving", b"Driving"),
        STRAIGHT.decode().encode("utf-16"),
        STRAIGHT.replace(b'a="4" b="0"', b'a="3" b="0.01"'),
        STRAIGHT.replace(b' junction="-1"', b""),
        opendrive(road(extra='<link><successor elementType="road" elementId="cut"/></link>')),
    ],
    ids=["left", "offset", "namespace", "types", "UTF-16", "widening", "no junction", "cut out"],
)
def test_maps_that_netconvert_would_misread_get_traffic_on_their_lanes(client, data, tmp_path):
    poses, hits = drive_on(client, data, tmp_path)
    assert hits["distance_upper"].max() < 0.25
    assert np.cos(np.radians(hits["yaw"] - [pose.yaw for pose in poses])).min() > 0.99


@needs_shared_maps
def test_traffic_crosses_a_direct_junction(client, tmp_path):
    data = (SHARED_MAPS / "esmini/soderleden.xodr").read_bytes()
    drive_on(client, data, tmp_path)
    links = ElementTree.parse(tmp_path / "map.net.xml").iterfind("connection[@via]")
    roads = {
        tuple(link.get(end).strip("-").split("#")[0] for end in ("from", "to")) for link in links
    }
    assert {("2", "0"), ("5", "0")} <= roads


def test_a_direct_junction_that_needed_repair_is_crossed(client, tmp_path):
    link = '<link><{} elementType="junction" elementId="j"/></link>'
    junction = """<junction id="j" type="direct">
      <connection id="0" incomingRoad="a" linkedRoad="b" contactPoint="start">
        <laneLink from="-1" to="-1"/><laneLink from="-4" to="-1"/><laneLink from="1" to="3"/>
      </connection></junction>"""
    first = road("a", extra=link.format("successor")).replace('"200" j', '"260" j')
    data = opendrive(first, road("b", x=200, extra=link.format("predecessor")), junction)
    drive_on(client, data, tmp_path)
    links = ElementTree.parse(tmp_path / "map.net.xml").iterfind("connection[@via]")
    assert ("-a", "-b") in [(link.get("from"), link.get("to")) for link in links]


def test_a_seed_decides_the_traffic_and_a_longer_run_starts_the_same(demo_town, tmp_path):
    def run(name, **options):
        config = sumo.write_scenario(demo_town, rl.DEMO_TOWN, tmp_path / name, **options)
        with sumo.Simulation(demo_town, config) as simulation:
            return list(simulation.ticks(30))

    first = run("first", seed=4, duration_s=60)
    assert run("longer", seed=4, duration_s=90) == first
    assert run("other", seed=5, duration_s=60) != first
    assert len({actor.actor_class for actor in first[0].actors}) >= 6


def test_a_longer_run_starts_the_same_where_traffic_leaves_the_map(client, tmp_path):
    town = client.load_map(STRAIGHT)
    runs = []
    for duration_s in (10, 100):
        config = sumo.write_scenario(
            town, STRAIGHT, tmp_path / str(duration_s), duration_s=duration_s
        )
        with sumo.Simulation(town, config) as simulation:
            runs.append(list(simulation.ticks(95)))
    assert runs[0] == runs[1]
    assert len(simulation.vehicle_ids) > len(runs[0][0].actors) - len(simulation.person_ids)


def test_a_scenario_overwrites_nothing_and_refuses_what_cannot_work(client, demo_town, tmp_path):
    (tmp_path / "people.rou.xml").write_text("mine")
    with refused("INVALID_ARGUMENT", "people.rou.xml", "exists"):
        sumo.write_scenario(demo_town, rl.DEMO_TOWN, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    with refused("INVALID_ARGUMENT", "not the file"):
        sumo.write_scenario(demo_town, STRAIGHT, tmp_path)
    with refused("INVALID_ARGUMENT", "9999"):
        sumo.write_scenario(demo_town, rl.DEMO_TOWN, tmp_path, vehicles=10**9)
    with refused("INVALID_ARGUMENT", "milliseconds"):
        sumo.write_scenario(demo_town, rl.DEMO_TOWN, tmp_path, step_s=1 / 30)
    paths = STRAIGHT.replace(b"driving", b"sidewalk")
    with refused("INVALID_ARGUMENT", "no lane"):
        sumo.write_scenario(client.load_map(paths), paths, tmp_path / "paths")


NET_GZ = gzip.compress(b'<net version="1.20"><location netOffset="0,0"/></net>', mtime=0)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<net/>", "Not a gzipped file"),
        (NET_GZ[:15], "ended before"),
        (NET_GZ[:10] + b"\xff" * 20, "invalid block type"),
    ],
    ids=["plain", "cut", "garbled"],
)
def test_a_damaged_compressed_network_is_named_with_a_cause(tmp_path, data, cause):
    (tmp_path / "city.net.xml.gz").write_bytes(data)
    config = tmp_path / "city.sumocfg"
    config.write_text('<configuration><net-file value="city.net.xml.gz"/></configuration>')
    with refused("FAILED_PRECONDITION", "city.net.xml.gz", cause):
        sumo.export_map(config)

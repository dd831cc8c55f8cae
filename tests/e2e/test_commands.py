"""The command line's frame, and `roadlens demo`, `render` and `check`."""

import json
import re
import shlex
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import roadlens as rl
from roadlens import cli, programs
from roadlens.cli import overhead, overhead_marks, render
from tests.e2e.scenes import BARE, SHARED_MAPS, needs_shared_maps, opendrive, road

SMALL_VIEW = ("--only", "view", "--size", "96x64", "--quality", "fast")


def picture(name):
    return np.asarray(Image.open(Path("out", name)))


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_help_shows_examples_that_the_command_accepts(command, name):
    done = command(name, "--help", server=())
    examples = re.findall(rf"^  roadlens ({name}\b.*)", done.out.replace("\\\n", ""), re.MULTILINE)
    assert done.status == 0 and examples
    for example in examples:
        cli.parse(shlex.split(re.split(" [>|#]", example)[0]))


@pytest.mark.parametrize("name", ["demo", "render", "check"])
@pytest.mark.parametrize(("text", "cause"), [(None, "No such file"), ("<OpenDRIVE>", "line 1")])
def test_a_bad_map_fails_with_one_line(command, name, text, cause):
    if text:
        Path("bad\n.xodr").write_text(text)
    command(name, "bad\n.xodr").assert_fails(cause)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("arguments", "cause", "status"),
    [
        (["--spawn", 9999], "no spawn point 9999", 1),
        (["--weather", "ClearNoon,Sunny"], "Sunny", 1),
        (["--fov", 200], "fov", 1),
        (["--size", "0x5"], "image_size_x", 1),
        (["--out", "road.xodr"], "road.xodr: File exists", 1),
        (["--threads", 2], "--threads is for a private server", 1),
        (["--size", "big"], "1280x720", 2),
        (["--pose", 0, 0, "nan", 0, 0, 0], "'nan' is not a finite number", 2),
        (["--spawn", 1, "--pose", *"000000"], "not allowed with", 2),
        (["--colour"], "--colour", 2),
    ],
)
def test_a_bad_option_fails_with_one_line_and_writes_nothing(command, arguments, cause, status):
    command("render", "road.xodr", *arguments).assert_fails(cause, status=status)
    assert not Path("out").exists()


def test_credentials_are_refused_without_a_server(command):
    command("check", "demo", "--token-file", "token", server=()).assert_fails("give --server")


def test_a_private_server_that_cannot_start_says_why_in_one_line(command):
    done = command("check", "demo", "--assets", "none.json", server=())
    done.assert_fails('did not start: "none.json" is absent')


def test_a_reader_that_stops_early_gets_no_traceback():
    script = "roadlens check demo --json | true"
    assert subprocess.run(["bash", "-c", script], capture_output=True, check=True).stderr == b""


def test_the_demo_writes_a_sheet_of_views(command):
    done = command("demo", "--ticks=4")
    assert done.status == 0, done.err
    assert "4/4" in done.err and "out/demo_town.png" in done.out
    rgb, semantic, depth = np.array_split(picture("demo_town.png"), 3, axis=1)
    assert len(np.unique(rgb[::9, ::9].reshape(-1, 3), axis=0)) > 1000
    assert (semantic == (128, 64, 128)).all(axis=2).mean() > 0.1
    assert (depth[..., 0] == depth[..., 2]).all()


def test_the_demo_and_render_show_a_map_with_no_driving_lane(command):
    Path("path.xodr").write_bytes(opendrive(road()).replace(b"driving", b"sidewalk"))
    assert command("demo", "path.xodr").status == 0
    assert (picture("path_1_semantic.png") == (244, 35, 232)).all(axis=2).mean() > 0.1
    assert command("render", "path.xodr", *SMALL_VIEW).status == 0
    assert picture("path_view.png").std() > 10
    command("render", "path.xodr", "--spawn", 0).assert_fails("has none, so give --pose")


def test_a_view_is_the_librarys_picture_and_a_sheet_holds_each_weather(command, client, flat):
    spawn = flat.spawn_points[3]
    pose = (spawn.x, spawn.y, 1.7, 0, spawn.yaw, 0)
    camera = rl.Camera(rl.Transform(*pose), image_size_x=96, image_size_y=64, quality="fast")
    expected = {}
    for weather in ("ClearNoon", "WetNight"):
        with client.create_world(flat, seed=1, parked_vehicle_density=0.35) as world:
            world.update(0, 0, weather=weather, signals={"7": "red"})
            expected[weather] = world.render_rgb(camera)

    done = command("render", "road.xodr", "--spawn", 3, *SMALL_VIEW)
    assert done.out == "Wrote out/road_view.png\n"
    assert np.array_equal(picture("road_view.png"), expected["ClearNoon"])

    done = command(
        "render", "road.xodr", "--pose", *pose, "--weather", ",".join(expected), *SMALL_VIEW
    )
    assert "2/2" in done.err
    below_captions = picture("road_weathers.png")[24:]
    assert np.array_equal(below_captions[:, :96], expected["ClearNoon"][24:])
    assert np.array_equal(below_captions[:, -96:], expected["WetNight"][24:])


def test_all_weathers_are_the_servers_presets(world):
    with pytest.raises(rl.Error) as caught:
        world.update(0, 0, weather="?")
    known = re.findall(r"\w+(?:Noon|Sunset|Night|Storm)", caught.value.message)
    assert sorted(render.ALL_WEATHERS) == sorted(known)


def test_the_overhead_picture_puts_each_spawn_point_on_its_road(command, flat):
    pose = (100, 30, 2, 0, 0, 0)
    done = command("render", "road.xodr", "--only", "overhead", "--span", 160, "--pose", *pose)
    assert done.out == "Wrote out/road_overhead.png\n"
    image = picture("road_overhead.png").astype(int)

    def pixel(x, y):  # 160 m over 1600 pixels, around the camera.
        return tuple(image[round(800 + (y - 30) * 10), round(800 + (x - 100) * 10)])

    assert pixel(100, 30) == overhead_marks.EYE_COLOUR
    shown = [point for point in flat.spawn_points if abs(point.x - 100) < 75]
    assert len(shown) >= 10
    for point in shown:
        ahead = np.cos(np.radians(point.yaw))
        assert pixel(point.x + 0.8 * ahead, point.y) == overhead_marks.SPAWN_COLOUR
        assert pixel(point.x - 0.8 * ahead, point.y) != overhead_marks.SPAWN_COLOUR
    # The road runs along y = 0, and is grey where the land is green.
    green = np.median(image[..., 1] - image[..., 2], axis=1)
    assert 2 * green[470:530].max() < green[1400:].min()


def test_a_long_climb_is_seen_from_above_whole_and_to_scale(client):
    # 3 km that rise by 450 m. One camera would see the top end twice as large as the foot.
    climb = road(slope=0.15).replace('"200"', '"3000"')
    town = client.load_map(opendrive(climb))
    plan = overhead.make_plan(town, town.spawn_points[0], None)
    ends = plan.project(np.array([(0, 0, 0), (3000, 0, 450)]))
    assert ends[:, 0] == pytest.approx(np.array([25, 3025]) * 1600 / 3050, abs=4)
    with client.create_world(town, **BARE) as world:
        image = np.asarray(overhead.photograph(world, plan, Path()))
    # Nothing is beyond the far plane, where the land would give way to grey.
    assert (np.median(image[250:, :, 1] - image[250:, :, 2].astype(int), axis=0) > 10).all()


def test_check_counts_what_a_map_holds(command):
    done = command("check", "road.xodr", "--strict")
    rows = dict(re.findall(r"^ *(\S.*?)  +(.*)", done.out, re.MULTILINE))
    assert done.status == 0
    assert rows["Roads"] == "1 (200 m)"
    assert (rows["Lanes"], rows["driving"], rows["sidewalk"]) == ("3", "2 (400 m)", "1 (200 m)")
    assert (rows["Junctions"], rows["Traffic lights"], rows["Repairs"]) == ("0", "1", "0")


def test_check_lists_repairs_and_strict_fails_on_them(command):
    broken = opendrive(road("a&#10;b")).replace(b'length="200" j', b'length="150" j')
    Path("broken.xodr").write_bytes(broken)
    done = command("check", "broken.xodr")
    assert done.status == 0
    assert re.search(r"^Repairs +1\n  road a\\nb +.*length.*\n\Z", done.out, re.MULTILINE)
    strict = command("check", "broken.xodr", "--strict")
    assert (strict.status, strict.out) == (1, done.out) and "--strict" in strict.err


@pytest.mark.parametrize(
    "path",
    [rl.DEMO_TOWN, pytest.param(SHARED_MAPS / "carla" / "Town03.xodr", marks=needs_shared_maps)],
    ids=lambda path: path.stem,
)
def test_checks_json_agrees_with_the_xml(command, path):
    found = json.loads(command("check", path, "--json").out)
    xml = ElementTree.parse(path)
    roads = xml.findall("road")
    assert found["roads"] == len(roads)
    assert found["road_length_m"] == pytest.approx(sum(float(each.get("length")) for each in roads))
    assert [each["id"] for each in found["junctions"]] == [
        each.get("id") for each in xml.findall("junction")
    ]
    for kind in ("driving", "sidewalk"):
        lanes = [lane for lane in xml.findall(f".//lane[@type='{kind}']") if lane.get("id") != "0"]
        assert found["lanes"][kind]["count"] == len(lanes)


@pytest.mark.parametrize(
    "arguments", [["demo", "--ticks=100000"], ["dataset", "demo", "--interval=10", "--out=out"]]
)
def test_a_dead_private_server_ends_its_traffic_and_is_named(command, monkeypatch, arguments):
    started, start = {}, programs.start

    def start_and_kill_the_server(name, *more, **keywords):
        started[name] = start(name, *more, **keywords)
        if name == "roadlens-drive":
            started["roadlens-server"].kill()
        return started[name]

    monkeypatch.setattr(programs, "start", start_and_kill_the_server)
    done = command(*arguments, server=())
    assert done.status == 1
    assert done.err.splitlines()[-1].startswith("roadlens: the private server was killed")
    assert started["roadlens-drive"].returncode == -signal.SIGKILL  # It had not given up.


@pytest.mark.parametrize("name", ["demo", "render", "dataset", "sumo"])
@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("running", "without --assets"),
        ("private", "without --assets"),
        ("with assets", "binds no package"),
    ],
)
def test_a_package_that_is_not_bound_does_not_become_a_procedural_town(
    command, client, name, where, cause
):
    Path("assets.json").write_text('{"format": 1, "entries": [], "bindings": {"town.B": null}}')
    server = {"running": ["--server", client.address], "with assets": ["--assets=assets.json"]}
    done = command(name, "demo", "--out=out", "--package=B", server=server.get(where, ()))
    done.assert_fails("town.B")
    assert cause in done.err
    assert not Path("out").exists()


def test_negative_coordinates_are_read_as_programs_print_them():
    given = cli.parse(["waypoint", "demo", "--point", "-1e-05", "-3.", "-.5"])
    assert given.point == [[-0.00001, -3, -0.5]]

"""What a newcomer tries first: every command and code block in the manual."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tomllib

import numpy as np
import pytest

import roadlens as rl
from roadlens import cli
from tests.e2e import manual
from tests.e2e.scenes import ROOT, SHARED_MAPS, needs_shared_maps

# What a page may use of the checkout.
LINKED = ["build", "client", "deploy", "dev", "examples", "proto", "tests", "tools"]

each_page = pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)


def run_page(page, folder):
    """The exit status and the output. What the page leaves running is ended."""
    for name in LINKED:
        (folder / name).symlink_to(ROOT / name)
    with (folder / "page.log").open("w+") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        command = [sys.executable, "-c", manual.with_free_ports(manual.as_script(page))]
        with subprocess.Popen(command, cwd=folder, process_group=0, **streams) as process:
            try:
                os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            finally:
                os.killpg(process.pid, signal.SIGKILL)
        log.seek(0)
        return process.returncode, log.read()


@pytest.mark.parametrize(
    "page", [page for page in manual.PAGES if manual.as_script(page)], ids=lambda page: page.name
)
def test_the_blocks_of_a_page_run_in_order(page, tmp_path):
    status, output = run_page(page, tmp_path)
    assert status == 0, output[-4000:]


def test_a_failing_block_fails_its_page(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "Save `a.txt`:\n\n```csv\nhello\n```\n\n```sh\n# Needs Docker.\nexit 9\n```\n\n"
        "```python\nprint(open('a.txt').read().upper())\n```\n\n```sh\nfalse | true\ntrue\n```\n"
    )
    status, output = run_page(page, tmp_path)
    assert status == 1 and "HELLO" in output and "page.md:16 failed" in output


@pytest.mark.parametrize(
    "block", [block for block in manual.BLOCKS if block.needs], ids=lambda block: block.place
)
def test_a_block_that_cannot_run_here_is_well_formed(block):
    if block.language == "python":
        compile(block.text, block.place, "exec")
    elif block.language == "sh":
        subprocess.run(["bash", "-n"], input=block.text, text=True, check=True)
        for arguments in manual.roadlens_commands(block.text):
            cli.parse(arguments)
        own = r"(?<![\w/:=.-])(?:deploy|examples|tests|tools)/[\w./-]*\w"
        assert [path for path in re.findall(own, block.text) if not (ROOT / path).exists()] == []


def test_every_other_block_is_data_or_comes_from_a_file_of_the_project():
    sources = [*ROOT.glob("deploy/**/*"), *ROOT.glob("proto/**/*"), *ROOT.glob("tests/install/*/*")]
    lines = {
        line.strip() for path in sources if path.is_file() for line in path.read_text().split("\n")
    }
    for block in manual.BLOCKS:
        if block.language in ("json", "toml"):
            (json if block.language == "json" else tomllib).loads(block.text)
        # tests/install compiles and runs the C++.
        elif block.language not in ("python", "sh", "cpp", "text"):
            quoted = {line.strip() for line in block.text.split("\n")}
            assert block.file_name or block.needs or quoted <= lines, block.place


@each_page
def test_commands_in_the_text_exist(page, capsys):
    text = manual.prose(page)
    assert not re.search(r"\n\n    (\./|cmake|docker|kubectl|pip|python|roadlens)", text), (
        "put commands in a fenced sh block, so that they are run"
    )
    usage = subprocess.check_output([ROOT / "dev", "help"], text=True)
    listed = {"help", *re.findall(r"^  (\w+)", usage, re.MULTILINE)}
    assert set(re.findall(r"\./dev (\w+)", page.read_text())) <= listed
    for name, rest in re.findall(r"`roadlens ([a-z]+)\b([^`]*)`", text):
        assert name in cli.COMMANDS
        action = re.findall(r"^ ([a-z]+)", rest) if name == "assets" else []
        with contextlib.suppress(SystemExit):
            cli.parse([name, *action, "--help"])
        options = re.compile(r"--[\w-]+")
        assert set(options.findall(rest)) <= set(options.findall(capsys.readouterr().out))


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", manual.prose(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", manual.prose(path), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{target}#{anchor}"


def test_the_readme_lists_every_page_and_command():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
    assert [name for name in cli.COMMANDS if f"roadlens {name}" not in readme] == []


@pytest.mark.parametrize(
    "path",
    [
        rl.DEMO_TOWN,
        pytest.param(SHARED_MAPS / "carla" / "Town10HD.xodr", marks=needs_shared_maps),
    ],
    ids=lambda path: path.stem,
)
def test_the_core_names_of_the_package_work_together(client, path):
    town = client.load_map(str(path))
    assert isinstance(town.repairs, list)
    world = client.create_world(town, seed=7)
    car = rl.Actor(id=1, blueprint="vehicle.audi.a2", transform=town.spawn_points[0])
    world.update(frame=1, time_s=0.05, actors=[car], weather="ClearNoon")
    camera = rl.Camera(
        rl.Transform(x=1.5, z=1.7, pitch=-5),
        attach_to=1,
        image_size_x=800,
        image_size_y=600,
        fov=90,
        quality="standard",
    )
    assert world.render_rgb(camera).std() > 10
    assert world.render_semantic(camera)[500, 400] in (rl.Tag.ROAD, rl.Tag.ROAD_LINE, rl.Tag.CAR)
    assert world.render_depth(camera).max() == 1000

    outputs = ["rgb", "semantic", "depth", "instance", "boxes"]
    first_seen = world.capture({"front": camera}, outputs=outputs)["front"].boxes[0]
    assert first_seen.visible_pixels > 0

    camera.transform = rl.Transform(x=-6, z=3, pitch=-15)
    shot = world.capture({"front": camera}, outputs=outputs)["front"]
    box = shot.boxes[0]
    assert (box.id, box.tag, box.occlusion) == (1, rl.Tag.CAR, pytest.approx(0, abs=0.02))
    x0, y0, x1, y1 = box.visible_box
    assert (shot.instance[y0:y1, x0:x1] == 1).sum() == box.visible_pixels > 1000
    world.close()

    points = np.array([point.location for point in town.spawn_points])
    hits = town.certified_waypoints(points, lane_type="driving")
    columns = ["found", "road_id", "section_id", "lane_id", "s", "x", "y", "z"]
    columns += ["yaw", "pitch", "roll", "lane_width"]
    assert {*columns, "distance_lower", "distance_upper"} <= hits.keys()
    assert hits["distance_upper"].max() < 0.01
    assert set(columns) <= town.waypoints(points).keys()

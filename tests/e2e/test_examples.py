"""What a newcomer tries first: the demo, and the code in the manual."""

import re
import subprocess
import sys

import numpy as np
import pytest

import roadlens as rl
from tests.e2e.scenes import ROOT, SHARED_MAPS, needs_shared_maps


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


PAGES = [page for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")] if python_blocks(page)]


def run_python(*arguments, cwd):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_the_python_blocks_of_a_page_run_in_order(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text("\n".join(python_blocks(page)))
    done = run_python(script, cwd=tmp_path)
    assert done.returncode == 0, done.stderr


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

import hashlib
import json
import subprocess
import sys

import pytest
from PIL import Image

import roadlens as rl
from roadlens import credits
from tests.e2e.scenes import opendrive, road

LINE = '"Tar" by The Makers, their site, CC-BY-4.0. Changes: Darkened'


@pytest.fixture
def flags(tmp_path):
    """Binds the road to a texture that asks for attribution."""
    Image.new("RGB", (8, 8), "gray").save(tmp_path / "tar.png")
    sha256 = hashlib.sha256((tmp_path / "tar.png").read_bytes()).hexdigest()
    entry = {"id": "tar", "kind": "texture_set", "tile_meters": 2, "license": "CC-BY-4.0"}
    entry |= {"title": "Tar", "author": "The Makers", "source": "their site"}
    entry |= {"provenance": "a test", "changes": "Darkened"}
    entry["files"] = [{"role": "albedo", "path": "tar.png", "url": None, "sha256": sha256}]
    manifest = {"format": 1, "entries": [entry], "bindings": {"surface.road": "tar"}}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    return [f"--assets={tmp_path / 'manifest.json'}", f"--asset-cache={tmp_path}"]


def test_a_shot_and_the_drives_folder_give_the_same_credit(flags, tmp_path):
    with rl.launch(threads=2, server_args=flags) as client:
        world = client.create_world(client.load_map(rl.DEMO_TOWN))
        shot = world.render(rl.Camera(rl.Transform(z=2), image_size_x=64, image_size_y=48))
        drive = [f"--server={client.address}", f"--map={rl.DEMO_TOWN}", f"--out={tmp_path}"]
        subprocess.run(["roadlens-drive", *drive, "--ticks=2", "--save_every=1"], check=True)
    assert [str(credit) for credit in shot.credits] == [LINE]
    assert (tmp_path / "CREDITS.txt").read_text() == LINE + "\n"


@pytest.mark.parametrize("drivable", [True, False])
def test_the_demo_saves_credits_beside_its_pictures(flags, tmp_path, drivable):
    if not drivable:
        (tmp_path / "still.xodr").write_bytes(opendrive(road().replace("driving", "shoulder")))
        flags.append(tmp_path / "still.xodr")
    command = [sys.executable, "-m", "roadlens", "demo", "--ticks=2", f"--out={tmp_path / 'out'}"]
    subprocess.run([*command, *flags], check=True)
    assert (tmp_path / "out" / "CREDITS.txt").read_text() == LINE + "\n"


def test_a_drive_that_stops_among_its_pictures_has_credited_them(flags, tmp_path):
    (tmp_path / "000000_depth.png").mkdir()
    with rl.launch(threads=2, server_args=flags) as client:
        drive = [f"--server={client.address}", f"--map={rl.DEMO_TOWN}", f"--out={tmp_path}"]
        assert subprocess.run(["roadlens-drive", *drive, "--ticks=1"], check=False).returncode == 1
    assert (tmp_path / "000000_rgb.png").exists()
    assert (tmp_path / "CREDITS.txt").read_text() == LINE + "\n"


def test_a_write_that_is_cut_short_keeps_the_earlier_credits(tmp_path):
    credits.write_credits(tmp_path, [LINE])
    script = f"""
import resource
from roadlens import credits
resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
credits.write_credits({str(tmp_path)!r}, ["another"])
"""
    ended = subprocess.run([sys.executable, "-Bc", script], capture_output=True, check=False)
    assert b"File too large" in ended.stderr
    assert (tmp_path / "CREDITS.txt").read_text() == LINE + "\n"

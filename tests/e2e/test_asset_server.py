"""The server's --assets and --asset-cache, on files that other people made."""

import json
import shutil

import numpy as np
import pytest

import roadlens as rl
from tests.e2e.scenes import BARE, CAR, ROOT, SMALL, opendrive, refused, road

SHARED = ROOT.parent / "shared" / "data"
pytestmark = pytest.mark.skipif(
    not (SHARED / "models").is_dir(), reason="../shared/data/models is absent"
)
TRUCK = "models/vehicle-truck-red.glb"
FILES = {
    "vehicle.*": ("model", TRUCK),
    "sky.clear": ("hdri", "skies/rooitou_park_1k.hdr"),
    "town.Forest": ("town", "models/decoration-forest.glb"),
}
CAMERA = rl.Camera(rl.Transform(x=10, y=2, z=1.5), **SMALL)


@pytest.fixture
def flags(tmp_path):
    for folder in ["models", "skies"]:
        shutil.copytree(SHARED / folder, tmp_path / folder, copy_function=shutil.copyfile)
    entries = [
        {
            "id": key,
            "kind": kind,
            "forward": "+z",
            "license": "CC-BY-4.0",
            "author": "its maker",
            "source": "its source",
            "files": [{"role": "hdri" if kind == "hdri" else "model", "path": path}],
        }
        for key, (kind, path) in FILES.items()
    ]
    manifest = {"format": 1, "entries": entries, "bindings": {key: key for key in FILES}}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    return [f"--assets={tmp_path / 'manifest.json'}", f"--asset-cache={tmp_path}"]


def shoot(client, **settings):
    world = client.create_world(client.load_map(opendrive(road())), **BARE, **settings)
    car = rl.Actor(id=1, blueprint=CAR, transform=rl.Transform(x=18, y=2))
    world.update(frame=1, time_s=0, actors=[car])
    return world.capture({"front": CAMERA}, outputs=["rgb", "instance"])["front"]


def test_bound_assets_are_drawn_and_credited(client, flags):
    plain = shoot(client)
    with rl.launch(threads=2, server_args=flags) as other:
        bound = shoot(other)
        packaged = shoot(other, package="Forest", near_distance=30)
    assert not plain.credits
    assert [credit.id for credit in bound.credits] == ["sky.clear", "vehicle.*"]
    assert [credit.id for credit in packaged.credits] == ["sky.clear", "town.Forest", "vehicle.*"]
    assert (bound.instance == 1).sum() > 100
    assert not np.array_equal(bound.instance == 1, plain.instance == 1)


def test_an_empty_cache_changes_no_pixel_and_says_so_once(client, flags, tmp_path, capfd):
    with rl.launch(threads=2, server_args=[flags[0], f"--asset-cache={tmp_path}/none"]) as other:
        shoot(other)
        assert np.array_equal(shoot(other, package="Forest").rgb, shoot(client).rgb)
    assert capfd.readouterr().err.count(TRUCK) == 1


def test_a_missing_required_package_is_refused_with_the_cause(client, flags, tmp_path):
    def assert_refused(server, package, cause):
        town = server.load_map(opendrive(road()))
        required = {"package": package, "require_package": True}
        for ask in (
            lambda: server.create_world(town, **required),
            lambda: server.stream(town, {"front": CAMERA}, **required),
            lambda: server.capture(town, {"front": CAMERA}, **required),
        ):
            with refused("NOT_FOUND", f'"{package}"', cause, reason="ASSET_NOT_FOUND"):
                ask()

    assert_refused(client, "Forest", "without --assets")
    (tmp_path / FILES["town.Forest"][1]).unlink()
    with rl.launch(threads=2, server_args=flags) as other:
        assert_refused(other, "forest", "packages are Forest")
        assert_refused(other, "Forest", "roadlens assets fetch")


def test_a_damaged_package_fails_its_world_and_a_damaged_model_the_start(flags, tmp_path):
    (tmp_path / FILES["town.Forest"][1]).write_bytes(b"glTF")
    with (
        rl.launch(threads=2, server_args=flags) as other,
        pytest.raises(rl.Error, match=r"decoration-forest\.glb") as caught,
    ):
        shoot(other, package="Forest")
    assert caught.value.reason == "ASSET_CORRUPT"

    (tmp_path / TRUCK).write_bytes(b"glTF")
    with pytest.raises(rl.Error, match=TRUCK):
        rl.launch(server_args=flags)

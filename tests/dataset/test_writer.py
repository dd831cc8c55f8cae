"""The recorder that other simulators use, its encodings, and the stored format."""

import dataclasses
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

import roadlens as rl
from roadlens import dataset
from roadlens.dataset import files, masks, preview
from tests.dataset.runs import contents
from tests.e2e.scenes import BARE, car, opendrive, quick, refused, road

# Written by the first release. Every later one must read it, so it is never made again.
VERSION_1 = Path(__file__).parent / "version_1"
LAST_ID = 2**31 - 1
RIG = """version = 1
[cameras.front]
x = 2
z = 1.5
image_size_x = 48
image_size_y = 32
outputs = ["rgb", "semantic", "depth", "instance", "boxes", "normals", "flow"]
"""


@pytest.fixture
def rig(tmp_path):
    (tmp_path / "rig.toml").write_text(RIG)
    return dataset.read_rig(tmp_path / "rig.toml")


@pytest.fixture
def town(client):
    return client.load_map(opendrive(road()))


@pytest.fixture
def results(client, town, rig):
    """Three ticks, 1 m apart, toward a standing car. The cameras fire at the first and last."""
    ahead = car(LAST_ID, x=30, extent=(2, 1, 0.8))
    ticks = [rl.Tick(frame, frame / 10, [car(x=20.0 + frame), ahead]) for frame in range(3)]
    with client.stream(town, rig.cameras(1, 0.2), rig.outputs(), **BARE) as stream:
        return list(stream.run(ticks))


@pytest.fixture
def recorded(tmp_path, rig, town, results):
    with dataset.Recorder(tmp_path / "out", rig, town, map_name="straight") as recorder:
        for result in results:
            recorder.add(result, 1)
    assert recorder.samples == 2
    return tmp_path / "out"


def test_what_is_read_back_is_exactly_what_was_rendered(recorded, results):
    for sample, result in zip(dataset.read(recorded), results[::2], strict=True):
        shot = result["front"]
        for output in ("rgb", "semantic", "instance", "normals"):
            assert np.array_equal(sample.load("front", output), getattr(shot, output))
        assert (np.minimum(sample.load("front", "depth"), 1000) == shot.depth).all()
        flow = sample.load("front", "flow")
        assert (flow[shot.flow_valid] == shot.flow[shot.flow_valid]).all()
        assert np.isnan(flow[~shot.flow_valid]).all()


def keys(value, place=""):
    if isinstance(value, dict):
        return {key for name, each in value.items() for key in keys(each, f"{place}/{name}")}
    if isinstance(value, list):
        return {key for each in value for key in keys(each, place)}
    return {place}


@pytest.mark.parametrize("age", ["first", "today"])
def test_a_dataset_of_version_1_reads_as_worked_out_by_hand(recorded, age):
    _, sample = dataset.read(VERSION_1 if age == "first" else recorded)
    assert sample.record["time_s"] == 0.2
    assert np.array(sample.record["vehicle_to_world"])[:, 3] == pytest.approx([22, 2, 0, 1])
    lens = np.array(sample.calibration["front"]["intrinsics"])
    assert lens == pytest.approx(np.array([[24, 0, 23.5], [0, 24, 15.5], [0, 0, 1]]))
    assert sample.load("front", "rgb").shape == (32, 48, 3)
    depth = sample.load("front", "depth")
    assert depth[0, 24] == np.inf
    assert depth[31, 24] == pytest.approx(24 * 1.5 / 15.5, rel=1e-3)
    assert sample.load("front", "normals")[31, 24] == pytest.approx([0, -1, 0], abs=1e-3)
    # That point of the road was 1 m further off, a tick ago.
    flow_y = 15.5 - 24 * 1.5 / (depth[31, 24] + 1)
    assert sample.load("front", "flow")[31, 24, 1] == pytest.approx(flow_y, abs=0.01)
    assert sample.load("front", "semantic")[20, 24] == rl.Tag.CAR
    assert sample.load("front", "instance")[20, 24] == LAST_ID
    (box,) = sample.record["cameras"]["front"]["boxes"]
    assert box["center"] == pytest.approx([0, 0.7, 6], abs=1e-3)


@pytest.mark.parametrize("output", ["rgb", "semantic", "depth", "instance", "normals", "flow"])
def test_a_damaged_image_is_named_with_a_cause(tmp_path, output):
    sample = next(dataset.read(shutil.copytree(VERSION_1, tmp_path / "copy")))
    path = sample.folder / sample.record["cameras"]["front"]["files"][output]
    whole = path.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[:40].ljust(len(whole), b"\0")):
        path.write_bytes(damaged)
        with pytest.raises(rl.Error, match=rf"cannot read .*{path.name}': (?!None)\w"):
            sample.load("front", output)


def test_todays_files_have_every_name_and_field_of_version_1(recorded):
    assert len(contents(VERSION_1)) == 20
    assert contents(VERSION_1).keys() <= contents(recorded).keys()
    for path in VERSION_1.rglob("*.json*"):
        then, now = (
            json.loads(text.splitlines()[0] if path.suffix == ".jsonl" else text)
            for text in (path.read_text(), (recorded / path.relative_to(VERSION_1)).read_text())
        )
        assert keys(then) <= keys(now), path


def test_a_recorder_never_adds_to_another_run(recorded, rig, town, results, tmp_path):
    before = contents(recorded)
    with refused("FAILED_PRECONDITION", "already holds"):
        dataset.Recorder(recorded, rig, town, map_name="straight")
    late = dataset.Recorder(tmp_path / "both", rig, town, map_name="straight")
    assert not (tmp_path / "both").exists()
    shutil.copytree(recorded, tmp_path / "both")
    with late, refused("FAILED_PRECONDITION", "already holds"):
        late.add(results[0])
    assert contents(tmp_path / "both") == before


def test_an_interrupted_recording_is_a_finished_dataset_with_credits(tmp_path, rig, town, results):
    credit = rl.Credit("oak", "Oak", "The tests", "here", "CC-BY-4.0", "")
    shots = {"front": dataclasses.replace(results[0]["front"], credits=[credit])}
    out = tmp_path / "out"
    with pytest.raises(KeyboardInterrupt), dataset.Recorder(out, rig, town) as recorder:
        recorder.add(dataclasses.replace(results[0], shots=shots))
        raise KeyboardInterrupt
    assert len(COCO(out / "annotations.json").imgs) == 1
    assert (out / "CREDITS.txt").read_text() == f"{credit}\n"


def test_a_killed_recording_is_salvaged_up_to_its_last_whole_sample(recorded):
    (episode,) = recorded.glob("episodes/*")
    for path in (*recorded.rglob("annotations.json"), episode / "episode.json"):
        path.unlink()
    (episode / "samples.jsonl").write_bytes((episode / "samples.jsonl").read_bytes()[:-9])
    assert dataset.salvage(recorded) == 1
    assert len(COCO(recorded / "annotations.json").imgs) == 1
    assert not list(recorded.rglob("000001*"))


def test_shots_that_are_not_the_rigs_are_refused(client, tmp_path, rig, town):
    result = client.capture(town, rig.cameras(1), "rgb", tick=rl.Tick(1, 0, [car()]), **BARE)
    with refused("INVALID_ARGUMENT", "rig.outputs()"):
        dataset.Recorder(tmp_path / "out", rig, town).add(result)


def test_the_previews_colours_are_the_servers(client, town):
    props = [
        rl.Actor(tag + 1, "static.box", rl.Transform(20, tag - 15, 99), extent=(0.4,) * 3, tag=tag)
        for tag in range(1, len(rl.Tag))
    ]
    with client.create_world(town, **BARE) as world:
        world.update(1, 0, props)
        camera = rl.Camera(rl.Transform(z=100), image_size_x=200, image_size_y=50)
        tags, colours = (world.render_semantic(camera, each) for each in (None, "cityscapes_rgb8"))
    assert set(tags.flat) >= set(range(1, len(rl.Tag)))
    assert (np.frombuffer(preview.PALETTE, np.uint8).reshape(-1, 3)[tags] == colours).all()


@settings(quick, max_examples=150)
@given(
    arrays(
        np.uint32, array_shapes(min_dims=2, max_dims=2), elements=st.sampled_from([0, 1, 2**31])
    ),
    st.sampled_from([1, 7, 150]),
)
def test_masks_are_the_strings_that_pycocotools_writes(coarse, scale):
    image = coarse.repeat(scale, 0).repeat(scale, 1)
    ids = [each for each in np.unique(coarse).tolist() if each]
    expected = [coco_mask.encode(np.asfortranarray(image == each, np.uint8)) for each in ids]
    assert masks.encode(image, ids) == [each["counts"].decode() for each in expected]


@quick
@given(st.lists(st.text("aA._-/+ \0é", max_size=3) | st.text(), unique=True))
def test_cameras_never_share_a_folder(names):
    folders = files.folder_names(names).values()
    assert len({each.lower() for each in folders}) == len(names)
    assert all(each.isascii() and each and not set(each) & set("./\\ ") for each in folders)

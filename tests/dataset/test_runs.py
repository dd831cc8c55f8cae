"""Shards, kills, full disks and other runs' folders."""

import json
import math
import random
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from types import SimpleNamespace

import pytest
import yaml

import roadlens as rl
from roadlens import cli, dataset
from roadlens.dataset import rehearsal
from roadlens.dataset.episode import EpisodeWriter
from roadlens.dataset.plan import Drive, MapFile, Plan
from tests.dataset.runs import COMMAND, RIG, SAMPLES, SETTINGS, contents, episodes, stamps
from tests.e2e.scenes import ROOT, opendrive, road


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def copy(whole, out):
    return shutil.copytree(whole, out)


def complaint(capfd):
    (line,) = (line for line in capfd.readouterr().err.splitlines() if line.startswith("roadlens"))
    return line


def saved_samples(out):
    return sum(path.read_bytes().count(b"\n") for path in out.glob("episodes/*/samples.jsonl"))


def test_two_shards_copied_together_equal_one_unsharded_run(record, whole, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    assert record(first, "--shard=0/2") == record(second, "--shard=1/2", "--jobs=1") == 0
    assert [[path.name[:5] for path in episodes(each)] for each in (first, second)] == [
        ["00000", "00002"],
        ["00001"],
    ]
    assert not (first / "annotations.json").exists()
    assert len(list(dataset.read(second))) == SAMPLES
    shutil.copytree(second, first, dirs_exist_ok=True)
    before = stamps(first / "episodes")
    assert record(first) == 0
    assert stamps(first / "episodes") == before
    assert contents(first) == contents(whole)


def test_shards_and_a_double_can_share_a_folder_at_once(settings, whole, out):
    runs = [
        subprocess.Popen([*COMMAND, *settings, f"--out={out}", f"--shard={shard}", "--threads=1"])
        for shard in ("0/2", "1/2", "0/2")
    ]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert contents(out) == contents(whole)


def test_killing_it_again_and_again_loses_and_changes_nothing(client, record, settings, whole, out):
    dice = random.Random(9)
    command = [*COMMAND, *settings, f"--out={out}", f"--server={client.address}"]
    expected = contents(whole)
    for samples, how in ((1, signal.SIGKILL), (4, signal.SIGTERM), (9, signal.SIGKILL)):
        with subprocess.Popen(command) as run:
            while saved_samples(out) < samples and run.poll() is None:
                time.sleep(0.005)
            time.sleep(dice.uniform(0, 0.02))
            run.send_signal(how)
        for name, digest in contents(out).items():
            assert name.endswith((".partial", ".jsonl")) or digest == expected[name], name
    kept = [
        each.folder / each.record["cameras"]["front"]["files"]["rgb"] for each in dataset.read(out)
    ]
    before = stamps(out)
    assert record(out) == 0
    assert contents(out) == expected
    after = stamps(out)
    assert len(kept) >= 9 and all(before[path] == after[path] for path in kept)


@pytest.mark.parametrize(
    ("name", "keep"),
    [
        ("episodes/00001*/front/depth/000003.tiff", 100),
        ("episodes/00002*/front/rgb/000000.png", None),
        ("episodes/00000*/samples.jsonl", -30),
        ("episodes/00000*/episode.json", None),
        ("episodes/00000*/annotations.json", None),
        ("episodes/00001*/annotations.json", 5000),
        ("annotations.json", None),
        ("calibration.json", None),
        ("preview.webp", None),
    ],
)
def test_a_missing_or_cut_file_is_made_again(record, whole, copy, name, keep):
    (path,) = copy.glob(name)
    if keep is None:
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:keep])
    assert record(copy) == 0
    assert contents(copy) == contents(whole)


def test_a_shard_does_not_merge_anothers_half_copied_annotations(record, copy, capfd):
    (copy / "annotations.json").unlink()
    cut = episodes(copy)[1] / "annotations.json"
    cut.write_bytes(cut.read_bytes()[:5000])
    assert record(copy, "--shard=0/2") == 1
    assert "cut short" in complaint(capfd)
    assert not (copy / "annotations.json").exists()


def test_a_full_disk_stops_it_with_one_line_and_it_resumes(record, whole, out, capfd):
    assert record(out, "--shard=7/8") == 0  # A shard without episodes only claims the folder.
    full = out / "episodes" / episodes(whole)[1].name / "front/rgb/000002.png.partial"
    full.parent.mkdir(parents=True)
    full.symlink_to("/dev/full")
    assert record(out) == 1
    assert re.search("000002.png.*No space left", complaint(capfd))
    assert not list(out.rglob("*.partial"))
    assert record(out) == 0
    assert contents(out) == contents(whole)


def test_it_waits_for_an_episode_that_another_holds_and_then_takes_it(
    client, settings, whole, copy
):
    held = json.loads((copy / "dataset.json").read_text())["episodes"][2]
    (episodes(copy)[2] / "front/rgb/000004.png").unlink()
    command = [*COMMAND, *settings, f"--out={copy}", f"--server={client.address}"]
    with EpisodeWriter(copy, held):
        run = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert any("Waiting for another process" in line for line in run.stderr)
        assert not (copy / "annotations.json").exists()
    run.communicate()
    assert run.returncode == 0
    assert contents(copy) == contents(whole)


def test_an_episode_begun_in_other_traffic_is_not_continued(record, copy, capfd):
    path = episodes(copy)[0] / "samples.jsonl"
    first = json.loads(path.read_text().splitlines()[0])
    first["vehicle_to_world"][0][3] += 1
    path.write_text(json.dumps(first) + "\n")
    assert record(copy) == 1
    assert "other traffic" in complaint(capfd)
    assert not (copy / "annotations.json").exists()


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--seeds=4", "seeds is [3] there and [4] here"),
        ("--samples=6", "samples is 5 there and 6 here"),
        ("--weathers=ClearNoon", "weathers is"),
        ("--interval=0.2", "interval_s is 0.5 there and 0.2 here"),
        ("--walkers=3", "walkers is 80 there and 3 here"),
        ("--rig={rig}", "rig.front.transform.pitch is -4.0 there and -5.0 here"),
    ],
)
def test_other_settings_are_refused_and_named(record, copy, tmp_path, capfd, flag, words):
    (tmp_path / "rig").write_text(RIG.replace("pitch = -4", "pitch = -5"))
    before = stamps(copy)
    assert record(copy, flag.format(rig=tmp_path / "rig")) == 1
    assert words in complaint(capfd)
    assert stamps(copy) == before


def test_an_edited_map_of_the_same_name_is_another_run(record, settings, copy, tmp_path, capfd):
    edited = tmp_path / rl.DEMO_TOWN.name
    edited.write_bytes(rl.DEMO_TOWN.read_bytes() + b"\n")
    assert record(copy, given=[str(edited), *settings[1:]]) == 1
    assert "map_sha256" in complaint(capfd)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("notes.txt", "mine", "already holds 'notes.txt'"),
        ("dataset.json", "[]", "not a JSON object"),
        ("dataset.json", '{"name": "mine"}', "not from roadlens"),
        ("dataset.json", '{"format": "roadlens-dataset", "version": 2}', "format version 2"),
    ],
)
def test_a_folder_of_anything_else_is_left_alone(record, tmp_path, capfd, name, text, words):
    (tmp_path / name).write_text(text)
    assert record(tmp_path) == 1
    assert words in complaint(capfd)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, text)]


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--weathers=ClearNoon,ClearNight,WetNoon,Snow", '"Snow"'),
        ("--seeds=1-3,2", "seed 2 is given twice"),
        ("--seeds=5-1", "rising range"),
        ("--seeds=0-99999999999", "more than 100,000"),
        ("--seeds=1-50000", "150,000 episodes"),
        ("--shard=2/2", "from 0 to N - 1"),
        ("--interval=11", "from 0.001 to 10"),
        ("--rig={rig}", "fow"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(record, out, tmp_path, capfd, flag, words):
    (tmp_path / "rig").write_text(RIG.replace("fov = 170", "fow = 170"))
    assert record(out, flag.format(rig=tmp_path / "rig")) in (1, 2)
    assert words in complaint(capfd)
    assert not out.exists()


def test_a_map_with_no_lane_wide_enough_gets_the_traffics_reason(record, out, tmp_path, capfd):
    (tmp_path / "narrow.xodr").write_bytes(opendrive(road()).replace(b'a="4"', b'a="1.9"'))
    assert record(out, given=[str(tmp_path / "narrow.xodr")]) == 1
    assert "no lane to drive on" in complaint(capfd)
    assert not out.exists()


@pytest.mark.parametrize("text", [b"<OpenDRIVE", opendrive(road()).replace(b"driving", b"median")])
def test_a_bad_second_map_is_found_before_the_first_is_driven(record, out, tmp_path, capfd, text):
    (tmp_path / "bad.xodr").write_bytes(text)
    assert record(out, given=["demo", str(tmp_path / "bad.xodr")]) == 1
    assert "bad.xodr" in complaint(capfd)
    assert not out.exists()


def test_the_estimate_is_near_the_truth_and_guards_the_disk(record, whole, out, capfd, monkeypatch):
    assert record(out, "--estimate") == 0
    estimate = float(re.search(r"15 samples need about (\S+) MB", capfd.readouterr().out)[1]) * 1e6
    used = sum(-(-path.stat().st_size // 4096) * 4096 for path in whole.glob("*/**/*.*"))
    assert estimate == pytest.approx(used, rel=0.15)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=500_000))
    assert record(out) == 1
    assert "500.0 kB is free" in complaint(capfd)
    assert not out.exists()


def test_the_estimate_looks_at_each_map_and_weather_and_all_over_a_town(client, tmp_path):
    (tmp_path / "rig").write_text(RIG.partition("[cameras")[0] + "[cameras.a]\nx = 1.9")
    (tmp_path / "far.xodr").write_bytes(opendrive(road(x=5000)))
    paths = [rl.DEMO_TOWN, tmp_path / "far.xodr"]
    maps = [MapFile(path, client.load_map(path).id) for path in paths]
    drive = Drive(500, 0.5, vehicles=50, walkers=0, parked=0.3, package="", assets_sha256=None)
    plan = Plan(dataset.read_rig(tmp_path / "rig"), maps, [3], ["ClearNoon", "ClearNight"], drive)
    shots = [each["a"] for each in rehearsal.shots(client, client, plan, plan.episodes())]
    views = Counter((shot.transform.x > 4000, shot.exposure_ev100 > 10) for shot in shots)
    assert sorted(views.values()) == [3, 3, 3, 3]
    places = [shot.transform.location for shot in shots if shot.transform.x < 4000]
    assert max(math.dist(places[0], place) for place in places) > 100


def test_awkward_map_and_camera_names_stay_text(record, out, tmp_path):
    maps = [tmp_path / "a" / "--Köln $(x) 'ä\n.xodr", tmp_path / "b" / "--Köln $(x) 'ä\n.xodr"]
    for number, path in enumerate(maps):
        path.parent.mkdir()
        path.write_bytes(opendrive(road(str(number))))
    names = ["..", "/etc", "Front", "front", "NUL", "前", "samples.jsonl", "x" * 300, "a\nb", ""]
    tables = "".join(f"[cameras.{json.dumps(name)}]\n" for name in names)
    rig = (
        'version = 1\n[defaults]\nimage_size_x = 8\nimage_size_y = 8\noutputs = ["depth"]\nz = 3\n'
    )
    (tmp_path / "rig").write_text(rig + tables)
    assert record(out, f"--rig={tmp_path / 'rig'}", "--samples=1", given=map(str, maps)) == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "out", "rig"]
    assert all(re.fullmatch(r"[\w.+-]{1,80}", path.name, re.ASCII) for path in out.rglob("*"))
    samples = list(dataset.read(out))
    assert [each.episode["map"] for each in samples] == [maps[0].stem] * 2
    assert [list(each.record["cameras"]) for each in samples] == [names] * 2
    assert len({str(path).lower() for path in out.rglob("*.tiff")}) == 2 * len(names)


@pytest.mark.parametrize("interval_s", [0.001, 0.1, 0.15, 1 / 3, 10])
def test_every_interval_gives_each_sample_once_and_on_time(record, out, tmp_path, interval_s):
    (tmp_path / "rig").write_text("version = 1\ncameras.a = {image_size_x = 8, image_size_y = 8}")
    flags = [f"--rig={tmp_path / 'rig'}", "--samples=4", f"--interval={interval_s}", "--walkers=0"]
    assert record(out, *flags, given=SETTINGS[:2]) == 0
    times_s = [each.record["time_s"] for each in dataset.read(out)]
    assert [each - times_s[0] for each in times_s] == pytest.approx(
        [index * interval_s for index in range(4)]
    )


def test_the_indexed_jobs_last_pod_records_its_share(out, tmp_path):
    rig, _, job = yaml.safe_load_all((ROOT / "deploy/kubernetes/dataset-job.yaml").read_text())
    pods = job["spec"]["completions"]
    (container,) = job["spec"]["template"]["spec"]["containers"]
    (tmp_path / "rig.toml").write_text(rig["data"]["rig.toml"])
    arguments = [
        each.replace("$(SHARD)", str(pods - 1)).replace("=/rig", f"={tmp_path}")
        for each in container["args"]
    ]
    assert f"--shard={pods - 1}/{pods}" in arguments
    assert cli.main([*arguments, f"--out={out}", "--seeds=1-3", "--samples=1"]) == 0
    assert [path.name for path in episodes(out)] == ["00007_demo_town_seed3_WetSunset"]

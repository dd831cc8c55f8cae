"""What a generated dataset holds, read with other people's libraries alone."""

import gzip
import itertools
import json
import warnings

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from tests.dataset.runs import SAMPLES, episodes, lines

FISHEYE = "../fish eye"
SKY = 11
SIGNS = np.array(list(itertools.product((-1, 1), repeat=3)))


def read_ids(path):
    return np.array(Image.open(path)).view("<u4")[..., 0]


@pytest.fixture(scope="module")
def lenses(whole):
    return json.loads((whole / "calibration.json").read_text())["cameras"]


@pytest.fixture(scope="module")
def views(whole):
    return [
        (name, {key: episode / path for key, path in view["files"].items()}, view, sample)
        for episode in episodes(whole)
        for sample in lines(episode)
        for name, view in sample["cameras"].items()
    ]


def test_pycocotools_decodes_masks_that_equal_the_instance_images(whole):
    coco = COCO(whole / "annotations.json")
    assert len(coco.imgs) == 3 * SAMPLES * 2
    assert len(coco.anns) == len(coco.dataset["annotations"]) > 200
    for image in coco.imgs.values():
        assert Image.open(whole / image["file_name"]).size == (image["width"], image["height"])
        ids = read_ids(whole / image["files"]["instance"])
        tags = np.array(Image.open(whole / image["files"]["semantic"]))
        covered = np.zeros_like(ids, bool)
        for annotation in coco.imgToAnns[image["id"]]:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                mask = coco.annToMask(annotation)
            assert (mask == (ids == annotation["instance_id"])).all()
            assert annotation["area"] == mask.sum()
            assert annotation["bbox"] == list(cv2.boundingRect(np.ascontiguousarray(mask)))
            assert (tags[mask == 1] == annotation["category_id"]).all()
            covered |= mask == 1
        assert covered[(tags >= 12) & (tags <= 19)].all()  # Every person and vehicle.
    seen = {coco.cats[each["category_id"]]["name"] for each in coco.anns.values()}
    assert seen >= {"car", "pedestrian", "traffic_light"}
    parts = [COCO(episode / "annotations.json") for episode in episodes(whole)]
    assert [each["file_name"] for part in parts for each in part.imgs.values()] == [
        each["file_name"] for each in coco.imgs.values()
    ]


def project(points, lens):
    how = cv2.projectPoints if lens["lens_model"] == "pinhole" else cv2.fisheye.projectPoints
    still, matrix = np.zeros(3), np.array(lens["intrinsics"])
    return how(points[:, None], still, still, matrix, np.array(lens["distortion"]))[0][:, 0]


def test_saved_3d_boxes_project_onto_their_objects(views, lenses):
    checked = dict.fromkeys(lenses, 0)
    for name, paths, view, _ in views:
        ids = read_ids(paths["instance"])
        for box in view["boxes"]:
            corners = box["center"] + (SIGNS * box["extent"]) @ np.array(box["axes"]).T
            if box["truncation"] > 0 or corners[:, 2].min() < 1:
                continue
            outline = project(corners, lenses[name])
            pixels = np.argwhere(ids == box["id"])[:, ::-1]
            assert (pixels.min(axis=0) >= outline.min(axis=0) - 1.5).all()
            assert (pixels.max(axis=0) <= outline.max(axis=0) + 1.5).all()
            if box["tag"] == 14 and box["occlusion"] < 0.1 and len(pixels) > 40:
                # A car in plain view also fills its box.
                assert (np.ptp(pixels, axis=0) + 1 > 0.55 * np.ptp(outline, axis=0)).all()
                checked[name] += 1
    assert checked["front"] >= 6


def test_depth_puts_a_cars_pixels_inside_its_3d_box(views, lenses):
    matrix, distortion = (np.array(lenses["front"][key]) for key in ("intrinsics", "distortion"))
    cars = 0
    for _, paths, view, _ in (each for each in views if each[0] == "front"):
        ids, depth = read_ids(paths["instance"]), np.array(Image.open(paths["depth"]))
        for box in (box for box in view["boxes"] if box["tag"] == 14):
            rows, columns = np.nonzero(ids == box["id"])
            pixels = np.column_stack([columns, rows]).astype(float)[:, None]
            rays = np.insert(cv2.undistortPoints(pixels, matrix, distortion)[:, 0], 2, 1, axis=1)
            local = (rays * depth[rows, columns, None] - box["center"]) @ np.array(box["axes"])
            # A lens with distortion may take a triangle a third of a pixel away.
            beyond = (np.abs(local) - box["extent"]).max(axis=1)
            assert np.median(beyond) < 0.1 + 0.01 * box["center"][2]
            cars += 1
    assert cars > 50


def test_poses_and_calibration_agree_and_keep_a_parked_car_in_its_place(views, lenses):
    places = {}
    for name, _, view, sample in views:
        to_optical = np.array(view["world_to_optical"])
        mounted = to_optical @ np.array(sample["vehicle_to_world"])
        assert mounted == pytest.approx(np.array(lenses[name]["parent_to_optical"]), abs=1e-9)
        for box in (box for box in view["boxes"] if box["id"] > 2**31 and box["tag"] != 13):
            world = np.linalg.solve(to_optical[:, :3], box["center"] - to_optical[:, 3])
            assert world == pytest.approx(places.setdefault(box["id"], world), abs=1e-3)
    assert places
    # The fisheye is 1.1 m to the left and 1.7 m up, and looks 60 degrees to the left.
    ahead = [np.cos(np.pi / 3), -1.1 - np.sin(np.pi / 3), 1.7, 1]
    assert np.array(lenses[FISHEYE]["parent_to_optical"]) @ ahead == pytest.approx([0, 0, 1])


def test_depth_marks_the_sky_and_what_is_outside_the_lens(views):
    sky = outside = 0
    for _, paths, _, _ in views:
        depth, tags = np.array(Image.open(paths["depth"])), np.array(Image.open(paths["semantic"]))
        assert np.array_equal(cv2.imread(paths["depth"], cv2.IMREAD_UNCHANGED), depth, True)
        assert (np.isposinf(depth) == (tags == SKY)).all()
        assert (np.isnan(depth) == (tags == 0)).all()
        sky, outside = sky + np.isinf(depth).sum(), outside + np.isnan(depth).sum()
    assert sky > 1000 and outside > 1000


def test_even_the_first_sample_has_flow_and_samples_are_evenly_spaced(views, whole):
    _, paths, _, _ = views[0]
    with gzip.open(paths["flow"]) as flow, gzip.open(paths["normals"]) as normals:
        flow, normals = np.load(flow), np.load(normals)
    sky = np.array(Image.open(paths["semantic"])) == SKY
    assert (np.isnan(flow).all(axis=2) == sky).all()
    assert np.nanmax(np.abs(flow)) > 1
    assert np.linalg.norm(normals[~sky], axis=1) == pytest.approx(1, abs=1e-3)
    for episode in episodes(whole):
        assert [each["time_s"] for each in lines(episode)] == pytest.approx([0.5, 1, 1.5, 2, 2.5])


def test_a_seed_is_the_same_drive_in_every_weather(whole):
    noon, _, night = (episode / "front" for episode in episodes(whole))
    last = "000004.png"
    assert (read_ids(noon / "instance" / last) == read_ids(night / "instance" / last)).all()
    bright, dark = (np.array(Image.open(each / "rgb" / last)).mean() for each in (noon, night))
    assert dark < 0.8 * bright


def test_the_preview_is_an_animation_of_picture_tags_and_depth(whole):
    with Image.open(whole / "preview.webp") as preview:
        assert (preview.n_frames, preview.size) == (3 * SAMPLES, (3 * 192, 128))
        road = preview.convert("RGB").getpixel((192 + 96, 120))
    assert road == pytest.approx((128, 64, 128), abs=12)

"""Poses and lenses, against OpenCV, CARLA's wheel and the lenses' own formulas."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roadlens as rl
from tests.e2e.scenes import BARE, SMALL, opendrive, quick, refused, road

SIZE = (640, 480)
K = np.array([[420, 0, 301.7], [0, 431, 256.2], [0, 0, 1]])
FISHEYE_K = np.array([[210, 0, 311.4], [0, 214, 247.9], [0, 0, 1]])
CALIBRATIONS = {
    "pinhole": (K, [0.0] * 5, False),
    "barrel": (K, [-0.28, 0.09, 0.002, -0.001, -0.008], False),
    "rational": (K, [0.4, -0.05, -0.001, 0.002, 0.01, 0.7, 0.02, 0.005], False),
    "fisheye": (FISHEYE_K, [0.03, -0.006, 0.002, -0.0003], True),
}
CARLA_K = (0.0830922164, 0.0111212663, 0.0085872610, 0.0008542189)
# Each wide-angle model's radius, in focal lengths, at an angle from the axis; and a fov.
WIDE_ANGLES = {
    "perspective": (np.tan, 100),
    "stereographic": (lambda a: 2 * np.tan(a / 2), 200),
    "equidistant": (lambda a: a, 190),
    "equisolid": (lambda a: 2 * np.sin(a / 2), 190),
    "orthographic": (np.sin, 160),
    "kannala-brandt": (lambda a: a * np.polyval([*CARLA_K[::-1], 1], a * a), 160),
}
# From CARLA's camera frame (forward, right, up) to the optical one (right, down, forward).
TO_OPTICAL = np.array([[0, 1, 0], [0, 0, -1], [1, 0, 0]], float)

angles = st.floats(-180, 180)
transforms = st.builds(rl.Transform, *[st.floats(-50, 50)] * 3, st.floats(-90, 90), angles, angles)


def pixel_grid():
    return np.stack(np.meshgrid(*map(np.arange, SIZE)), axis=-1).reshape(-1, 2).astype(float)


def opencv_rays(pixels, intrinsics, distortion, fisheye):
    """Optical rays with z = 1, and whether OpenCV projects each back to its pixel."""
    arguments = (pixels[:, None], intrinsics, np.array(distortion))
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 60, 1e-7)
    undistort = cv2.fisheye.undistortPoints if fisheye else cv2.undistortPoints
    flat = undistort(*arguments, criteria=criteria).reshape(-1, 2)
    rays = np.column_stack([flat, np.ones(len(flat))])
    error = np.abs(opencv_pixels(rays, intrinsics, distortion, fisheye) - pixels).max(axis=1)
    return rays, error < 1e-3


def opencv_pixels(optical, intrinsics, distortion, fisheye):
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    zero = np.zeros(3)
    return project(optical[:, None], zero, zero, intrinsics, np.array(distortion))[0].reshape(-1, 2)


def to_world(transform, optical):
    matrix = transform.matrix()
    return optical @ TO_OPTICAL @ matrix[:3, :3].T + matrix[:3, 3]


@pytest.mark.parametrize("name", CALIBRATIONS)
def test_markers_land_where_opencv_projects_them(world, name):
    intrinsics, distortion, fisheye = CALIBRATIONS[name]
    pose = rl.Transform(x=60, y=-3, z=150, pitch=17, yaw=-40, roll=23)
    random = np.random.default_rng(5)
    grid = np.stack(np.meshgrid(np.linspace(40, 600, 7), np.linspace(40, 440, 5)), axis=-1)
    aims = grid.reshape(-1, 2) + random.uniform(-8, 8, (35, 2))
    rays, in_front = opencv_rays(aims, intrinsics, distortion, fisheye)
    rays = rays[in_front] / np.linalg.norm(rays[in_front], axis=1, keepdims=True)
    points = to_world(pose, rays * 20)
    half_m = 20 * 4 / intrinsics[0, 0]  # About eight pixels across.
    markers = [
        rl.Actor(
            i,
            transform=rl.Transform(*point, *random.uniform(-90, 90, 3)),
            actor_class="prop",
            extent=(half_m,) * 3,
            center=(0, 0, 0),
        )
        for i, point in enumerate(points, 1)
    ]
    world.update(1, 0, markers)
    camera = rl.Camera.from_calibration(pose, SIZE, intrinsics, distortion, fisheye=fisheye)
    shot = world.render(camera, "instance")

    seen = np.array([np.argwhere(shot.instance == each.id).mean(axis=0)[::-1] for each in markers])
    assert len(seen) >= 25
    expected = opencv_pixels(rays, intrinsics, distortion, fisheye)
    assert np.linalg.norm(seen - expected, axis=1).max() < 0.5
    # A half-pixel slip in the convention would show in the mean.
    assert np.abs((seen - expected).mean(axis=0)).max() < 0.1
    # The reply's own matrices serve OpenCV as they are.
    optical = np.column_stack([points, np.ones(len(points))]) @ shot.world_to_optical.T
    replied = opencv_pixels(optical, shot.intrinsics, shot.distortion, fisheye)
    np.testing.assert_allclose(replied, expected, atol=1e-6)


def test_the_default_camera_has_carlas_intrinsics(world):
    shot = world.render(rl.Camera(), "depth")
    np.testing.assert_allclose(shot.intrinsics, [[400, 0, 399.5], [0, 400, 299.5], [0, 0, 1]])
    assert (shot.lens_model, shot.depth_along_ray) == ("pinhole", False)
    assert not shot.distortion.any()


def test_a_calibration_that_folds_over_is_refused(world):
    with refused("INVALID_ARGUMENT", "invert"):
        world.render(rl.Camera.from_calibration(rl.Transform(), SIZE, K, [-0.9, 0, 0, 0]))


@quick
@given(parent=transforms, mount=transforms)
def test_poses_match_carlas_matrices(client, flat, parent, mount):
    carla = pytest.importorskip("carla")

    def matrix(pose):
        rotation = carla.Rotation(pitch=pose.pitch, yaw=pose.yaw, roll=pose.roll)
        return np.array(carla.Transform(carla.Location(*pose.location), rotation).get_matrix())

    tick = rl.Tick(1, 0, [rl.Actor(1, transform=parent, actor_class="prop")])
    camera = rl.Camera(mount, attach_to=1, image_size_x=8, image_size_y=8)
    shot = client.capture(flat, {"a": camera}, "depth", tick=tick, **BARE)["a"]
    expected = matrix(parent) @ matrix(mount)
    close = {"atol": 2e-4}  # CARLA computes in float32.
    np.testing.assert_allclose(mount.matrix(), matrix(mount), **close)
    np.testing.assert_allclose(matrix(shot.transform), expected, **close)
    np.testing.assert_allclose(
        shot.world_to_optical, TO_OPTICAL @ np.linalg.inv(expected)[:3], **close
    )


def test_extrinsics_of_a_forward_camera_on_the_left():
    pose = rl.Transform.from_extrinsics([1.7, 0.4, 1.5], wxyz=[0.5, -0.5, 0.5, -0.5])
    np.testing.assert_allclose(pose.matrix(), rl.Transform(1.7, -0.4, 1.5).matrix(), atol=1e-12)
    down = rl.Transform.from_extrinsics([0, 0, 9], xyzw=[0.7071, -0.7071, 0, 0])
    np.testing.assert_allclose(down.matrix(), rl.Transform(z=9, pitch=-90).matrix(), atol=1e-12)
    with refused("INVALID_ARGUMENT", "wxyz or xyzw"):
        rl.Transform.from_extrinsics([0, 0, 0])
    with refused("INVALID_ARGUMENT", "length"):
        rl.Transform.from_extrinsics([0, 0, 0], wxyz=[0, 0, 0, 0])


@quick
@given(st.tuples(*[st.floats(0.01, 2)] * 3), st.tuples(*[st.floats(-5, 5)] * 3))
def test_extrinsics_come_back_as_the_calibration_file_meant_them(client, flat, turn, translation):
    angle = np.linalg.norm(turn)
    w, xyz = np.cos(angle / 2), np.sin(angle / 2) * np.array(turn) / angle
    pose = rl.Transform.from_extrinsics(translation, wxyz=[w, *xyz])
    assert rl.Transform.from_extrinsics(translation, xyzw=[*xyz, w]) == pose
    rotation = cv2.Rodrigues(np.array(turn))[0]
    inverse = np.column_stack([rotation.T, -rotation.T @ translation])
    shot = client.capture(flat, {"a": rl.Camera(pose, **SMALL)}, "depth", **BARE)["a"]
    np.testing.assert_allclose(shot.world_to_optical * [1, -1, 1, 1], inverse, atol=1e-6)
    again = rl.Transform.from_extrinsics(inverse[:, 3], wxyz=[w, *-xyz], inverse=True)
    np.testing.assert_allclose(again.matrix(), pose.matrix(), atol=1e-6)


SLOPE, CURVE = 0.03, -0.0002
POSE_ON_HILL = rl.Transform(x=60, y=1, z=3.4, pitch=-8, yaw=6, roll=4)


@pytest.fixture(scope="module")
def hill(client):
    town = client.load_map(opendrive(road(slope=SLOPE, curve=CURVE)))
    with client.create_world(town, **BARE) as created:
        yield created


def assert_road_is_on_the_map(shot, pixels, rays):
    """`rays` are the optical rays of `pixels`, of any length."""
    columns, rows = pixels.astype(int).T
    on_road = shot.semantic[rows, columns] == rl.Tag.ROAD
    rays, depth = rays[on_road], shot.depth[rows, columns][on_road]
    lengths = np.linalg.norm(rays, axis=1) if shot.depth_along_ray else rays[:, 2]
    optical = rays * (depth / lengths)[:, None]
    range_m = np.linalg.norm(optical, axis=1)
    x, y, z = to_world(POSE_ON_HILL, optical[range_m <= 50]).T
    assert len(x) > 3000 and range_m.max() > 40
    assert np.abs(z - (SLOPE * x + CURVE * x * x)).max() < 0.02
    assert -0.02 < (np.abs(y) - 4).max() < 0.02


@pytest.mark.parametrize("mode", ["axis", "ray"])
@pytest.mark.parametrize("name", CALIBRATIONS)
def test_depth_through_a_calibrated_lens_lies_on_the_road(hill, name, mode):
    intrinsics, distortion, fisheye = CALIBRATIONS[name]
    camera = rl.Camera.from_calibration(
        POSE_ON_HILL, SIZE, intrinsics, distortion, fisheye=fisheye, depth_mode=mode
    )
    shot = hill.render(camera, ["semantic", "depth"])
    assert shot.depth_along_ray == (mode == "ray")
    pixels = pixel_grid()[::3]
    rays, usable = opencv_rays(pixels, intrinsics, distortion, fisheye)
    assert_road_is_on_the_map(shot, pixels[usable], rays[usable])


def shoot_wide(hill, **attributes):
    camera = rl.Camera(POSE_ON_HILL, image_size_x=SIZE[0], image_size_y=SIZE[1], **attributes)
    return hill.render(camera, ["semantic", "depth"])


@pytest.mark.parametrize("model", WIDE_ANGLES)
def test_depth_through_a_wide_angle_lens_lies_on_the_road(hill, model):
    radius, fov = WIDE_ANGLES[model]
    shot = shoot_wide(hill, camera_model=model, fov=fov)
    assert shot.depth_along_ray
    focal_px = SIZE[1] / 2 / radius(np.radians(fov / 2))
    pixels = pixel_grid()
    offsets = (pixels + 0.5 - np.array(SIZE) / 2) / focal_px
    lengths = np.linalg.norm(offsets, axis=1)
    widest = 0.499 * np.pi if model in ("perspective", "orthographic") else 0.999 * np.pi
    table = np.linspace(0, widest, 200_000)
    angle = np.interp(lengths, radius(table), table)
    rays = np.column_stack([offsets * (np.sin(angle) / lengths)[:, None], np.cos(angle)])
    usable = angle < widest
    assert_road_is_on_the_map(shot, pixels[usable], rays[usable])


def test_depth_through_a_panorama_lies_on_the_road(hill):
    shot = shoot_wide(hill, equirectangular=True, longitude_offset=30)
    pixels = pixel_grid()
    across, down = (2 * (pixels + 0.5) / SIZE - 1).T
    longitude, latitude = across * np.pi + np.radians(30), down * np.pi / 2
    level = np.cos(latitude)
    rays = np.column_stack(
        [-level * np.sin(longitude), level * np.cos(longitude), -np.sin(latitude)]
    )
    assert_road_is_on_the_map(shot, pixels, rays @ TO_OPTICAL.T)

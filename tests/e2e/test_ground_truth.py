"""Boxes, normals, flow and masks as they reach Python, against hand geometry."""

import io

import numpy as np
import pytest
from PIL import Image

import roadlens as rl
from tests.e2e.scenes import car

# f = 160 pixels.
SIZE = {"image_size_x": 320, "image_size_y": 240}
CAMERA = rl.Camera(rl.Transform(x=10, y=2, z=1), **SIZE)


def crate(actor_id, x, y, yaw=0):
    """A box 2 m on each side."""
    return rl.Actor(actor_id, "", rl.Transform(x, y, yaw=yaw), actor_class="prop", extent=(1, 1, 1))


def test_a_box_has_the_geometry_of_its_actor(world):
    # The near face of the first is 10 m ahead. The second, at 5 m, hides its right half.
    world.update(1, 0, [crate(1, 21, 2, yaw=90), crate(2, 16, 3), crate(3, 30, 3)])
    shot = world.render(CAMERA, ["instance", "boxes"])
    boxes = {box.id: box for box in shot.boxes}
    assert 3 not in boxes
    box = boxes[1]
    assert (box.tag, box.signal_id, box.signal_state) == (rl.Tag.DYNAMIC, "", None)
    assert box.visible_box == (144, 104, 160, 136)
    assert box.full_box == pytest.approx((144, 104, 176, 136), abs=0.01)
    assert (box.occlusion, box.truncation) == pytest.approx((0.5, 0), abs=0.02)
    assert box.center == pytest.approx((0, 0, 11), abs=1e-5)
    assert box.extent == pytest.approx((1, 1, 1))
    # It faces the image's right, so its own right is toward the camera.
    np.testing.assert_allclose(box.axes.T, [[1, 0, 0], [0, 0, -1], [0, -1, 0]], atol=1e-6)
    for each in shot.boxes:
        rows, columns = np.nonzero(shot.instance == each.id)
        assert each.visible_box == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
        assert each.visible_pixels == len(rows)
    assert world.render(CAMERA, "boxes").boxes == shot.boxes

    world.update(2, 0, [crate(1, 21, 2)], rl.Weather(fog_density=90))
    assert world.render(CAMERA, "boxes").boxes[0].fog_transmittance < box.fog_transmittance


def test_a_light_is_labelled_with_its_signal_and_state(world):
    world.update(1, 0, signals={"7": "yellow"})
    shot = world.render(CAMERA, ["instance", "boxes"])
    assert shot.scenery.keys() == set(np.unique(shot.instance)) - {0}
    labels = [*shot.scenery.values(), *shot.boxes]
    lights = [label for label in labels if label.tag == rl.Tag.TRAFFIC_LIGHT]
    assert {type(light) for light in lights} == {rl.Label, rl.Box}
    for light in lights:
        assert light.id >= 2**31
        assert (light.signal_id, light.signal_type, light.signal_state) == (
            "7",
            "1000001",
            "yellow",
        )


def test_normals_are_in_the_optical_frame(world):
    world.update(1, 0, [crate(1, 21, 2)])
    normals = world.render(CAMERA, "normals").normals
    np.testing.assert_allclose(normals[120, 160], (0, 0, -1), atol=1e-4)
    np.testing.assert_allclose(normals[230, 160], (0, -1, 0), atol=1e-4)
    assert not normals[0, 0].any()


def test_flow_counts_the_motion_of_the_actor_the_parent_and_the_mount(world):
    def flow(camera):
        shot = world.render(camera, "flow")
        assert shot.flow_valid[120, 160] and not shot.flow_valid[0, 0]
        return shot.flow[120, 160]

    # At 10 m, a step of 0.1 m is 1.6 pixels.
    world.update(1, 0.0, [crate(1, 21, 1.9), car(2, x=6, y=1.8)])
    world.update(2, 0.1, [crate(1, 21, 2.0), car(2, x=6, y=2.0)])
    assert flow(CAMERA) == pytest.approx((1.6, 0), abs=0.01)
    mounted = rl.Camera(rl.Transform(x=4, z=1), attach_to=2, **SIZE)
    assert flow(mounted) == pytest.approx((-1.6, 0), abs=0.01)
    mounted.previous_transform = rl.Transform(x=4, z=0.9)
    assert flow(mounted) == pytest.approx((-1.6, 1.6), abs=0.01)


@pytest.mark.parametrize("on_ground", [False, True])
def test_no_flow_is_valid_from_a_parent_that_has_just_appeared(world, on_ground):
    mounted = rl.Camera(rl.Transform(x=4, z=1), attach_to=1, **SIZE)

    def any_valid(frame, **fields):
        world.update(frame, frame / 10, [car(x=10 * frame, on_ground=on_ground, **fields)])
        return world.render(mounted, "flow").flow_valid.any()

    world.update(1, 0.1)
    assert [any_valid(2), any_valid(3), any_valid(4, teleported=True)] == [False, True, False]


def test_pixels_outside_a_lens_are_marked(world):
    camera = rl.Camera(CAMERA.transform, camera_model="equidistant", fov=180, fov_mask=True, **SIZE)
    valid = world.render(camera, "valid").valid
    rows, columns = np.indices(valid.shape) + 0.5
    assert np.array_equal(valid, np.hypot(rows - 120, columns - 160) < 120)
    png = world.render(camera, rl.Output("valid", compression="png")).files["valid"]
    assert np.array_equal(np.asarray(Image.open(io.BytesIO(png))), valid)

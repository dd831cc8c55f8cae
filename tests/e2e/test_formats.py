"""Every format holds the same picture as the default one."""

import io

import numpy as np
import pytest
from PIL import Image

import roadlens as rl
from tests.e2e.scenes import BARE, car, refused

CAMERA = rl.Camera(rl.Transform(x=12, y=2, z=1.5), image_size_x=203, image_size_y=101)
OUTPUTS = ["rgb", "semantic", "depth", "instance"]
CAR_ID = 0x1234


@pytest.fixture(scope="module")
def world(client, flat):
    with client.create_world(flat, **BARE) as created:
        created.update(1, 0, [car(CAR_ID)])
        yield created


@pytest.fixture(scope="module")
def shot(world):
    return world.render(CAMERA, OUTPUTS)


def decode(data):
    return np.asarray(Image.open(io.BytesIO(data)))


def test_default_formats_are_writable_arrays_of_the_documented_types(world, shot):
    arrays = [getattr(shot, name) for name in OUTPUTS]
    assert [array.dtype for array in arrays] == [np.uint8, np.uint8, np.float32, np.uint32]
    assert [array.shape for array in arrays] == [(101, 203, 3)] + [(101, 203)] * 3
    assert all(array.flags.writeable and array.flags.aligned for array in arrays)
    assert np.array_equal(shot.depth == 1000, shot.semantic == rl.Tag.SKY)
    assert np.array_equal(shot.instance == CAR_ID, shot.semantic == rl.Tag.CAR)
    assert {rl.Tag.SKY, rl.Tag.CAR, rl.Tag.ROAD, rl.Tag.SIDEWALK} <= set(np.unique(shot.semantic))
    assert np.array_equal(world.render_rgb(CAMERA), shot.rgb)
    assert np.array_equal(world.render_semantic(CAMERA), shot.semantic)
    assert np.array_equal(world.render_depth(CAMERA), shot.depth)


def test_labels_and_depth_do_not_depend_on_quality(world, shot):
    for quality in ("fast", "high"):
        other = world.render(
            rl.Camera(CAMERA.transform, quality=quality, **CAMERA.attributes), OUTPUTS
        )
        assert not np.array_equal(other.rgb, shot.rgb)
        for name in OUTPUTS[1:]:
            assert np.array_equal(getattr(other, name), getattr(shot, name))


def test_carlas_formats_decode_as_its_manual_says(world, shot):
    bgra = world.render_rgb(CAMERA, "bgra8")
    assert np.array_equal(bgra[..., 2::-1], shot.rgb) and (bgra[..., 3] == 255).all()
    assert np.array_equal(world.render_semantic(CAMERA, "tag_bgra8")[..., 2], shot.semantic)
    colours = world.render_semantic(CAMERA, "cityscapes_rgb8")
    assert (colours[shot.semantic == rl.Tag.ROAD] == (128, 64, 128)).all()

    metres = world.render_depth(CAMERA, "depth_bgra8") @ [65536, 256, 1, 0] / (2**24 - 1) * 1000
    assert np.abs(metres - shot.depth).max() < 2e-4
    grey = np.clip(1 + np.log(shot.depth / 1000) / 5.70378, 0, 1) * 255
    assert np.abs(world.render_depth(CAMERA, "log_depth8") - grey).max() < 0.51

    packed = world.render(CAMERA, rl.Output("instance", "instance_bgra8")).instance
    assert (packed[shot.instance == CAR_ID] == (0x12, 0x34, rl.Tag.CAR, 255)).all()


def test_png_is_exact_and_jpeg_is_close(world, shot):
    files = world.render(CAMERA, [rl.Output(name, compression="png") for name in OUTPUTS[:2]]).files
    assert np.array_equal(decode(files["rgb"]), shot.rgb)
    assert np.array_equal(decode(files["semantic"]), shot.semantic)

    def jpeg_error(quality):
        output = rl.Output("rgb", compression="jpeg", jpeg_quality=quality)
        return np.abs(
            decode(world.render(CAMERA, output).files["rgb"]) - shot.rgb.astype(int)
        ).mean()

    assert jpeg_error(98) < jpeg_error(None) < jpeg_error(20)
    assert jpeg_error(None) < 4


def test_the_16_bit_packing_refuses_an_id_that_does_not_fit(client, flat):
    output = rl.Output("instance", "instance_bgra8")
    with refused("INVALID_ARGUMENT", "65536"):
        client.capture(flat, {"a": CAMERA}, output, tick=rl.Tick(1, 0, [car(65536)]), **BARE)

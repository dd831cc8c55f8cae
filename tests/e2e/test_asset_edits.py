"""UpdateAssets through the server. tests/render/edits checks each kind of edit pixel by pixel."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import roadlens as rl
from roadlens.v1 import assets_pb2
from tests.e2e.scenes import BARE, SMALL, car, refused, resident_mb

CAMERAS = {"c": rl.Camera(rl.Transform(x=13, y=2, z=1.7, pitch=-10), **SMALL)}
OUTPUTS = ["rgb", "semantic", "depth", "boxes"]
HIDDEN = rl.Material(visible=False)
MASKED = rl.Material(alpha_mode="mask")


def look(world):
    return world.capture(CAMERAS, OUTPUTS)["c"]


def road_pixels(world):
    return int((world.render_semantic(CAMERAS["c"]) == rl.Tag.ROAD).sum())


def checker(side, phase=0):
    rgba = np.full((side, side, 4), 255, np.uint8)
    rgba[..., 3] *= ((np.indices((side, side)) * 4 // side).sum(0) + phase) % 2 == 0
    return rgba


def test_the_list_names_the_towns_and_the_actors_materials(world):
    before = world.materials()
    assert "road/albedo" in before["road"].textures
    assert {"vehicle.paint", "person.top", "signal.housing"} <= before.keys()
    world.update_assets(textures={"road/alpha_map": checker(8)[..., 3]}, materials={"road": MASKED})
    after = world.materials()
    assert [name for name, info in after.items() if info.edited] == ["road"]
    assert after["road"].cutout and "road/alpha_map" in after["road"].textures
    assert {name: info.slot for name, info in after.items()} == {
        name: info.slot for name, info in before.items()
    }


def test_an_edit_shows_at_once_outlasts_ticks_and_stays_in_its_world(client, flat, world):
    original = look(world)
    red = np.tile(np.uint8([200, 0, 0]), (3, 5, 1))
    world.update_assets(textures={"road/albedo": red})
    for tick in (None, {"frame": 1}, {"frame": 0, "reset": True}):
        if tick is not None:
            world.update(time_s=0, **tick)
        shot = look(world)
        r, g, _ = shot.rgb[shot.semantic == rl.Tag.ROAD].mean(0)
        assert r > 1.5 * g
    assert np.array_equal(shot.depth, original.depth)
    with client.create_world(flat, **BARE) as other:
        assert np.array_equal(look(other).rgb, original.rgb)
    assert world.update_assets(textures={"road/albedo": None}).bytes_held == 0
    assert np.array_equal(look(world).rgb, original.rgb)


def test_a_hidden_car_leaves_no_pixel_box_or_shadow(world):
    world.update(1, 0)
    empty = look(world)
    world.update(2, 0, [car()])
    assert 1 in [box.id for box in look(world).boxes]
    names = [name for name in world.materials() if name.startswith(("vehicle.", "actor."))]
    world.update_assets(materials=dict.fromkeys(names, HIDDEN))
    shot = look(world)
    assert 1 not in [box.id for box in shot.boxes]
    assert np.array_equal(shot.rgb, empty.rgb)
    assert np.array_equal(shot.depth, empty.depth)


def test_fields_add_up_until_they_are_restored(world):
    whole = road_pixels(world)
    world.update_assets(materials={"road": rl.Material(clipping=[(0, 1, 0, -2)])})
    clipped = road_pixels(world)
    assert 0 < clipped < 0.6 * whole
    world.update_assets(materials={"road": rl.Material(base_color=(1, 0, 0))})
    assert road_pixels(world) == clipped
    world.update_assets(materials={"road": rl.Material(clipping=[], base_color=(0, 0, 1))})
    shot = look(world)
    r, _, b = shot.rgb[shot.semantic == rl.Tag.ROAD].mean(0)
    assert (road_pixels(world), b > 1.5 * r) == (whole, True)
    assert world.update_assets(materials={"road": None}).overrides == 0
    world.update_assets(materials={"road": HIDDEN})
    assert world.update_assets(restore_all=True).overrides == 0
    assert world.save_edits() == b""


def test_each_setting_of_a_texture_reaches_the_picture(world):
    world.update_assets(materials={"road": MASKED})
    ramp = np.linspace(0, 1, 64, dtype=np.float32).reshape(8, 8)
    textures = [
        rl.Texture(ramp),
        rl.Texture(ramp, filter="nearest"),
        rl.Texture(ramp, wrap=("repeat", "mirror")),
        rl.Texture(ramp, wrap="clamp"),
        rl.Texture(ramp, color_space="srgb"),
        rl.Texture(ramp, mips=[np.ones((4, 4), np.float32)]),
    ]
    seen = set()
    for texture in textures:
        world.update_assets(textures={"road/albedo": texture, "road/alpha_map": texture})
        seen.add(look(world).rgb.tobytes())
    assert len(seen) == len(textures)


def test_a_quarter_turn_of_uv_is_as_gltf_defines_it(world):
    # KHR_texture_transform takes (u, v) to (v, -u), which turns the image clockwise.
    stripe = np.uint8([[255, 0], [0, 0]])

    def labels(pixels, rotation):
        material = rl.Material(alpha_mode="mask", uv_transform=rl.UvTransform(rotation=rotation))
        texture = rl.Texture(pixels, filter="nearest")
        world.update_assets(textures={"road/alpha_map": texture}, materials={"road": material})
        return look(world).semantic

    turned = labels(stripe, 90)
    assert (turned != labels(np.rot90(stripe, -1), 0)).mean() < 0.002
    assert (turned != labels(np.rot90(stripe, 1), 0)).mean() > 0.05


def test_colour_weather_and_captures_rebuild_no_mask(world):
    pixels = checker(16)
    first = world.update_assets(textures={"road/albedo": pixels}, materials={"road": MASKED})
    assert (first.mask_rebuilds, first.masks) == (1, 1)
    world.update(1, 0, weather="HardRainNight")
    look(world)
    assert world.override_stats() == first
    pixels[..., 0] = 9
    second = world.update_assets(textures={"road/albedo": pixels})
    assert second.mask_rebuilds == 1
    assert second.mask_hits > first.mask_hits


def test_a_thousand_alternating_edits_leave_the_cache_the_same_size(client, world):
    masks = [rl.Texture(checker(128, phase), filter="nearest") for phase in (0, 1)]
    first = world.update_assets(textures={"road/albedo": masks[1]}, materials={"road": MASKED})
    picture = look(world)
    resident = resident_mb(client.server_pid)
    for i in range(1000):
        last = world.update_assets(textures={"road/albedo": masks[i % 2]})
    assert last.mask_rebuilds == first.mask_rebuilds + 1000
    assert (last.overrides, last.masks, last.bytes_held) == (first.overrides, 1, first.bytes_held)
    assert resident_mb(client.server_pid) < resident + 40  # Keeping them all would take 150.
    assert np.array_equal(look(world).rgb, picture.rgb)


def test_a_capture_during_edits_sees_one_version_whole(world):
    def edit(i):
        world.update_assets(textures={"road/albedo": checker(8, i)}, materials={"road": MASKED})

    versions = set()
    for i in (0, 1):
        edit(i)
        versions.add(look(world).rgb.tobytes())
    with ThreadPoolExecutor(1) as pool:
        editing = pool.map(edit, range(100))
        assert {look(world).rgb.tobytes() for _ in range(30)} <= versions
        list(editing)


def test_a_checkpoint_needs_its_worlds_edits(client, flat, world):
    plain = world.update(1, 0, [car()], checkpoint=True).checkpoint
    world.update_assets(textures={"road/albedo": checker(8)}, materials={"road": MASKED})
    world.update_assets(materials={"road": rl.Material(roughness=0.1), "sidewalk": HIDDEN})
    checkpoint = world.update(2, 0.1, [car()], checkpoint=True).checkpoint
    edits = world.save_edits()
    for given in ({"checkpoint": checkpoint}, {"checkpoint": plain, "edits": edits}):
        with refused("FAILED_PRECONDITION", "edits", reason="EDITS_MISMATCH"):
            client.create_world(flat, **given, **BARE)
    alone = client.capture(flat, CAMERAS, checkpoint=checkpoint, edits=edits, **BARE)
    assert np.array_equal(alone["c"].rgb, look(world).rgb)


@pytest.mark.parametrize(
    ("textures", "materials", "words"),
    [
        ({}, {"raod": HIDDEN}, ['no material "raod"']),
        ({}, {"sidewalk": rl.Material(roughness=2)}, ['"sidewalk"', "roughness is 2"]),
        ({}, {"sidewalk": rl.Material(tag=99)}, ["tag is 99"]),
        ({}, {"sidewalk": rl.Material(clipping=[(1, 0, 0, 0)] * 7)}, ["planes is 7"]),
        ({}, {"sidewalk": rl.Material(uv_transform=rl.UvTransform(rotation=np.inf))}, ["rotation"]),
        ({}, {"sidewalk": rl.Material(base_color=(1, 1))}, ["'sidewalk'"]),
        ({"road": checker(4)}, {}, ["/albedo"]),
        ({"road/albedo": np.zeros((1, 4097), np.uint8)}, {}, ["width is 4097"]),
        ({"road/albedo": np.zeros((0, 4), np.uint8)}, {}, ["height is 0"]),
        ({"road/albedo": np.zeros((2, 2, 5), np.uint8)}, {}, ["channels is 5"]),
        ({"road/albedo": np.zeros((2, 2), int)}, {}, ["int64"]),
        ({"road/albedo": np.full((2, 2), np.nan)}, {}, ['"road/albedo"', "finite"]),
        ({"road/albedo": rl.Texture(checker(4), mips=[checker(4)])}, {}, ["mips[0]"]),
        ({"road/albedo": rl.Texture(checker(1), mips=[checker(1)])}, {}, ["levels is 2"]),
        ({"road/albedo": rl.Texture(checker(4), wrap="tile")}, {}, ["'tile'"]),
    ],
)
def test_a_bad_edit_is_named_and_changes_nothing(world, textures, materials, words):
    with refused("INVALID_ARGUMENT", *words):
        world.update_assets(textures=textures, materials={"road": HIDDEN, **materials})
    assert world.override_stats().version == 0
    assert world.save_edits() == b""


def test_short_pixels_are_refused(client, flat):
    short = {"name": "road/albedo", "levels": [bytes(15)], "width": 2, "height": 2, "channels": 4}
    edits = assets_pb2.AssetEdits(textures=[short]).SerializeToString()
    with refused("INVALID_ARGUMENT", "15 bytes", "expected 16"):
        client.create_world(flat, edits=edits, **BARE)


def test_too_many_texels_are_refused_before_they_are_made(world):
    names = [f"{name}/albedo" for name in world.materials()][:7]
    with refused("RESOURCE_EXHAUSTED", "limit", reason="LIMIT_EXCEEDED"):
        world.update_assets(textures=dict.fromkeys(names, np.zeros((1, 4096), np.uint8)))

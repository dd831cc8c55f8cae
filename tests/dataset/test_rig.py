import pytest

import roadlens as rl
from roadlens import dataset
from tests.e2e.scenes import refused

RIG = """version = 1
[defaults]
z = 2
fov = 60
[cameras.front]
x = 1.5
fov = 100
fov_mask = true
[cameras."pôle"]
fixed = true
rgb_format = "jpeg"
outputs = ["boxes", "rgb"]
"""


@pytest.fixture
def read(tmp_path):
    def from_text(text, encoding="utf-8"):
        (tmp_path / "rig.toml").write_bytes(text.encode(encoding))
        return dataset.read_rig(tmp_path / "rig.toml")

    return from_text


def test_a_camera_has_its_own_keys_and_then_the_defaults(read):
    rig = read(RIG)
    front, pole = rig.cameras(7, 0.5).values()
    assert (front.transform, front.attach_to) == (rl.Transform(x=1.5, z=2), 7)
    assert front.attributes == {"fov": 100, "fov_mask": "true", "sensor_tick": 0.5}
    assert (pole.attach_to, pole.attributes["fov"]) == (None, 60)
    assert rig.outputs()["pôle"] == [
        rl.Output("rgb", compression="jpeg", jpeg_quality=90),
        rl.Output("boxes"),
        rl.Output("instance"),  # For the masks.
    ]


def test_only_fixed_cameras_can_do_without_a_vehicle(read):
    assert list(read("version = 1\ncameras.a.fixed = true").cameras(None)) == ["a"]
    with refused("INVALID_ARGUMENT", "vehicle"):
        read(RIG).cameras(None)


def test_a_file_from_windows_reads_the_same(read):
    assert read(RIG.replace("\n", "\r\n"), "utf-8-sig") == read(RIG)
    for encoding in ("utf-16", "cp1252"):
        with refused("INVALID_ARGUMENT", "not UTF-8"):
            read(RIG, encoding)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("version = 1", "", "version is missing"),
        ("version = 1", "version = 2", "version is 2"),
        ("version = 1", "version = true", "version is True"),
        ("[defaults]", "[default]", "'default' is unknown"),
        ("x = 1.5", "x = 1,5", "line 6"),
        ("x = 1.5", 'x = "1.5"', "camera 'front': x is '1.5'"),
        ("x = 1.5", "x = nan", "x is nan"),
        ("x = 1.5", "x = 1" + "0" * 400, "camera 'front'"),
        ("fov = 100", "fov = [100]", "fov is [100]"),
        ("fov = 100", "sensor_tick = 1", "--interval"),
        ("fov = 100", "jpeg_quality = 0", "jpeg_quality is 0"),
        ("fixed = true", 'fixed = "no"', "fixed is 'no'"),
        ('"boxes", "rgb"', '"lidar"', "'lidar'; expected one of: rgb"),
        ('"boxes", "rgb"', '"boxes"', "at least one image"),
        ('["boxes", "rgb"]', '"rgb"', "expected a list"),
        ('"pôle"', "front", "twice"),
        (RIG, "version = 1\n[[cameras]]\nx = 1", "[cameras.front]"),
        (RIG, "version = 1\n[cameras]\nx = 1", "cameras.x is 1; expected a table"),
    ],
)
def test_a_fault_is_named(read, old, new, words):
    with refused("INVALID_ARGUMENT", "rig.toml", words):
        read(RIG.replace(old, new))

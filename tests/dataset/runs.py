"""What the dataset tests share."""

import hashlib
import json
import sys

COMMAND = [sys.executable, "-m", "roadlens", "dataset"]
RIG = """version = 1

[defaults]
image_size_x = 192
image_size_y = 128
z = 1.7

[cameras.front]
x = 1.9
pitch = -4
roll = 3
k1 = -0.1
outputs = ["rgb", "semantic", "depth", "instance", "boxes", "normals", "flow"]
exposure_speed_up = 0.1   # So slow that each picture depends on all before it.
exposure_speed_down = 0.1

[cameras."../fish eye"]
y = -1.1
yaw = -60
camera_model = "equidistant"
fov = 170
fov_mask = true
quality = "fast"
rgb_format = "jpeg"
"""
SAMPLES = 5
SETTINGS = [
    "demo",
    "--seeds=3",
    "--weathers=ClearNoon,WetSunset,ClearNight",
    f"--samples={SAMPLES}",
]


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.rglob("*")
        if path.is_file()
    }


def stamps(folder, pattern="*"):
    """Changes if a file is written again, even with the same bytes."""
    paths = [path for path in folder.rglob(pattern) if path.is_file()]
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def episodes(folder):
    return sorted((folder / "episodes").iterdir())


def lines(episode):
    return [json.loads(line) for line in (episode / "samples.jsonl").read_text().splitlines()]

"""Times `roadlens dataset` on two cores, from its start to its exit."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from goal_table import record_goal

SHARED_MAPS = Path(__file__).parents[3] / "shared/data/maps/carla"
CORES = 2
SURROUND = 'version = 1\n[defaults]\nz = 2.2\nrgb_format = "jpeg"\n' + "".join(
    f"[cameras.yaw{yaw}]\nyaw = {yaw}\nfov = 70\n" for yaw in range(0, 360, 60)
)
SMALL = """version = 1
cameras.front = {x = 1.9, z = 1.7, image_size_x = 512, image_size_y = 256, quality = "fast"}"""
# The map, the rig, its cameras, the seeds and weathers, and the samples of each episode.
CASES = {
    "default": ("Town10HD", None, 1, 2, ["ClearNoon", "WetSunset"], 75),
    "one-episode": ("Town04", None, 1, 1, ["ClearNoon"], 250),
    "six-cameras": ("Town03", SURROUND, 6, 1, ["ClearNoon", "ClearNight"], 25),
    "small-fast": ("Town10HD", SMALL, 1, 2, ["ClearNoon", "WetSunset"], 150),
}


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(case: str, seed: int, scratch: Path) -> None:
    town, rig, cameras, seeds, weathers, samples = CASES[case]
    path = SHARED_MAPS / f"{town}.xodr"
    command = [sys.executable, "-m", "roadlens", "dataset", path if path.exists() else "demo"]
    command += [f"--out={scratch / 'out'}", f"--seeds={seed}-{seed + seeds - 1}"]
    command += [f"--weathers={','.join(weathers)}", f"--samples={samples}"]
    if rig is not None:
        (scratch / "rig.toml").write_text(rig)
        command.append(f"--rig={scratch / 'rig.toml'}")
    start_s, used_s = time.perf_counter(), children_cpu_s()
    done = subprocess.run(command, capture_output=True, text=True)
    wall_s, cpu_s = time.perf_counter() - start_s, children_cpu_s() - used_s
    if done.returncode != 0:
        sys.exit(done.stderr)
    views = seeds * len(weathers) * samples * cameras
    size = sum(file.stat().st_size for file in (scratch / "out").rglob("*") if file.is_file())
    busy = cpu_s / wall_s / CORES
    print(
        f"  {case:12} {views:5} views in {wall_s:5.1f} s: {views / wall_s:5.1f} a second, "
        f"{1e3 * cpu_s / views:5.1f} CPU ms and {size / views / 1e6:.2f} MB each, {busy:.0%} busy\n"
        f"  {'':12} {size / 1e6:.1f} MB written; estimated: {done.stdout.split(', and')[0]}",
        flush=True,
    )
    record_goal("dataset: share of two cores busy", case, busy, "at least", 0.85)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    print("roadlens dataset, with its start, estimate, COCO files and preview")
    for case in options.cases:
        with tempfile.TemporaryDirectory() as scratch:
            measure(case, options.seed, Path(scratch))


if __name__ == "__main__":
    main()

"""Measures the figures for sizing a deployment: frames a second for a core, and memory."""

import argparse
import os
from pathlib import Path

from python_bench import MOUNT, SHARED_TOWN, traffic

import roadlens as rl

RIGS = [  # Width, height, quality, outputs.
    (800, 600, "standard", ["semantic", "depth"]),
    (800, 600, "fast", ["rgb"]),
    (800, 600, "standard", ["rgb"]),
    (800, 600, "standard", ["rgb", "semantic", "depth", "instance", "boxes"]),
    (800, 600, "high", ["rgb"]),
    (1920, 1080, "standard", ["rgb"]),
]
COPIES = 4
WORLDS = 500


def process_field(client: rl.Client, number: int) -> int:
    """A field of the server's /proc/PID/stat, numbered as in proc(5)."""
    return int(Path(f"/proc/{client.server_pid}/stat").read_text().split()[number - 1])


def cpu_s(client: rl.Client) -> float:
    return (process_field(client, 14) + process_field(client, 15)) / os.sysconf("SC_CLK_TCK")


def resident_mib(client: rl.Client) -> float:
    return process_field(client, 24) * os.sysconf("SC_PAGE_SIZE") / 2**20


def camera(width: int, height: int, quality: str) -> dict[str, rl.Camera]:
    size = {"image_size_x": width, "image_size_y": height}
    return {"front": rl.Camera(MOUNT, attach_to=1, quality=quality, **size)}


def speed(path: Path, options: argparse.Namespace) -> None:
    """Counts all of the server's processor time, gRPC's included."""
    with rl.launch(options.threads) as client:
        town = client.load_map(path)
        first, *ticks = traffic(town, options)
        for seed, (width, height, quality, outputs) in enumerate(RIGS):
            # A town of its own, so that no row finds the shadows of another.
            with client.stream(town, camera(width, height, quality), outputs, seed=seed) as stream:
                stream.step(first)
                start_s = cpu_s(client)
                frames = sum(1 for _ in stream.run(ticks))
                rate = frames / (cpu_s(client) - start_s)
            name = f"{width}x{height} {quality} {'+'.join(outputs)}"
            print(f"  {name:52} {rate:8.1f} frames a core-second", flush=True)


def memory(path: Path, options: argparse.Namespace) -> None:
    """Each figure is the growth of the resident set, over several of a thing."""
    with rl.launch(options.threads) as client:
        before_mib = 0.0

        def report(name: str, count: int) -> None:
            nonlocal before_mib
            now_mib = resident_mib(client)
            print(f"  {name:52} {(now_mib - before_mib) / count:8.2f} MiB", flush=True)
            before_mib = now_mib

        def drive(world: rl.World) -> None:
            with world.stream(camera(800, 600, "standard")) as stream:
                for tick in ticks[::10]:
                    stream.step(tick)

        report("an empty server", 1)
        town = client.load_map(path)
        ticks = traffic(town, options)
        held = [client.create_world(town)]
        drive(held[0])
        report("the first map, town and camera", 1)
        for copy in range(1, 4 * COPIES + 1):
            client.load_map(path.read_bytes() + b"\n" * copy)
        report("each further map", 4 * COPIES)
        held += [client.create_world(town, seed=seed + 1) for seed in range(COPIES)]
        report("each further town", COPIES)
        for world in held[1:]:
            drive(world)
        report("  and its shadows, after a drive", COPIES)
        for _ in range(WORLDS):
            held.append(client.create_world(town))
            held[-1].update(1, 0.05, ticks[0].actors)
        report("each further world, with 100 actors", WORLDS)


def main() -> None:
    sections = {"speed": speed, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    default = SHARED_TOWN if SHARED_TOWN.exists() else rl.DEMO_TOWN
    parser.add_argument("maps", nargs="*", type=Path, default=[default])
    parser.add_argument("--only", choices=sections)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--ticks", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for path in options.maps:
        print(f"Sizing: {path.name}, --threads={options.threads}")
        for name, section in sections.items():
            if options.only in (None, name):
                section(path, options)


if __name__ == "__main__":
    main()

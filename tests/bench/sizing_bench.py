"""Measures the figures for sizing a deployment: frames a second for a core, and memory."""

import argparse
import ctypes
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from python_course import find_town, front, memory_mib, traffic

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
WORLDS = 200


def cpu_s(client: rl.Client) -> float:
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(client.server_pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def speed(path: Path, options: argparse.Namespace) -> None:
    """Counts all of the server's processor time, gRPC's included."""
    with rl.launch(options.threads) as client:
        town = client.load_map(path)
        first, *ticks = traffic(town, options)[:: options.stride]
        for seed, (width, height, quality, outputs) in enumerate(RIGS):
            # A town of its own, so that no row finds the shadows of another.
            rig = {"front": front((width, height), quality)}
            with client.stream(town, rig, outputs, seed=seed) as stream:
                stream.step(first)
                start_s = cpu_s(client)
                frames = sum(1 for _ in stream.run(ticks))
                rate = frames / (cpu_s(client) - start_s)
            name = f"{width}x{height} {quality} {'+'.join(outputs)}"
            print(f"  {name:52} {rate:8.1f} frames a core-second", flush=True)


def drive(world: rl.World, rig: dict[str, rl.Camera], ticks: list[rl.Tick]) -> None:
    with world.stream(rig) as stream:
        for tick in ticks:
            stream.step(tick)


def report_mib(name: str, mib: float) -> None:
    print(f"  {name:52} {mib:8.2f} MiB", flush=True)


def whole_server(path: Path, options: argparse.Namespace) -> None:
    with rl.launch(options.threads) as client:
        report_mib("an empty server", memory_mib(client, "VmRSS"))
        town = client.load_map(path)
        world, ticks = client.create_world(town), traffic(town, options)
        for width, height in ((800, 600), (1920, 1080), (3840, 2160)):
            drive(world, {"front": front((width, height), "standard")}, ticks[:2])
            name = f"the peak with one world and a {width}x{height} camera"
            report_mib(name, memory_mib(client, "VmHWM"))


def each_further(path: Path, options: argparse.Namespace) -> None:
    """The growth of the resident set, over several of a thing."""
    # Freed pages that the allocator kept would hide that growth.
    eager = {"MALLOC_CONF": "dirty_decay_ms:0,muzzy_decay_ms:0,thp:never"}
    with mock.patch.dict(os.environ, eager), rl.launch(options.threads) as client:

        @contextmanager
        def growth(name: str, count: int) -> Iterator[None]:
            before_mib = memory_mib(client, "VmRSS")
            yield
            report_mib(name, (memory_mib(client, "VmRSS") - before_mib) / count)

        town = client.load_map(path)
        ticks, rig = traffic(town, options), {"front": front((800, 600), "standard")}
        held = [client.create_world(town)]
        drive(held[0], rig, ticks[::20])
        with growth("each further map", COPIES):
            for copy in range(COPIES):
                client.load_map(path.read_bytes() + b"\n" * (copy + 1))
        with growth("each further town", COPIES):
            held += [client.create_world(town, seed=seed + 1) for seed in range(COPIES)]
        with growth("  and its shadows, after a drive", COPIES):
            for world in held[1:]:
                drive(world, rig, ticks[::20])
        with growth("each further world, with 100 actors", WORLDS):
            for _ in range(WORLDS):
                held.append(client.create_world(town))
                held[-1].update(1, 0.05, ticks[0].actors)


def main() -> None:
    sections = {"speed": speed, "server": whole_server, "each": each_further}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", type=Path, default=[find_town("Town10HD")])
    parser.add_argument("--only", choices=sections)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--ticks", type=int, default=200)
    parser.add_argument("--stride", type=int, default=8, help="speed renders one tick in this many")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for path in options.maps:
        print(f"Sizing: {path.name}, --threads={options.threads}")
        for name, section in sections.items():
            if options.only in (None, name):
                section(path, options)


if __name__ == "__main__":
    main()

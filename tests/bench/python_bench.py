"""Times every call through the Python package, gRPC included."""

import argparse
import functools
import importlib.util
import itertools
import multiprocessing
import subprocess
import time
from collections.abc import Callable, Iterable
from multiprocessing.synchronize import Barrier
from pathlib import Path

import grpc
import numpy as np
from goal_table import record_goal
from python_course import BLUEPRINTS, MOUNT, STEP_S, find_town, front, memory_mib, traffic

import roadlens as rl
from roadlens.v1 import sensor_service_pb2 as service_pb2

# Each image size, and the share of the ticks that is timed at it.
SIZES = {(512, 256): 1, (800, 600): 0.5, (1920, 1080): 0.1, (3840, 2160): 0.04}


def timed_ms(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - start) * 1e3


def report(name: str, times_ms: Iterable[float]) -> float:
    median, slow = np.percentile(list(times_ms), [50, 99])
    print(f"  {name:54} {median:9.2f} ms   p99 {slow:9.2f} ms", flush=True)
    return float(median)


def goal(name: str, case: str, ratio: float, relation: str, bound: float) -> None:
    print(f"  {name}, {case}: {ratio:.2f}x; the goal is {relation} {bound:g}", flush=True)
    record_goal(name, case, ratio, relation, bound)


def server_memory(client: rl.Client) -> str:
    resident, peak = memory_mib(client, "VmRSS"), memory_mib(client, "VmHWM")
    return f"{resident:.0f} MiB resident, {peak:.0f} MiB at its peak"


def bench_start(options: argparse.Namespace) -> None:
    """Each run has a server of its own, so nothing is warm."""
    xodr = options.map.read_bytes()
    runs = []
    for _ in range(5):
        marks = [time.perf_counter()]
        with rl.launch(options.threads) as client, rl.connect(client.address):
            marks.append(time.perf_counter())
            town = client.load_map(xodr)
            marks.append(time.perf_counter())
            world = client.create_world(town, seed=options.seed)
            marks.append(time.perf_counter())
            world.update(1, 0, [rl.Actor(1, BLUEPRINTS[0], town.spawn_points[0])])
            world.render_rgb(rl.Camera(MOUNT, attach_to=1))
            marks.append(time.perf_counter())
            runs.append(np.diff(marks) * 1e3)
            memory = server_memory(client)
            create = functools.partial(client.create_world, town, seed=options.seed)
            warm_worlds = [timed_ms(create) for _ in range(100)]
            warm_maps = [timed_ms(client.load_map, xodr) for _ in range(10)]
    launch, load, build, first = np.transpose(runs)
    report("Launching a server, which builds the actor models", launch)
    load_ms = report("LoadMap, cold", load)
    report("CreateWorld, cold", build)
    report("First 800x600 RGB frame", first)
    report("LoadMap to first frame", load + build + first)
    report("LoadMap, warm", warm_maps)
    report("CreateWorld, warm", warm_worlds)
    print(f"  The server after its first frame: {memory}")
    if importlib.util.find_spec("carla"):
        import carla

        text = xodr.decode()
        peer_ms = report("carla.Map", (timed_ms(carla.Map, "town", text) for _ in range(5)))
        print(f"  LoadMap is {peer_ms / load_ms:.1f}x as fast")


def bench_lanes(client: rl.Client, town: rl.Map, options: argparse.Namespace) -> None:
    """Each batch is 10,000 new points within 3 m of a spawn point."""
    random = np.random.default_rng(options.seed)
    spawns = np.array([point.location for point in town.spawn_points])
    batches = random.choice(spawns, (9, 10_000)) + random.uniform(-3, 3, (9, 10_000, 3)) * [1, 1, 0]
    certified_ms = report(
        "CertifiedWaypoint, 10,000 points",
        (timed_ms(town.certified_waypoints, each) for each in batches),
    )
    report("Waypoint, 10,000 points", (timed_ms(town.waypoints, each) for each in batches))
    report(
        "StepWaypoints, 10,000 positions",
        (timed_ms(town.step_waypoints, town.waypoints(each), "next", 2) for each in batches),
    )
    report(
        "CertifiedWaypoint, one point",
        (timed_ms(town.certified_waypoints, point) for point in batches[0, :200]),
    )
    if importlib.util.find_spec("carla"):
        import carla

        get_waypoint = carla.Map("town", options.map.read_text()).get_waypoint
        locations = [[carla.Location(*point) for point in each.tolist()] for each in batches[:5]]
        peer_ms = report(
            "carla's get_waypoint, 10,000 points",
            (timed_ms(list, map(get_waypoint, each)) for each in locations),
        )
        name = "Certified waypoints from Python, to the carla wheel"
        goal(name, options.map.stem, peer_ms / certified_ms, "at least", 4)


def bench_updates(client: rl.Client, town: rl.Map, options: argparse.Namespace) -> None:
    with client.create_world(town, seed=options.seed) as world:
        frames = itertools.count(1)

        def update(actors: list[rl.Actor]) -> None:
            frame = next(frames)
            world.update(frame, frame * STEP_S, actors)

        for count, on_ground in ((0, False), (100, False), (5000, False), (5000, True)):
            poses = itertools.islice(itertools.cycle(town.spawn_points), count)
            actors = [
                rl.Actor(i + 1, BLUEPRINTS[i % 6], pose, on_ground=on_ground)
                for i, pose in enumerate(poses)
            ]
            name = f"Update, {count:,} actors{' on the ground' if on_ground else ''}"
            report(name, (timed_ms(update, actors) for _ in range(30)))


def bench_frames(client: rl.Client, town: rl.Map, options: argparse.Namespace) -> None:
    """One call after each Update."""
    ticks = traffic(town, options)
    cases: dict[str, tuple[str, list[str | rl.Output]]] = {
        "semantic": ("standard", ["semantic"]),
        "depth": ("standard", ["depth"]),
        "semantic, depth, instance and boxes": ("fast", ["semantic", "depth", "instance", "boxes"]),
        "RGB fast": ("fast", ["rgb"]),
        "RGB fast, as JPEG": ("fast", [rl.Output("rgb", compression="jpeg")]),
        "RGB fast, as PNG": ("fast", [rl.Output("rgb", compression="png")]),
        "RGB standard": ("standard", ["rgb"]),
    }
    with client.create_world(town, seed=options.seed) as world:
        for name, (quality, outputs) in cases.items():
            camera = rl.Camera(MOUNT, attach_to=1, quality=quality)
            times_ms = []
            for tick in ticks:
                world.update(tick.frame, tick.time_s, tick.actors, reset=tick.reset)
                times_ms.append(timed_ms(world.render, camera, outputs))
            report(f"Capture, 800x600 {name}", times_ms)
    print(f"  The server now: {server_memory(client)}")


def bench_streams(client: rl.Client, town: rl.Map, options: argparse.Namespace) -> None:
    """The tick and its images together."""
    ticks = traffic(town, options)
    camera = front((512, 256))
    for output in ("semantic", "rgb"):
        with client.stream(town, {"front": camera}, output, seed=options.seed) as stream:
            name = f"StreamTicks, 512x256 fast {output}"
            report(f"{name}, closed loop", (timed_ms(stream.step, tick) for tick in ticks))
            marks = [time.perf_counter() for _ in stream.run(ticks)]
            report(f"{name}, pipelined", np.diff(marks) * 1e3)


def bench_overhead(client: rl.Client, town: rl.Map, options: argparse.Namespace) -> None:
    """A frame against the renderer alone plus a bare reply, tick by tick in turns.

    `wire_bench --peer` holds the same world. Its Capture renders into memory that it keeps, and
    answers with the time that took; /Bare/Reply only sends so many bytes, left unparsed.
    """
    ticks = traffic(town, options)
    command = ["wire_bench", "--peer", f"--threads={options.threads}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        address = process.stdout.readline().decode().strip()
        peer = rl.connect(address)
        channel = grpc.insecure_channel(address, [("grpc.max_receive_message_length", -1)])
        bare_reply = channel.unary_unary("/Bare/Reply")
        world = client.create_world(town, seed=options.seed)
        twin = peer.create_world(peer.load_map(options.map), seed=options.seed)
        capture = channel.unary_unary("/roadlens.v1.SensorService/Capture")
        for (size, share), output in itertools.product(SIZES.items(), ("semantic", "depth", "rgb")):
            camera = front(size)
            cameras = rl.camera.rig_messages({"": camera}, output)
            alone = service_pb2.CaptureRequest(world_id=twin.id, cameras=cameras)
            size_bytes = size[0] * size[1] * {"semantic": 1, "depth": 4, "rgb": 3}[output]
            bare = service_pb2.RenderRequest(frame=size_bytes).SerializeToString()
            times_ms = []
            for tick in ticks[: int(len(ticks) * share) + 1]:
                for each in (twin, world):
                    each.update(tick.frame, tick.time_s, tick.actors, reset=tick.reset)
                whole_ms = timed_ms(world.render, camera, output)
                reply = service_pb2.CaptureResponse.FromString(capture(alone.SerializeToString()))
                render_ms = reply.acknowledgement.time_s * 1e3
                times_ms.append((whole_ms, render_ms, timed_ms(bare_reply, bare)))
            whole, render, reply = np.transpose(times_ms[1:])
            case = f"{size[0]}x{size[1]} {output}"
            whole_ms = report(f"Capture, {case}", whole)
            parts_ms = report("  the renderer alone", render) + report("  a bare reply", reply)
            name = "A frame through Python, to the render and a bare reply"
            goal(name, case, whole_ms / parts_ms, "at most", 1.25)
        world.close()
        channel.close()
        peer.close()


def closed_loop(address: str, options: argparse.Namespace, output: str, start: Barrier) -> None:
    with rl.connect(address) as client:
        town = client.load_map(options.map)
        ticks = traffic(town, options)
        with client.stream(town, {"": front((512, 256))}, output, seed=options.seed) as stream:
            start.wait()
            for tick in ticks:
                stream.step(tick)
            start.wait()


def bench_clients(client: rl.Client, town: rl.Map, options: argparse.Namespace) -> None:
    """Each client is a process with a closed loop of its own, on the same cores as the server."""
    spawning = multiprocessing.get_context("spawn")
    for output, clients in itertools.product(("semantic", "rgb"), (1, 8)):
        share = argparse.Namespace(**vars(options) | {"ticks": 2 * options.ticks // clients})
        start = spawning.Barrier(clients + 1, timeout=120)
        arguments = (client.address, share, output, start)
        processes = [spawning.Process(target=closed_loop, args=arguments) for _ in range(clients)]
        for process in processes:
            process.start()
        start.wait()
        rate = clients * share.ticks * 1e3 / timed_ms(start.wait)
        for process in processes:
            process.join()
        print(f"  Closed loops: {clients}, 512x256 fast {output}: {rate:.0f} steps a second")


def main() -> None:
    warm = {
        "lanes": bench_lanes,
        "updates": bench_updates,
        "frames": bench_frames,
        "streams": bench_streams,
        "overhead": bench_overhead,
        "clients": bench_clients,
    }
    parts = ["start", *warm]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--map", type=Path, default=find_town("Town10HD"))
    parser.add_argument("--seed", type=int, default=1, help="of the town, route and points")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--ticks", type=int, default=200)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    print(f"Through Python on {options.map.stem}, {options.threads} threads: median wall time")
    if "start" in options.only:
        bench_start(options)
    with rl.launch(options.threads) as client:
        town = client.load_map(options.map)
        for name, bench in warm.items():
            if name in options.only:
                bench(client, town, options)


if __name__ == "__main__":
    main()

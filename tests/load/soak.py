"""Resets worlds at an even pace, and fails if resident memory grows by 2% after warm-up.

The first fifth of the run is warm-up. Memory is the median over the tenth that follows it, and
over the last tenth.
"""

import argparse
import random
import statistics
import time

import roadlens as rl
from tests.e2e.served import PROGRAM
from tests.load.harness import Server, camera, texture
from tests.load.stress import BLUEPRINTS, WEATHERS

RIG = [camera(160, 120, ["RGB", "DEPTH", "BOXES"], quality="STANDARD", parent=1)]
TICKS = 2


def episode(chance, spawn_points):
    """The ticks of a new scene, the first of which resets the world."""
    places = chance.sample(list(spawn_points), chance.randint(10, 40))
    actors = [
        {"id": i + 1, "blueprint": chance.choice(BLUEPRINTS), "transform": place}
        for i, place in enumerate(places)
    ]
    scene = {"actors": actors, "weather": {"preset": chance.choice(WEATHERS)}}
    return [scene | {"frame": i, "time_s": i / 20, "reset": i == 0} for i in range(TICKS)]


def in_a_new_world(server, create, ticks):
    world_id = server.call("CreateWorld", **create).world_id
    server.call("UpdateAssets", world_id=world_id, edits={"textures": [texture(64, 90)]})
    for tick in ticks:
        server.call("Update", world_id=world_id, tick=tick)
    server.call("Capture", world_id=world_id, cameras=RIG)
    server.call("DestroyWorld", world_id=world_id)


def in_a_stream(stream, ticks):
    for tick in ticks:
        assert stream.tick(**tick).shots


def soak(program, minutes, resets):
    chance = random.Random(1)
    samples_mib = []
    with Server(program=program) as server:
        town = server.call("LoadMap", opendrive=rl.DEMO_TOWN.read_bytes())
        create = {"map_id": town.map_id}
        lasting = server.stream(create=create, cameras=RIG)
        start = time.monotonic()
        for reset in range(resets):
            ticks = episode(chance, town.spawn_points)
            if reset % 3 == 0:
                in_a_stream(lasting, ticks)
            elif reset % 3 == 1:
                in_a_new_world(server, create, ticks)
            else:  # A client that leaves with a tick under way.
                stream = server.stream(create=create, cameras=RIG)
                in_a_stream(stream, ticks[:-1])
                stream.send(**ticks[-1])
                time.sleep(chance.uniform(0, 0.005))
                stream.replies.cancel()
            time.sleep(max(0, start + 60 * minutes * (reset + 1) / resets - time.monotonic()))
            samples_mib.append(server.memory_mib())
            if (reset + 1) % (resets // 20) == 0:
                print(
                    f"{reset + 1:6} resets, {(time.monotonic() - start) / 60:4.1f} min:",
                    f"{statistics.median(samples_mib[-(resets // 20) :]):.1f} MiB",
                    flush=True,
                )
        lasting.close()
    tenth = resets // 10
    warm = statistics.median(samples_mib[2 * tenth : 3 * tenth])
    last = statistics.median(samples_mib[-tenth:])
    print(f"{warm:.1f} MiB after warm-up and {last:.1f} MiB at the end: {last / warm - 1:+.2%}")
    return last < 1.02 * warm


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=PROGRAM)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--resets", type=int, default=10_000)
    raise SystemExit(not soak(**vars(parser.parse_args())))

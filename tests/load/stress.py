"""Eight clients update, render, cancel and vanish at random; each must get its own bytes.

Every client's script runs twice: alone and undisturbed, then beside the others.
"""

import argparse
import hashlib
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc

from tests.e2e.scenes import opendrive, road
from tests.e2e.served import PROGRAM
from tests.load.harness import Caller, Server, camera, grid_city, reason_of, texture, wait_for

CLIENTS = 8
# Shared, so that clients meet in the same builds and caches.
MAPS = [grid_city(1, 1), opendrive(road(), road("side", x=100, y=10, heading=1.57))]
TOWNS = [{"seed": seed, "texture_size": 64, "building_density": 0.3} for seed in (1, 2)]
WEATHERS = ["ClearNoon", "HardRainNight", "WetCloudySunset"]
BLUEPRINTS = ["vehicle.audi.a2", "vehicle.yamaha.yzf", "walker.pedestrian.0001"]
LENSES = [{}, {}, {"camera_model": "equidistant", "fov": 190}, {"k1": 0.1}]
OUTPUTS = [["RGB"], ["RGB", "DEPTH"], ["SEMANTIC", "INSTANCE", "BOXES"], ["FLOW", "NORMALS"]]


class Client:
    """What it asks depends only on its seed; `trouble`, if any, picks how it misbehaves."""

    def __init__(self, address, seed, trouble=None):
        self.address, self.script, self.trouble = address, random.Random(seed), trouble
        self.caller = Caller(address)
        self.digests = {}  # By step, and by tick within a stream.
        self.events = Counter()
        self.typical_s = 0.02
        self.world_id, self.frame = None, 0

    def run(self, steps):
        moves = [self.update, self.render, self.query, self.edit, self.stream, self.move_house]
        self.move_house(None)
        for step in range(steps):
            self.script.choices(moves, [3, 5, 1, 1, 2, 1])[0](step)
            if self.trouble and self.trouble.random() < 0.15:
                self.abandon_a_build()
        self.caller.call("DestroyWorld", world_id=self.world_id)
        self.caller.channel.close()
        return self

    def record(self, key, message):
        self.digests[key] = hashlib.sha256(message.SerializeToString()).hexdigest()

    def vanish(self):
        self.caller.channel.close()
        self.caller = Caller(self.address)

    def give_up(self, method, **fields):
        """Starts a call, and leaves it at some point by one of three ways."""
        how = self.trouble.choice(["deadline", "cancel", "vanish"])
        after_s = self.trouble.uniform(0.001, self.typical_s)
        call = self.caller.begin(method, after_s if how == "deadline" else None, **fields)
        time.sleep(after_s)
        self.events[how] += not call.done() or call.code() is grpc.StatusCode.DEADLINE_EXCEEDED
        if how == "cancel":
            call.cancel()
        elif how == "vanish":
            self.vanish()

    def call(self, method, **fields):
        if self.trouble and self.trouble.random() < 0.4:
            self.give_up(method, **fields)
        start = time.monotonic()
        reply = self.caller.call(method, **fields)
        if method == "Capture":
            self.typical_s += (time.monotonic() - start - self.typical_s) / 4
        return reply

    def with_map(self, use):
        """Others may evict the map between loading and using it."""
        for _ in range(100):
            try:
                return use(self.call("LoadMap", opendrive=self.xodr).map_id)
            except grpc.RpcError as error:
                if reason_of(error) != "MAP_NOT_LOADED":
                    raise
        raise AssertionError("the map never stayed")

    def abandon_a_build(self):
        seed = self.trouble.randrange(3, 6)
        if self.trouble.random() < 0.5:
            self.give_up("LoadMap", opendrive=grid_city(10 * seed, 10))
        else:
            alone = {"map_id": self.map_id, "town": TOWNS[0] | {"seed": seed}}
            self.give_up("Capture", stand_alone=alone, cameras=[camera(32, 32)])

    def tick(self, frame):
        actors = [
            {
                "id": i + 1,
                "blueprint": BLUEPRINTS[i % len(BLUEPRINTS)],
                "transform": {"x": frame % 150 + 6 * i, "y": 2},
                "on_ground": True,
            }
            for i in range(self.script.randint(1, 6))
        ]
        weather = {"preset": self.script.choice(WEATHERS)}
        return {"frame": frame, "time_s": frame / 10, "actors": actors, "weather": weather}

    def rig(self):
        pick = self.script.choice
        return [
            camera(
                *pick([(160, 120), (200, 70)]),
                pick(OUTPUTS),
                name=str(i),
                quality=pick(["FAST", "STANDARD", "HIGH"]),
                parent=1,
                **pick(LENSES),
            )
            for i in range(pick([1, 1, 3]))
        ]

    def move_house(self, step):
        if self.world_id:
            self.caller.call("DestroyWorld", world_id=self.world_id)
        self.xodr, self.town = self.script.choice(MAPS), self.script.choice(TOWNS)

        def create(map_id):
            self.map_id = map_id
            return self.call("CreateWorld", map_id=map_id, town=self.town).world_id

        self.world_id = self.with_map(create)
        # One edit for each world, so that a late copy of an abandoned one changes nothing.
        self.shade = self.script.randrange(256)
        self.update(step)

    def update(self, step):
        self.frame += 1
        tick = self.tick(self.frame) | {"return_checkpoint": True}
        self.record(step, self.call("Update", world_id=self.world_id, tick=tick))

    def render(self, step):
        self.record(step, self.call("Capture", world_id=self.world_id, cameras=self.rig()))

    def query(self, step):
        points = [self.script.uniform(-50, 200) for _ in range(3 * 500)]
        method = self.script.choice(["Waypoint", "CertifiedWaypoint"])
        self.record(step, self.call(method, map_id=self.map_id, points=points))

    def edit(self, _):
        edits = {"textures": [texture(128, self.shade)]}
        self.call("UpdateAssets", world_id=self.world_id, edits=edits)

    def stream(self, step):
        create = {"map_id": self.map_id, "town": self.town}
        stream = self.caller.stream(create=create, cameras=self.rig())
        count = 3
        for frame in range(count):
            stream.send(**self.tick(frame))
        read = self.trouble.randint(0, count + 1) if self.trouble else count
        for frame in range(min(read, count)):
            result = stream.receive()
            assert not result.HasField("error"), result.error
            self.record((step, frame), result)
        if read >= count:
            stream.close()
        else:
            self.events["left a stream"] += 1
            self.trouble.choice([stream.replies.cancel, self.vanish])()


def stress(program, steps, seed):
    """Returns how often each thing happened, and raises if any bytes differ."""
    seeds = range(seed * CLIENTS, (seed + 1) * CLIENTS)
    with Server(program=program) as server:
        alone = [Client(server.address, each).run(steps).digests for each in seeds]
    with (
        Server(program=program, threads=3, max_idle_maps=1, max_idle_towns=1) as server,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        clients = [Client(server.address, each, random.Random(-each - 1)) for each in seeds]
        list(pool.map(lambda client: client.run(steps), clients))
        wait_for(lambda: server.busy() == 0 and server.metric("streams") == 0)
    events = Counter()
    for client, expected in zip(clients, alone, strict=True):
        for key, digest in client.digests.items():
            assert digest == expected[key], f"step {key} differs from the same step alone"
        events += client.events + Counter(compared=len(client.digests))
    return events


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=PROGRAM)
    parser.add_argument("--steps", type=int, default=25, help="for each client")
    parser.add_argument("--seed", type=int, default=1)
    print("clean:", dict(stress(**vars(parser.parse_args()))))

"""Offers four times a server's capacity, and fails if its throughput falls by over 10%.

Capacity is the best rate at which waiting clients get 800x600 frames. The overload then starts
calls on a clock, whether or not earlier ones have been answered.
"""

import argparse
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import roadlens as rl
from tests.load.harness import Server, camera, reason_of, request_for, wait_for


def views(server):
    """Requests from each spawn point in turn, so that no frame repeats the last."""
    town = server.call("LoadMap", opendrive=rl.DEMO_TOWN.read_bytes())
    world_id = server.call("CreateWorld", map_id=town.map_id).world_id
    requests = []
    for place in town.spawn_points[:8]:
        view = camera(800, 600, quality="STANDARD")
        view["camera"]["transform"] = {"x": place.x, "y": place.y, "z": 1.7, "yaw": place.yaw}
        requests.append(request_for("Capture", world_id=world_id, cameras=[view]))
        server.stub.Capture(requests[-1])
    return requests


def rate(ends):
    return (len(ends) - 1) / (max(ends) - min(ends))


def waiting_clients(server, requests, clients, seconds):
    stop, ends = time.monotonic() + seconds, []

    def client(turn):
        while time.monotonic() < stop:
            server.stub.Capture(requests[turn % len(requests)])
            ends.append(time.monotonic())
            turn += 1

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    return rate([end for end in ends if end < stop])


def on_a_clock(server, requests, per_s, seconds):
    """Returns when each call started and ended, and why it failed if it did."""
    calls, start = [], time.monotonic()
    count = int(per_s * seconds)
    for turn in range(count):
        time.sleep(max(0, start + turn / per_s - time.monotonic()))

        def note(call, began=time.monotonic()):  # noqa: B008
            reason = call.exception() and (reason_of(call) or call.code().name)
            calls.append((began, time.monotonic(), reason))

        server.stub.Capture.future(requests[turn % len(requests)]).add_done_callback(note)
    wait_for(lambda: len(calls) == count)
    return calls


def overload(threads, seconds):
    with Server(threads=threads) as server:
        requests = views(server)
        peak = max(waiting_clients(server, requests, n * threads, seconds / 2) for n in (1, 2))
        calls = on_a_clock(server, requests, 4 * peak, seconds)
    served = [(began, end) for began, end, reason in calls if not reason]
    refused = [end - began for began, end, reason in calls if reason == "OVERLOADED"]
    last_start = max(began for began, _, _ in calls)
    kept = rate([end for _, end in served if end < last_start])
    print(f"capacity {peak:.1f} frames/s; offered {4 * peak:.1f}, served {kept:.1f}", end="")
    print(f" ({kept / peak:.1%})\n{len(served)} served, the slowest in", end=" ")
    print(f"{max(end - began for began, end in served):.2f} s; {len(refused)} refused", end="")
    print(f", at a median of {1000 * statistics.median(refused or [0]):.1f} ms")
    return kept > 0.9 * peak and refused and len(served) + len(refused) == len(calls)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=6)
    raise SystemExit(not overload(**vars(parser.parse_args())))

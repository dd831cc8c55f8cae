"""Cancelling, sharing the pool, and clients that stall or die.

The long jobs here would take many seconds, and the tests watch what the server does meanwhile.
"""

import itertools
import subprocess
import sys

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.e2e.scenes import BARE, ROOT, opendrive, road
from tests.load.harness import MIB, Caller, Server, camera, cars, grid_city, refusal, wait_for

CITY = grid_city(70, 70)
# Each of its points is inside every one of these roads.
HEAP = opendrive(*(road(str(i), heading=i / 1e5) for i in range(1000)))


def slow_map(count):
    """Spirals take far longer to index than to parse."""
    spiral = '<spiral curvStart="-0.05" curvEnd="0.05"/>'
    roads = (road(str(i), y=300 * i).replace("<line/>", spiral) for i in range(count))
    return opendrive(*roads)


def long_render(server):
    rig = [camera(3840, 2160, name=str(i), quality="HIGH") for i in range(8)]
    return "Capture", {"world_id": server.world(), "cameras": rig}


def long_query(server):
    points = [9, 2, 0] * 400_000
    return "CertifiedWaypoint", {"map_id": server.load(HEAP), "points": points}


def long_map_build(_):
    budget = {"max_segments": 1 << 22, "max_steps": 1 << 27, "max_terms": 1 << 31}
    return "LoadMap", {"opendrive": slow_map(8000), "budget": budget}


def long_town_build(server):
    return "CreateWorld", {"map_id": server.load(CITY), "town": {"texture_size": 64}}


LONG_JOBS = [long_render, long_query, long_map_build, long_town_build]


@pytest.fixture(scope="module")
def one_thread():
    with Server(threads=1, max_queued_calls=2) as server:
        yield server
        wait_for(lambda: server.busy() == 0)


def start(server, job):
    method, fields = job(server)
    wait_for(lambda: server.busy() == 0)
    call = server.begin(method, **fields)
    wait_for(lambda: server.busy() > 0)
    before_s = server.cpu_s()
    wait_for(lambda: server.cpu_s() > before_s + 0.2)
    return call


@pytest.mark.parametrize("job", LONG_JOBS)
def test_others_are_answered_during_a_long_job_which_stops_when_cancelled(one_thread, job):
    server, other = one_thread, Caller(one_thread.address)
    stream = other.stream(world_id=other.world(), cameras=[camera(64, 48)])
    long_call = start(server, job)
    health = health_pb2_grpc.HealthStub(other.channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health_pb2.HealthCheckResponse.SERVING
    for frame in range(3):
        assert stream.tick(frame=frame, actors=cars(2)).shots
    stream.close()
    worlds = server.metric("worlds")
    maps = server.metric('cache_entries{cache="maps"}')
    assert long_call.cancel()
    before_s = server.cpu_s()
    wait_for(lambda: server.busy() == 0)
    # Each job has seconds of work left.
    assert server.cpu_s() - before_s < 0.5
    assert server.metric('cache_entries{cache="maps"}') == maps
    assert server.metric("worlds") == worlds


def test_a_long_render_that_fits_is_counted_once_and_leaves_the_rest_to_others():
    cap_mib = 1500
    with Server(threads=1, cap_mib=cap_mib) as server:
        stream = server.stream(world_id=server.world(), cameras=[camera(64, 48)])
        method, fields = long_render(server)
        call, frames = server.begin(method, **fields), itertools.count()
        while not call.done():
            counted_mib = server.metric("memory_reserved_bytes") / MIB + server.memory_mib()
            assert counted_mib < cap_mib
            result = stream.tick(frame=next(frames))
            assert result.shots, result.error
        assert len(call.result().shots) == 8
        assert server.memory_mib("VmHWM") > cap_mib / 3
        stream.close()


def test_a_deadline_stops_a_build_and_leaves_nothing_of_it(one_thread):
    method, fields = long_map_build(one_thread)
    held = one_thread.metric('cache_entries{cache="maps"}')
    with pytest.raises(grpc.RpcError) as caught:
        one_thread.call(method, timeout_s=0.5, **fields)
    assert caught.value.code() is grpc.StatusCode.DEADLINE_EXCEEDED
    wait_for(lambda: one_thread.busy() == 0)
    assert one_thread.metric('cache_entries{cache="maps"}') == held


def test_a_full_queue_refuses_calls_but_not_ticks(one_thread):
    server = one_thread
    world_id = server.world()
    stream = server.stream(world_id=world_id, cameras=[camera(8, 8)])
    small = {"world_id": world_id, "cameras": [camera(8, 8)]}
    method, fields = long_query(server)
    calls = [server.begin(method, **fields) for _ in range(2)]
    wait_for(lambda: server.busy() == 2)
    server.call("Capture", **small)  # It takes the last place.
    calls.append(server.begin(method, **fields))
    wait_for(lambda: server.busy() == 3)
    with refusal("OVERLOADED", "--max_queued_calls"):
        server.call("Capture", **small)
    server.call("Update", world_id=world_id, tick={"frame": 1})
    assert stream.tick(frame=2).shots
    stream.close()
    assert all(call.cancel() for call in calls)


def test_loads_of_one_map_share_a_build_that_outlasts_its_first_caller(one_thread):
    server, builds = one_thread, 'cache_builds_total{cache="maps"}'
    wait_for(lambda: server.busy() == 0)
    before, xodr = server.metric(builds), slow_map(2000)
    first = server.begin("LoadMap", opendrive=xodr)
    others = [server.begin("LoadMap", opendrive=xodr) for _ in range(2)]
    wait_for(lambda: server.busy() == 3 and server.metric(builds) > before)
    before_s = server.cpu_s()
    wait_for(lambda: server.cpu_s() > before_s + 0.15)
    assert first.cancel()
    assert others[0].cancel()
    assert others[1].result().map_id
    assert server.metric(builds) == before + 1


def test_a_stream_that_stops_reading_holds_back_only_itself():
    with Server(threads=1, max_queued_calls=0) as server:
        world_id = server.world()
        stalled = server.stream(world_id=world_id, cameras=[camera(1000, 1000, ["NORMALS"])])
        for frame in range(1, 101):
            stalled.send(frame=frame)

        def frame_now():
            try:
                return server.call("Capture", world_id=world_id, cameras=[camera(8, 8)]).shots[0]
            except grpc.RpcError:  # The stream has the one place while it renders.
                return None

        frames = []
        wait_for(
            lambda: frames.append(frame_now()) or (frames[-1] and frames[-20:] == frames[-1:] * 20)
        )
        assert 0 < frames[-1].frame < 20
        assert [stalled.receive().acknowledgement.frame for _ in range(3)] == [1, 2, 3]
        stalled.replies.cancel()


def test_the_world_of_a_killed_client_goes_with_its_stream(one_thread):
    script = f"""
from tests.load.harness import Caller
caller = Caller({one_thread.address!r})
stream = caller.stream(create={{"map_id": caller.load(), "town": {BARE!r}}})
print(stream.world_id, flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, **pipes) as client:
        world_id = client.stdout.readline().strip()
        one_thread.call("ListAssets", world_id=world_id)
        client.kill()
    with refusal("WORLD_GONE"):
        wait_for(lambda: not one_thread.call("ListAssets", world_id=world_id))

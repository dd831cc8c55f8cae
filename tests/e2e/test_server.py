"""The server as a process, and as users of the bare generated stubs see it."""

import hashlib
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

import roadlens as rl
from roadlens import programs
from roadlens.v1 import camera_pb2, common_pb2, lanes_pb2, map_pb2, world_pb2
from roadlens.v1 import sensor_service_pb2 as service_pb2
from roadlens.v1.sensor_service_pb2_grpc import SensorServiceStub
from tests.e2e.scenes import BARE, CAR, SMALL, car, opendrive, refused, road

SERVICE = "roadlens.v1.SensorService"
FULL_HD = camera_pb2.Camera(
    transform=common_pb2.Transform(x=-6, z=3),
    attach_to=1,
    quality=camera_pb2.QUALITY_FAST,
    attributes={"image_size_x": "1920", "image_size_y": "1080"},
)
TICK = world_pb2.Tick(
    frame=1, actors=[world_pb2.Actor(id=1, blueprint=CAR, transform={"x": 20, "y": 2})]
)


def open_channel(client, *options):
    return grpc.insecure_channel(client.address, [("grpc.enable_http_proxy", 0), *options])


@pytest.fixture
def channel(client):
    with open_channel(client) as opened:
        yield opened


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_bare_stubs_get_the_same_1080p_frame_in_one_message_and_in_chunks(client, channel):
    xodr = opendrive(road())
    outputs = [{"output": "OUTPUT_RGB"}, {"output": "OUTPUT_SEMANTIC"}]
    with open_channel(client, ("grpc.max_receive_message_length", -1)) as wide:
        stub = SensorServiceStub(wide)
        map_id = stub.LoadMap(map_pb2.LoadMapRequest(opendrive=xodr)).map_id
        create = world_pb2.CreateWorldRequest(map_id=map_id, town=BARE)
        world_id = stub.CreateWorld(create).world_id
        stub.Update(world_pb2.UpdateRequest(world_id=world_id, tick=TICK))
        request = service_pb2.RenderRequest(world_id=world_id, camera=FULL_HD)
        whole = [call(request).images[0].data for call in (stub.RenderRGB, stub.RenderSemantic)]
        assert len(stub.RenderDepth(request).images[0].data) == 1920 * 1080 * 4
        stub.DestroyWorld(world_pb2.DestroyWorldRequest(world_id=world_id))
    assert map_id == hashlib.sha256(xodr).hexdigest()
    assert [len(data) for data in whole] == [1920 * 1080 * 3, 1920 * 1080]
    assert rl.Tag.CAR in whole[1]

    opening = {"create": create, "cameras": [{"camera": FULL_HD, "outputs": outputs}]}
    requests = [service_pb2.StreamRequest(open=opening), service_pb2.StreamRequest(tick=TICK)]
    opened, answer, *chunks = SensorServiceStub(channel).StreamTicks(iter(requests))
    assert opened.opened.world_id != world_id
    assert len(chunks) == answer.result.chunk_count == 2
    for each in chunks:
        answer.result.shots[each.chunk.shot].images[each.chunk.image].data += each.chunk.data
    assert [image.data for image in answer.result.shots[0].images] == whole


def test_bare_stubs_query_lanes(channel, flat):
    request = lanes_pb2.CertifiedWaypointRequest(map_id=flat.id, points=[30, 3, 0])
    reply = SensorServiceStub(channel).CertifiedWaypoint(request)
    positions = reply.waypoints.positions
    assert positions.road_ids[positions.road_index[0]] == "main"
    assert (positions.lane_id[0], positions.s[0]) == (-1, pytest.approx(30, abs=1e-3))
    assert reply.distance_lower[0] <= 1 <= reply.distance_upper[0]


@pytest.mark.parametrize(
    ("method", "message", "word"),
    [
        ("Capture", service_pb2.CaptureRequest(), "cameras"),
        ("CertifiedWaypoint", lanes_pb2.CertifiedWaypointRequest(points=[1, 2]), "points"),
        ("CertifiedWaypoint", lanes_pb2.CertifiedWaypointRequest(mode=9), "mode"),
        ("StepWaypoints", lanes_pb2.StepWaypointsRequest(), "step"),
        ("StepWaypoints", lanes_pb2.StepWaypointsRequest(step=1, positions={"s": [1]}), "length"),
        (
            "StepWaypoints",
            lanes_pb2.StepWaypointsRequest(
                step=1, positions={"s": [1], "lane_id": [1], "road_index": [5]}
            ),
            "road_index is 5",
        ),
        ("Update", world_pb2.UpdateRequest(), "tick"),
        ("Update", world_pb2.UpdateRequest(tick={"actors": [{"actor_class": 99}]}), "99"),
        ("Update", world_pb2.UpdateRequest(tick={"signals": [{"id": "7"}]}), "state"),
        ("RenderRGB", service_pb2.RenderRequest(camera={"quality": 9}), "quality is 9"),
        ("RenderRGB", service_pb2.RenderRequest(encoding={"format": 99}), "format is 99"),
        ("RenderRGB", service_pb2.RenderRequest(encoding={"compression": 9}), "compression is 9"),
    ],
)
def test_a_message_that_the_package_would_never_send_is_refused(
    channel, flat, world, method, message, word
):
    for name, value in (("map_id", flat.id), ("world_id", world.id)):
        if hasattr(message, name):
            setattr(message, name, value)
    with pytest.raises(grpc.RpcError) as caught:
        getattr(SensorServiceStub(channel), method)(message)
    assert caught.value.code() is grpc.StatusCode.INVALID_ARGUMENT
    assert word in caught.value.details()
    assert dict(caught.value.trailing_metadata()) == {
        "roadlens-reason": "INVALID_REQUEST",
        "roadlens-retryable": "false",
    }


def test_a_stream_must_be_opened_first(channel):
    with pytest.raises(grpc.RpcError) as caught:
        list(SensorServiceStub(channel).StreamTicks(iter([service_pb2.StreamRequest(tick=TICK)])))
    assert caught.value.code() is grpc.StatusCode.INVALID_ARGUMENT


def test_a_streams_world_goes_when_its_client_vanishes(channel, flat):
    requests = queue.SimpleQueue()
    requests.put(service_pb2.StreamRequest(open={"create": {"map_id": flat.id, "town": BARE}}))
    stub = SensorServiceStub(channel)
    call = stub.StreamTicks(iter(requests.get, None))
    update = world_pb2.UpdateRequest(world_id=next(call).opened.world_id, tick=TICK)
    stub.Update(update)
    call.cancel()
    with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
        for _ in range(400):
            stub.Update(update)
            time.sleep(0.05)
    requests.put(None)


def test_a_result_too_large_for_the_client_is_an_error_and_the_stream_goes_on(channel, world):
    actors = [{"id": i + 1, "blueprint": CAR} for i in range(1000)]
    requests = [
        service_pb2.StreamRequest(open={"world_id": world.id, "max_message_bytes": 65536}),
        service_pb2.StreamRequest(tick={"frame": 1, "actors": actors, "return_checkpoint": True}),
        service_pb2.StreamRequest(tick={"frame": 2}),
    ]
    _, large, small = SensorServiceStub(channel).StreamTicks(iter(requests))
    assert large.ByteSize() < 65536 and large.result.acknowledgement.frame == 1
    assert large.result.error.reason == common_pb2.Error.LIMIT_EXCEEDED
    assert "max_message_bytes" in large.result.error.message
    assert not small.result.HasField("error")


def test_health_and_reflection_are_served(channel):
    for service in ("", SERVICE):
        reply = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(service=service)
        )
        assert reply.status == health_pb2.HealthCheckResponse.SERVING
    assert SERVICE in ProtoReflectionDescriptorDatabase(channel).get_services()


def test_connect_reaches_a_running_server_and_leaves_it_running(client, flat):
    with rl.connect(client.address) as second:
        assert second.server_pid is None
        assert second.load_map(rl.DEMO_TOWN).spawn_points
    assert flat.waypoints([0, 0, 0])["found"].all()


def test_a_second_server_cannot_share_the_port(client):
    with refused("UNAVAILABLE", "did not start", "cannot listen"):
        rl.launch(server_args=[f"--listen={client.address}"])


@pytest.mark.parametrize("flag", ["--threads=-1", "--listen=127.0.0.1:70000", "--max_steps=-1"])
def test_a_bad_flag_is_named(flag):
    with refused("UNAVAILABLE", flag[2:].split("=")[0]):
        rl.launch(server_args=[flag])


def test_a_launched_server_dies_with_its_parent():
    script = "import roadlens as rl; c = rl.launch(1); print(c.server_pid, flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        pid = int(parent.stdout.readline())
        assert is_running(pid)
        parent.kill()
    for _ in range(400):
        if not is_running(pid):
            return
        time.sleep(0.05)
    os.kill(pid, signal.SIGKILL)
    pytest.fail("the server outlived its parent")


def test_a_launch_that_is_interrupted_leaves_no_server(tmp_path, monkeypatch):
    started, start = [], programs.start

    def start_and_note(*arguments, **keywords):
        started.append(start(*arguments, **keywords))
        return started[-1]

    def interrupt():
        with pipe.open("wb"):  # It opens once the server waits for this map.
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            judged.wait(30)

    monkeypatch.setattr(programs, "start", start_and_note)
    os.mkfifo(pipe := tmp_path / "slow.xodr")
    judged = threading.Event()
    threading.Thread(target=interrupt, daemon=True).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            rl.launch(1, [f"--preload={pipe}"])
        assert started[0].poll() is not None
    finally:
        judged.set()


def test_a_launched_server_outlives_its_thread_and_ends_with_its_client():
    with ThreadPoolExecutor(1) as pool:
        launched = pool.submit(rl.launch, 1).result()
    with launched:
        time.sleep(0.3)
        town = launched.load_map(opendrive(road()))
    assert not is_running(launched.server_pid)
    with refused("FAILED_PRECONDITION", "closed"):
        town.waypoints([0, 0, 0])


def test_a_lost_server_is_a_retryable_error():
    with rl.launch(1) as launched:
        os.kill(launched.server_pid, signal.SIGKILL)
        with pytest.raises(rl.Error) as caught:
            launched.load_map(opendrive(road()))
    assert (caught.value.code, caught.value.retryable) == (grpc.StatusCode.UNAVAILABLE, True)


def test_the_operators_ceiling_binds_any_budget():
    with (
        rl.launch(1, ["--max_records=2"]) as launched,
        refused("RESOURCE_EXHAUSTED", "--max_records", reason="BUDGET_EXHAUSTED"),
    ):
        launched.load_map(opendrive(road()), {"max_records": 2**60})


def test_images_are_the_same_on_any_number_of_threads(client):
    def images(server):
        town = server.load_map(rl.DEMO_TOWN)
        actors = [rl.Actor(i + 1, CAR, pose) for i, pose in enumerate(town.spawn_points[:30])]
        camera = rl.Camera(rl.Transform(x=-6, z=3), attach_to=1, image_size_x=333, image_size_y=201)
        tick = rl.Tick(1, 0.05, actors, "WetSunset")
        names = ["rgb", "semantic", "depth", "instance", "normals"]
        shot = server.capture(town, {"a": camera}, names, tick=tick)["a"]
        return [getattr(shot, name).tobytes() for name in names]

    expected = images(client)
    for threads in (1, 7):
        with rl.launch(threads) as other:
            assert images(other) == expected, threads


def test_clients_at_once_each_get_what_they_get_alone(client, flat):
    def drive(index):
        camera = rl.Camera(rl.Transform(x=-6, z=3), attach_to=1, **SMALL)
        with client.create_world(flat, **BARE) as world:
            frames = []
            for frame in range(1, 5):
                world.update(frame, frame / 20, [car(x=20 * index + frame)])
                frames.append(world.render_rgb(camera))
            return np.stack(frames)

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(drive, range(1, 5)))
    for index, frames in enumerate(together, 1):
        assert np.array_equal(frames, drive(index))

"""Probes, draining, metrics, logs and flags, as an operator meets them."""

import hashlib
import os
import platform
import queue
import re
import socket
from pathlib import Path

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import roadlens as rl
from roadlens.v1 import map_pb2, world_pb2
from roadlens.v1 import sensor_service_pb2 as service_pb2
from roadlens.v1.sensor_service_pb2_grpc import SensorServiceStub
from tests.e2e.scenes import BARE, SMALL, car, opendrive, refused, road
from tests.e2e.served import SERVICE, Served, eventually, health, open_channel, run

XODR = opendrive(road())
CAMERA = rl.Camera(rl.Transform(x=-6, z=3), attach_to=1, **SMALL)
# Its 16 MB of depth stay on the server until the client reads them.
LARGE = {
    "camera": {"attributes": {"image_size_x": "2000", "image_size_y": "2000"}},
    "outputs": [{"output": "OUTPUT_DEPTH"}],
}
NARROW_WINDOW = [("grpc.http2.bdp_probe", 0)]


class Stream:
    """An open StreamTicks call whose client never finishes sending."""

    def __init__(self, channel, cameras=()):
        stub = SensorServiceStub(channel)
        map_id = stub.LoadMap(map_pb2.LoadMapRequest(opendrive=XODR)).map_id
        self._requests = queue.SimpleQueue()
        self.replies = stub.StreamTicks(iter(self._requests.get, None))
        self.replies.add_done_callback(lambda _: self._requests.put(None))
        opening = {"create": {"map_id": map_id, "town": BARE}, "cameras": cameras}
        self._requests.put(service_pb2.StreamRequest(open=opening))
        self.world_id = next(self.replies).opened.world_id

    def send(self, frame):
        self._requests.put(service_pb2.StreamRequest(tick={"frame": frame}))

    def rest(self):
        """The remaining replies, and the code that ends them."""
        replies = []
        with pytest.raises(grpc.RpcError) as caught:
            for reply in self.replies:
                replies.append(reply)
        return replies, caught.value.code()


def accepts(address):
    host, port = address.split(":")
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0


def test_a_server_is_live_at_once_and_ready_when_its_maps_are_warm(tmp_path):
    pipe = tmp_path / "slow.xodr"
    os.mkfifo(pipe)
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps" / "Other.XODR").write_bytes(opendrive(road()) + b"\n")
    (tmp_path / "maps" / "third.xodr").write_bytes(XODR + b"\n\n")
    (tmp_path / "maps" / "notes.txt").write_text("not a map")
    keep_little = ["--max_idle_maps=1", "--max_idle_towns=1"]
    with Served(f"--preload={pipe},{tmp_path / 'maps'}", *keep_little, wait=False) as server:
        probe = f"--probe={server.health_address}"
        states = [health(server.health_address, each) for each in ("liveness", "", SERVICE)]
        assert states == ["SERVING", "NOT_SERVING", "NOT_SERVING"]
        assert run(probe).returncode == 1
        pipe.write_bytes(XODR)
        server.wait_until_ready()
        assert health(server.health_address, SERVICE) == "SERVING"
        assert run(probe).returncode == 0
        with open_channel(server.address) as channel:
            for xodr in (XODR, XODR + b"\n", XODR + b"\n\n"):
                create = world_pb2.CreateWorldRequest(map_id=hashlib.sha256(xodr).hexdigest())
                SensorServiceStub(channel).CreateWorld(create)
        assert server.metrics()['roadlens_cache_builds_total{cache="towns"}'] == 3


def test_sigterm_during_a_preload_exits_cleanly(tmp_path):
    os.mkfifo(tmp_path / "never.xodr")
    with Served(f"--preload={tmp_path / 'never.xodr'}", wait=False) as server:
        assert server.stop() == 0


def test_the_probe_fails_where_nothing_listens():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        ended = run(f"--probe=127.0.0.1:{unused.getsockname()[1]}")
    assert ended.returncode == 1 and "does not answer" in ended.stderr


def test_sigterm_finishes_the_current_tick_and_ends_streams_with_unavailable():
    with Served() as server, open_channel(server.address, options=NARROW_WINDOW) as channel:
        idle, busy = Stream(channel), Stream(channel, [LARGE])
        watch = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
        assert next(watch).status == health_pb2.HealthCheckResponse.SERVING
        busy.send(1)
        busy.send(2)
        result = next(busy.replies).result
        server.process.terminate()

        assert idle.rest() == ([], grpc.StatusCode.UNAVAILABLE)
        assert next(watch).status == health_pb2.HealthCheckResponse.NOT_SERVING
        assert health(server.health_address) == "NOT_SERVING"
        assert health(server.health_address, "liveness") == "SERVING"
        eventually(lambda: not accepts(server.address))

        chunks, code = busy.rest()
        assert (len(chunks), code) == (result.chunk_count, grpc.StatusCode.UNAVAILABLE)
        assert sum(len(each.chunk.data) for each in chunks) == 2000 * 2000 * 4
        assert dict(busy.replies.trailing_metadata()) == {
            "roadlens-reason": "SHUTTING_DOWN",
            "roadlens-retryable": "true",
        }
        assert server.stop() == 0
    assert not [each for each in server.events() if "calls_cut" in each]


def test_a_client_that_never_reads_cannot_hold_up_the_exit():
    with (
        Served("--drain_s=0.1") as server,
        open_channel(server.address, options=NARROW_WINDOW) as channel,
    ):
        stuck = Stream(channel, [LARGE])
        stuck.send(1)
        next(stuck.replies)
        assert server.stop() == 0
        assert stuck.rest()[1] is grpc.StatusCode.UNAVAILABLE
    assert [each["calls_cut"] for each in server.events() if "calls_cut" in each] == [1]


def test_the_kernel_and_not_grpc_watches_over_a_connection(client):
    """A paused process answers TCP's probes, but not HTTP/2's."""
    host, port = client.address.split(":")
    with socket.create_connection((host, int(port))) as paused:
        ends = (f":{int(port):04X}", f":{paused.getsockname()[1]:04X}")

        def keepalive_is_armed():
            tables = [Path(f"/proc/net/{name}") for name in ("tcp", "tcp6")]
            lines = [
                line for each in tables if each.exists() for line in each.read_text().splitlines()
            ]
            rows = [line.split() for line in lines]
            timers = [row[5] for row in rows if (row[1][-5:], row[2][-5:]) == ends]
            return any(each[:2] == "02" and int(each[3:], 16) <= 60 * 100 for each in timers)

        eventually(keepalive_is_armed)


def test_a_client_may_ping_as_often_as_it_likes(client):
    host, port = client.address.split(":")
    settings, ping, goaway = 4, 6, 7

    def frame(kind, payload=b""):
        return len(payload).to_bytes(3) + bytes([kind, 0, 0, 0, 0, 0]) + payload

    with socket.create_connection((host, int(port)), 30) as raw, raw.makefile("rb") as replies:
        raw.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(settings))
        for count in range(10):
            raw.sendall(frame(ping, count.to_bytes(8)))
            answer = None
            while answer != (ping, count.to_bytes(8)):
                header = replies.read(9)
                answer = (header[3], replies.read(int.from_bytes(header[:3])))
                assert answer[0] != goaway


@pytest.mark.parametrize("flag", ["listen", "health_listen", "metrics_listen"])
def test_no_port_is_shared_with_a_second_server(client, flag):
    ended = run(f"--{flag}={client.address.replace('127.0.0.1', 'localhost')}")
    assert ended.returncode == 1 and "cannot listen" in ended.stderr


def test_metrics_count_calls_ticks_and_render_stages():
    with Served() as server, rl.connect(server.address) as client:
        town = client.load_map(XODR)
        with refused("INVALID_ARGUMENT"):
            client.load_map(b"not a map")
        with client.create_world(town, **BARE) as world:
            world.update(1, 0.05, [car()])
            for _ in range(3):
                world.render_rgb(CAMERA)
            world.capture({"a": CAMERA}, [rl.Output("semantic", compression="png"), "boxes"])
        with open_channel(server.address) as channel:
            stream = Stream(channel)
            for frame in (2, 3, 1):
                stream.send(frame)
                next(stream.replies)
        gone = 'roadlens_calls_total{code="CANCELLED",method="StreamTicks"}'
        eventually(lambda: gone in server.metrics())
        metrics = server.metrics()
    expected = {
        gone: 1,
        'roadlens_calls_total{code="OK",method="LoadMap"}': 2,
        'roadlens_calls_total{code="INVALID_ARGUMENT",method="LoadMap"}': 1,
        'roadlens_calls_total{code="OK",method="StepWaypoints"}': 0,
        'roadlens_latency_seconds_count{method="LoadMap"}': 3,
        'roadlens_latency_seconds_count{method="StreamTicks"}': 4,
        'roadlens_ticks_total{code="OK"}': 2,
        'roadlens_ticks_total{code="FAILED_PRECONDITION"}': 1,
        'roadlens_render_stage_seconds_count{stage="visibility"}': 4,
        'roadlens_render_stage_seconds_count{stage="shading"}': 3,
        'roadlens_render_stage_seconds_count{stage="post"}': 3,
        'roadlens_render_stage_seconds_count{stage="encode"}': 1,
        "roadlens_threads": 1,
    }
    assert {series: metrics.get(series) for series in expected} == expected
    assert metrics['roadlens_render_stage_seconds_sum{stage="ground_truth"}'] > 0


def test_metrics_show_what_is_held_and_counters_outlast_a_world():
    with Served("--max_memory_mib=2048") as server, rl.connect(server.address) as client:
        for _ in range(2):
            town = client.load_map(XODR)
        with client.create_world(town, **BARE) as world:
            textures = {"road/albedo": np.full((8, 8, 4), 200, np.uint8)}
            edits = world.update_assets(
                textures=textures, materials={"road": rl.Material(alpha_mode="mask")}
            )
            during = server.metrics()
        after = server.metrics()
    counters = {
        'roadlens_cache_builds_total{cache="maps"}': 1,
        'roadlens_cache_builds_total{cache="towns"}': 1,
        "roadlens_edit_mask_rebuilds_total": 1,
        "roadlens_edit_mask_hits_total": edits.mask_hits,
        "roadlens_edit_override_rebuilds_total": edits.override_rebuilds,
        "roadlens_edit_copied_bytes_total": edits.bytes_copied,
    }
    held = {
        "roadlens_worlds": 1,
        "roadlens_edit_masks": 1,
        "roadlens_edit_overrides": edits.overrides,
        "roadlens_edit_held_bytes": edits.bytes_held,
    }
    assert during.items() >= (counters | held).items()
    assert after.items() >= (counters | dict.fromkeys(held, 0)).items()
    assert 2**20 < after["process_resident_memory_bytes"] < after["roadlens_memory_limit_bytes"]
    assert after["roadlens_memory_limit_bytes"] == 2**31


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_a_clients_text_forges_no_log_line_and_no_label(log_format):
    forged = 'EVIL"}\n2027-01-01 error \x1b[2J\r\u2028'
    with Served(f"--log_format={log_format}") as server, open_channel(server.address) as channel:
        with pytest.raises(grpc.RpcError):
            SensorServiceStub(channel).DestroyWorld(world_pb2.DestroyWorldRequest(world_id=forged))
        with pytest.raises(grpc.RpcError):
            channel.unary_unary(f"/{SERVICE}/EVIL")(b"")
        assert "EVIL" not in server.metrics_text()
    assert all(re.fullmatch(r"[ -~]+\n", line) for line in server.lines)
    (line,) = [each for each in server.lines if "EVIL" in each]
    assert "[2J" in line
    if log_format == "json":
        (call,) = [each for each in server.events() if each["message"] == "call"]
        assert (call["level"], call["method"], call["code"]) == (
            "info",
            "DestroyWorld",
            "NOT_FOUND",
        )
    else:
        assert re.match(r'\S+Z info call method="DestroyWorld" code="NOT_FOUND" seconds=', line)


def test_the_pool_follows_the_affinity_unless_threads_are_given():
    core = {min(os.sched_getaffinity(0))}
    for flag, threads in (("--threads=0", 1), ("--threads=3", 3)):
        with Served(flag, preexec_fn=lambda: os.sched_setaffinity(0, core)) as server:
            assert server.metrics()["roadlens_threads"] == threads


def test_a_pinned_simd_target_stays_in_use():
    slowest = run("--simd=none").stderr.split()[-1]
    with Served(f"--simd={slowest}") as server, rl.connect(server.address) as client:
        with client.create_world(client.load_map(XODR), **BARE) as world:
            world.update(1, 0.05, [car()])
            assert world.render_rgb(CAMERA).any()
        assert f'simd="{slowest}"' in server.metrics_text()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="sse4 is a target of x86")
def test_a_pinned_target_gives_the_same_numbers_on_an_older_processor():
    older = {**os.environ, "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX,-AVX2,-FMA,-FMA4"}
    curve = opendrive(road().replace("<line/>", '<arc curvature="0.03"/>'))
    points = np.random.default_rng(1).uniform(-60, 60, (20000, 3))
    answers = []
    for environment in (None, older):
        with Served("--simd=sse4", env=environment) as server, rl.connect(server.address) as client:
            answers.append(client.load_map(curve).certified_waypoints(points)["x"].tobytes())
    assert answers[0] == answers[1]


def test_help_lists_our_flags_and_no_others():
    ended = run("--help")
    listed = set(re.findall(r"^  --(\w+)", ended.stdout, re.MULTILINE))
    sources = "".join(path.read_text() for path in Path("server").glob("*.cc"))
    assert listed >= {"version", *re.findall(r"ABSL_FLAG\([^,]+,\s*(\w+)", sources)}
    assert not listed & {"flagfile", "fromenv", "helpfull", "undefok"}
    assert ended.returncode == 0


def test_version_is_the_projects():
    version = re.search(r"roadlens VERSION (\S+)", Path("CMakeLists.txt").read_text())[1]
    ended = run("--version")
    assert ended.returncode == 0 and ended.stdout.startswith(f"roadlens-server {version} (build ")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--simd=mmx"], '--simd is "mmx"; expected one that this processor has: auto, '),
        (["--log-format=xml"], "expected text or json"),
        (["--log_level=loud"], "--log_level"),
        (["--drain_s=nan"], "--drain_s"),
        (["--health_listen=9000"], "--health_listen"),
        (["--metrics_listen=[::1]:0"], "expected an IPv4 address"),
        (["--preload=README.md"], "--preload README.md: "),
        (["--preload=server"], "no .xodr file"),
        (["--preload=a.xodr", "--preload=b.xodr"], "--preload is repeated"),
        (["--preload=new\nline"], "new\\x0aline"),
    ],
)
def test_a_bad_flag_stops_the_start_with_its_cause(flags, message):
    ended = run(*flags)
    assert ended.returncode == 1 and message in ended.stderr

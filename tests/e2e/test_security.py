"""Who may call, and what the log gives away. Every server here listens on loopback."""

import contextlib
import os
import re
import subprocess
from types import SimpleNamespace

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from roadlens.v1 import map_pb2, world_pb2
from roadlens.v1 import sensor_service_pb2 as service_pb2
from roadlens.v1.sensor_service_pb2_grpc import SensorServiceStub
from tests.e2e.certificates import make_authority
from tests.e2e.scenes import BARE, opendrive, resident_mb, road
from tests.e2e.served import SERVICE, Served, eventually, health, open_channel, run

TOKEN = "k3Jx9QmZp2LwV7rT5nYb"
NEXT_TOKEN = "Hs8dF1gCu6EoA4iWq0Xz" * 5  # Longer than an error shows of an id.
METHODS = [
    *(
        f"/{SERVICE}/{each.name}"
        for each in service_pb2.DESCRIPTOR.services_by_name["SensorService"].methods
    ),
    "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
]
Code = grpc.StatusCode
REFUSALS = {Code.UNAUTHENTICATED, Code.UNAVAILABLE, Code.UNIMPLEMENTED}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrets")
    ours, theirs = make_authority(folder, "ours"), make_authority(folder, "theirs")
    cert, key = ours.issue("server")
    tokens = folder / "tokens"
    # As Notepad saves it.
    tokens.write_bytes(f"\ufeff{TOKEN} \r\n\r\n{NEXT_TOKEN}\r\n".encode())
    return SimpleNamespace(
        ca=ours.ca,
        cert=cert,
        key=key,
        tls=[f"--tls_cert={cert}", f"--tls_key={key}"],
        tokens=tokens,
        friend=ours.issue("friend"),
        stranger=theirs.issue("stranger"),
    )


@pytest.fixture(scope="module")
def guarded(files):
    """Asks for both a token and a certificate."""
    with Served(
        *files.tls, f"--tls_client_ca={files.ca}", f"--token_file={files.tokens}"
    ) as server:
        yield server


def tls(files, identity=None):
    cert, key = [path.read_bytes() for path in identity] if identity else (None, None)
    return grpc.ssl_channel_credentials(files.ca.read_bytes(), key, cert)


def bearer(token):
    return [("authorization", f"Bearer {token}")]


def codes(address, credentials=None, metadata=()):
    """How each RPC ends when it is sent an empty request."""
    ends = set()
    with open_channel(address, credentials) as channel:
        for method in METHODS:
            call = channel.stream_stream(method)(iter([b""]), metadata=metadata, timeout=30)
            with contextlib.suppress(grpc.RpcError):
                list(call)
            ends.add(call.code())
    return ends


@pytest.mark.parametrize("header", [f"Bearer {TOKEN}", f"bearer {NEXT_TOKEN}"])
def test_a_known_caller_reaches_every_rpc(guarded, files, header):
    ends = codes(guarded.address, tls(files, files.friend), [("authorization", header)])
    assert not ends & REFUSALS


@pytest.mark.parametrize(
    "metadata",
    [
        (),
        bearer(""),
        bearer(TOKEN[:-1]),
        bearer(TOKEN + "x"),
        bearer(TOKEN.lower()),
        [("authorization", TOKEN)],
        [("authorization", f"Digest {TOKEN}")],
    ],
)
def test_a_wrong_or_missing_token_is_refused_on_every_rpc(guarded, files, metadata):
    assert codes(guarded.address, tls(files, files.friend), metadata) == {Code.UNAUTHENTICATED}


def test_a_wrong_or_missing_certificate_is_refused_on_every_rpc(guarded, files):
    assert codes(guarded.address, tls(files), bearer(TOKEN)) == {Code.UNAUTHENTICATED}
    assert codes(guarded.address, tls(files, files.stranger), bearer(TOKEN)) == {Code.UNAVAILABLE}
    assert codes(guarded.address, None, bearer(TOKEN)) == {Code.UNAVAILABLE}


def test_either_a_token_or_a_certificate_can_guard_alone(files):
    with Served(*files.tls, f"--tls_client_ca={files.ca}") as server:
        assert codes(server.address, tls(files)) == {Code.UNAUTHENTICATED}
        assert not codes(server.address, tls(files, files.friend)) & REFUSALS
    for flags, credentials in ((files.tls, tls(files)), ([], None)):
        with Served(*flags, f"--token_file={files.tokens}") as server:
            assert codes(server.address, credentials) == {Code.UNAUTHENTICATED}
            assert not codes(server.address, credentials, bearer(TOKEN)) & REFUSALS


def test_a_refused_call_changes_nothing_and_says_why(guarded, files):
    with open_channel(guarded.address, tls(files, files.friend)) as channel:
        stub = SensorServiceStub(channel)
        load = map_pb2.LoadMapRequest(opendrive=opendrive(road()))
        map_id = stub.LoadMap(load, metadata=bearer(TOKEN)).map_id
        create = world_pb2.CreateWorldRequest(map_id=map_id, town=BARE)
        ids = [stub.CreateWorld(create, metadata=bearer(TOKEN)).world_id for _ in range(2)]
        destroy = world_pb2.DestroyWorldRequest(world_id=ids[0])
        with pytest.raises(grpc.RpcError, match="needs a token") as caught:
            stub.DestroyWorld(destroy)
        stub.DestroyWorld(destroy, metadata=bearer(TOKEN))
    assert dict(caught.value.trailing_metadata()) == {
        "roadlens-reason": "UNAUTHENTICATED",
        "roadlens-retryable": "false",
    }
    # Two random 128-bit ids differ in 64 bits, with a standard deviation under 6.
    assert all(re.fullmatch("[0-9a-f]{32}", each) for each in ids)
    assert (int(ids[0], 16) ^ int(ids[1], 16)).bit_count() > 24


def test_reflection_tells_a_stranger_nothing(guarded, files):
    request = reflection_pb2.ServerReflectionRequest(list_services="")
    for address, credentials in ((guarded.address, tls(files)), (guarded.health_address, None)):
        with open_channel(address, credentials) as channel:
            stub = reflection_pb2_grpc.ServerReflectionStub(channel)
            for _ in range(20):
                with pytest.raises(grpc.RpcError):
                    next(stub.ServerReflectionInfo(iter([request])))


def test_health_needs_no_secret_and_its_port_serves_nothing_else(guarded, files):
    assert health(guarded.address, credentials=tls(files)) == "SERVING"
    assert health(guarded.health_address) == "SERVING"
    assert codes(guarded.health_address, None, bearer(TOKEN)) == {Code.UNIMPLEMENTED}


@pytest.mark.parametrize("port", ["address", "health_address"])
def test_no_port_holds_a_strangers_huge_health_request(files, port):
    with Served(f"--token_file={files.tokens}") as server:
        address, before_mb = getattr(server, port), resident_mb(server.process.pid)
        for method in ("Check", "Watch"):
            with open_channel(address) as channel, contextlib.suppress(grpc.RpcError):
                ask = channel.unary_stream(f"/grpc.health.v1.Health/{method}")
                list(ask(bytes(256 << 20), timeout=1))
        assert resident_mb(server.process.pid, "VmHWM") < before_mb + 100
        assert health(address) == "SERVING"


def test_only_so_many_strangers_watch_health_and_known_callers_name_a_service(guarded, files):
    unknown = HealthCheckRequest(service="other")
    with open_channel(guarded.address, tls(files, files.friend)) as channel:
        stub = HealthStub(channel)
        watches = [stub.Watch(unknown) for _ in range(16)]
        assert {next(each).status for each in watches} == {HealthCheckResponse.SERVING}
        assert stub.Watch(unknown).code() is Code.RESOURCE_EXHAUSTED
        known = stub.Watch(unknown, metadata=bearer(TOKEN))
        assert next(known).status == HealthCheckResponse.SERVICE_UNKNOWN
        assert stub.Check.future(unknown, metadata=bearer(TOKEN)).code() is Code.NOT_FOUND
        watches[0].cancel()
        eventually(lambda: stub.Watch(unknown, timeout=0.2).code() is Code.DEADLINE_EXCEEDED)


def test_an_address_beyond_loopback_is_refused(files):
    # The missing map would stop a server that got further, before it listened.
    flags = ["--listen=0.0.0.0:0", "--preload=/no/such/map.xodr"]
    for more in ([], files.tls, [f"--token_file={files.tokens}"]):
        ended = run(*flags, *more)
        assert ended.returncode == 1 and "or else --insecure" in ended.stderr
    for more in (["--insecure"], [*files.tls, f"--token_file={files.tokens}"]):
        assert "--preload /no/such/map.xodr" in run(*flags, *more).stderr


def test_secrets_never_reach_the_log(files):
    tracing = {**os.environ, "GRPC_TRACE": "http,api,call_error", "GRPC_VERBOSITY": "debug"}
    flags = [*files.tls, f"--token_file={files.tokens}", "--log_level=debug"]
    with Served(*flags, env=tracing) as server:
        codes(server.address, tls(files), bearer(TOKEN))
        codes(server.address, tls(files), bearer("a-mistyped-secret-token"))
        with open_channel(server.address, tls(files)) as channel, pytest.raises(grpc.RpcError):
            request = world_pb2.DestroyWorldRequest(world_id=NEXT_TOKEN)
            SensorServiceStub(channel).DestroyWorld(request, metadata=bearer(TOKEN))
        shown = server.metrics_text()
    shown += "".join(server.lines)
    assert "[secret]" in shown and "UNAUTHENTICATED" in shown
    for secret in (TOKEN, NEXT_TOKEN[:20], "mistyped", files.key.read_text().splitlines()[1]):
        assert secret not in shown


def test_a_bad_secret_file_stops_the_start_and_is_not_shown(files, tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    locked = tmp_path / "locked.key"
    lock = ["openssl", "pkey", "-in", files.key, "-aes128", "-passout", "pass:abcd", "-out", locked]
    subprocess.run(lock, check=True)
    cert = f"--tls_cert={files.cert}"
    for flags, message in (
        ([f"--token_file={TOKEN}"], "--token_file: cannot read the file: No such file"),
        ([f"--token_file={tmp_path}"], "--token_file: cannot read the file: Is a directory"),
        ([f"--token_file={write('empty', b' ')}"], "--token_file: the file is empty"),
        ([f"--token_file={write('short', TOKEN[:15].encode())}"], "line 1 is not a token"),
        ([f"--token_file={write('wide', TOKEN.encode('utf-16'))}"], "in UTF-8"),
        ([cert], "--tls_cert and --tls_key go together"),
        ([f"--tls_client_ca={files.ca}"], "--tls_client_ca needs --tls_cert"),
        ([cert, f"--tls_key={files.friend[1]}"], "--tls_key: expected the private key of"),
        ([cert, f"--tls_key={locked}"], "without a passphrase"),
        ([cert, f"--tls_key={files.key.read_text()}"], "--tls_key: cannot read"),
        ([f"--tls_cert={files.key}", f"--tls_key={files.key}"], "--tls_cert: expected a"),
        ([*files.tls, f"--tls_client_ca={files.tokens}"], "--tls_client_ca: expected one"),
    ):
        ended = run(*flags)
        assert ended.returncode == 1 and message in ended.stderr
        assert TOKEN[:15] not in ended.stderr and "PRIVATE" not in ended.stderr

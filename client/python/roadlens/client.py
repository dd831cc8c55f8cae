"""Reaching a server, and the calls that need no world."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Self

import grpc

from roadlens import credentials, errors, packed
from roadlens.camera import Camera, RigOutputs, rig_messages
from roadlens.connection import Connection
from roadlens.credentials import File
from roadlens.local_server import LocalServer
from roadlens.remote_world import RemoteWorld
from roadlens.road_map import Map
from roadlens.stream import Stream, TickResult, read_capture
from roadlens.tick import Tick
from roadlens.tick_wire import serialize
from roadlens.v1 import map_pb2, world_pb2
from roadlens.v1 import sensor_service_pb2 as service_pb2
from roadlens.world import World

_RETRY_S = 20.0
_ABORTED = grpc.StatusCode.ABORTED  # As for a program that ended with its server.


class Client:
    """A connection to a server, from `connect` or `launch`. Threads may share it."""

    def __init__(
        self, address: str, connection: Connection, server: LocalServer | None = None
    ) -> None:
        self.address = address
        self.server_pid = None if server is None else server.pid
        self._server = server
        self._connection = connection

    @property
    def recoveries(self) -> int:
        """How often one of its worlds was lost, and has been built again."""
        return self._connection.recoveries

    def load_map(
        self, opendrive: str | os.PathLike[str] | bytes, budget: Mapping[str, int] | None = None
    ) -> Map:
        """Loads an OpenDRIVE file from its path or its bytes. Loading it again is free.

        `budget` limits the work of building it, as in `{"max_segments": 100_000}`.
        """
        if isinstance(opendrive, str) and opendrive.lstrip().startswith("<"):
            raise errors.invalid("opendrive is XML text; expected its bytes, or a path")
        with errors.checking("opendrive"):
            if not isinstance(opendrive, bytes | bytearray | memoryview):
                with errors.blaming("read", opendrive):
                    opendrive = Path(opendrive).read_bytes()
        with errors.checking("budget"):
            limits = map_pb2.BuildBudget(**(budget or {}))
        upload = (
            packed.field(map_pb2.LoadMapRequest.OPENDRIVE_FIELD_NUMBER, bytes(opendrive))
            + map_pb2.LoadMapRequest(budget=limits).SerializeToString()
        )
        return Map(self._connection, upload)

    def create_world(
        self,
        town: Map,
        *,
        checkpoint: bytes | None = None,
        edits: bytes | None = None,
        **settings: float | str,
    ) -> World:
        """A new world, empty at clear noon or as a checkpoint left it.

        `edits` are from `World.save_edits`; a checkpoint of an edited world needs them. Other
        keywords are town settings, such as `seed`, `tree_density` and `package`.
        """
        return World(self._create(town, checkpoint, edits, settings))

    def stream(
        self,
        town: Map,
        cameras: Mapping[str, Camera],
        outputs: RigOutputs = "rgb",
        *,
        checkpoint: bytes | None = None,
        edits: bytes | None = None,
        **settings: float | str,
    ) -> Stream:
        """Opens a stream on a new world, as `create_world` makes it, that ends with the stream.

        A checkpoint from a stream also restores its cameras' timing and exposure, by name.
        """
        rig = rig_messages(cameras, outputs)
        return Stream(self._create(town, checkpoint, edits, settings), rig, owns_world=True)

    def capture(
        self,
        town: Map,
        cameras: Mapping[str, Camera],
        outputs: RigOutputs = "rgb",
        *,
        tick: Tick | None = None,
        checkpoint: bytes | None = None,
        edits: bytes | None = None,
        **settings: float | str,
    ) -> TickResult:
        """Shoots a tick, a checkpoint, or the tick after a checkpoint, and keeps no world."""
        request = service_pb2.CaptureRequest(cameras=rig_messages(cameras, outputs))
        self._write_world(town, checkpoint, edits, settings, request.stand_alone)
        if tick is not None:
            request.stand_alone.tick.SetInParent()
            request.stand_alone.tick.MergeFromString(serialize(tick).data)
        reply = self._connection.persist(
            lambda route: self._connection.send_on_map("Capture", request, route, town._upload),
            anywhere=True,
        )
        return read_capture(reply)

    def close(self) -> None:
        """Closes the connection, and stops the server if `launch` started it."""
        self._connection.close()
        if self._server is not None:
            self._server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.close()
        # All that the failed call knew was that its connection broke.
        fate = self._server and self._server.fate
        if fate and isinstance(error, errors.Error) and (error.retryable or error.code == _ABORTED):
            raise errors.Error(error.code, f"the private server {fate}") from error

    def _serving(self, program: subprocess.Popen[str]) -> AbstractContextManager[None]:
        """Ends a program that calls this client's server, if that is private and ends."""
        return nullcontext() if self._server is None else self._server.serving(program)

    def _create(
        self, town: Map, checkpoint: bytes | None, edits: bytes | None, settings: Mapping[str, Any]
    ) -> RemoteWorld:
        request = world_pb2.CreateWorldRequest()
        self._write_world(town, checkpoint, edits, settings, request)
        return RemoteWorld(self._connection, request, town._upload)

    def _write_world(
        self,
        town: Map,
        checkpoint: bytes | None,
        edits: bytes | None,
        settings: Mapping[str, Any],
        out: world_pb2.CreateWorldRequest | service_pb2.StandAloneWorld,
    ) -> None:
        with errors.checking("town"):
            out.map_id = town.id
        for name, value in settings.items():
            with errors.checking(f"the town setting {name}={value!r}"):
                out.town.MergeFrom(world_pb2.TownSettings(**{name: value}))
        if checkpoint is not None:
            with errors.checking("checkpoint"):
                out.checkpoint.ignore_fingerprint = self._connection.ignore_fingerprint
                out.checkpoint.MergeFromString(checkpoint)
        if edits is not None:
            with errors.checking("edits"):
                out.edits.MergeFromString(edits)


def _seconds(value: float, argument: str) -> float:
    with errors.checking(argument):
        if not value >= 0:
            raise errors.invalid(f"{argument} is {value}; expected 0 or more")
        return float(value)


def connect(
    address: str = "127.0.0.1:50051",
    *,
    timeout_s: float = 5.0,
    tls: bool | None = None,
    tls_ca: File | None = None,
    tls_cert: File | None = None,
    tls_key: File | None = None,
    tls_server_name: str | None = None,
    token: str | None = None,
    token_file: File | None = None,
    retry_s: float = _RETRY_S,
    ignore_fingerprint: bool = False,
) -> Client:
    """Connects to a running server or proxy, and raises UNAVAILABLE if none answers in time.

    Any of the TLS or token arguments turns TLS on; `tls=False` sends a token in plain text. The
    server's certificate must come from the PEM file `tls_ca`, or else from a public authority, and
    name the address's host or `tls_server_name`. `tls_cert` and `tls_key` are the client's own.

    After a lost replica, an expired world, an evicted map or a full server, a call recovers by
    itself, and gives up `retry_s` after its first failure. 0 turns recovery off.
    `ignore_fingerprint` lets a world go on where its images may differ from the first server's.
    """
    proofs = credentials.read(
        tls=tls,
        tls_ca=tls_ca,
        tls_cert=tls_cert,
        tls_key=tls_key,
        tls_server_name=tls_server_name,
        token=token,
        token_file=token_file,
    )
    timeout_s, retry_s = _seconds(timeout_s, "timeout_s"), _seconds(retry_s, "retry_s")
    with errors.checking("address"):
        connection = Connection(
            address, proofs, private=False, retry_s=retry_s, ignore_fingerprint=ignore_fingerprint
        )
    try:
        connection.wait_until_ready(address, timeout_s)
    except BaseException:
        connection.close()
        raise
    return Client(address, connection)


def launch(
    threads: int | None = None,
    server_args: Sequence[str] = (),
    *,
    retry_s: float = _RETRY_S,
    ignore_fingerprint: bool = False,
) -> Client:
    """Starts a private server on this machine, which ends with the client or this process.

    It renders on `threads` threads, or one for each core. `server_args` are its other flags. The
    other arguments are as in `connect`, but a server that dies is not waited for.
    """
    retry_s = _seconds(retry_s, "retry_s")
    flags = [] if threads is None else [f"--threads={threads}"]
    server = LocalServer([*flags, *server_args])
    connection = Connection(
        server.address,
        credentials.Credentials(),
        private=True,
        retry_s=retry_s,
        ignore_fingerprint=ignore_fingerprint,
    )
    return Client(server.address, connection, server)

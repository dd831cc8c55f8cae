"""Reaching a server, and the calls that need no world."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import grpc

from roadlens import errors, wire
from roadlens.camera import Camera, RigOutputs, rig_messages
from roadlens.programs import LocalServer
from roadlens.road_map import Map
from roadlens.stream import Stream, TickResult, capture
from roadlens.tick import Tick
from roadlens.tick import write as write_tick
from roadlens.v1 import assets_pb2, map_pb2, world_pb2
from roadlens.v1 import sensor_service_pb2 as service_pb2
from roadlens.world import World


def _write_world(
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
            out.checkpoint.CopyFrom(world_pb2.Checkpoint.FromString(checkpoint))
    if edits is not None:
        with errors.checking("edits"):
            out.edits.CopyFrom(assets_pb2.AssetEdits.FromString(edits))


class Client:
    """A connection to a server, from `connect` or `launch`. Threads may share it."""

    def __init__(self, address: str, server: LocalServer | None = None) -> None:
        self.address = address
        self.server_pid = None if server is None else server.pid
        self._server = server
        self._connection = wire.Connection(address, use_proxy=server is None)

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
                try:
                    opendrive = Path(opendrive).read_bytes()
                except OSError as error:
                    raise errors.from_os(error, f"read {os.fspath(opendrive)!r}") from error
        with errors.checking("budget"):
            limits = map_pb2.BuildBudget(**(budget or {}))
        request = map_pb2.LoadMapRequest(opendrive=bytes(opendrive), budget=limits)
        reply = self._connection.call("LoadMap", request, map_pb2.LoadMapResponse)
        return Map(self._connection, reply)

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
        request = world_pb2.CreateWorldRequest()
        _write_world(town, checkpoint, edits, settings, request)
        reply = self._connection.call("CreateWorld", request, world_pb2.CreateWorldResponse)
        return World(self._connection, reply.world_id)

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
        opening = service_pb2.OpenStream(cameras=rig_messages(cameras, outputs))
        _write_world(town, checkpoint, edits, settings, opening.create)
        return Stream(self._connection, opening)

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
        _write_world(town, checkpoint, edits, settings, request.stand_alone)
        if tick is not None:
            write_tick(tick, request.stand_alone.tick)
        return capture(self._connection, request)

    def close(self) -> None:
        """Closes the connection, and stops the server if `launch` started it."""
        self._connection.close()
        if self._server is not None:
            self._server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(address: str = "127.0.0.1:50051", *, timeout_s: float = 5.0) -> Client:
    """Connects to a running server, and raises UNAVAILABLE if none answers in time."""
    with errors.checking("address"):
        client = Client(address)
    ready = grpc.channel_ready_future(client._connection.channel)
    try:
        ready.result(timeout_s)
    except grpc.FutureTimeoutError:
        ready.cancel()
        client.close()
        message = f"no server answered at {address} within {timeout_s:g} s"
        raise errors.Error(grpc.StatusCode.UNAVAILABLE, message, retryable=True) from None
    return client


def launch(threads: int | None = None, server_args: Sequence[str] = ()) -> Client:
    """Starts a private server on this machine, which ends with the client or this process.

    It renders on `threads` threads, or one for each core. `server_args` are its other flags.
    """
    flags = [] if threads is None else [f"--threads={threads}"]
    server = LocalServer([*flags, *server_args])
    return Client(server.address, server)

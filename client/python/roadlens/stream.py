"""Ticks in and images out over one call."""

import queue
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import grpc

from roadlens import errors, packed, shot, wire
from roadlens.shot import Shot
from roadlens.tick import Acknowledgement, Tick, read_acknowledgement
from roadlens.tick import write as write_tick
from roadlens.v1 import sensor_service_pb2 as service_pb2


@dataclass(frozen=True, slots=True)
class TickResult:
    """A tick's acknowledgement and shots. `result["front"]` is `result.shots["front"]`."""

    acknowledgement: Acknowledgement
    shots: dict[str, Shot]  # By name, from the cameras that fired.

    def __getitem__(self, name: str) -> Shot:
        return self.shots[name]

    def __contains__(self, name: str) -> bool:
        return name in self.shots


def capture(connection: wire.Connection, request: service_pb2.CaptureRequest) -> TickResult:
    data = connection.call_unparsed("Capture", request)
    return _read_result(*packed.parse(data, service_pb2.CaptureResponse, "shots.images.data"))


def _read_result(
    given: service_pb2.TickResult | service_pb2.CaptureResponse, image_data: Iterator[memoryview]
) -> TickResult:
    return TickResult(
        read_acknowledgement(given.acknowledgement), shot.read_all(given.shots, image_data)
    )


class Stream:
    """A rig that is shot at every tick, from `World.stream` or `Client.stream`.

    The server honours each camera's `sensor_tick` and carries its exposure from one image to the
    next. A refused tick raises `Error`, and the stream goes on. Use it from one thread at a time.
    """

    def __init__(self, connection: wire.Connection, opening: service_pb2.OpenStream) -> None:
        opening.max_message_bytes = wire.MAX_MESSAGE_BYTES  # So that no image comes in chunks.
        self._requests: queue.SimpleQueue[service_pb2.StreamRequest | None] = queue.SimpleQueue()
        self._requests.put(service_pb2.StreamRequest(open=opening))
        self._unanswered = 0
        self._call = connection.stream_ticks(iter(self._requests.get, None))
        # gRPC's sending thread waits on the queue, and must be let go when the call ends.
        requests = self._requests
        self._call.add_done_callback(lambda _: requests.put(None))
        self.world_id = service_pb2.StreamResponse.FromString(self._next()).opened.world_id

    def step(self, tick: Tick) -> TickResult:
        """Sends one tick and waits for its images."""
        self._discard_unanswered()
        self._send(tick)
        return self._receive()

    def run(self, ticks: Iterable[Tick]) -> Iterator[TickResult]:
        """Yields each tick's result, and makes tick n + 1 while the server renders tick n.

        Leaving the loop early, or a refused tick, may leave one more tick applied to the world.
        """
        self._discard_unanswered()
        for tick in ticks:
            self._send(tick)
            if self._unanswered > 1:
                yield self._receive()
        while self._unanswered:
            yield self._receive()

    def close(self) -> None:
        """Ends the stream, and with it a world that the stream created."""
        self._requests.put(None)
        try:
            for _ in self._call:
                pass
        except grpc.RpcError:
            pass  # It has ended, which is all that was asked.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, tick: Tick) -> None:
        request = service_pb2.StreamRequest()
        write_tick(tick, request.tick)
        self._requests.put(request)
        self._unanswered += 1

    def _next(self) -> bytes:
        try:
            response: bytes = next(self._call)
        except grpc.RpcError as error:
            raise errors.from_rpc(error) from None
        except StopIteration:
            raise errors.Error(
                grpc.StatusCode.FAILED_PRECONDITION, "the stream is closed"
            ) from None
        return response

    def _receive(self) -> TickResult:
        data = self._next()
        self._unanswered -= 1
        reply, images = packed.parse(data, service_pb2.StreamResponse, "result.shots.images.data")
        if reply.result.HasField("error"):
            error = errors.from_proto(reply.result.error)
            if reply.result.HasField("acknowledgement"):
                error.acknowledgement = read_acknowledgement(reply.result.acknowledgement)
            raise error
        return _read_result(reply.result, images)

    def _discard_unanswered(self) -> None:
        while self._unanswered:
            self._next()
            self._unanswered -= 1

"""Ticks in and images out over one call."""

import queue
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import grpc
from google.protobuf.message import Message

from roadlens import errors, packed, shot
from roadlens.connection import MAX_MESSAGE_BYTES, Connection
from roadlens.remote_world import Place, RemoteWorld
from roadlens.shot import Shot
from roadlens.tick import Acknowledgement, Tick
from roadlens.tick_wire import WireTick, read_acknowledgement, serialize
from roadlens.v1 import camera_pb2, world_pb2
from roadlens.v1 import sensor_service_pb2 as service_pb2

# After a full server refuses a tick, this many go one at a time. A refused tick can simply be sent
# again, unless the next one overtook it.
_CAUTIOUS_TICKS = 64

_Answer = tuple[service_pb2.TickResult, Iterator[memoryview]]


@dataclass(frozen=True, slots=True)
class TickResult:
    """A tick's acknowledgement and shots. `result["front"]` is `result.shots["front"]`."""

    acknowledgement: Acknowledgement
    shots: dict[str, Shot]  # By name, from the cameras that fired.

    def __getitem__(self, name: str) -> Shot:
        return self.shots[name]

    def __contains__(self, name: str) -> bool:
        return name in self.shots


def read_capture(reply: bytes) -> TickResult:
    given, images = packed.parse(reply, service_pb2.CaptureResponse, "shots.images.data")
    acknowledgement = read_acknowledgement(given.acknowledgement, with_checkpoint=True)
    return TickResult(acknowledgement, shot.read_all(given.shots, images))


class _Call:
    """One StreamTicks call, to the world at `place`."""

    def __init__(self, connection: Connection, place: Place) -> None:
        self.place = place
        self.unanswered = 0
        requests: queue.SimpleQueue[Message | bytes | None] = queue.SimpleQueue()
        self.put = requests.put
        self._call = connection.stream_ticks(iter(requests.get, None), place.route)
        # gRPC's sending thread waits on the queue, and must be let go when the call ends.
        self._call.add_done_callback(lambda _: requests.put(None))

    def next(self) -> bytes:
        try:
            response: bytes = next(self._call)
        except grpc.RpcError as error:
            raise errors.from_rpc(error) from None
        except StopIteration:
            code = grpc.StatusCode.UNAVAILABLE
            raise errors.Error(code, "the server ended the stream", retryable=True) from None
        return response

    def cancel(self) -> None:
        self._call.cancel()

    def finish(self) -> None:
        self.put(None)
        with suppress(grpc.RpcError):  # It has ended, which is all that was asked.
            deque(self._call, maxlen=0)


class Stream:
    """A rig that is shot at every tick, from `World.stream` or `Client.stream`.

    The server honours each camera's `sensor_tick` and carries its exposure from one image to the
    next. A refused tick raises `Error`, and the stream goes on. Use it from one thread at a time.
    """

    def __init__(
        self, world: RemoteWorld, cameras: Sequence[camera_pb2.RigCamera], *, owns_world: bool
    ) -> None:
        self._world = world
        self._cameras = cameras
        self._owns_world = owns_world
        self._history: Sequence[world_pb2.Checkpoint.CameraHistory] = world.take_camera_history()
        self._unanswered: deque[WireTick] = deque()
        self._cautious_ticks = 0
        self._closed = False
        self._call: _Call | None = None
        try:
            world.persist(self._call_at)
        except BaseException:
            self.close()
            raise

    @property
    def world_id(self) -> str:
        """The server's id for its world, which changes when the world is recovered."""
        return self._world.id

    def step(self, tick: Tick | world_pb2.Tick) -> TickResult:
        """Sends one tick and waits for its images."""
        self._discard_unanswered()
        self._send(tick)
        return self._receive()

    def run(
        self, ticks: Iterable[Tick | world_pb2.Tick], *, ahead: int = 1
    ) -> Iterator[TickResult]:
        """Yields each tick's result, and makes tick n + 1 while the server renders tick n.

        It sends up to `ahead` ticks beyond the one that it waits for. Leaving the loop early, or a
        refused tick, leaves those that it has sent applied to the world.
        """
        self._discard_unanswered()
        sent = None
        try:
            for tick in ticks:
                sent = self._send(tick)
                if len(self._unanswered) > ahead:
                    yield self._receive()
            while self._unanswered:
                yield self._receive()
        except (Exception, GeneratorExit):
            # The journal must hear of these ticks before any that `World.update` sends next.
            if self._unanswered and self._unanswered[-1] is sent:
                with suppress(errors.Error):
                    self._discard_unanswered()
            raise

    def close(self) -> None:
        """Ends the stream, and with it a world that the stream created."""
        self._closed = True
        self._settle()
        if self._owns_world:
            self._world.close()
        if self._call is not None:
            self._call.finish()
            self._call = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call_at(self, place: Place) -> _Call:
        """The open call, or a new one if that broke or the world has moved."""
        if self._call is not None and self._call.place == place:
            return self._call
        self._hang_up()
        call = _Call(self._world.connection, place)
        opening = service_pb2.OpenStream(
            world_id=place.world_id,
            cameras=self._cameras,
            max_message_bytes=MAX_MESSAGE_BYTES,  # So that no image comes in chunks.
            adopt_world=self._owns_world,
            camera_history=self._history,
        )
        call.put(service_pb2.StreamRequest(open=opening))
        call.next()
        self._call = call
        return call

    def _hang_up(self) -> None:
        call, self._call = self._call, None
        if call is not None:
            if call.unanswered:  # They may have been applied.
                self._world.abandon(call.place)
            call.cancel()

    def _send(self, tick: Tick | world_pb2.Tick) -> WireTick:
        if self._closed:
            raise errors.refusal("the stream is closed")
        sent = serialize(tick)
        self._unanswered.append(sent)
        if self._call is not None:
            self._flush(self._call)
        return sent

    def _flush(self, call: _Call) -> None:
        while call.unanswered < len(self._unanswered):
            if self._cautious_ticks and call.unanswered:
                break
            parts = self._world.outgoing(self._unanswered[call.unanswered])
            call.unanswered += 1
            call.put(packed.field(service_pb2.StreamRequest.TICK_FIELD_NUMBER, *parts))

    def _try_next(self, place: Place) -> _Answer | None:
        """The answer to the oldest tick, or None if the world moved away from this call."""
        call = self._call_at(place)
        self._flush(call)
        try:
            data = call.next()
        except BaseException:  # After Ctrl-C too: gRPC cannot resume a read that was interrupted.
            self._hang_up()
            raise
        call.unanswered -= 1
        reply, images = packed.parse(data, service_pb2.StreamResponse, "result.shots.images.data")
        result = reply.result
        if result.error.retryable and self._world.can_recover(
            error := errors.from_proto(result.error)
        ):
            self._cautious_ticks = _CAUTIOUS_TICKS
            if result.HasField("acknowledgement"):
                call.unanswered += 1  # As if unheard: the journal must not hold it.
            if call.unanswered:
                self._hang_up()
            raise error
        if result.HasField("acknowledgement"):
            if not self._world.record(place, self._unanswered[0], result.acknowledgement):
                return None
            self._remember_cameras(result)
        self._unanswered.popleft()
        self._cautious_ticks = max(self._cautious_ticks - 1, 0)
        self._flush(call)
        return result, images

    def _remember_cameras(self, result: service_pb2.TickResult) -> None:
        self._history = result.camera_history
        fired = {each.name for each in self._history if each.frame == result.acknowledgement.frame}
        for each in self._cameras:
            if each.name in fired:  # That exposure was for its first shot alone.
                each.camera.ClearField("previous_exposure")

    def _next(self) -> _Answer:
        try:
            return self._world.persist(self._try_next)
        except errors.Error:
            self._give_up()
            raise

    def _receive(self) -> TickResult:
        asked = self._unanswered[0].checkpoint
        result, images = self._next()
        acknowledgement = read_acknowledgement(result.acknowledgement, with_checkpoint=asked)
        if result.HasField("error"):
            error = errors.from_proto(result.error)
            if result.HasField("acknowledgement"):
                error.acknowledgement = acknowledgement
            raise error
        return TickResult(acknowledgement, shot.read_all(result.shots, images))

    def _discard_unanswered(self) -> None:
        while self._unanswered:
            self._next()

    def _settle(self) -> None:
        """Hears the ticks that are under way, and spends no time on recovery."""
        with suppress(errors.Error):
            while self._unanswered and self._call and self._try_next(self._call.place):
                pass
        if self._unanswered:
            self._give_up()

    def _give_up(self) -> None:
        self._hang_up()
        self._unanswered.clear()

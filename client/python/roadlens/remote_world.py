"""A world that outlives the replica that holds it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from roadlens import errors, packed
from roadlens.connection import Connection, Patience, log
from roadlens.journal import Journal
from roadlens.tick_wire import WireTick
from roadlens.v1 import assets_pb2, world_pb2

_FAREWELL_S = 2.0  # How long DestroyWorld may take. A world that is left behind expires.
_WITH_CHECKPOINT = world_pb2.Tick(return_checkpoint=True).SerializeToString()

_Value = TypeVar("_Value")


@dataclass(frozen=True, slots=True)
class Place:
    """Where a world is now."""

    world_id: str
    route: str


def _update_request(place: Place, *tick: bytes) -> bytes:
    named = world_pb2.UpdateRequest(world_id=place.world_id).SerializeToString()
    return named + packed.field(world_pb2.UpdateRequest.TICK_FIELD_NUMBER, *tick)


class RemoteWorld:
    """Makes a world's calls, and builds it again from its journal when it is lost. Thread-safe.

    `upload` is the `LoadMapRequest` of its map.
    """

    def __init__(
        self, connection: Connection, creation: world_pb2.CreateWorldRequest, upload: bytes
    ) -> None:
        self.connection = connection
        self._upload = upload
        self._lock = threading.Lock()  # Guards what follows, and is held during a rebuild.
        self._place = connection.persist(lambda route: self._create(creation, route))
        self._lost = False
        self._camera_history = list(creation.checkpoint.cameras)  # For its first stream.
        self._journal: Journal | None = None  # None once it is closed, or without recovery.
        if connection.retry_s > 0:
            self._journal = Journal(creation, ignore_fingerprint=connection.ignore_fingerprint)
        # These keep the journal in the server's order.
        self._tick_turn = threading.Lock()
        self._edit_turn = threading.Lock()

    @property
    def id(self) -> str:
        return self._place.world_id

    def place(self) -> Place:
        """Where it is, after one try at building it again if it was lost."""
        with self._lock:
            if self._lost and self._journal is not None:
                self._rebuild(self._journal)
            return self._place

    def abandon(self, place: Place) -> None:
        """Says that the world at `place` is gone, or may not be as the journal has it."""
        with self._lock:
            self._lost |= place == self._place

    def can_recover(self, error: errors.Error) -> bool:
        return self._journal is not None and (
            error.reason == "WORLD_GONE" or self.connection.can_retry(error)
        )

    def persist(self, attempt: Callable[[Place], _Value | None]) -> _Value:
        """Calls `attempt` until it works. It returns None if the world moved meanwhile."""
        patience = Patience(self.connection.retry_s)
        while True:
            place = None
            try:
                place = self.place()
                if (value := attempt(place)) is not None:
                    return value
            except errors.Error as error:
                if not self.can_recover(error):
                    raise
                if place is None:
                    self.connection.avoid_if_full(error)
                elif error.reason == "WORLD_GONE":
                    self.abandon(place)
                patience.wait(error)

    def update(self, tick: WireTick) -> world_pb2.Acknowledgement:
        def attempt(place: Place) -> world_pb2.Acknowledgement | None:
            reply = self._change("Update", _update_request(place, *self.outgoing(tick)), place)
            acknowledgement = world_pb2.Acknowledgement.FromString(reply)
            return acknowledgement if self.record(place, tick, acknowledgement) else None

        with self._tick_turn:
            return self.persist(attempt)

    def update_assets(self, request: assets_pb2.UpdateAssetsRequest) -> bytes:
        def attempt(place: Place) -> bytes | None:
            request.world_id = place.world_id
            reply = self._change("UpdateAssets", request.SerializeToString(), place)
            with self._lock:
                if place != self._place:
                    return None
                if self._journal is not None:
                    self._journal.record_edits(request.edits, restore_all=request.restore_all)
            return reply

        with self._edit_turn:
            return self.persist(attempt)

    def outgoing(self, tick: WireTick) -> tuple[bytes, ...]:
        """The parts of a `Tick` message, which asks for a checkpoint if one is needed."""
        journal = self._journal
        wanted = tick.checkpoint or (journal is not None and journal.wants_checkpoint())
        return (tick.data, _WITH_CHECKPOINT) if wanted else (tick.data,)

    def record(
        self, place: Place, tick: WireTick, acknowledgement: world_pb2.Acknowledgement
    ) -> bool:
        """Notes a tick that was applied at `place`. False if the world has moved without it."""
        with self._lock:
            if place != self._place:
                return False
            if tick.reset:
                self._camera_history = []
            if self._journal is not None:
                self._journal.record_tick(tick, acknowledgement)
            return True

    def take_camera_history(self) -> list[world_pb2.Checkpoint.CameraHistory]:
        with self._lock:
            history, self._camera_history = self._camera_history, []
            return history

    def close(self) -> None:
        with self._lock:
            self._journal = None
            try:
                self._destroy()
            except errors.Error as error:
                gone = error.reason == "WORLD_GONE" or error.code.name == "DEADLINE_EXCEEDED"
                if not (gone or error.retryable or self.connection.closed):
                    raise

    def _change(self, method: str, request: bytes, place: Place) -> bytes:
        try:
            return self.connection.send(method, request, place.route)
        except BaseException as error:
            # Without the server's word, it may have been applied.
            if not (isinstance(error, errors.Error) and error.reason):
                self.abandon(place)
            raise

    def _create(self, creation: world_pb2.CreateWorldRequest, route: str) -> Place:
        reply = self.connection.send_on_map("CreateWorld", creation, route, self._upload)
        return Place(world_pb2.CreateWorldResponse.FromString(reply).world_id, route)

    def _destroy(self) -> None:
        request = world_pb2.DestroyWorldRequest(world_id=self._place.world_id)
        self.connection.send("DestroyWorld", request, self._place.route, _FAREWELL_S)

    def _rebuild(self, journal: Journal) -> None:
        with suppress(errors.Error):
            self._destroy()
        place = self._place = self._create(journal.creation, self.connection.route)
        for edits in journal.edits():
            request = assets_pb2.UpdateAssetsRequest(world_id=place.world_id, edits=edits)
            self.connection.send("UpdateAssets", request, place.route)
        for tick in journal.ticks:
            self.connection.send("Update", _update_request(place, tick), place.route)
        self._lost = False
        self.connection.recoveries += 1
        log.info("built a lost world again, and replayed %d ticks", len(journal.ticks))

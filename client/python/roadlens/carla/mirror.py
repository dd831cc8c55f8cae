"""Following a CARLA server."""

import importlib
import itertools
import queue
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import grpc

from roadlens import errors, opendrive
from roadlens.carla.reader import Reader
from roadlens.client import Client
from roadlens.tick import Tick

_EGO_ROLES = ("hero", "ego", "ego_vehicle")
_BACKLOG = 500  # Ticks that `watch` holds for a slow reader.
_STEP_S = 0.05


def _unavailable(message: str) -> errors.Error:
    return errors.Error(grpc.StatusCode.UNAVAILABLE, message)


@contextmanager
def _calling() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # All that CARLA's client raises.
        raise _unavailable(f"CARLA: {error}") from None


def connect(host: str = "127.0.0.1", port: int = 2000, *, timeout_s: float = 20.0) -> Any:
    """The `carla.World` of a running server."""
    try:
        carla = importlib.import_module("carla")
    except ImportError as error:
        advice = "install the version that the server has, as in: pip install 'roadlens[carla]'"
        raise errors.refusal(f"{error}; {advice}") from None
    with _calling(), errors.checking("CARLA's address"):
        client = carla.Client(host, port)
        client.set_timeout(timeout_s)
        return client.get_world()


class Mirror:
    """Loads a `carla.World`'s map as `town`, and reads its actors, lights and weather.

    Actors keep CARLA's ids. Each tick is complete, so any may be left out. Use one of `tick`,
    `watch` and `drive`.
    """

    def __init__(self, client: Client, world: Any) -> None:
        self._world = world
        with _calling():
            self._episode = world.id
            given = world.get_map()
            self.map_name: str = given.name.rpartition("/")[2]
            data = given.to_opendrive().encode()
        if b"<offset" in data:  # CARLA does not move its roads by it.
            root = opendrive.parse(data)
            data = opendrive.serialize(root) if any(opendrive.take_offset(root)) else data
        self.town = client.load_map(data)
        self._reader = Reader(self.town, world)
        # The OpenDRIVE ids of CARLA's lights, among those seen so far, that its map does not have.
        self.unmatched_lights = self._reader.unmatched_lights
        self.missed = 0  # Frames that `watch` could not keep.

    def tick(self, snapshot: Any = None) -> Tick:
        """The latest frame, or a `carla.WorldSnapshot`. Call it after your own `world.tick()`."""
        with _calling():
            snapshot = self._world.get_snapshot() if snapshot is None else snapshot
            if snapshot.id != self._episode:
                raise errors.Error(grpc.StatusCode.ABORTED, "CARLA has loaded another world")
            return self._reader.read(snapshot)

    def drive(self, step_s: float | None = None) -> Generator[Tick, None, None]:
        """Ticks CARLA in synchronous mode, so that it waits for the reader.

        The step is by default CARLA's fixed one, or 0.05 s. Closing the generator restores CARLA's
        settings.
        """
        world = self._world
        with _calling():
            before, settings = world.get_settings(), world.get_settings()
        settings.synchronous_mode = True
        settings.fixed_delta_seconds = step_s or before.fixed_delta_seconds or _STEP_S
        try:
            with _calling():
                world.apply_settings(settings)
            while True:
                with _calling():
                    world.tick()
                yield self.tick()
        finally:
            with suppress(RuntimeError):  # The server has gone, and its settings with it.
                if world.get_snapshot().id == self._episode:
                    world.apply_settings(before)

    def watch(self, timeout_s: float = 20.0) -> Generator[Tick, None, None]:
        """Yields the frames that CARLA or another client makes, and changes nothing in CARLA.

        A reader that falls 500 frames behind loses the next ones, and `missed` counts them.
        """
        backlog: queue.SimpleQueue[Tick | Exception] = queue.SimpleQueue()
        reading = threading.Lock()
        newest = -1

        # Lights and weather are not in the snapshot, so they must be read while it is current.
        def on_tick(snapshot: Any) -> None:
            nonlocal newest
            with reading:  # CARLA calls from several threads, and not always in order.
                late = snapshot.frame <= newest and snapshot.id == self._episode
                if late or backlog.qsize() >= _BACKLOG:
                    return
                newest = snapshot.frame
                try:
                    backlog.put(self.tick(snapshot))
                except Exception as error:  # CARLA would print it and go on.
                    backlog.put(error)

        with _calling():
            callback = self._world.on_tick(on_tick)
        try:
            last = None
            while True:
                try:
                    tick = backlog.get(timeout=timeout_s)
                except queue.Empty:
                    why = "in synchronous mode, one client must tick it"
                    raise _unavailable(f"CARLA made no frame for {timeout_s:g} s; {why}") from None
                if isinstance(tick, Exception):
                    raise tick
                self.missed += 0 if last is None else tick.frame - last - 1
                last = tick.frame
                yield tick
        finally:
            with suppress(RuntimeError):
                self._world.remove_on_tick(callback)

    def follow(
        self, ticks: Iterable[Tick], who: int | str | None = None, timeout_s: float = 20.0
    ) -> tuple[int, Iterator[Tick]]:
        """Waits for an actor, and returns its id and the ticks until it is destroyed.

        `who` is an id or a `role_name`: by default "hero", "ego" or "ego_vehicle".
        """
        roles = self._reader.roles
        wanted = _EGO_ROLES if who is None else (who,)
        deadline = time.monotonic() + timeout_s
        present: list[int] = []
        rest = iter(ticks)
        for tick in rest:
            present = sorted(actor.id for actor in tick.actors)
            if found := [id_ for id_ in present if id_ in wanted or roles[id_] in wanted]:
                return found[0], _while_present(found[0], itertools.chain([tick], rest))
            if time.monotonic() > deadline:
                break
        some = ", ".join(f"{id_} ({roles[id_] or 'no role'})" for id_ in present[:5]) or "none"
        raise errors.Error(
            grpc.StatusCode.NOT_FOUND,
            f"no actor with the id or role {' or '.join(map(repr, wanted))} appeared within "
            f"{timeout_s:g} s; CARLA's actors include: {some}",
        )


def _while_present(id_: int, ticks: Iterable[Tick]) -> Iterator[Tick]:
    return itertools.takewhile(lambda tick: any(each.id == id_ for each in tick.actors), ticks)

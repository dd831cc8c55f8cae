"""Records a plan's episodes."""

import itertools
import math
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from roadlens import errors
from roadlens.client import Client
from roadlens.dataset import folder, journal, traffic
from roadlens.dataset.episode import Busy, EpisodeWriter
from roadlens.dataset.files import Json
from roadlens.dataset.plan import Episode, Plan
from roadlens.v1 import world_pb2
from roadlens.world import World

_RETRY_S = 0.5
_TICKS_AHEAD = 3  # Past the unseen ticks, so that the server always has the next sample.


def unfinished(root: Path, plan: Plan, episodes: Sequence[Episode]) -> dict[Episode, int]:
    """The episodes that are unfinished or damaged, and how many sound samples each has."""
    found = {}
    for episode in episodes:
        path = folder.episode_folder(root, episode.to_json())
        samples = journal.progress(path).samples
        if samples < plan.drive.samples or not journal.is_closed_at(path, samples):
            found[episode] = samples
    return found


def _check_replay(tick: world_pb2.Tick, last: Json, episode: Path) -> None:
    """Another release's traffic may differ, and would make the drive jump."""
    if last["vehicle_to_world"] is not None:
        car = next(actor.transform for actor in tick.actors if actor.id == traffic.VEHICLE_ID)
        saved = [row[3] for row in last["vehicle_to_world"][:3]]
        if math.dist(saved, (car.x, car.y, car.z)) > 1e-3:
            raise errors.refusal(
                f"{str(episode)!r} was begun in other traffic than this release makes; "
                "delete that folder and run this again"
            )


@dataclass
class Generator:
    """Records episodes in a folder that `folder.begin` has claimed."""

    client: Client
    lanes: Client  # A server for roadlens-drive.
    plan: Plan
    root: Path
    on_samples: Callable[[int], object]
    on_wait: Callable[[Episode], object]
    _stop: threading.Event = field(default_factory=threading.Event)

    def run(self, episodes: dict[Episode, int], jobs: int) -> None:
        """Finishes what `unfinished` gave, `jobs` at a time.

        One that another process holds goes to the back of the queue, and is taken over if that
        process dies.
        """
        queue = deque((episode, samples, 0) for episode, samples in episodes.items())
        all_episodes = folder.episode_folders(self.root)
        with ThreadPoolExecutor(jobs) as pool:
            try:
                running = {pool.submit(self._work, queue) for _ in range(jobs)}
                while running:
                    # Early, so that a long run can be looked at. `folder.finish` reports a fault.
                    with suppress(errors.Error):
                        folder.add_preview(self.root, all_episodes)
                    ended, running = wait(running, _RETRY_S, FIRST_COMPLETED)
                    for job in ended:
                        job.result()
            finally:
                self._stop.set()

    def _work(self, queue: deque[tuple[Episode, int, int]]) -> None:
        while not self._stop.is_set():
            try:
                episode, counted, attempts = queue.popleft()
            except IndexError:
                return
            try:
                writer = EpisodeWriter(self.root, episode.to_json())
            except Busy:
                if attempts == 1:
                    self.on_wait(episode)
                self._stop.wait(_RETRY_S if attempts else 0)
                queue.append((episode, counted, attempts + 1))
                continue
            with writer:
                self.on_samples(writer.samples - counted)
                if writer.samples < self.plan.drive.samples:
                    self._record(episode, writer)
                if not self._stop.is_set():
                    writer.finish()

    def _record(self, episode: Episode, writer: EpisodeWriter) -> None:
        rig, drive = self.plan.rig, self.plan.drive
        cameras = rig.cameras(traffic.VEHICLE_ID, drive.interval_s)
        if (last := writer.found.last) is not None:
            for name, view in last["cameras"].items():
                if view["exposure_ev100"] is not None:
                    cameras[name].previous_exposure = (view["exposure_ev100"], last["time_s"])
        with (
            traffic.ticks(self.lanes, episode, drive) as ticks,
            episode.create_world(self.client, drive) as world,
        ):
            first = self._catch_up(world, ticks, writer)
            if first is None:
                return
            indices = itertools.count(writer.found.samples)
            with world.stream(cameras, rig.outputs()) as stream:
                for result in stream.run(itertools.chain([first], ticks), ahead=_TICKS_AHEAD):
                    if self._stop.is_set():
                        return
                    if result.shots:
                        due = drive.frame_of(next(indices))
                        assert result.acknowledgement.frame == due, "the cameras fired out of turn"
                        writer.add(rig, result.shots, traffic.VEHICLE_ID)
                        self.on_samples(1)

    def _catch_up(
        self, world: World, ticks: Iterator[world_pb2.Tick], writer: EpisodeWriter
    ) -> world_pb2.Tick | None:
        """Applies, unseen, the ticks before the first missing sample, and returns its own."""
        last = writer.found.last
        with world.stream({}) as stream:
            for tick in ticks:
                if self._stop.is_set():
                    break
                if tick.frame == self.plan.drive.frame_of(writer.found.samples):
                    return tick
                if last is not None and tick.frame == last["frame"]:
                    _check_replay(tick, last, writer.folder)
                stream.step(tick)
        return None

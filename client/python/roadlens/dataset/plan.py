"""What `roadlens dataset` is to record: its episodes, and the ticks that are sampled."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from roadlens import errors
from roadlens.client import Client
from roadlens.dataset import files, folder
from roadlens.dataset.files import Json
from roadlens.dataset.rig import Rig
from roadlens.road_map import Map
from roadlens.world import World

MAX_EPISODES = 100_000
MAX_SAMPLES = 100_000
# At more than 100 ticks to a sample, the server's allowance for rounded times would let the tick
# before a sample fire the cameras too.
MIN_INTERVAL_S, MAX_INTERVAL_S = 0.001, 10
_MAX_STEP_S = 0.1
_LEAD_IN_S = 0.5  # Walkers get into their stride, and the first sample has flow and blur.


@dataclass(frozen=True, slots=True)
class MapFile:
    path: Path
    sha256: str

    @property
    def name(self) -> str:
        return self.path.stem

    def load(self, client: Client) -> Map:
        try:
            town = client.load_map(self.path)
        except errors.Error as error:
            raise errors.Error(
                error.code, f"{self.path}: {error.message}", error.reason, error.retryable
            ) from error
        if town.id != self.sha256:
            raise errors.refusal(f"{self.path} has changed since this run began")
        return town


@dataclass(frozen=True, slots=True)
class Episode:
    """One drive."""

    index: int
    map: MapFile
    seed: int
    weather: str

    def create_world(self, client: Client, drive: "Drive") -> World:
        return client.create_world(
            self.map.load(client),
            seed=self.seed,
            parked_vehicle_density=drive.parked,
            package=drive.package,
            require_package=True,
        )

    def to_json(self) -> Json:
        parts = (f"{self.index:05d}", self.map.name, f"seed{self.seed}", self.weather)
        return {
            "name": "_".join(filter(None, map(files.plain, parts))),
            "map": self.map.name,
            "map_sha256": self.map.sha256,
            "seed": self.seed,
            "weather": self.weather,
        }


@dataclass(frozen=True, slots=True)
class Drive:
    """What all episodes have in common."""

    samples: int
    interval_s: float
    vehicles: int
    walkers: int
    parked: float
    package: str
    assets_sha256: str | None  # Of the manifest.

    @property
    def ticks_per_sample(self) -> int:
        return math.ceil(self.interval_s / _MAX_STEP_S - 1e-9)

    @property
    def step_s(self) -> float:
        return self.interval_s / self.ticks_per_sample

    def frame_of(self, sample: int) -> int:
        return math.ceil(_LEAD_IN_S / self.step_s - 1e-9) + sample * self.ticks_per_sample

    def shows(self, frame: int) -> bool:
        """Whether the server needs this tick: a picture depends on its own and the one before."""
        since = frame + 1 - self.frame_of(0)
        return frame == 0 or (since >= 0 and since % self.ticks_per_sample <= 1)


def _refuse_repeats(what: str, keys: Sequence[object], names: Sequence[object]) -> None:
    seen = set()
    for key, name in zip(keys, names, strict=True):
        if key in seen:
            raise errors.invalid(f"the {what} {name} is given twice, which would repeat samples")
        seen.add(key)


@dataclass(frozen=True, slots=True)
class Plan:
    rig: Rig
    maps: list[MapFile]
    seeds: list[int]
    weathers: list[str]
    drive: Drive

    def __post_init__(self) -> None:
        count = len(self.maps) * len(self.seeds) * len(self.weathers)
        if count > MAX_EPISODES:
            raise errors.invalid(f"that makes {count:,} episodes; the limit is {MAX_EPISODES:,}")
        _refuse_repeats("map", [m.sha256 for m in self.maps], [m.path for m in self.maps])
        _refuse_repeats("seed", self.seeds, self.seeds)
        _refuse_repeats("weather", self.weathers, self.weathers)

    def episodes(self) -> list[Episode]:
        """Those that share a town follow each other, so that it is built once."""
        choices = itertools.product(self.maps, self.seeds, self.weathers)
        return [Episode(index, *choice) for index, choice in enumerate(choices)]

    def description(self) -> Json:
        settings = {
            "command": "dataset",
            "maps": [each.name for each in self.maps],
            "map_sha256": [each.sha256 for each in self.maps],
            "seeds": self.seeds,
            "weathers": self.weathers,
            **dataclasses.asdict(self.drive),
            "step_s": self.drive.step_s,
        }
        return folder.describe(self.rig, settings, [each.to_json() for each in self.episodes()])

"""A town from above. x runs to the right and y down."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from roadlens import credits
from roadlens.camera import Camera
from roadlens.cli import shared
from roadlens.road_map import Map
from roadlens.tick import Weather
from roadlens.transform import Transform
from roadlens.world import World

Array = NDArray[np.float64]

_LONG_SIDE_PX = 1600
_MARGIN_M = 25
_ALTITUDE_M = 800  # The far plane is at 1000 m.
# Perspective moves what is higher or lower than a camera's ground. Where one camera would move a
# road too far, the picture is made of tiles, each with a camera over its own ground.
_TILE_SIZES_PX = (1600, 800, 400, 200, 100)
_MOST_SHIFT_PX = 12
_CLEAR_AIR = Weather(
    "ClearNoon",
    cloudiness=0,
    sun_altitude_angle=60,
    fog_density=0,
    mie_scattering_scale=0,
    rayleigh_scattering_scale=0,
)


@dataclass(frozen=True, slots=True)
class Plan:
    """What the picture covers, and from where each tile of it is seen."""

    corner_m: Array  # The top left.
    size_px: tuple[int, int]
    px_per_m: float
    tile_px: int
    grounds_m: Array  # The height at which each tile is to scale, by column and row.

    def _tiles(self, points_m: Array) -> NDArray[np.int64]:
        tiles = (points_m[:, :2] - self.corner_m) * self.px_per_m // self.tile_px
        clipped: Array = np.clip(tiles, 0, np.subtract(self.grounds_m.shape, 1))
        return clipped.astype(np.int64)

    def middle_px(self, tiles: NDArray[np.int64]) -> Array:
        ends: Array = np.minimum((tiles + 1) * self.tile_px, self.size_px)
        return (tiles * self.tile_px + ends) / 2

    def project(self, points_m: Array) -> Array:
        """Where each of the (N, 3) points is in the picture."""
        tiles = self._tiles(points_m)
        middles = self.middle_px(tiles)
        offsets = (points_m[:, :2] - self.corner_m) * self.px_per_m - middles
        below_m = _ALTITUDE_M + self.grounds_m[tiles[:, 0], tiles[:, 1]] - points_m[:, 2]
        pixels: Array = middles + offsets * (_ALTITUDE_M / np.maximum(below_m, 1))[:, None]
        return pixels - 0.5

    def fit_grounds(self, roads_m: Array) -> None:
        """Puts each tile's ground midway among the heights of its roads, or at the nearest's."""
        tiles = self._tiles(roads_m)
        for tile in np.ndindex(self.grounds_m.shape):
            heights_m = roads_m[(tiles == tile).all(axis=1), 2]
            if len(heights_m) == 0:
                middle_m = self.corner_m + self.middle_px(np.array(tile)) / self.px_per_m
                heights_m = roads_m[[np.abs(roads_m[:, :2] - middle_m).sum(axis=1).argmin()], 2]
            self.grounds_m[tile] = (heights_m.min() + heights_m.max()) / 2


def locations(poses: Sequence[Transform]) -> Array:
    return np.array([pose.location for pose in poses], np.float64).reshape(-1, 3)


def make_plan(town: Map, eye: Transform, span_m: float | None) -> Plan:
    """For the whole town, or for `span_m` of it around `eye`."""
    low, high = np.array(town.bounds)
    middle_m, size_m = (low + high) / 2, (high - low)[:2] + 2 * _MARGIN_M
    if span_m is not None:
        middle_m[:2], size_m[:] = (eye.x, eye.y), span_m
    px_per_m = _LONG_SIDE_PX / size_m.max()
    size_px = np.maximum(np.round(size_m * px_per_m), _LONG_SIDE_PX // 4).astype(int)
    corner_m = middle_m[:2] - size_px / 2 / px_per_m
    roads_m = locations(town.spawn_points)
    exact_px = (roads_m[:, :2] - corner_m) * px_per_m
    seen = ((exact_px >= 0) & (exact_px < size_px)).all(axis=1)
    if seen.any():
        roads_m, exact_px = roads_m[seen], exact_px[seen]
    else:
        lane = town.certified_waypoints(middle_m, ["any", "none"], check=False)
        middle_m[2] = lane["z"][0] if lane["found"][0] else middle_m[2]
        roads_m, exact_px = middle_m[None], size_px[None] / 2
    for tile_px in _TILE_SIZES_PX:
        grounds_m = np.zeros(-(-size_px // tile_px))
        plan = Plan(corner_m, tuple(size_px.tolist()), px_per_m, tile_px, grounds_m)
        plan.fit_grounds(roads_m)
        # At a seam, a shift is a break in the road.
        limit_px = _MOST_SHIFT_PX if tile_px == _LONG_SIDE_PX else _MOST_SHIFT_PX / 4
        if np.abs(plan.project(roads_m) - exact_px).max() <= limit_px:
            break
    return plan


def photograph(world: World, plan: Plan, out: Path) -> Image.Image:
    """Any credits that the picture owes go to the folder `out`."""
    world.update(0, 0, weather=_CLEAR_AIR, reset=True)
    image = Image.new("RGB", plan.size_px)
    count = plan.grounds_m.size
    with shared.progress("Looking down", count, "tiles", shown=count > 1) as progress:
        for tile, ground_m in np.ndenumerate(plan.grounds_m):
            middle_px, corner_px = plan.middle_px(np.array(tile)), np.multiply(tile, plan.tile_px)
            x, y = plan.corner_m + middle_px / plan.px_per_m
            width, height = np.round(2 * (middle_px - corner_px)).astype(int).tolist()
            camera = Camera(
                Transform(x, y, ground_m + _ALTITUDE_M, pitch=-90, yaw=-90),
                image_size_x=width,
                image_size_y=height,
                fx=plan.px_per_m * _ALTITUDE_M,
                # These would differ from tile to tile.
                enable_postprocess_effects=False,
                exposure_mode="manual",
                fstop=11,
            )
            shot = world.render(camera, "rgb")
            credits.write_credits(out, shot.credits)
            image.paste(Image.fromarray(np.asarray(shot.rgb)), tuple(corner_px.tolist()))
            progress.update()
    return image

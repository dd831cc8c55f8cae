"""A town from above, with its spawn points and a scale. x runs right and y down."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from roadlens import credits
from roadlens.camera import Camera
from roadlens.road_map import Map
from roadlens.tick import Weather
from roadlens.transform import Transform
from roadlens.world import World

_LONG_SIDE_PX = 1600
_MARGIN_M = 25
# Over the map's middle height. The far plane is at 1000 m.
_ALTITUDE_M = 800
_CLEAR_AIR = Weather(
    "ClearNoon",
    cloudiness=0,
    sun_altitude_angle=60,
    fog_density=0,
    mie_scattering_scale=0,
    rayleigh_scattering_scale=0,
)
SPAWN_COLOUR = (255, 214, 0)
_UNNUMBERED_COLOUR = (235, 235, 235)
EYE_COLOUR = (255, 40, 90)
_FONT_PX = 13
_LANE_WIDTH_M = 3.5
_CROWDED_PITCH_PX = 48


@dataclass(frozen=True, slots=True)
class _Frame:
    """What the picture covers, on the level plane through `middle`."""

    middle: NDArray[np.float64]
    size_px: tuple[int, int]
    px_per_m: float

    def camera(self) -> Camera:
        x, y, z = self.middle
        return Camera(
            Transform(x, y, z + _ALTITUDE_M, pitch=-90, yaw=-90),
            image_size_x=self.size_px[0],
            image_size_y=self.size_px[1],
            fx=self.px_per_m * _ALTITUDE_M,
            lens_flare_intensity=0,
        )

    def project(self, poses: Sequence[Transform]) -> NDArray[np.float64]:
        offsets = np.reshape([pose.location for pose in poses], (-1, 3)) - self.middle
        below_m = np.maximum(_ALTITUDE_M - offsets[:, 2:], 1)
        pixels: NDArray[np.float64] = offsets[:, :2] * self.px_per_m * _ALTITUDE_M / below_m
        return pixels + np.subtract(self.size_px, 1) / 2


def _frame(town: Map, eye: Transform, span_m: float | None) -> _Frame:
    low, high = np.array(town.bounds)
    middle, size_m = (low + high) / 2, (high - low)[:2] + 2 * _MARGIN_M
    if span_m is not None:
        ground = town.certified_waypoints(eye.location, ["any", "none"], check=False)
        middle = np.array([eye.x, eye.y, ground["z"][0] if ground["found"][0] else middle[2]])
        size_m = np.array([span_m, span_m])
    px_per_m = _LONG_SIDE_PX / size_m.max()
    width, height = np.maximum(np.round(size_m * px_per_m), _LONG_SIDE_PX // 4).astype(int).tolist()
    return _Frame(middle, (width, height), px_per_m)


class _Labels:
    """Writes text on a picture, but never over earlier text or off its edge. A pixel is x + yj."""

    def __init__(self, image: Image.Image) -> None:
        self.draw = ImageDraw.Draw(image)
        self._font = ImageFont.load_default(_FONT_PX)
        self._taken = np.zeros((image.height, image.width), bool)

    def reserve(self, at: complex, half_width: float, half_height: float) -> bool:
        x, y = at.real, at.imag
        left, top = round(x - half_width), round(y - half_height)
        right, bottom = round(x + half_width), round(y + half_height)
        height, width = self._taken.shape
        area = self._taken[top:bottom, left:right]
        if min(left, top) < 0 or right > width or bottom > height or area.any():
            return False
        area[:] = True
        return True

    def write(self, at: complex, text: str) -> bool:
        """Centres the text on the point, if there is room."""
        if not self.reserve(at, _FONT_PX * (0.3 * len(text) + 0.1), _FONT_PX / 2):
            return False
        xy = (at.real, at.imag)
        self.draw.text(xy, text, "white", self._font, "mm", stroke_width=2, stroke_fill="black")
        return True


def _scale(labels: _Labels, frame: _Frame) -> None:
    least_m = 140 / frame.px_per_m
    decade = 10 ** math.floor(math.log10(least_m))
    step_m = next(decade * each for each in (1, 2, 5, 10) if decade * each >= least_m)
    for axis, name in enumerate("xy"):
        middle_m, middle_px = frame.middle[axis], (frame.size_px[axis] - 1) / 2
        first = math.ceil((middle_m - middle_px / frame.px_per_m) / step_m)
        for index in range(first, first + _LONG_SIDE_PX // 140 + 1):
            at = middle_px + (index * step_m - middle_m) * frame.px_per_m
            text = f"{name} = {index * step_m:.10g}"
            labels.draw.line((at, 0, at, 8) if axis == 0 else (0, at, 8, at), "white", 2)
            labels.write(at + 18j if axis == 0 else 14 + 3.6 * len(text) + at * 1j, text)


def _arrow(
    draw: ImageDraw.ImageDraw, at: complex, yaw: float, size_px: float, colour: tuple[int, int, int]
) -> None:
    turn = size_px * np.exp(1j * math.radians(yaw))
    corners = [at + turn * corner for corner in (1.3, -0.9 + 0.8j, -0.4, -0.9 - 0.8j)]
    draw.polygon([(corner.real, corner.imag) for corner in corners], colour, "black")


def _number(labels: _Labels, index: int, at: complex, yaw: float, size_px: float) -> None:
    # Ahead of the arrow or behind it, so that a number stays in its own lane.
    heading = np.exp(1j * math.radians(yaw))
    text = str(index)
    reach = heading * (1.3 * size_px + 3 + _FONT_PX * max(0.5, 0.3 * len(text) * abs(heading.real)))
    for spot in (at + reach, at - reach):
        if labels.write(spot, text):
            return


def _mark(image: Image.Image, frame: _Frame, town: Map, eye: Transform) -> None:
    labels = _Labels(image)
    _scale(labels, frame)
    pixels = frame.project(town.spawn_points)
    seen = np.flatnonzero(((pixels >= 0) & (pixels < frame.size_px)).all(axis=1))
    size_px = min(max(2 * frame.px_per_m, 7), 11)
    crowded = frame.px_per_m * _LANE_WIDTH_M < _FONT_PX
    if crowded:
        # Arrows in neighbouring lanes would overlap, so most points become dots.
        for x, y in np.unique(pixels[seen].round(), axis=0).tolist():
            labels.draw.rectangle((x - 1, y - 1, x, y), _UNNUMBERED_COLOUR)
        _, firsts = np.unique(pixels[seen] // _CROWDED_PITCH_PX, axis=0, return_index=True)
        seen = np.sort(seen[firsts])
    arrows = []
    for index in seen.tolist():
        at, yaw = complex(*pixels[index]), town.spawn_points[index].yaw
        room_px = size_px if crowded else size_px * 0.6
        if labels.reserve(at, room_px, room_px) or not crowded:
            _arrow(labels.draw, at, yaw, size_px, SPAWN_COLOUR)
            arrows.append((index, at, yaw))
    for index, at, yaw in arrows:
        _number(labels, index, at, yaw, size_px)
    _arrow(labels.draw, complex(*frame.project([eye])[0]), eye.yaw, size_px + 2, EYE_COLOUR)


def draw(world: World, town: Map, eye: Transform, span_m: float | None, out: Path) -> Image.Image:
    """The whole town, or `span_m` of it around `eye`. Any credits that it owes go to `out`."""
    frame = _frame(town, eye, span_m)
    world.update(0, 0, weather=_CLEAR_AIR, reset=True)
    shot = world.render(frame.camera(), "rgb")
    credits.write_credits(out, shot.credits)
    image = Image.fromarray(np.asarray(shot.rgb))
    _mark(image, frame, town, eye)
    return image

"""Draws a scale and the spawn points on an overhead picture. A pixel is the number x + yj."""

import cmath
import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from roadlens.cli.overhead import Plan, locations
from roadlens.road_map import Map
from roadlens.transform import Transform

SPAWN_COLOUR = (255, 214, 0)
EYE_COLOUR = (255, 40, 90)
DOT_COLOUR = (235, 235, 235)
_FONT_PX = 13
_LANE_WIDTH_M = 3.5
_CROWDED_PITCH_PX = 64
_SCALE_PITCH_PX = 140


class _Space:
    """Hands out boxes that are inside a picture and overlap no earlier one."""

    def __init__(self, image: Image.Image) -> None:
        self._taken = np.zeros((image.height, image.width), bool)

    def _box(self, at: complex, half: complex) -> tuple[slice, slice]:
        low, high = at - half, at + half
        rows = slice(max(round(low.imag), 0), max(round(high.imag), 0))
        return rows, slice(max(round(low.real), 0), max(round(high.real), 0))

    def is_free(self, at: complex, half: complex) -> bool:
        height, width = self._taken.shape
        inside = half.real <= at.real <= width - half.real
        inside &= half.imag <= at.imag <= height - half.imag
        return inside and not self._taken[self._box(at, half)].any()

    def take(self, at: complex, half: complex) -> None:
        self._taken[self._box(at, half)] = True


class _Pen:
    def __init__(self, image: Image.Image) -> None:
        self.draw = ImageDraw.Draw(image)
        self.space = _Space(image)
        self._font = ImageFont.load_default(_FONT_PX)

    def write(self, at: complex, text: str) -> bool:
        """Centres the text on the point, if there is room."""
        half = _FONT_PX * (0.3 * len(text) + 0.1 + 0.5j)
        if not self.space.is_free(at, half):
            return False
        self.space.take(at, half)
        xy = (at.real, at.imag)
        self.draw.text(xy, text, "white", self._font, "mm", stroke_width=2, stroke_fill="black")
        return True

    def arrow(self, at: complex, yaw: float, size_px: float, colour: tuple[int, int, int]) -> None:
        turn = cmath.rect(size_px, math.radians(yaw))
        corners = [at + turn * corner for corner in (1.3, -0.9 + 0.8j, -0.4, -0.9 - 0.8j)]
        self.draw.polygon([(corner.real, corner.imag) for corner in corners], colour, "black")
        self.space.take(at, size_px * (0.6 + 0.6j))

    def number(self, index: int, at: complex, yaw: float, size_px: float) -> bool:
        """Ahead of the arrow or behind it, so that the number stays in its own lane."""
        heading, text = cmath.rect(1, math.radians(yaw)), str(index)
        text_px = _FONT_PX * max(0.5, 0.3 * len(text) * abs(heading.real))
        reach = heading * (1.3 * size_px + 3 + text_px)
        return self.write(at + reach, text) or self.write(at - reach, text)


def _scale(pen: _Pen, plan: Plan) -> None:
    least_m = _SCALE_PITCH_PX / plan.px_per_m
    decade = 10 ** math.floor(math.log10(least_m))
    step_m = next(decade * each for each in (1, 2, 5, 10) if decade * each >= least_m)
    for name, corner_m, size_px in zip("xy", plan.corner_m, plan.size_px, strict=True):
        first = math.ceil(corner_m / step_m)
        for index in range(first, first + size_px // _SCALE_PITCH_PX + 1):
            at = (index * step_m - corner_m) * plan.px_per_m
            text = f"{name} = {index * step_m:.10g}"
            pen.draw.line((at, 0, at, 8) if name == "x" else (0, at, 8, at), "white", 2)
            pen.write(at + 18j if name == "x" else 14 + 3.6 * len(text) + at * 1j, text)


def mark(image: Image.Image, plan: Plan, town: Map, eye: Transform) -> None:
    pen = _Pen(image)
    _scale(pen, plan)
    pixels = plan.project(locations(town.spawn_points))
    seen = np.flatnonzero(((pixels >= 0) & (pixels < plan.size_px)).all(axis=1)).tolist()
    points = [(index, complex(*pixels[index]), town.spawn_points[index].yaw) for index in seen]
    size_px = min(max(2 * plan.px_per_m, 7), 11)
    if plan.px_per_m * _LANE_WIDTH_M >= _FONT_PX:
        for _, at, yaw in points:
            pen.arrow(at, yaw, size_px, SPAWN_COLOUR)
        for point in points:
            pen.number(*point, size_px)
    else:  # Arrows in neighbouring lanes would overlap, so most points are only dots.
        for _, at, _ in points:
            pen.draw.rectangle((at.real - 1, at.imag - 1, at.real, at.imag), DOT_COLOUR)
        apart = _Space(image)
        for index, at, yaw in points:
            if apart.is_free(at, 1 + 1j) and pen.number(index, at, yaw, size_px):
                pen.arrow(at, yaw, size_px, SPAWN_COLOUR)
                apart.take(at, _CROWDED_PITCH_PX * (1 + 1j))
    pen.arrow(complex(*plan.project(locations([eye]))[0]), eye.yaw, size_px + 2, EYE_COLOUR)

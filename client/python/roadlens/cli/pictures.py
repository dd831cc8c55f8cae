"""What the commands that save pictures share."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from roadlens.road_map import Map
from roadlens.transform import Transform

_GUTTER_PX = 4


def middle_lane(town: Map) -> Transform:
    """A pose on the lane nearest to the map's middle, for a map that has no spawn point."""
    middle = np.mean(town.bounds, axis=0)
    lane = town.certified_waypoints(middle, ["any", "none"], check=False)
    return lane.transform() if lane["found"][0] else Transform(*middle)


def caption(image: Image.Image, text: str) -> None:
    font = ImageFont.load_default(max(10, image.height // 18))
    ImageDraw.Draw(image).text((8, 6), text, "white", font, stroke_width=2, stroke_fill="black")


def sheet(images: Sequence[Image.Image], columns: int) -> Image.Image:
    """Images of one size, row by row."""
    across, down = images[0].width + _GUTTER_PX, images[0].height + _GUTTER_PX
    rows = -(-len(images) // columns)
    whole = Image.new("RGB", (columns * across - _GUTTER_PX, rows * down - _GUTTER_PX), "white")
    for index, image in enumerate(images):
        whole.paste(image, (index % columns * across, index // columns * down))
    return whole


def save(image: Image.Image, path: Path) -> None:
    image.save(path, compress_level=1)
    print(f"Wrote {path}", flush=True)

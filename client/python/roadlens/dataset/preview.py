"""A short animation of a dataset, from its saved files: the picture and boxes, tags and depth."""

import io
import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from roadlens.dataset import images, journal
from roadlens.dataset.files import Json

FILE_NAME = "preview.webp"
_FRAMES = 24
_EPISODES = 4
_FRAME_S = 0.25
_MAX_STRIDE = 5  # In samples. A run asks often whether they are there, so it must read few.
_PANEL_PX = 400
_PANELS = ("rgb", "semantic", "depth")
_BOX_PIXELS = 60  # Boxes round specks would only clutter it.
# CARLA's CityScapes colours, by tag.
PALETTE = bytes.fromhex(
    "000000 804080 f423e8 464646 66669c be9999 999999 faaa1e dcdc00 6b8e23 98fb98 4682b4 dc143c "
    "ff0000 00008e 000046 003c64 005064 0000e6 770b20 6ebea0 aa7832 375a50 2d3c96 9dea32 510051 "
    "966464 e6968c b4a5b4 b48246"
)


def _views(episode: Path) -> Iterator[tuple[Path, Json]]:
    """From the camera with the most to show, at about the pace that they are played."""
    due_s, due_index = -np.inf, 0
    for record in journal.records(episode):
        if record["time_s"] >= due_s or record["index"] >= due_index:
            due_s, due_index = record["time_s"] + 0.99 * _FRAME_S, record["index"] + _MAX_STRIDE
            views = record["cameras"].values()
            yield episode, max(views, key=lambda view: [key in view["files"] for key in _PANELS])


def _panel(path: Path, output: str, boxes: list[Json]) -> Image.Image:
    pixels = images.load(path, output)
    scale = min(1, _PANEL_PX / max(pixels.shape[:2]))
    size = (max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale)))
    if output == "rgb":
        panel = Image.fromarray(pixels).resize(size, Image.Resampling.BOX)
        for box in boxes:
            if box["visible_pixels"] >= _BOX_PIXELS:
                corners = [edge * scale for edge in box["visible_box"]]
                ImageDraw.Draw(panel).rectangle(corners, outline="lime")
        return panel
    if output in ("semantic", "instance"):
        colours = pixels if output == "semantic" else (pixels % 30).astype(np.uint8)
        panel = Image.fromarray(colours).resize(size, Image.Resampling.NEAREST)
        panel.putpalette(PALETTE)
        return panel
    # Depth, or else the first component of normals or flow.
    values = np.atleast_3d(pixels)[..., 0]
    values = np.asarray(Image.fromarray(values).resize(size, Image.Resampling.NEAREST))
    near = 1 - np.log1p(np.abs(values)) / np.log(300) if output == "depth" else np.tanh(values) / 2
    grey = np.nan_to_num(near + (output != "depth") / 2).clip(0, 1) * 255
    return ImageOps.colorize(Image.fromarray(grey.astype(np.uint8)), "black", "#fff0a0", "#b03070")


def _frame(episode: Path, view: Json) -> Image.Image:
    shown = [output for output in _PANELS if output in view["files"]] or list(view["files"])[:1]
    panels = [_panel(episode / view["files"][key], key, view.get("boxes", [])) for key in shown]
    width, height = panels[0].size
    frame = Image.new("RGB", (width * len(panels), height))
    for column, panel in enumerate(panels):
        frame.paste(panel, (column * width, 0))
    return frame


def draw(episodes: Sequence[Path]) -> bytes | None:
    """The start of the first few episodes, or None while they have too few samples for it."""
    each = _FRAMES // len(episodes[:_EPISODES])
    views: list[tuple[Path, Json]] = []
    for episode in reversed(episodes[:_EPISODES]):  # The last is the likeliest to be short.
        finished = journal.is_finished(episode)
        start = list(itertools.islice(_views(episode), each))
        if len(start) < each and not finished:
            return None
        views = start + views
    if not views:
        return None
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda view: _frame(*view), views)
    file = io.BytesIO()
    timing = {"duration": round(1000 * _FRAME_S), "loop": 0}
    # Every frame as a key frame is encoded once, and not also as a difference.
    first.save(file, "WEBP", save_all=True, append_images=others, method=0, kmax=1, **timing)
    return file.getvalue()

"""COCO annotations, written a line at a time so that any number fit in memory."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from roadlens.dataset import files, journal
from roadlens.dataset.files import Json
from roadlens.labels import Tag

# Listed even if none is seen, so that datasets agree on their classes.
_THINGS = {Tag.TRAFFIC_LIGHT, Tag.TRAFFIC_SIGN, *map(Tag, range(Tag.PEDESTRIAN, Tag.STATIC))}
_EXTRAS = ("occlusion", "truncation", "fog_transmittance", "signal")


def _views(root: Path, episodes: Iterable[Path], lenses: Json) -> Iterator[tuple[Json, list[Json]]]:
    for episode in episodes:
        folder = episode.relative_to(root).as_posix()
        for record in journal.records(episode):
            for name, view in record["cameras"].items():
                if "boxes" in view:
                    image = {
                        "file_name": f"{folder}/{next(iter(view['files'].values()))}",
                        "width": lenses[name]["width"],
                        "height": lenses[name]["height"],
                        "episode": episode.name,
                        "sample": record["index"],
                        "camera": name,
                        "files": {key: f"{folder}/{path}" for key, path in view["files"].items()},
                    }
                    yield image, view["boxes"]


def _annotation(number: int, image: Json, box: Json) -> Json:
    x0, y0, x1, y1 = box["visible_box"]
    return {
        "id": number,
        "image_id": image["id"],
        "category_id": box["tag"],
        "bbox": [x0, y0, x1 - x0, y1 - y0],
        "area": box["visible_pixels"],
        "iscrowd": 0,
        "segmentation": {"size": [image["height"], image["width"]], "counts": box["mask"]},
        "instance_id": box["id"],
    } | {key: box[key] for key in _EXTRAS if key in box}


def _element(number: int, value: Json) -> bytes:
    return (b"\n" if number == 1 else b",\n") + files.one_line(value)


def write(folder: Path, root: Path, episodes: Iterable[Path], calibration: Json) -> None:
    """Writes the episodes' annotations in `folder`. File names in them start from `root`."""
    tags = set(_THINGS)
    annotations = 0
    with (
        files.replacing(folder / journal.ANNOTATIONS) as file,
        tempfile.TemporaryFile(dir=folder) as images,
    ):
        file.write(b'{"info":{"description":"roadlens dataset"},"licenses":[],"annotations":[')
        for number, (image, boxes) in enumerate(_views(root, episodes, calibration["cameras"]), 1):
            image = {"id": number} | image
            images.write(_element(number, image))
            for box in boxes:
                annotations += 1
                tags.add(Tag(box["tag"]))
                file.write(_element(annotations, _annotation(annotations, image, box)))
        file.write(b'\n],"images":[')
        images.seek(0)
        shutil.copyfileobj(images, file)
        categories = [{"id": int(tag), "name": tag.name.lower()} for tag in sorted(tags)]
        file.write(b'\n],"categories":' + files.one_line(categories) + b"}\n")

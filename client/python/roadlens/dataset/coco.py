"""COCO annotations, written a line at a time so that any number fit in memory."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from roadlens import errors
from roadlens.dataset import files, journal
from roadlens.dataset.files import Json
from roadlens.labels import Tag

# Listed even if none is seen, so that datasets agree on their classes.
_THINGS = (Tag.TRAFFIC_LIGHT, Tag.TRAFFIC_SIGN, *range(Tag.PEDESTRIAN, Tag.STATIC))
_EXTRAS = ("occlusion", "truncation", "fog_transmittance", "signal")

# The lines between the lists. Each other line is an element, which starts with its ids.
_ANNOTATIONS = b'{"info":{"description":"roadlens dataset"},"licenses":[],"annotations":['
_IMAGES = b'],"images":['
_CATEGORIES = b'],"categories":'
_IDS = re.compile(rb'\{"id":\d+,(?:"image_id":(\d+),)?')


class _Lists:
    """Numbers the elements, each given as the text that follows its ids."""

    def __init__(self, annotations: IO[bytes], images: IO[bytes]) -> None:
        self._annotations, self._images = annotations, images
        self.annotations = self.images = 0
        self.tags = set(map(int, _THINGS))

    def add_image(self, rest: bytes) -> None:
        self.images += 1
        self._images.write(b'%s\n{"id":%d,%s' % (b"," * (self.images > 1), self.images, rest))

    def add_annotation(self, image_id: int, rest: bytes) -> None:
        self.annotations += 1
        fields = (b"," * (self.annotations > 1), self.annotations, image_id, rest)
        self._annotations.write(b'%s\n{"id":%d,"image_id":%d,%s' % fields)

    def copy(self, other: "_Lists") -> None:
        """Takes the other's elements as its only ones."""
        self.annotations, self.images, self.tags = other.annotations, other.images, other.tags
        for source, to in ((other._annotations, self._annotations), (other._images, self._images)):
            source.seek(0)
            shutil.copyfileobj(source, to)


@contextmanager
def _writing(folder: Path) -> Iterator[_Lists]:
    path = folder / journal.ANNOTATIONS
    with files.replacing(path) as file, tempfile.TemporaryFile(dir=folder) as images:
        file.write(_ANNOTATIONS)
        yield (lists := _Lists(file, images))
        file.write(b"\n" + _IMAGES)
        images.seek(0)
        shutil.copyfileobj(images, file)
        categories = [{"id": tag, "name": Tag(tag).name.lower()} for tag in sorted(lists.tags)]
        file.write(b"\n" + _CATEGORIES + files.one_line(categories) + b"}\n")


def _annotation(lens: Json, box: Json) -> Json:
    x0, y0, x1, y1 = box["visible_box"]
    return {
        "category_id": box["tag"],
        "bbox": [x0, y0, x1 - x0, y1 - y0],
        "area": box["visible_pixels"],
        "iscrowd": 0,
        "segmentation": {"size": [lens["height"], lens["width"]], "counts": box["mask"]},
        "instance_id": box["id"],
    } | {key: box[key] for key in _EXTRAS if key in box}


class Annotations:
    """An episode's, gathered as its samples are saved, which leaves its end little to do.

    It starts with the samples that the episode has. File names in it start from `root`.
    """

    def __init__(self, root: Path, episode: Path, calibration: Json) -> None:
        self._episode = episode
        self._folder = episode.relative_to(root).as_posix()
        self._lenses = calibration["cameras"]
        with errors.blaming("write to", episode), ExitStack() as stack:
            spools = (stack.enter_context(tempfile.TemporaryFile(dir=episode)) for _ in range(2))
            self._lists = _Lists(*spools)
            for record in journal.records(episode):
                self.add(record)
            self.close = stack.pop_all().close

    def add(self, record: Json) -> None:
        lists = self._lists
        for name, view in record["cameras"].items():
            if "boxes" not in view:
                continue
            lens = self._lenses[name]
            paths = {output: f"{self._folder}/{path}" for output, path in view["files"].items()}
            image = {
                "file_name": next(iter(paths.values())),
                "width": lens["width"],
                "height": lens["height"],
                "episode": self._episode.name,
                "sample": record["index"],
                "camera": name,
                "files": paths,
            }
            lists.add_image(files.one_line(image)[1:])
            for box in view["boxes"]:
                lists.tags.add(box["tag"])
                lists.add_annotation(lists.images, files.one_line(_annotation(lens, box))[1:])

    def write(self) -> None:
        with _writing(self._episode) as lists:
            lists.copy(self._lists)


def _append(lists: _Lists, lines: Iterable[bytes]) -> bool:
    """Returns whether the lines were all of a file from `write`."""
    earlier_images = lists.images
    for line in lines:
        text = line.rstrip(b",\n")
        if ids := _IDS.match(text):
            if ids[1] is None:
                lists.add_image(text[ids.end() :])
            else:
                lists.add_annotation(earlier_images + int(ids[1]), text[ids.end() :])
        elif text.startswith(_CATEGORIES) and line.endswith(b"]}\n"):
            lists.tags.update(each["id"] for each in json.loads(text[len(_CATEGORIES) : -1]))
            return True
        elif text not in (_ANNOTATIONS, _IMAGES):
            break
    return False


def merge(root: Path, episodes: Iterable[Path]) -> None:
    """Joins the episodes' annotations. One process does it for all shards, so it parses little."""
    with _writing(root) as lists:
        for episode in episodes:
            path = episode / journal.ANNOTATIONS
            with errors.blaming("merge", path), path.open("rb") as lines:
                if not _append(lists, lines):
                    raise errors.refusal(
                        f"{str(path)!r} was cut short or edited; delete it and run this again"
                    )

"""How much disk a recording needs, and whether it is there."""

import math
import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from roadlens import errors
from roadlens.dataset import files, records
from roadlens.dataset.rig import Rig

_BLOCK_BYTES = 4096
_FLOW_PIXEL_BYTES = 6  # Of its 8, what compression leaves in a moving view.
_RECORD_COPIES = 3  # In samples.jsonl, and in the episode's and the dataset's COCO files.


def _sample_bytes(rig: Rig, shots: records.Shots) -> int:
    record, saved = records.sample(rig, shots, 0)
    total = sum(math.ceil(len(data) / _BLOCK_BYTES) * _BLOCK_BYTES for data in saved.values())
    for shot in shots.values():
        if shot.flow_valid is not None and not shot.flow_valid.any():  # As on a first tick.
            total += _FLOW_PIXEL_BYTES * shot.flow_valid.size
    return total + _RECORD_COPIES * len(files.one_line(record))


def estimate(rig: Rig, trials: Iterable[records.Shots]) -> int:
    """The bytes that a sample takes on disk, from the shots of a few ticks."""
    with ThreadPoolExecutor(2) as pool:  # Each is compressed while the next is rendered.
        sizes = list(pool.map(partial(_sample_bytes, rig), trials))
    return sum(sizes) // len(sizes)


def _size(count: int) -> str:
    power = min((len(str(count)) - 1) // 3, 5)
    return f"{count / 1000**power:.1f} {('B', 'kB', 'MB', 'GB', 'TB', 'PB')[power]}"


def report(folder: Path, samples: int, sample_bytes: int, *, must_fit: bool = True) -> str:
    """A sentence on the need and the room. With `must_fit`, too little room raises it."""
    with errors.blaming("find the free space of", folder):
        existing = next(each for each in (folder, *folder.absolute().parents) if each.exists())
        free = shutil.disk_usage(existing).free
    needed = samples * sample_bytes
    sentence = f"{samples:,} samples need about {_size(needed)}, and {_size(free)} is free"
    if must_fit and needed > free:
        raise errors.refusal(f"too little room for {str(folder)!r}: {sentence}")
    return sentence

"""COCO's compressed run-length masks, for all of an image's objects in one pass."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# A number is written five bits at a time. Six such digits hold any run of the largest image.
_SHIFTS = np.arange(0, 30, 5, dtype=np.int32)


def encode(instance: NDArray[np.uint32], ids: Sequence[int]) -> list[str]:
    """The `counts` of each id's mask. The ids ascend, and each holds at least one pixel."""
    if not ids:
        return []
    pixels = instance.ravel(order="F")
    edges = np.concatenate([[0], np.flatnonzero(pixels[1:] != pixels[:-1]) + 1, [pixels.size]])
    run_ids = pixels[edges[:-1]]
    runs = np.flatnonzero(np.isin(run_ids, np.array(ids, np.uint32)))
    runs = runs[np.argsort(run_ids[runs], kind="stable")]
    past_last = np.searchsorted(run_ids[runs], ids, side="right")

    # Where each mask changes, followed by the image's end unless the mask reaches it.
    changes = np.column_stack([edges[runs], edges[runs + 1]]).ravel()
    stops_short = changes[2 * past_last - 1] < pixels.size
    changes = np.insert(changes, 2 * past_last[stops_short], pixels.size)
    bounds = np.concatenate([[0], 2 * past_last + np.cumsum(stops_short)])
    place = np.arange(changes.size) - np.repeat(bounds[:-1], np.diff(bounds))
    lengths = np.where(place > 0, changes - np.roll(changes, 1), changes)
    # From the fourth on, a length is given less the one two before it.
    numbers = np.where(place > 2, lengths - np.roll(lengths, 2), lengths).astype(np.int32)

    rest = numbers[:, None] >> _SHIFTS
    more = (rest < -16) | (rest >= 16)
    used = np.column_stack([np.ones(len(more), bool), more[:, :-1]])
    text = ((rest & 31) + 32 * more + 48)[used].astype(np.uint8).tobytes().decode()
    offsets = np.concatenate([[0], np.cumsum(used.sum(axis=1))])[bounds]
    return [text[start:stop] for start, stop in itertools.pairwise(offsets.tolist())]

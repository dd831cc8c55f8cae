"""Batches of points and waypoints, as NumPy columns."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roadlens import errors, wire
from roadlens.errors import Error
from roadlens.packed import write_column
from roadlens.transform import Points, Transform, as_array
from roadlens.v1 import lanes_pb2

# CARLA's LaneType bits, in order.
_NAMES = (
    "none driving stop shoulder biking sidewalk border restricted parking bidirectional median "
    "special1 special2 special3 roadworks tram rail entry exit offramp onramp"
)
_EVERY_LANE = 0xFFFFFFFF
_LANE_TYPES = {name: 1 << bit for bit, name in enumerate(_NAMES.split())}
LANE_TYPE_NAMES = {bit: name for name, bit in _LANE_TYPES.items()}
_LANE_TYPES["any"] = _EVERY_LANE & ~_LANE_TYPES["none"]

# A name such as "driving", CARLA's bit mask, or several of either.
LaneTypes = str | int | Iterable[str | int]

_COLUMNS = ("source", "found", "x", "y", "z", "yaw", "pitch", "roll", "lane_width", "lane_type")


class Waypoints(dict[str, NDArray[Any]]):
    """Columns of equal length, by name, with a row for each result.

    `source` is the index of the point that a row answers. Where `found` is false, the road and
    junction ids are empty, `section_id` is -1, `lane_id` and `lane_type` are 0, and the rest NaN.
    """

    def __init__(self, columns: Mapping[str, NDArray[Any]]) -> None:
        super().__init__(columns)
        self.errors: dict[int, Error] = {}  # By source, for points whose budget ran out.
        # The rest come from certified queries.
        self.ties: Waypoints | None = None  # Lanes that the tolerance cannot tell from a winner.
        self.work: dict[str, int] = {}  # Summed over the points.
        self.peak_work: dict[str, int] = {}  # The most that any one point spent.

    def select(self, rows: ArrayLike) -> "Waypoints":
        """Some rows, by mask or by indices, as in `hits.select(hits["found"])`."""
        with errors.checking("rows"):
            index = np.atleast_1d(rows) if np.size(rows) else slice(0)
            return Waypoints({name: column[index] for name, column in self.items()})

    def transform(self, row: int = 0) -> Transform:
        """The pose in one row, facing along the traffic."""
        names = ("x", "y", "z", "pitch", "yaw", "roll")
        return Transform(*(float(self[name][row]) for name in names))


def lane_mask(lane_types: LaneTypes) -> int:
    if isinstance(lane_types, str):
        return wire.choose(_LANE_TYPES, lane_types, "lane_type")
    if not isinstance(lane_types, Iterable):
        with errors.checking("lane_type"):
            return int(lane_types) & _EVERY_LANE  # CARLA's wheel gives its `Any` as -2.
    mask = 0
    for each in lane_types:
        mask |= lane_mask(each)
    return mask


def as_points(points: Points) -> NDArray[np.float64]:
    array = as_array(points)
    if array.shape not in ((0,), (3,)) and array.shape[1:] != (3,):
        raise errors.invalid(f"points has the shape {array.shape}; expected (N, 3)")
    return array.reshape(-1, 3)


def _whole_numbers(values: NDArray[Any], name: str) -> NDArray[np.int32]:
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int32)
    if (whole != values).any():
        raise errors.invalid(f"{name} has {values[whole != values][0]}; expected whole numbers")
    return whole


def write_positions(positions: Mapping[str, ArrayLike], out: lanes_pb2.LanePositions) -> None:
    with errors.checking("positions"):
        names = ["road_id", "lane_id", "s"]
        if missing := [name for name in names if name not in positions]:
            raise errors.invalid(f"positions has no {missing[0]!r}; expected the columns {names}")
        if "section_id" in positions:
            names.append("section_id")
        arrays = np.broadcast_arrays(*(np.ravel(positions[name]) for name in names))
        columns = dict(zip(names, arrays, strict=True))
        road_ids, road_index = np.unique(columns.pop("road_id").astype(str), return_inverse=True)
        out.road_ids.extend(road_ids.tolist())
        write_column(out, "road_index", road_index, "<i4")
        write_column(out, "s", columns.pop("s"), "<f8")
        for name, values in columns.items():
            write_column(out, name, _whole_numbers(values, name), "<i4")


def _ids(table: Iterable[str], indices: Iterable[int]) -> NDArray[np.str_]:
    # The index -1 picks the empty id at the end.
    return np.array([*table, ""]).take(np.array(indices, np.int32))


def read(given: lanes_pb2.Waypoints) -> Waypoints:
    positions = given.positions
    return Waypoints(
        {
            "road_id": _ids(positions.road_ids, positions.road_index),
            "section_id": np.array(positions.section_id),
            "lane_id": np.array(positions.lane_id),
            "s": np.array(positions.s),
            "junction_id": _ids(given.junction_ids, given.junction_index),
            **{name: np.array(getattr(given, name)) for name in _COLUMNS},
        }
    )


def read_errors(given: Iterable[lanes_pb2.PointError], *, check: bool) -> dict[int, Error]:
    found = {}
    for each in given:
        error = errors.from_proto(each.error, f"point {each.source}: ")
        if check:
            raise error
        found[each.source] = error
    return found

"""Finds the lane of each point, with a proof, and writes a CSV row for it.

The file needs a header row with the columns x, y and z, in metres.

examples:
  roadlens waypoint demo --point -40 2.5 0
  roadlens waypoint Town03.xodr points.csv --out lanes.csv
  roadlens waypoint road.xodr log.csv --frame opendrive --columns east,north,up --keep time
"""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadlens import errors, transform, waypoints
from roadlens.cli import points_file, server, shared, values
from roadlens.road_map import Map
from roadlens.waypoints import Waypoints

_BATCH = 50_000
# A heading, the query's column and its format. The bounds are not rounded, so they still hold.
_PLACE = [
    *((name, name, "%s") for name in ("road_id", "section_id", "lane_id")),
    ("s", "s", "%.6f"),
    *((name, name, "%s") for name in ("lane_type", "junction_id")),
    *((f"lane_{name}", name, "%.6f") for name in ("x", "y", "z", "yaw", "pitch", "roll")),
    ("lane_width", "lane_width", "%.6f"),
]
_PROOF = [
    ("lateral_offset", "lateral_offset", "%.6f"),
    *((name, name, "%r") for name in ("distance_lower", "distance_upper")),
]
_MIRRORED = ("y", "yaw", "pitch")  # What changes sign in a right-handed frame.
_FORMULA = re.compile(r"\s*[=@]|\s*[+-](?![\d.,]*([eE][+-]?\d+)?$)|[\t\r]")


def _names(text: str) -> list[str]:
    names = values.listed(text)
    if len(set(names)) < len(names):
        raise argparse.ArgumentTypeError(f"{text!r} has a repeated name")
    return names


def describe(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("map", type=values.map_path, metavar="MAP", help=values.MAP_HELP)
    option("points", nargs="?", metavar="POINTS", help="a CSV file, or - for standard input")
    option(
        "--point",
        type=values.number,
        nargs=3,
        action="append",
        metavar=("X", "Y", "Z"),
        help="a point, in place of a file; may be repeated",
    )
    option("--out", type=Path, metavar="FILE", help="to write to (standard output)")
    option(
        "--frame",
        choices=["carla", "opendrive"],
        default="carla",
        help="of points and poses: y is to the right in carla, the default, and left in opendrive",
    )
    option(
        "--lane-type",
        type=_names,
        default="driving",
        metavar="TYPES",
        help="such as driving, the default, or sidewalk,biking, or any",
    )
    option(
        "--mode",
        choices=["nearest", "inside", "containing", "carla"],
        default="nearest",
        help="the nearest lane (the default); it, if the point is inside; a row for each lane "
        "that contains the point; or CARLA's own unproved answer",
    )
    file = parser.add_argument_group("the file").add_argument
    file("--columns", type=_names, metavar="X,Y,Z", help="its names for x, y and z")
    file("--z", type=values.number, metavar="METRES", help="one height, in place of a column")
    file("--keep", type=_names, default=[], metavar="NAMES", help="columns to copy to the output")
    file("--decimal", choices=["point", "comma"], help="its decimal mark (what its numbers show)")
    file("--encoding", default="utf-8", help="such as utf-16 or cp1252 (%(default)s)")
    server.add_options(parser)


def _read(given: argparse.Namespace) -> tuple[NDArray[np.float64], points_file.Table | None]:
    if (given.points is None) == (given.point is None):
        raise errors.invalid("give either a CSV file of points (- is standard input) or --point")
    if given.point is not None:
        shared.refuse(given, ["columns", "z", "keep", "decimal"], "is for a file, not for --point")
        return np.array(given.point), None
    count = 3 if given.z is None else 2
    names = given.columns or ["x", "y", "z"][:count]
    if len(names) != count:
        raise errors.invalid(f"--columns has {len(names)} names; expected 3, or 2 with --z")
    if given.points == "-":
        data, source = sys.stdin.buffer.read(), "standard input"
    else:
        data, source = Path(given.points).read_bytes(), given.points
    table = points_file.read_table(data, source, [*names, *given.keep], given.encoding)
    points = points_file.read_numbers(table, names, given.decimal)
    if given.z is not None:
        points = np.column_stack([points, np.full(len(points), given.z)])
    return points, table


def _ask(town: Map, points: NDArray[np.float64], given: argparse.Namespace) -> Waypoints:
    mirrored = given.frame == "opendrive"
    if mirrored:
        points = transform.mirror(points)
    if given.mode == "carla":
        hits = town.waypoints(points, given.lane_type)
    else:
        hits = town.certified_waypoints(points, given.lane_type, mode=given.mode, check=False)
    for name in _MIRRORED if mirrored else ():
        hits[name] = 0.0 - hits[name]
    return hits


def _cell(text: str) -> str:
    """Text as a CSV cell, which no spreadsheet takes for a formula."""
    if _FORMULA.match(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",\r\n]', text) else text


def _values(hits: Waypoints, name: str) -> list[Any]:
    column: list[Any] = hits[name].tolist()
    if name == "lane_type":
        return [waypoints.LANE_TYPE_NAMES.get(bit, "") for bit in column]
    if hits[name].dtype.kind == "U":
        cells = {text: _cell(text) for text in set(column)}
        return [cells[text] for text in column]
    return column


def _rows(
    hits: Waypoints,
    first: int,
    points: NDArray[np.float64],
    kept: Sequence[Sequence[str]],
    columns: Sequence[tuple[str, str, str]],
) -> Iterator[str]:
    sources = (hits["source"] + first).tolist()
    left = [[source + 1 for source in sources], *points[sources].T.tolist()]
    left += [[_cell(cells[source]) for source in sources] for cells in kept]
    start = "%d,%r,%r,%r" + ",%s" * len(kept)
    found = f"{start},true,{','.join(form for _, _, form in columns)}\n"
    missed = f"{start},false{',' * len(columns)}\n"
    rows = zip(*left, *(_values(hits, name) for _, name, _ in columns), strict=True)
    for row, has_lane in zip(rows, hits["found"].tolist(), strict=True):
        yield found % row if has_lane else missed % row[: len(left)]


def _refuse_to_overwrite(given: argparse.Namespace) -> None:
    for path in (given.map, Path(given.points or "-")):
        if given.out and given.out.exists() and path.exists() and given.out.samefile(path):
            raise errors.invalid(f"--out would overwrite the input {path}")


def run(given: argparse.Namespace) -> int:
    _refuse_to_overwrite(given)
    waypoints.lane_mask(given.lane_type)
    points, table = _read(given)
    columns = _PLACE if given.mode == "carla" else _PLACE + _PROOF
    results = ["found", *(heading for heading, _, _ in columns)]
    own = {"point", "x", "y", "z", *results}
    copies = [_cell(f"input_{name}" if name.casefold() in own else name) for name in given.keep]
    kept = [table.columns[name] for name in given.keep] if table else []
    # Every point is answered before any is written, so a failure leaves no partial table.
    parts = [",".join(["point", "x", "y", "z", *copies, *results]) + "\n"]
    with server.open_client(given) as client:
        town = client.load_map(given.map)
        several = len(points) > _BATCH
        with shared.progress("Finding lanes", len(points), "points", shown=several) as progress:
            for first in range(0, len(points), _BATCH):
                batch = points[first : first + _BATCH]
                hits = _ask(town, batch, given)
                for index, error in hits.errors.items():
                    cause = error.message.removeprefix(f"point {index}: ")
                    where = errors.invalid(f"point {first + index + 1}: {cause}")
                    raise table.fault(first + index, cause) if table else where
                parts.append("".join(_rows(hits, first, points, kept, columns)))
                progress.update(len(batch))
    with given.out.open("wb") if given.out else nullcontext(sys.stdout.buffer) as out:
        out.writelines(part.encode("utf-8", "surrogateescape") for part in parts)
    return 0

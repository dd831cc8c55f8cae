"""Loads a map, and says what it holds and what was repaired. A map that is refused exits with 1.

examples:
  roadlens check demo
  roadlens check Town03.xodr --strict
  roadlens check Town03.xodr --json > Town03.json
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from roadlens import errors
from roadlens.cli import printable, server, values
from roadlens.road_map import Map


def describe(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("map", type=values.map_path, metavar="MAP", help=values.MAP_HELP)
    option("--strict", action="store_true", help="also exit with 1 if anything was repaired")
    option("--json", action="store_true", help="list each signal, junction and spawn point too")
    server.add_options(parser)


def _everything(town: Map) -> dict[str, Any]:
    lists = ("junctions", "signals", "spawn_points", "repairs")
    return {
        "id": town.id,
        "bounds": town.bounds,
        "roads": town.road_count,
        "road_length_m": town.road_length_m,
        "lanes": {name: asdict(total) for name, total in town.lane_totals.items()},
        **{name: [asdict(each) for each in getattr(town, name)] for name in lists},
        "work": town.work,
    }


def _length(length_m: float) -> str:
    return f"{length_m:.0f} m" if length_m < 1000 else f"{length_m / 1000:,.2f} km"


def _summary(town: Map) -> Iterator[tuple[str, str]]:
    yield "SHA-256", town.id
    spans = zip("xyz", *town.bounds, strict=True)
    yield "Bounds", ", ".join(f"{name} {low:z.1f} to {high:z.1f} m" for name, low, high in spans)
    yield "Roads", f"{town.road_count:,} ({_length(town.road_length_m)})"
    yield "Lanes", f"{sum(total.count for total in town.lane_totals.values()):,}"
    for name, total in town.lane_totals.items():
        yield f"  {name}", f"{total.count:,} ({_length(total.length_m)})"
    yield "Junctions", f"{len(town.junctions):,}"
    lights = [signal for signal in town.signals if signal.is_light]
    idle = sum(not light.lanes for light in lights)
    yield "Traffic lights", f"{len(lights):,}" + (f" ({idle:,} govern no lane)" if idle else "")
    others = Counter(signal.type for signal in town.signals if not signal.is_light)
    yield "Other signals", f"{others.total():,}"
    for name, count in sorted(others.items()):
        yield f"  type {name or 'none'}", f"{count:,}"
    yield "Spawn points", f"{len(town.spawn_points):,}"
    yield "Repairs", f"{len(town.repairs):,}"
    for repair in town.repairs:
        yield f"  road {repair.road_id}" if repair.road_id else "  map", repair.message


def run(given: argparse.Namespace) -> int:
    with server.open_client(given) as client:
        town = client.load_map(given.map)
    if given.json:
        print(json.dumps(_everything(town), indent=1))
    else:
        for heading, text in _summary(town):
            print(printable(f"{heading:<15} {text}"))
    if given.strict and town.repairs:
        raise errors.invalid(f"{given.map} needed repair, which --strict forbids")
    return 0

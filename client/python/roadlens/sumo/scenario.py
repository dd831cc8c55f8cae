"""SUMO's files for random traffic on a map."""

import hashlib
import math
import os
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from roadlens import errors
from roadlens.road_map import Map
from roadlens.sumo import demand, network

_MOST_ACTORS = 10_000  # In one tick.
_LONGEST_S = 86_400


def write_scenario(
    town: Map,
    opendrive: str | os.PathLike[str] | bytes,
    folder: str | os.PathLike[str],
    *,
    duration_s: float = 600,
    step_s: float = 0.1,
    vehicles: int | None = None,
    people: int | None = None,
    seed: int = 1,
) -> Path:
    """Writes a network, routes and a `.sumocfg` to `folder`, and returns the path of the last.

    `opendrive` is the path or the bytes that `town` was loaded from. The traffic is the car `EGO`,
    `vehicles` others and `people`; by default their numbers follow the map's size. No file is
    overwritten.
    """
    if not 0 < duration_s <= _LONGEST_S:
        raise errors.invalid(f"the duration is {duration_s:g} s; expected up to {_LONGEST_S}")
    if not 0.001 <= step_s <= 1 or not math.isclose(step_s, round(step_s, 3)):
        raise errors.invalid(f"the step is {step_s:g} s; expected 1 to 1000 whole milliseconds")
    counts = [count or 0 for count in (vehicles, people)]
    if min(counts) < 0 or sum(counts) >= _MOST_ACTORS:
        raise errors.invalid(
            f"{counts[0]} vehicles and {counts[1]} people; expected 0 to {_MOST_ACTORS - 1} in all"
        )
    if not isinstance(opendrive, bytes):
        with errors.blaming("read", opendrive):
            opendrive = Path(opendrive).read_bytes()
    if hashlib.sha256(opendrive).hexdigest() != town.id:
        raise errors.invalid("opendrive is not the file that town was loaded from")

    net = network.import_map(town, opendrive)
    config = Element("configuration")
    options = {
        "net-file": "map.net.xml",
        "route-files": "vehicles.rou.xml,people.rou.xml",
        "end": duration_s,
        "step-length": step_s,
        "seed": seed % 2**31,
        "lanechange.duration": 3,  # Or a car would jump a whole lane in one step.
        "max-depart-delay": 0,  # One that finds no room would later appear from nowhere.
        "eager-insert": "true",
        "ignore-junction-blocker": 20,  # Seconds after which a deadlock in a junction is broken.
        "time-to-teleport": 120,
        "no-warnings": "true",
    }
    for name, value in options.items():
        SubElement(config, name, value=str(value))
    files = {
        "map.net.xml": net,
        "vehicles.rou.xml": demand.vehicles(net, vehicles, duration_s, seed),
        "people.rou.xml": demand.people(net, people, duration_s, seed),
        "traffic.sumocfg": config,
    }
    with errors.blaming("write to", folder):
        for name in files:
            if (Path(folder) / name).exists():
                raise errors.invalid(f"{str(Path(folder) / name)!r} exists; choose another folder")
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, root in files.items():
            network.write_xml(root, Path(folder) / name)
    return Path(folder) / "traffic.sumocfg"

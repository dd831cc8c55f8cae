"""Seeded random traffic for a network, as SUMO's route files."""

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement

from roadlens import errors

EGO = "ego"  # The vehicle that every scenario starts with.

# The share in percent, vClass, guiShape, and length, width and height in metres.
_VEHICLES = {
    "sedan": (32, "passenger", "passenger/sedan", 4.7, 1.85, 1.46),
    "hatchback": (24, "passenger", "passenger/hatchback", 4.1, 1.8, 1.5),
    "suv": (20, "passenger", "passenger/wagon", 4.7, 1.92, 1.75),
    "van": (9, "delivery", "delivery", 5.4, 2.0, 2.3),
    "truck": (4, "truck", "truck", 7.5, 2.5, 3.4),
    "bus": (3, "bus", "bus", 11, 2.55, 3.2),
    "motorcycle": (5, "motorcycle", "motorcycle", 2.15, 0.8, 1.55),
    "bicycle": (3, "bicycle", "bicycle", 1.75, 0.62, 1.72),
}
# The share in percent, and height in metres.
_PEOPLE = {"child": (8, 1.3), "short": (30, 1.62), "medium": (37, 1.72), "tall": (25, 1.84)}
_LANE_PER_VEHICLE_M = 70
_SIDEWALK_PER_PERSON_M = 30
_MOST_BY_DEFAULT = 500
_FASTEST_DRIVER = 1.2  # Times the speed limit.
_FASTEST_WALK_MPS = 2.0
_CYCLING_LIMIT_MPS = 17  # Cyclists keep off faster roads.
_SHORTEST_START_M = 12  # A bus fits.
_LONG_DRIVE_S = 600
_EGO_ATTEMPTS = 50


@dataclass(frozen=True, slots=True)
class _Edge:
    lanes: int
    length_m: float
    speed_mps: float


def _allows(lane: Element, user: str) -> bool:
    if user == "bicycle" and float(lane.attrib["speed"]) > _CYCLING_LIMIT_MPS:
        return False
    if "allow" in lane.attrib:
        return not {user, "all"}.isdisjoint(lane.attrib["allow"].split())
    return {user, "all"}.isdisjoint(lane.get("disallow", "").split())


class _Roads:
    """The edges that one of SUMO's vehicle classes may use, and how they connect."""

    def __init__(self, net: Element, user: str) -> None:
        self.edges: dict[str, _Edge] = {}
        self.links: list[tuple[str, str]] = []  # Those inside junctions too.
        open_lanes: set[str] = set()
        for edge in net.iterfind("edge"):
            lanes = [lane for lane in edge.iterfind("lane") if _allows(lane, user)]
            open_lanes.update(lane.attrib["id"] for lane in lanes)
            if lanes and "function" not in edge.attrib:
                speed_mps = max(float(lane.attrib["speed"]) for lane in lanes)
                length_m = float(lanes[0].attrib["length"])
                self.edges[edge.attrib["id"]] = _Edge(len(lanes), length_m, speed_mps)
        for link in (each.attrib for each in net.iterfind("connection")):
            ends = {f"{link['from']}_{link['fromLane']}", f"{link['to']}_{link['toLane']}"}
            if ends <= open_lanes:
                self.links.append((link["from"], link["to"]))
        long = [name for name, edge in self.edges.items() if edge.length_m >= _SHORTEST_START_M]
        self.starts = long or list(self.edges)
        lengths_m = (self.edges[name].lanes * self.edges[name].length_m for name in self.starts)
        self._shares_m = list(itertools.accumulate(lengths_m))

    def default_count(self, spacing_m: float) -> int:
        length_m = self._shares_m[-1] if self.starts else 0
        return min(math.ceil(length_m / spacing_m), _MOST_BY_DEFAULT)

    def somewhere(self, chance: random.Random) -> str:
        return chance.choices(self.starts, cum_weights=self._shares_m)[0]


class _Routes(_Roads):
    """Random drives, which keep out of dead ends where they can."""

    def __init__(self, net: Element, user: str) -> None:
        super().__init__(net, user)
        after: dict[str, list[str]] = {name: [] for name in self.edges}
        before: dict[str, list[str]] = {name: [] for name in self.edges}
        for start, end in dict.fromkeys(self.links):
            if start in after and end in after:
                after[start].append(end)
                before[end].append(start)
        ways_on = {name: len(ends) for name, ends in after.items()}
        doomed = [name for name, count in ways_on.items() if count == 0]
        for name in doomed:  # It grows.
            for start in before[name]:
                ways_on[start] -= 1
                if ways_on[start] == 0:
                    doomed.append(start)
        self._after = {
            name: [end for end in ends if ways_on[end]] or ends for name, ends in after.items()
        }
        self.entrances = [name for name, starts in before.items() if not starts]

    def drive(self, start: str, time_s: float, chance: random.Random) -> tuple[list[str], float]:
        """A route that lasts `time_s` or leaves the map, and the least time that it takes."""
        route, spent_s = [start], 0.0
        while spent_s < time_s and self._after[route[-1]]:
            route.append(chance.choice(self._after[route[-1]]))
            spent_s += self.least_time_s(route[-1])
        return route, spent_s

    def least_time_s(self, name: str) -> float:
        return self.edges[name].length_m / (self.edges[name].speed_mps * _FASTEST_DRIVER)


def _vehicle(name: str, kind: str, time_s: float, position: str, route: list[str]) -> Element:
    start = {"depart": f"{time_s:.1f}", "departPos": position, "departSpeed": "max"}
    vehicle = Element("vehicle", {"id": name, "type": kind, **start, "departLane": "best"})
    SubElement(vehicle, "route", edges=" ".join(route))
    return vehicle


def _ego(roads: _Routes, duration_s: float, seed: int) -> Element:
    """It takes a route that lasts, or on a map that has none, a long one."""

    def drive(attempt: int, time_s: float) -> tuple[list[str], float]:
        chance = random.Random(f"{seed} {EGO} {attempt}")
        return roads.drive(roads.somewhere(chance), time_s, chance)

    def lasts_s(attempt: int) -> float:
        route, spent_s = drive(attempt, _LONG_DRIVE_S)
        return min(roads.least_time_s(route[0]) + spent_s, _LONG_DRIVE_S)

    route, _ = drive(max(range(_EGO_ATTEMPTS), key=lasts_s), duration_s)
    return _vehicle(EGO, "sedan", 0, "base", route)


def _pick(table: Mapping[str, tuple[int, *tuple[object, ...]]], chance: random.Random) -> str:
    return chance.choices(list(table), [row[0] for row in table.values()])[0]


def vehicles(net: Element, count: int | None, duration_s: float, seed: int) -> Element:
    """`EGO` and `count` others. For each that leaves the map, another enters."""
    root = Element("routes")
    for name, (_, user, shape, *size_m) in _VEHICLES.items():
        SubElement(
            root,
            "vType",
            dict(zip(("length", "width", "height"), map(str, size_m), strict=True)),
            id=name,
            vClass=user,
            guiShape=shape,
            speedFactor=f"normc(1,0.1,0.7,{_FASTEST_DRIVER})",
            lcMaxSpeedLatStanding="0",  # It would slide sideways in a queue.
        )
    cars, cycles = _Routes(net, "passenger"), _Routes(net, "bicycle")
    if not cars.edges:
        raise errors.invalid("the map has no lane that SUMO's cars can drive on")
    made = [_ego(cars, duration_s, seed)]
    for index in range(cars.default_count(_LANE_PER_VEHICLE_M) if count is None else count):
        time_s = 0.0
        for turn in itertools.count():
            # Each has its own numbers, so that a longer scenario starts as a shorter one does.
            chance = random.Random(f"{seed} vehicle {index} {turn}")
            kind = _pick(_VEHICLES, chance)
            kind = "sedan" if kind == "bicycle" and not cycles.edges else kind
            roads = cycles if kind == "bicycle" else cars
            start = (
                chance.choice(roads.entrances or roads.starts) if turn else roads.somewhere(chance)
            )
            route, spent_s = roads.drive(start, duration_s - time_s, chance)
            position = "base" if turn else "random_free"
            made.append(_vehicle(f"{kind}.{index}.{turn}", kind, time_s, position, route))
            first_s = roads.least_time_s(start) * (1 if turn else chance.random())
            time_s += max(spent_s + first_s, 1)
            if time_s >= duration_s:
                break
    root.extend(sorted(made, key=lambda vehicle: float(vehicle.attrib["depart"])))
    return root


class _Walks(_Roads):
    """Random walks along sidewalks, which cross roads only where three or more meet."""

    def __init__(self, net: Element) -> None:
        super().__init__(net, "pedestrian")
        kinds = {edge.attrib["id"]: edge.get("function") for edge in net.iterfind("edge")}
        arms = defaultdict(set)
        for edge in net.iterfind("edge[@from]"):
            for end in ("from", "to"):
                arms[edge.attrib[end]].add(edge.attrib["id"].removeprefix("-"))
        self._area: dict[tuple[str, bool], str] = {}  # By sidewalk, and whether at its end.
        self._ways: dict[str, list[tuple[str, bool]]] = defaultdict(list)  # Out of each area.
        crossings = defaultdict(list)
        for start, end in self.links:
            for area, other, arrives in ((end, start, True), (start, end, False)):
                if kinds[area] == "walkingarea" and kinds[other] is None:
                    self._area[other, arrives] = area
                    self._ways[area].append((other, not arrives))
                elif kinds[area] == "walkingarea" and kinds[other] == "crossing":
                    crossings[other].append(area)
        self._across: dict[str, list[str]] = defaultdict(list)
        for name, areas in crossings.items():
            if len(arms[name[1:].rpartition("_")[0]]) > 2:  # A crossing is ":JUNCTION_cN".
                for area in areas:
                    self._across[area] += [other for other in areas if other != area]

    def walk(
        self, start: str, forward: bool, length_m: float, chance: random.Random
    ) -> tuple[list[str], bool]:
        """Sidewalks for `length_m` or to a dead end, and whether the last is walked forward."""
        route = [start]
        while length_m > 0 and (area := self._area.get((route[-1], forward))):
            ways = [way for each in (area, *self._across[area]) for way in self._ways[each]]
            # Where the next is the same road's other side, SUMO could take either end for it.
            road = route[-1].removeprefix("-")
            ways = [way for way in ways if way[0].removeprefix("-") != road]
            if not ways:
                break
            name, forward = chance.choice(ways)
            route.append(name)
            length_m -= self.edges[name].length_m
        return route, forward


def people(net: Element, count: int | None, duration_s: float, seed: int) -> Element:
    """`count` people who keep walking, if the network has sidewalks."""
    root = Element("routes")
    for name, (_, height_m) in _PEOPLE.items():
        SubElement(root, "vType", id=name, vClass="pedestrian", height=str(height_m))
    sidewalks = _Walks(net)
    count = sidewalks.default_count(_SIDEWALK_PER_PERSON_M) if count is None else count
    for index in range(count if sidewalks.edges else 0):
        chance = random.Random(f"{seed} person {index}")
        here, forward = sidewalks.somewhere(chance), chance.random() < 0.5
        start = {"depart": "0", "departPos": f"{chance.random() * sidewalks.edges[here].length_m}"}
        person = SubElement(
            root, "person", start, id=f"person.{index}", type=_pick(_PEOPLE, chance)
        )
        left_m = duration_s * _FASTEST_WALK_MPS + sidewalks.edges[here].length_m
        while left_m > 0:
            route, forward = sidewalks.walk(here, forward, left_m, chance)
            end_m = sidewalks.edges[route[-1]].length_m if forward else 0
            SubElement(person, "walk", edges=" ".join(route), arrivalPos=str(end_m))
            left_m -= max(sum(sidewalks.edges[name].length_m for name in route), 1)
            here, forward = route[-1], not forward
    return root

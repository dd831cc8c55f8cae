"""Writes the demo town as OpenDRIVE 1.7: ./dev python tools/demo_town.py.

A ring road and two cross streets meet in a crossroads and four T-junctions. Points are complex
numbers x + iy in OpenDRIVE's frame, and so are unit directions.
"""

import cmath
import itertools
import math
import xml.etree.ElementTree as ET
from dataclasses import dataclass, field
from pathlib import Path

OUTPUT = Path(__file__).resolve().parent.parent / "client/python/roadlens/data/demo_town.xodr"

EAST, NORTH, WEST, SOUTH = 1 + 0j, 1j, -1 + 0j, -1j
LANE_M, PARKING_M, SIDEWALK_M = 3.5, 2.2, 3.2
KERB_HEIGHT_M = 0.15
JUNCTION_M = 12.0  # From a junction's middle to where its streets end.
APPROACH_M = 16.0  # Next to a junction, there is no parking or overtaking.
SPIRAL_M = 12.0
TRAFFIC_LIGHT, STOP, YIELD, SPEED_LIMIT, STOP_LINE = "1000001", "206", "205", "274", "294"


@dataclass(frozen=True)
class Piece:
    """A line, arc or spiral, by its curvature at each end."""

    length_m: float
    start_per_m: float = 0.0
    end_per_m: float = 0.0

    def direction(self, s_m: float) -> complex:
        rate = (self.end_per_m - self.start_per_m) / self.length_m
        return cmath.exp(1j * s_m * (self.start_per_m + rate * s_m / 2))

    def chord(self) -> complex:
        """Its end, if it starts at the origin heading east, by Simpson's rule."""
        steps = 1000
        weights = [1, *[4, 2] * (steps // 2 - 1), 4, 1]
        step_m = self.length_m / steps
        return sum(w * self.direction(i * step_m) for i, w in enumerate(weights)) * step_m / 3


@dataclass
class Junction:
    id: int
    middle: complex
    height_m: float
    control: str  # The signal on every arm for lights, and otherwise on the stem of the T.
    arms: dict[complex, "Arm"] = field(default_factory=dict)  # By outward direction.


@dataclass(frozen=True)
class Arm:
    """One end of a street."""

    road: ET.Element
    at_end: bool

    @property
    def inbound(self) -> int:
        """The sign of the ids of the lanes that run into the junction."""
        return -1 if self.at_end else 1

    def s_m(self, back_m: float) -> float:
        return float(self.road.attrib["length"]) - back_m if self.at_end else back_m


def add(parent: ET.Element, tag: str, **attributes: float | str) -> ET.Element:
    texts = {
        name.rstrip("_"): value if isinstance(value, str) else f"{round(value, 12) + 0:.12g}"
        for name, value in attributes.items()
    }
    return ET.SubElement(parent, tag, texts)


def child(parent: ET.Element, tag: str) -> ET.Element:
    found = parent.find(tag)
    return add(parent, tag) if found is None else found


def trace(pieces: list[Piece], point: complex, direction: complex) -> list[tuple[complex, complex]]:
    """The point and direction at the start of each piece, and at the end of the last."""
    poses = [(point, direction)]
    for piece in pieces:
        point += direction * piece.chord()
        direction *= piece.direction(piece.length_m)
        poses.append((point, direction))
    return poses


def street_shape(goal: complex, turn: complex, radius_m: float) -> list[Piece]:
    """From the origin, heading east, to `goal`: a left corner, an S-bend or a straight line."""
    bend = 1 / radius_m
    if turn == NORTH:
        arc = Piece(radius_m * math.pi / 2 - SPIRAL_M, bend, bend)
        corner = [Piece(SPIRAL_M, 0, bend), arc, Piece(SPIRAL_M, bend, 0)]
        rest = goal - trace(corner, 0, EAST)[-1][0]
        return [Piece(rest.real), *corner, Piece(rest.imag)]
    if goal.imag == 0:
        return [Piece(goal.real)]
    angle = math.acos(1 - goal.imag / (2 * radius_m))
    line = Piece(goal.real / 2 - radius_m * math.sin(angle))
    return [line, Piece(radius_m * angle, bend, bend), Piece(radius_m * angle, -bend, -bend), line]


def add_plan_view(road: ET.Element, pieces: list[Piece], start: complex, heading: complex) -> None:
    plan = add(road, "planView")
    s_m = 0.0
    for piece, (point, direction) in zip(pieces, trace(pieces, start, heading), strict=False):
        pose = {"x": point.real, "y": point.imag, "hdg": cmath.phase(direction)}
        geometry = add(plan, "geometry", s=s_m, **pose, length=piece.length_m)
        if piece.start_per_m != piece.end_per_m:
            add(geometry, "spiral", curvStart=piece.start_per_m, curvEnd=piece.end_per_m)
        elif piece.start_per_m != 0:
            add(geometry, "arc", curvature=piece.start_per_m)
        else:
            add(geometry, "line")
        s_m += piece.length_m


def add_elevation(road: ET.Element, start_m: float, end_m: float) -> None:
    """Level at both ends, where it meets junctions."""
    rise_m, length_m = end_m - start_m, float(road.attrib["length"])
    cubic = {"c": 3 * rise_m / length_m**2, "d": -2 * rise_m / length_m**3}
    add(add(road, "elevationProfile"), "elevation", s=0, a=start_m, b=0, **cubic)


def add_mark(lane: ET.Element, kind: str) -> None:
    add(lane, "roadMark", sOffset=0, type=kind, color="standard", width=0.12)


def add_lane(side: ET.Element, id_: int, kind: str, links: dict[str, int], mark: str) -> None:
    lane = add(side, "lane", id=id_, type=kind, level="false")
    for name, other in links.items():
        add(child(lane, "link"), name, id=other)
    width_m = [LANE_M, PARKING_M, SIDEWALK_M][abs(id_) - 1]
    add(lane, "width", sOffset=0, a=width_m, b=0, c=0, d=0)
    add_mark(lane, mark)
    if kind == "sidewalk":
        add(lane, "height", sOffset=0, inner=KERB_HEIGHT_M, outer=KERB_HEIGHT_M)


def add_center(section: ET.Element, mark: str) -> None:
    add_mark(add(add(section, "center"), "lane", id=0, type="none", level="false"), mark)


def add_street_lanes(road: ET.Element) -> None:
    lanes = add(road, "lanes")
    sections = [
        (0, "shoulder", "solid", ["successor"]),
        (APPROACH_M, "parking", "broken", ["predecessor", "successor"]),
        (float(road.attrib["length"]) - APPROACH_M, "shoulder", "solid", ["predecessor"]),
    ]
    for s_m, verge, middle_mark, links in sections:
        section = add(lanes, "laneSection", s=s_m)
        left = add(section, "left")
        add_center(section, middle_mark)
        right = add(section, "right")
        for id_ in (3, 2, 1, -1, -2, -3):
            kind = ["driving", verge, "sidewalk"][abs(id_) - 1]
            mark = "solid" if kind == "driving" else "none"
            add_lane(left if id_ > 0 else right, id_, kind, dict.fromkeys(links, id_), mark)


class Town:
    def __init__(self) -> None:
        self.root = ET.Element("OpenDRIVE")
        add(self.root, "header", revMajor=1, revMinor=7, name="Demo town", vendor="roadlens")
        self._ids = itertools.count(10)  # Junctions take the lower ones.

    def _add_road(self, name: str, pieces: list[Piece], junction: int) -> ET.Element:
        length_m = sum(piece.length_m for piece in pieces)
        identity: dict[str, float | str] = {"id": next(self._ids), "junction": junction}
        return add(self.root, "road", name=name, length=length_m, **identity, rule="RHT")

    def add_street(
        self,
        name: str,
        start: tuple[Junction, complex],
        end: tuple[Junction, complex],
        radius_m: float = math.inf,
        limit_kmh: int = 50,
    ) -> None:
        """Joins two junctions, each given with the direction in which the street leaves it."""
        (first, leaving), (last, outward) = start, end
        origin = first.middle + leaving * JUNCTION_M
        goal = (last.middle + outward * JUNCTION_M - origin) / leaving
        pieces = street_shape(goal, -outward / leaving, radius_m)
        road = self._add_road(name, pieces, junction=-1)
        for tag, junction in (("predecessor", first), ("successor", last)):
            add(child(road, "link"), tag, elementType="junction", elementId=junction.id)
        add(add(road, "type", s=0, type="town"), "speed", max=limit_kmh, unit="km/h")
        add_plan_view(road, pieces, origin, leaving)
        add_elevation(road, first.height_m, last.height_m)
        add_street_lanes(road)
        for (junction, direction), at_end in ((start, False), (end, True)):
            arm = junction.arms[direction] = Arm(road, at_end)
            self._add_crosswalk(arm)
            sign = self._add_signal(arm, SPEED_LIMIT, back_m=float(road.attrib["length"]) - 20)
            sign.attrib |= {"subtype": str(limit_kmh), "value": str(limit_kmh), "unit": "km/h"}

    def _add_crosswalk(self, arm: Arm) -> None:
        across_m, along_m = 2 * (LANE_M + PARKING_M), 3.0
        place = {"s": arm.s_m(2), "t": 0, "zOffset": 0, "hdg": math.pi / 2}
        crosswalk = add(
            child(arm.road, "objects"),
            "object",
            id=next(self._ids),
            type="crosswalk",
            orientation="none",
            length=across_m,
            width=along_m,
            **place,
        )
        # The form that the standard deprecates in favour of <outlines> is the one CARLA reads.
        outline = add(crosswalk, "outline")
        for u, v in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
            add(outline, "cornerLocal", u=u * across_m / 2, v=v * along_m / 2, z=0, height=0)

    def _add_signal(self, arm: Arm, kind: str, back_m: float) -> ET.Element:
        """A signal for the traffic that runs into the junction, `back_m` before it."""
        light, paint = kind == TRAFFIC_LIGHT, kind == STOP_LINE
        signal = add(
            child(arm.road, "signals"),
            "signal",
            id=next(self._ids),
            s=arm.s_m(back_m),
            t=arm.inbound * (LANE_M / 2 if paint else LANE_M + PARKING_M + 0.6),
            zOffset=0 if paint else 2.3,
            orientation="+" if arm.at_end else "-",
            dynamic="yes" if light else "no",
            country="OpenDRIVE" if light else "DE",
            type=kind,
            subtype="-1",
            width=LANE_M if paint else 0.35 if light else 0.75,
            height=0.01 if paint else 1.0 if light else 0.75,
        )
        add(signal, "validity", fromLane=arm.inbound, toLane=arm.inbound)
        return signal

    def _add_turn(self, junction: Junction, way_in: complex, way_out: complex) -> ET.Element:
        """The connecting road between two arms. The one nearest the kerb carries the sidewalk."""
        bend = (way_out / -way_in).imag / JUNCTION_M
        pieces = [Piece(JUNCTION_M * (math.pi / 2 if bend else 2), bend, bend)]
        road = self._add_road("", pieces, junction.id)
        source, target = junction.arms[way_in], junction.arms[way_out]
        for tag, arm in (("predecessor", source), ("successor", target)):
            other = {
                "elementId": arm.road.attrib["id"],
                "contactPoint": "end" if arm.at_end else "start",
            }
            add(child(road, "link"), tag, elementType="road", **other)
        add_plan_view(road, pieces, junction.middle + way_in * JUNCTION_M, -way_in)
        add_elevation(road, junction.height_m, junction.height_m)
        section = add(add(road, "lanes"), "laneSection", s=0)
        add_center(section, "none")
        rightmost = next(way for way in (way_in * 1j, -way_in) if way in junction.arms)
        kinds = ["driving", "shoulder", "sidewalk"] if way_out == rightmost else ["driving"]
        for rank, kind in enumerate(kinds, start=1):
            links = {"predecessor": rank * source.inbound, "successor": -rank * target.inbound}
            add_lane(child(section, "right"), -rank, kind, links, "none")
        return road

    def _add_control(self, junction: Junction, element: ET.Element) -> None:
        """Puts up its lights, with a controller for each axis, or its sign."""
        phases: dict[bool, list[str]] = {}
        for direction, arm in junction.arms.items():
            if junction.control == TRAFFIC_LIGHT or -direction not in junction.arms:
                self._add_signal(arm, STOP_LINE, back_m=5)
                signal = self._add_signal(arm, junction.control, back_m=3.9)
                phases.setdefault(direction.real == 0, []).append(signal.attrib["id"])
        if junction.control != TRAFFIC_LIGHT:
            return
        for sequence, signals in enumerate(phases.values()):
            controller = add(self.root, "controller", id=next(self._ids), sequence=sequence)
            for signal_id in signals:
                add(controller, "control", signalId=signal_id)
            add(element, "controller", id=controller.attrib["id"], sequence=sequence)

    def add_junction(self, junction: Junction) -> None:
        element = add(self.root, "junction", id=junction.id)
        for index, (way_in, way_out) in enumerate(itertools.permutations(junction.arms, 2)):
            road, source = self._add_turn(junction, way_in, way_out), junction.arms[way_in]
            roads = {"incomingRoad": source.road.attrib["id"], "connectingRoad": road.attrib["id"]}
            connection = add(element, "connection", id=index, **roads, contactPoint="start")
            for rank in range(1, len(road.findall(".//right/lane")) + 1):
                add(connection, "laneLink", from_=rank * source.inbound, to=-rank)
        self._add_control(junction, element)

    def to_text(self) -> str:
        order = ["header", "road", "controller", "junction"]
        self.root[:] = sorted(self.root, key=lambda element: order.index(element.tag))
        ET.indent(self.root, space=" ")
        body = ET.tostring(self.root, encoding="unicode")
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def demo_town() -> str:
    middle = Junction(1, 0j, 0, TRAFFIC_LIGHT)
    east = Junction(2, 140 + 14j, 1, YIELD)
    north = Junction(3, 120j, 4.5, STOP)
    west = Junction(4, -120 + 0j, 0, TRAFFIC_LIGHT)
    south = Junction(5, -105j, 0, TRAFFIC_LIGHT)
    town = Town()
    town.add_street("Market Street", (west, EAST), (middle, WEST))
    town.add_street("Mill Lane", (middle, EAST), (east, WEST), radius_m=100, limit_kmh=30)
    town.add_street("Station Street", (south, NORTH), (middle, SOUTH))
    town.add_street("Hill Street", (middle, NORTH), (north, SOUTH), limit_kmh=30)
    town.add_street("Park Crescent", (east, NORTH), (north, EAST), radius_m=60)
    town.add_street("Orchard Road", (north, WEST), (west, NORTH), radius_m=35)
    town.add_street("Canal Road", (west, SOUTH), (south, WEST), radius_m=28)
    town.add_street("Meadow Road", (south, EAST), (east, SOUTH), radius_m=45)
    for junction in (middle, east, north, west, south):
        town.add_junction(junction)
    return town.to_text()


if __name__ == "__main__":
    OUTPUT.write_text(demo_town())

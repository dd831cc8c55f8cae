"""Rewrites a map so that netconvert reads it, and reads it as roadlens does."""

import cmath
import math
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from roadlens import errors, opendrive
from roadlens.road_map import Map

_STUB_M = 0.1
_NOT_ROAD = "pedestrian tram rail_urban rail rail_electric rail_fast subway ship aircraft drone"
_TOWN = {"speed": "13.89", "disallow": _NOT_ROAD}
_RAMP = {"speed": "22.22", "disallow": f"bicycle {_NOT_ROAD}"}
# Who may use each OpenDRIVE lane type, and how fast where the map gives no limit. All others
# become "none". netconvert's own table lets cars drive along parking lanes.
_LANE_TYPES = {
    "driving": _TOWN,
    "bidirectional": _TOWN,
    **dict.fromkeys(("entry", "exit", "onRamp", "offRamp", "mwyEntry", "mwyExit"), _RAMP),
    "biking": {"speed": "5.56", "allow": "bicycle"},
    "sidewalk": {"speed": "2.78", "allow": "pedestrian"},
    "tram": {"speed": "13.89", "allow": "tram"},
    "rail": {"speed": "33.33", "allow": "rail rail_urban rail_electric rail_fast"},
    "none": {"speed": "1.39", "disallow": "all"},
}
MOTOR_LANES = {name for name, facts in _LANE_TYPES.items() if facts in (_TOWN, _RAMP)}
_SPELLINGS = {name.lower(): name for name in _LANE_TYPES} | {
    "walking": "sidewalk",
    "connectingramp": "onRamp",
    "sliplane": "driving",
}


def lane_types() -> Element:
    """The type file that goes with `rewrite`'s maps."""
    root = Element("types")
    for name, facts in _LANE_TYPES.items():
        SubElement(root, "type", facts, id=name, priority="1")
    return root


def _apply_offset(root: Element) -> None:
    """netconvert would leave out the turn and the height."""
    x, y, z, heading = opendrive.take_offset(root)
    if not (x or y or z or heading):
        return
    for geometry in root.iterfind("road/planView/geometry"):
        given = geometry.attrib
        start = complex(float(given["x"]), float(given["y"])) * cmath.rect(1, heading)
        given["x"], given["y"] = repr(start.real + x), repr(start.imag + y)
        given["hdg"] = repr(float(given["hdg"]) + heading)
    for road in root.iterfind("road"):
        if road.find("elevationProfile/elevation") is None:
            level = dict.fromkeys("sabcd", "0")
            SubElement(SubElement(road, "elevationProfile"), "elevation", level)
        for elevation in road.iterfind("elevationProfile/elevation"):
            elevation.set("a", repr(float(elevation.attrib["a"]) + z))


def _drop_loose_links(root: Element) -> None:
    """As in a map that was cut out of a larger one. netconvert would refuse it."""
    roads = {road.get("id") for road in root.iterfind("road")}
    for links in root.iterfind("road/link"):
        for link in links.findall("*[@elementType='road']"):
            if link.get("elementId") not in roads:
                links.remove(link)


class _End(NamedTuple):
    """A lane at one end of its road."""

    road: Element
    contact: str  # "start" or "end".
    lane: str

    def exists(self) -> bool:
        """The server drops a link to a lane that does not, as a repair."""
        sections = self.road.findall("lanes/laneSection")
        sections.sort(key=lambda each: float(each.attrib["s"]))
        outermost = sections[-1:] if self.contact == "end" else sections[:1]
        lanes = (lane for section in outermost for lane in section.iterfind("*/lane"))
        return any(int(lane.attrib["id"]) == int(self.lane) for lane in lanes)


def _direct_links(junction: Element, roads: dict[str, Element]) -> Iterator[tuple[_End, _End]]:
    for connection in junction.iterfind("connection"):
        first = roads.get(connection.get("incomingRoad", ""))
        second = roads.get(connection.get("linkedRoad", ""))
        if first is None or second is None:
            continue
        for link in first.iterfind("link/*[@elementType='junction']"):
            contact = "end" if link.tag == "successor" else "start"
            ours = link.get("elementId") == junction.get("id")
            for lanes in connection.iterfind("laneLink") if ours else ():
                yield (
                    _End(first, contact, lanes.attrib["from"]),
                    _End(second, connection.get("contactPoint", "start"), lanes.attrib["to"]),
                )


def _stub_road(town: Map, start: _End, end: _End, lane_id: str) -> Element | None:
    """A connecting road of one lane and almost no length."""
    # Where the road's own length disagrees with these, they win.
    length_m = sum(float(each.attrib["length"]) for each in start.road.iterfind("*/geometry"))
    s = max(length_m - _STUB_M, 0) if start.contact == "end" else 0
    place: dict[str, str | float] = {
        "road_id": start.road.attrib["id"],
        "lane_id": int(start.lane),
        "s": s,
    }
    here = town.step_waypoints(place, "here", check=False)
    if not here["found"][0]:
        return None
    pose = here.transform()
    road = Element("road", length=str(_STUB_M), rule=start.road.get("rule", "RHT"))
    at = {"s": 0, "x": pose.x, "y": -pose.y, "hdg": -math.radians(pose.yaw), "length": _STUB_M}
    plan = SubElement(road, "planView")
    SubElement(SubElement(plan, "geometry", {key: str(at[key]) for key in at}), "line")
    profile = SubElement(road, "elevationProfile")
    SubElement(profile, "elevation", dict.fromkeys("sbcd", "0"), a=str(pose.z))
    section = SubElement(SubElement(road, "lanes"), "laneSection", s="0")
    side = SubElement(section, "right" if lane_id == "-1" else "left")
    lane = SubElement(side, "lane", id=lane_id, type="driving")
    road_links, lane_links = SubElement(road, "link"), SubElement(lane, "link")
    for tag, other in (("predecessor", start), ("successor", end)):
        link = {"elementId": other.road.attrib["id"], "contactPoint": other.contact}
        SubElement(road_links, tag, link, elementType="road")
        SubElement(lane_links, tag, id=other.lane)
    SubElement(lane, "width", dict.fromkeys(("sOffset", "b", "c", "d"), "0"), a="3")
    return road


def _replace_direct_junctions(town: Map, root: Element, side: int) -> None:
    """netconvert knows only junctions with connecting roads."""
    roads = {road.attrib["id"]: road for road in root.iterfind("road")}
    for junction in root.findall("junction[@type='direct']"):
        links = [ends for ends in _direct_links(junction, roads) if all(map(_End.exists, ends))]
        name = junction.attrib["id"]
        junction.attrib, junction[:] = {"id": name}, []
        for index, (start, end) in enumerate(links):
            if (side * int(start.lane) < 0) != (start.contact == "end"):  # Its traffic leaves.
                start, end = end, start
            if (stub := _stub_road(town, start, end, str(-side))) is not None:
                stub.attrib |= {"id": f"direct.{name}.{index}", "junction": name}
                root.insert(1, stub)
                ids = {"incomingRoad": start.road.attrib["id"], "connectingRoad": stub.attrib["id"]}
                connection = SubElement(junction, "connection", ids, id=str(index))
                connection.set("contactPoint", "start")
                SubElement(connection, "laneLink", {"from": start.lane, "to": str(-side)})


def keeps_left(root: Element) -> bool:
    rules = {road.get("rule", "RHT").upper() for road in root.iterfind("road")}
    if {"LHT", "RHT"} <= rules:
        raise errors.invalid("the map has left-hand and right-hand roads; SUMO needs one rule")
    return "LHT" in rules


def _swap_sides(root: Element) -> None:
    """netconvert runs negative lanes with s under either rule, and lays them out on the left."""
    ids = {"lane": ["id"], "predecessor": ["id"], "successor": ["id"]}
    ids |= {"laneLink": ["from", "to"], "validity": ["fromLane", "toLane"]}
    for element in root.iter():
        for name in ids.get(element.tag, ()):
            if name in element.attrib:
                element.set(name, str(-int(element.attrib[name])))
    for side in root.iterfind("road/lanes/laneSection/*"):
        side.tag = {"left": "right", "right": "left"}.get(side.tag, side.tag)
        side[:] = side[::-1]


def _restate_lights(town: Map, root: Element, side: int) -> None:
    """Puts each light on the lanes that it governs.

    netconvert would stop traffic at the end of every road where a post stands, even one for people.
    """
    holders = {}
    for road in root.iterfind("road"):
        limits = road.findall("signals/signal[@type='274']")
        road[:] = [each for each in road if each.tag not in ("signals", "objects")]
        holders[road.get("id")] = SubElement(road, "signals")
        holders[road.get("id")].extend(limits)
    places = (place for signal in town.signals if signal.is_light for place in signal.lanes)
    for index, (road_id, _, lane_id, s) in enumerate(places):
        lane = str(side * lane_id)
        facts = {"id": f"light{index}", "type": "1000001", "dynamic": "yes", "s": repr(s), "t": "0"}
        facts["orientation"] = "+" if side * lane_id < 0 else "-"
        signal = SubElement(holders[road_id], "signal", facts)
        SubElement(signal, "validity", fromLane=lane, toLane=lane)


def rewrite(town: Map, data: bytes) -> Element:
    """`data`, the file that `town` was loaded from, with the same roads in the same places."""
    root = opendrive.parse(data)
    _apply_offset(root)
    _drop_loose_links(root)
    side = -1 if keeps_left(root) else 1
    _replace_direct_junctions(town, root, side)
    if side < 0:
        _swap_sides(root)
    _restate_lights(town, root, side)
    for road in root.iterfind("road"):
        road.attrib.setdefault("junction", "-1")
    for header in root.iterfind("header"):
        header[:] = []  # A geoReference, which need not be one that SUMO can read.
    for lane in root.iterfind("road/lanes/laneSection/*/lane"):
        lane.set("type", _SPELLINGS.get(lane.get("type", "").lower(), "none"))
    return root

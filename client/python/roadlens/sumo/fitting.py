"""Corrects an imported network where its traffic would look wrong on the map.

Points are in SUMO's frame, which here is OpenDRIVE's. Each correction asks the server about all of
its lanes at once.
"""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from roadlens.road_map import Map
from roadlens.sumo.importable import MOTOR_LANES
from roadlens.transform import mirror
from roadlens.waypoints import Waypoints

_STRAY_M = 0.2  # A lane further than this from the map's is moved onto it.
_SAMPLE_M = 2.0
_NARROW_M = 1.5
_MOST_NARROW = 0.4  # The share of a lane's length.
_BEFORE_END_M = 0.3
_JUNCTION_STEP_M = 1.5
_FOOTPATH_M = 2.0
_KERB_SEARCH_M = np.arange(0, 8, 0.25)
_BEHIND_KERB_M = 0.5
_STOP_LINE_M = 5.0  # Before the junction, which leaves room for a crosswalk.
_LANES_AT_ONCE = 500

Points = NDArray[np.float64]
Indices = NDArray[np.intp]


def _read_shape(lane: Element) -> Points:
    points = [[*point.split(","), "0"][:3] for point in lane.attrib["shape"].split()]
    return np.array(points, float)


def _write_shape(lane: Element, points: Points) -> None:
    lane.set("shape", " ".join(f"{x:.3f},{y:.3f},{z:.3f}" for x, y, z in points.tolist()))


def _length_m(lane: Element) -> float:
    return float(lane.attrib["length"])


def _distances_m(points: Points) -> Points:
    return np.append(0.0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())


def _interpolate(at: Points, known_at: Points, points: Points) -> Points:
    return np.column_stack([np.interp(at, known_at, column) for column in points.T])


def _part(points: Points, start_m: float, end_m: float) -> Points:
    along_m = _distances_m(points)
    inside_m = along_m[(along_m > start_m + 0.1) & (along_m < end_m - 0.1)]
    return _interpolate(np.r_[start_m, inside_m, end_m], along_m, points)


def _points(found: Waypoints) -> Points:
    return np.column_stack([found["x"], -found["y"], found["z"]])


def _batches(lanes: Sequence[Element]) -> list[Sequence[Element]]:
    return [lanes[at : at + _LANES_AT_ONCE] for at in range(0, len(lanes), _LANES_AT_ONCE)]


def _origin(lane: Element) -> tuple[str, int]:
    """The map's road and lane that it was made from."""
    name = next(each.attrib["value"] for each in lane.iterfind("param[@key='origId']"))
    road_id, _, lane_id = name.rpartition("_")
    return road_id, int(lane_id)


def _resample(shape: Points) -> Points:
    shape_m = _distances_m(shape)
    along_m = np.linspace(0, shape_m[-1], 3 + int(shape_m[-1] / _SAMPLE_M))
    return _interpolate(along_m, shape_m, shape)


def _move_lanes(town: Map, lanes: Sequence[Element]) -> None:
    """SUMO's lanes have one width, so beside a taper they miss the map's. Long tapers close."""
    shapes = [_resample(_read_shape(lane)) for lane in lanes]
    counts = [len(shape) for shape in shapes]
    points, firsts = np.concatenate(shapes), np.cumsum([0, *counts])
    roads, ids = (np.repeat(column, counts) for column in zip(*map(_origin, lanes), strict=True))
    near = town.certified_waypoints(mirror(points), ["any", "none"], check=False)
    usable = near["found"] & (near["road_id"] == roads)
    usable[firsts[:-1]] = usable[firsts[1:] - 1] = False  # They may be in the next lane section.
    wanted = {"road_id": roads[usable], "lane_id": ids[usable], "s": near["s"][usable]}
    centres = town.step_waypoints(wanted, "here", check=False)
    centres = centres.select(centres["found"])
    rows = np.flatnonzero(usable)[centres["source"]]
    moves = _points(centres) - points[rows]
    spans = itertools.pairwise(np.searchsorted(rows, firsts))
    for lane, shape, first, (start, end) in zip(lanes, shapes, firsts, spans, strict=False):
        narrow = np.count_nonzero(centres["lane_width"][start:end] < _NARROW_M)
        if lane.get("type") in MOTOR_LANES and narrow > _MOST_NARROW * (end - start):
            lane.set("disallow", "all")
        if np.linalg.norm(moves[start:end, :2], axis=1).max(initial=0) > _STRAY_M:
            everywhere = np.arange(len(shape), dtype=float)
            known = everywhere[rows[start:end] - first]
            _write_shape(lane, shape + _interpolate(everywhere, known, moves[start:end]))


def _ways_on(
    town: Map, shapes: Sequence[Points], reach_m: Points
) -> tuple[Points, Indices, Indices]:
    """Trees of points along the map's ways on from each lane's end.

    Returns the points, the index of the one before each, and the index of its lane.
    """
    ends = np.array([shape[-1] for shape in shapes])
    starts = []
    for shape in shapes:
        along_m = _distances_m(shape)
        starts.append(_interpolate(along_m[-1:] - _BEFORE_END_M, along_m, shape)[0])
    dx, dy, _ = mirror(ends - starts).T
    yaw = np.degrees(np.arctan2(dy, dx))
    here = town.certified_waypoints(mirror(starts), "any", yaw=yaw, check=False)
    points, parents, owners = [ends], [np.full(len(ends), -1)], [np.arange(len(ends))]
    going = np.flatnonzero(here["found"])
    here, first = here.select(going), 0
    while len(going):
        here = town.step_waypoints(here, "next", _JUNCTION_STEP_M, check=False)
        before = going[here["source"]]
        kept = here["found"] & (reach_m[owners[-1][before]] >= len(points) * _JUNCTION_STEP_M)
        here, before = here.select(kept), before[kept]
        parents.append(first + before)
        first += len(points[-1])
        owners.append(owners[-1][before])
        points.append(_points(here))
        going = np.arange(len(before))
    return np.concatenate(points), np.concatenate(parents), np.concatenate(owners)


def _lay_across(chain: Sequence[Element], points: Points) -> None:
    """Shares a path out between the lanes that lead across a junction, by their lengths."""
    cuts_m = np.cumsum([0, *map(_length_m, chain)])
    cuts_m *= _distances_m(points)[-1] / cuts_m[-1]
    for lane, (start_m, end_m) in zip(chain, itertools.pairwise(cuts_m), strict=True):
        _write_shape(lane, _part(points, start_m, end_m))


_Ways = dict[Element, list[tuple[list[Element], Element]]]  # The lanes inside, and the one after.


def _ways_across(net: Element) -> _Ways:
    lanes = {lane.attrib["id"]: lane for lane in net.iterfind("edge/lane")}
    ways: _Ways = defaultdict(list)
    for link in (connection.attrib for connection in net.iterfind("connection[@via]")):
        after = lanes[f"{link['to']}_{link['toLane']}"]
        ways[lanes[f"{link['from']}_{link['fromLane']}"]].append(([lanes[link["via"]]], after))
    idle = (None, "none", "sidewalk")  # Lanes inside junctions have no type.
    outside = {lane: some for lane, some in ways.items() if lane.get("type") not in idle}
    for chain, _ in itertools.chain(*outside.values()):
        for lane in chain:  # It grows.
            chain += [more[0] for more, _ in ways.get(lane, ())]
    return outside


def _move_junctions(town: Map, lanes: Sequence[Element], ways: _Ways) -> None:
    """netconvert's paths across junctions can miss their roads by metres."""
    shapes = [_read_shape(lane) for lane in lanes]
    longest_m = [max(sum(map(_length_m, chain)) for chain, _ in ways[lane]) for lane in lanes]
    reach_m = 1.5 * np.array(longest_m) + 2 * _JUNCTION_STEP_M
    points, parents, owners = _ways_on(town, shapes, reach_m)
    for index, lane in enumerate(lanes):
        tree = np.flatnonzero(owners == index)
        for chain, after in ways[lane]:
            goal = _read_shape(after)[0]
            apart_m = np.linalg.norm(points[tree, :2] - goal[:2], axis=1)
            rows = [tree[apart_m.argmin()]]
            while parents[rows[-1]] >= 0:
                rows.append(parents[rows[-1]])
            if apart_m.min() <= _JUNCTION_STEP_M and len(rows) > 1:
                path = np.array([*points[rows[:0:-1]], goal])
            else:  # The map has no such way, so netconvert's is bent to meet its neighbours.
                path = np.concatenate([_read_shape(each) for each in chain])
                along_m = _distances_m(path)
                gaps = np.array([shapes[index][-1] - path[0], goal - path[-1]])
                path += _interpolate(along_m, along_m[[0, -1]], gaps)
            _lay_across(chain, path)


def _extend_crossings(town: Map, lanes: Sequence[Element]) -> None:
    """They end at the last driving lane, so people would wait on the shoulder."""
    ends = np.array([_read_shape(lane)[[0, -1]] for lane in lanes])
    outward = ends - ends[:, ::-1]
    outward /= np.maximum(np.linalg.norm(outward, axis=2, keepdims=True), 1e-3)
    lines = ends[:, :, None] + _KERB_SEARCH_M[:, None] * outward[:, :, None]
    points = mirror(lines.reshape(-1, 3))
    hits = town.certified_waypoints(points, "sidewalk", mode="inside", check=False)
    paved = hits["found"].reshape(lines.shape[:3])
    further_m = (_KERB_SEARCH_M[paved.argmax(axis=2)] + _BEHIND_KERB_M) * paved.any(axis=2)
    for lane, shape in zip(lanes, ends + further_m[:, :, None] * outward, strict=True):
        _write_shape(lane, shape)
        lane.set("length", f"{max(_distances_m(shape)[-1], 0.1):.2f}")


def _stop_before_lights(net: Element) -> None:
    """SUMO's cars wait at the junction's edge, on the crosswalk and past the light.

    So its junction is made to begin earlier. With a `stopOffset`, a car that crept past the line on
    green would enter on red.
    """
    approaches = {link.get("from") for link in net.iterfind("connection[@tl]")}
    lanes = {lane.attrib["id"]: lane for lane in net.iterfind("edge/lane")}
    cuts_m = {}
    for edge in net.iterfind("edge[@from]"):
        if edge.get("id") in approaches:
            cut_m = min(_STOP_LINE_M, *(_length_m(lane) / 2 for lane in edge.iterfind("lane")))
            cuts_m[edge.get("id")] = cut_m
            for lane in edge.iterfind("lane"):
                shape = _read_shape(lane)
                end_m = _distances_m(shape)[-1] * (1 - cut_m / _length_m(lane))
                _write_shape(lane, _part(shape, 0, end_m))
                lane.set("length", f"{_length_m(lane) - cut_m:.2f}")
    for link in net.iterfind("connection[@via]"):
        via = lanes[link.attrib["via"]]
        via.set("length", f"{_length_m(via) + cuts_m.get(link.get('from'), 0):.2f}")


def fit_to_map(town: Map, net: Element) -> None:
    """Changes `net`, which netconvert made from `town`'s file with original names."""
    in_use = [lane for lane in net.iterfind("edge[@from]/lane") if lane.get("disallow") != "all"]
    for lanes in _batches(in_use):
        _move_lanes(town, lanes)
    _stop_before_lights(net)
    ways = _ways_across(net)
    for lanes in _batches(list(ways)):
        _move_junctions(town, lanes, ways)
    for lanes in _batches(net.findall("edge[@function='crossing']/lane")):
        _extend_crossings(town, lanes)
    # SUMO's people keep to the very edge of a wide sidewalk, and jump where it narrows.
    for lane in net.iterfind("edge/lane[@allow='pedestrian']"):
        lane.set("width", str(min(float(lane.get("width", _FOOTPATH_M)), _FOOTPATH_M)))

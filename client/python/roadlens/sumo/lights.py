"""Which of SUMO's signal links each of a map's lights shows.

The network's own `linkSignalID` parameters are incomplete and often wrong, and many networks have
none. So links are found on the map by position, and matched to the lanes that its lights govern.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from roadlens.road_map import Map, Signal
from roadlens.sumo import placement
from roadlens.sumo.placement import Offset
from roadlens.sumo.programs import Api

# From the most permissive. "s" is a turn on red, "o" a blinking yellow, and "u" red with yellow.
_STATES = {"G": "green", "g": "green", "s": "green", "O": "off", "o": "off"}
_STATES |= {"Y": "yellow", "y": "yellow"}
_PEDESTRIAN_TYPES = ("1000002", "1000007")
_BEFORE_LINE_M = 1.0
_LINE_TO_LIGHT_M = 30.0  # Along the road. A light further from the stop line is another's.
_CROSSING_TO_LIGHT_M = 8.0
_ACROSS = (0.05, 0.25, 0.5, 0.75, 0.95)

_Lane = tuple[str, int]  # The map's road id and lane id.
_Key = tuple[str, int]  # SUMO's traffic light id and link index.


@dataclass(slots=True)
class _Link:
    key: _Key
    incoming: str  # SUMO's lane.
    inside: list[str]  # SUMO's lanes across the junction.
    lights: list[str] = field(default_factory=list)


def _inside(sumo: Api, via: str) -> list[str]:
    lanes = []
    while via:
        lanes.append(via)
        via = next((link[4] for link in sumo.lane.getLinks(via)), "")
    return lanes


def _controlled(sumo: Api) -> Iterator[tuple[_Key, str, str, str]]:
    for name in sumo.trafficlight.getIDList():
        for index, links in enumerate(sumo.trafficlight.getControlledLinks(name)):
            for incoming, outgoing, via in links:
                yield (name, index), incoming, outgoing, via


def _lanes_under(
    town: Map, sumo: Api, offset: Offset, places: Sequence[tuple[str, float]]
) -> list[dict[_Lane, float]]:
    """For each place on SUMO's lanes, the map's lanes that run the same way there, with s."""
    points = placement.lane_points(sumo, places, offset)
    yaws = np.array([sumo.lane.getAngle(lane, along_m) - 90 for lane, along_m in places])
    hits = town.certified_waypoints(points, "any", mode="containing", check=False)
    hits = hits.select(hits["found"])
    hits = hits.select(np.cos(np.radians(hits["yaw"] - yaws[hits["source"]])) > 0.7)
    under: list[dict[_Lane, float]] = [{} for _ in places]
    columns = (hits[name].tolist() for name in ("source", "road_id", "lane_id", "s"))
    for source, road, lane, s in zip(*columns, strict=True):
        under[source][road, lane] = s
    return under


def _places(sumo: Api, link: _Link) -> Iterator[tuple[str, float]]:
    """One before the stop line, then some across the junction."""
    yield link.incoming, max(sumo.lane.getLength(link.incoming) - _BEFORE_LINE_M, 0)
    for lane in link.inside:
        length_m = sumo.lane.getLength(lane)
        yield from ((lane, share * length_m) for share in _ACROSS)


def _match_vehicles(town: Map, sumo: Api, offset: Offset, links: Sequence[_Link]) -> None:
    governed: dict[_Lane, list[tuple[str, float]]] = defaultdict(list)
    for signal in town.signals:
        for road_id, _, lane_id, s in signal.lanes if signal.is_light else ():
            governed[road_id, lane_id].append((signal.id, s))
    places = [list(_places(sumo, link)) for link in links]
    under = iter(_lanes_under(town, sumo, offset, [each for some in places for each in some]))
    by_approach: dict[str, list[str]] = defaultdict(list)
    for link, some in zip(links, places, strict=True):
        before, *across = (next(under) for _ in some)
        # Connecting roads overlap at their ends, but only the link's own lies under all of it.
        votes = Counter(lane for lanes in across for lane in lanes)
        for lane, count in votes.items():
            if count == max(votes.values()) and 2 * count > len(across):
                link.lights += [light for light, _ in governed[lane]]
        for lane, line_s in before.items():
            link.lights += [id_ for id_, s in governed[lane] if abs(s - line_s) <= _LINE_TO_LIGHT_M]
        by_approach[link.incoming.rpartition("_")[0]] += link.lights
    # A driver whose own way has no light goes by the others that face the same road.
    for link in links:
        link.lights = link.lights or by_approach[link.incoming.rpartition("_")[0]]


def _match_people(
    heads: Sequence[Signal], sumo: Api, offset: Offset, crossings: Sequence[tuple[_Key, str]]
) -> Iterator[tuple[str, _Key]]:
    """Each pedestrian light shows the crossing that ends nearest to it."""
    places = [
        (lane, share * sumo.lane.getLength(lane)) for _, lane in crossings for share in (0, 1)
    ]
    ends = placement.lane_points(sumo, places, offset)
    for head in heads if crossings else ():
        apart_m = np.hypot(ends[:, 0] - head.transform.x, ends[:, 1] - head.transform.y)
        if apart_m.min() <= _CROSSING_TO_LIGHT_M:
            yield head.id, crossings[int(apart_m.argmin()) // 2][0]


class Lights:
    """A map's lights, each with the links that it shows."""

    def __init__(self, town: Map, sumo: Api, offset: Offset) -> None:
        self._sumo = sumo
        links, crossings = [], []
        for key, incoming, outgoing, via in _controlled(sumo):
            if not incoming.startswith(":"):
                if all(placement.carries_vehicles(sumo, lane) for lane in (incoming, outgoing)):
                    links.append(_Link(key, incoming, _inside(sumo, via)))
            elif outgoing.startswith(":"):  # From a walking area onto a crossing.
                crossings.append((key, outgoing))
        _match_vehicles(town, sumo, offset, links)
        heads = [signal for signal in town.signals if signal.type in _PEDESTRIAN_TYPES]
        pairs = [(light, link.key) for link in links for light in link.lights]
        pairs += _match_people(heads, sumo, offset, crossings)

        self.links: dict[str, list[_Key]] = {}
        self._shown_by: dict[str, dict[str, None]] = defaultdict(dict)
        for light, key in dict.fromkeys(pairs):
            self.links.setdefault(light, []).append(key)
            self._shown_by[key[0]][light] = None
        lights = [signal for signal in town.signals if signal.is_light] + heads
        self.unmatched = [signal.id for signal in lights if signal.id not in self.links]
        self.unseen = sorted({link.key[0] for link in links} - self._shown_by.keys())
        self._phases: dict[str, str] = {}
        self._states: dict[str, str] = {}

    def read(self) -> dict[str, str]:
        """The state of each matched light: the most permissive of its links'."""
        read_phase = self._sumo.trafficlight.getRedYellowGreenState
        last, self._phases = self._phases, {name: read_phase(name) for name in self._shown_by}
        for name, phase in self._phases.items():
            for light in self._shown_by[name] if phase != last.get(name) else ():
                shown = {self._phases[other][index] for other, index in self.links[light]}
                states = (state for letter, state in _STATES.items() if letter in shown)
                self._states[light] = next(states, "red")
        return dict(self._states)

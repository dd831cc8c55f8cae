"""Where a running SUMO's lanes lie on a map."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from roadlens import errors
from roadlens.road_map import Map
from roadlens.sumo import network
from roadlens.sumo.programs import Api

Offset = tuple[float, float]  # OpenDRIVE's x and y are SUMO's less this.

_SAMPLES = 300
_ON_LANE_M = 1.0
_LEAST_FIT = 0.6


def carries_vehicles(sumo: Api, lane: str) -> bool:
    allowed = set(sumo.lane.getAllowed(lane))
    # Some versions list no class for a lane that is open to all.
    return bool(allowed - {"pedestrian"} if allowed else not sumo.lane.getDisallowed(lane))


def lane_points(
    sumo: Api, places: Iterable[tuple[str, float]], offset: Offset
) -> NDArray[np.float64]:
    """The (N, 3) points, in the map's frame, that lie so many metres along those lanes."""
    points = []
    for lane, along_m in places:
        edge, _, index = lane.rpartition("_")
        x, y, z = (*sumo.simulation.convert3D(edge, along_m, int(index)), 0.0)[:3]
        points.append((x - offset[0], offset[1] - y, z))
    return np.array(points).reshape(-1, 3)


def fit(town: Map, sumo: Api, offset: Offset) -> float:
    """The share of a sample of SUMO's lanes that run along the middle of one of the map's."""
    lanes = [lane for lane in sumo.lane.getIDList() if not lane.startswith(":")]
    lanes = lanes[:: 1 + len(lanes) // _SAMPLES]
    points = lane_points(sumo, ((lane, sumo.lane.getLength(lane) / 2) for lane in lanes), offset)
    driven = np.array([carries_vehicles(sumo, lane) for lane in lanes], bool)
    points = points[driven] if driven.any() else points
    # This mode leaves out height, which a network need not have.
    hits = town.certified_waypoints(points, ["any", "none"], mode="containing", check=False)
    on_lane = hits["source"][hits["found"] & (np.abs(hits["lateral_offset"]) <= _ON_LANE_M)]
    return len(set(on_lane)) / max(len(points), 1)


def find_offset(town: Map, sumo: Api) -> Offset:
    """The network's `netOffset` if it was made from the map, or none if the map was from it."""
    header = network.read_header(sumo.simulation.getOption("net-file"))
    x, y, *_ = map(float, header.get("netOffset", "0,0").split(","))
    offsets = dict.fromkeys([(x, y), (0.0, 0.0)])
    share, offset = max(((fit(town, sumo, each), each) for each in offsets), key=lambda at: at[0])
    if share < _LEAST_FIT:
        raise errors.invalid(
            f"only {share:.0%} of the SUMO network's lanes lie on the map's; use the map that the "
            "network was made from, or give the offset between them"
        )
    return offset

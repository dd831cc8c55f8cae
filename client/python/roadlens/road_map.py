"""A loaded map, and its lane queries."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from roadlens import errors, packed, transform, waypoints, wire
from roadlens.connection import Connection
from roadlens.transform import Points, Transform, Vector
from roadlens.v1 import common_pb2, lanes_pb2, map_pb2
from roadlens.waypoints import LaneTypes, Waypoints

_MODES = wire.short_names(lanes_pb2.CertifiedWaypointRequest.Mode, "MODE_")
_STEPS = wire.short_names(lanes_pb2.StepWaypointsRequest.Step, "STEP_")

Bounds = tuple[Vector, Vector]  # The least and the greatest corner.


@dataclass(frozen=True, slots=True)
class Repair:
    """A fault in the file that had one sensible reading."""

    road_id: str  # Empty if it concerns no one road.
    message: str


@dataclass(frozen=True, slots=True)
class Signal:
    """A traffic light, a sign, or paint that OpenDRIVE lists as a signal."""

    id: str  # Ticks name it by this.
    road_id: str
    type: str
    subtype: str
    transform: Transform  # Its foot. The yaw is the way its face looks.
    is_light: bool  # For vehicles.
    lanes: list[tuple[str, int, int, float]]  # Road id, section id, lane id and s that it governs.
    controller_id: str
    junction_id: str


@dataclass(frozen=True, slots=True)
class Junction:
    id: str
    bounds: Bounds | None  # Proved to enclose its lane centres.
    crossings: list[tuple[str, str]]  # The ids of connecting roads that cross.


@dataclass(frozen=True, slots=True)
class LaneTotal:
    """The lanes of one type. A lane counts once for each of its sections."""

    count: int
    length_m: float  # Along their roads' reference lines.


def _read_bounds(given: common_pb2.Bounds) -> Bounds:
    return transform.read_vector(given.min), transform.read_vector(given.max)


def _query_budget(budget: Mapping[str, int] | None) -> lanes_pb2.QueryBudget:
    with errors.checking("budget"):
        return lanes_pb2.QueryBudget(**(budget or {}))


class Map:
    """An OpenDRIVE map on the server, from `Client.load_map`."""

    def __init__(self, connection: Connection, upload: bytes) -> None:
        reply = connection.persist(lambda route: connection.send("LoadMap", upload, route))
        loaded = map_pb2.LoadMapResponse.FromString(reply)
        self._connection = connection
        self._upload = upload  # Its LoadMapRequest, for any replica that lacks it.
        self._loaded = loaded
        self.id = loaded.map_id  # The SHA-256 of its file.
        self.bounds = _read_bounds(loaded.bounds)
        self.road_count = loaded.roads  # With the connecting roads of junctions.
        self.road_length_m = loaded.road_length_m
        self.lane_totals = {
            waypoints.LANE_TYPE_NAMES[each.lane_type]: LaneTotal(each.lanes, each.length_m)
            for each in loaded.lane_totals
        }
        self.work: dict[str, int] = wire.to_dict(loaded.work)  # What building it cost.

    # A city has tens of thousands of each of these, so they are converted on first use.

    @cached_property
    def spawn_points(self) -> list[Transform]:
        """Poses on driving lanes, facing along the traffic."""
        return [transform.read(point) for point in self._loaded.spawn_points]

    @cached_property
    def repairs(self) -> list[Repair]:
        return [Repair(each.road_id, each.message) for each in self._loaded.repairs]

    @cached_property
    def signals(self) -> list[Signal]:
        return [
            Signal(
                each.id,
                each.road_id,
                each.type,
                each.subtype,
                transform.read(each.transform),
                each.is_light,
                [(lane.road_id, lane.section_id, lane.lane_id, lane.s) for lane in each.lanes],
                each.controller_id,
                each.junction_id,
            )
            for each in self._loaded.signals
        ]

    @cached_property
    def junctions(self) -> list[Junction]:
        return [
            Junction(
                each.id,
                _read_bounds(each.bounds) if each.HasField("bounds") else None,
                [(pair.first_road_id, pair.second_road_id) for pair in each.crossings],
            )
            for each in self._loaded.junctions
        ]

    def certified_waypoints(
        self,
        points: Points,
        lane_type: LaneTypes = "driving",
        *,
        mode: str = "nearest",
        tolerance_m: float | None = None,
        yaw: ArrayLike | None = None,
        budget: Mapping[str, int] | None = None,
        check: bool = True,
    ) -> Waypoints:
        """The lane centre nearest in 3D to each of the (N, 3) points, with a proof.

        The true distance lies between the columns `distance_lower` and `distance_upper`, which are
        at most `tolerance_m` apart (1e-6 by default). `mode` "inside" finds the nearest lane only
        if the point is in it, and "containing" gives a row for every lane that it is in. Among
        tied lanes, the one that runs closest to the point's `yaw` wins.

        `budget` limits each point's work, as in `{"max_nodes": 1000}`. A point that exhausts it
        raises, or with `check=False` is listed in the result's `errors`.
        """
        array = waypoints.as_points(points)
        with errors.checking("tolerance_m"):
            request = lanes_pb2.CertifiedWaypointRequest(
                map_id=self.id,
                lane_type=waypoints.lane_mask(lane_type),
                mode=wire.choose(_MODES, mode, "mode"),
                tolerance_m=tolerance_m,
                budget=_query_budget(budget),
            )
        packed.write_column(request, "points", array.ravel(), "<f8")
        if yaw is not None:
            with errors.checking("yaw"):
                packed.write_column(request, "yaws", np.broadcast_to(yaw, len(array)), "<f8")
        reply = self._connection.call(
            "CertifiedWaypoint", request, lanes_pb2.CertifiedWaypointResponse, self._upload
        )
        hits = waypoints.read(reply.waypoints)
        for name in ("distance_lower", "distance_upper", "lateral_offset"):
            hits[name] = np.array(getattr(reply, name))
        hits.errors = waypoints.read_errors(reply.errors, check=check)
        hits.ties = waypoints.read(reply.ties)
        hits.work = wire.to_dict(reply.total_work)
        hits.peak_work = wire.to_dict(reply.peak_work)
        return hits

    def waypoints(
        self, points: Points, lane_type: LaneTypes = "driving", *, project_to_road: bool = True
    ) -> Waypoints:
        """CARLA's own `get_waypoint` for each of the (N, 3) points."""
        request = lanes_pb2.WaypointRequest(
            map_id=self.id,
            lane_type=waypoints.lane_mask(lane_type),
            project_to_road=bool(project_to_road),
        )
        packed.write_column(request, "points", waypoints.as_points(points).ravel(), "<f8")
        reply = self._connection.call("Waypoint", request, lanes_pb2.WaypointResponse, self._upload)
        return waypoints.read(reply.waypoints)

    def step_waypoints(
        self,
        positions: Mapping[str, ArrayLike],
        step: str,
        distance_m: float = 0.0,
        *,
        carla_poses: bool = False,
        budget: Mapping[str, int] | None = None,
        check: bool = True,
    ) -> Waypoints:
        """Moves each position: "next" or "previous" by `distance_m`, "left", "right", or "here".

        `positions` is another query's result, or any columns `road_id`, `lane_id`, `s` and
        optionally `section_id`. Each branch gives a row, and a dead end gives one that is not
        `found`. `carla_poses` uses CARLA's formulas, as `waypoints` does, and not the standard's.
        `budget` and `check` are as in `certified_waypoints`.
        """
        with errors.checking("distance_m"):
            request = lanes_pb2.StepWaypointsRequest(
                map_id=self.id,
                step=wire.choose(_STEPS, step, "step"),
                distance_m=distance_m,
                carla_poses=bool(carla_poses),
                budget=_query_budget(budget),
            )
        waypoints.write_positions(positions, request.positions)
        reply = self._connection.call(
            "StepWaypoints", request, lanes_pb2.StepWaypointsResponse, self._upload
        )
        stepped = waypoints.read(reply.waypoints)
        stepped.errors = waypoints.read_errors(reply.errors, check=check)
        return stepped

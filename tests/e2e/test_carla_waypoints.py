"""Holds `Waypoint` and `StepWaypoints` against CARLA's own library. Run with -s for the counts."""

from collections import defaultdict

import numpy as np
import pytest

from tests.e2e.scenes import SHARED_MAPS, needs_shared_maps

carla = pytest.importorskip("carla")
pytestmark = needs_shared_maps

POINTS = 10_000
ALLOWED = POINTS // 1000


class Town:
    def __init__(self, client, name):
        path = SHARED_MAPS / "carla" / f"{name}.xodr"
        self.ours = client.load_map(path)
        self.theirs = carla.Map(name, path.read_text())
        random = np.random.default_rng(5)
        places = [xyz(waypoint) for waypoint in self.theirs.generate_waypoints(1.0)]
        near = random.choice(places, POINTS) + random.uniform(-1, 1, (POINTS, 3)) * (8, 8, 1)
        # CARLA takes points as floats.
        self.points = near.astype(np.float32).astype(float)

    def is_outside_a_joint(self, row, waypoint, lane_type):
        """Whether both answers stay put as the point moves along the lane.

        Outside a bend, the two chords that share a corner are exactly as near as each other, and
        CARLA's tree picks either. They give different s, as it counts chord metres as road metres.
        """
        ahead = waypoint.transform.get_forward_vector()
        points = self.points[row] + np.outer([0, -1e-3, 1e-3], (ahead.x, ahead.y, 0))
        ours = self.ours.waypoints(points, lane_type)["s"]
        theirs = np.array([other.s for other in self.their_waypoints(lane_type, points=points)])
        return abs(ours[0] - theirs[0]) < 1 and all(s[0] in s[1:] for s in (ours, theirs))

    def their_waypoints(self, lane_type, *, project=True, points=None):
        mask = getattr(carla.LaneType, lane_type.title())
        points = self.points if points is None else points
        return [self.theirs.get_waypoint(carla.Location(*at), project, mask) for at in points]


@pytest.fixture(scope="module", params=["Town01", "Town02", "Town03", "Town04", "Town10HD"])
def town(client, request):
    return Town(client, request.param)


def xyz(waypoint):
    location = waypoint.transform.location
    return location.x, location.y, location.z


def their_lane(waypoint):
    return str(waypoint.road_id), waypoint.section_id, waypoint.lane_id


def our_lanes(rows):
    return list(
        zip(*(rows[name].tolist() for name in ("road_id", "section_id", "lane_id")), strict=True)
    )


@pytest.mark.parametrize("lane_type", ["driving", "any"])
def test_waypoints_have_carlas_lane_s_and_pose(town, lane_type):
    ours = town.ours.waypoints(town.points, lane_type)
    theirs = town.their_waypoints(lane_type)
    same = np.array([a == their_lane(b) for a, b in zip(our_lanes(ours), theirs, strict=True)])
    our_xyz = np.column_stack([ours["x"], ours["y"], ours["z"]])
    their_xyz = np.array([xyz(waypoint) for waypoint in theirs])
    our_m, their_m = (np.linalg.norm(at - town.points, axis=1) for at in (our_xyz, their_xyz))
    # Overlapping lanes and the two sides of a joint are equally near, to a float's precision.
    tied = ~same & (np.abs(our_m - their_m) < 1e-3)
    near = same & (np.abs(ours["s"] - [waypoint.s for waypoint in theirs]) < 0.01)
    off = np.flatnonzero(same & ~near)
    joints = sum(town.is_outside_a_joint(row, theirs[row], lane_type) for row in off)
    other_lane, other_s = (~same & ~tied).sum(), len(off) - joints
    print(f"ties: {tied.sum()} of lane, {joints} of s; other lane {other_lane}, other s {other_s}")
    assert other_lane + other_s <= ALLOWED

    assert np.abs(our_xyz - their_xyz)[near].max() < 0.02
    for name in ("yaw", "pitch"):
        turn = ours[name] - [getattr(waypoint.transform.rotation, name) for waypoint in theirs]
        assert np.quantile(np.abs((turn[near] + 180) % 360 - 180), 0.999) < 0.05


def test_points_off_the_lanes_are_those_that_carla_rejects(town):
    ours = town.ours.waypoints(town.points, project_to_road=False)
    theirs = [waypoint is not None for waypoint in town.their_waypoints("driving", project=False)]
    assert 0.1 < np.mean(theirs) < 0.9
    assert (ours["found"] != theirs).sum() <= ALLOWED


def their_step(waypoint, step, distance_m):
    if distance_m:
        return getattr(waypoint, step)(distance_m)
    beside = getattr(waypoint, f"get_{step}_lane")()
    return [beside] if beside else []


@pytest.mark.parametrize("lane_type", ["driving", "any"])
def test_steps_reach_carlas_lanes_in_carlas_order(town, lane_type):
    starts = town.their_waypoints(lane_type)
    road_id, section_id, lane_id = zip(*map(their_lane, starts), strict=True)
    s = [waypoint.s for waypoint in starts]
    positions = {"road_id": road_id, "section_id": section_id, "lane_id": lane_id, "s": s}
    for step, distance_m in [
        ("next", 2),
        ("next", 70),
        ("previous", 45),
        ("left", 0),
        ("right", 0),
    ]:
        rows = town.ours.step_waypoints(positions, step, distance_m)
        rows = rows.select(rows["found"])
        ours = defaultdict(list)
        for source, lane, at_m in zip(
            rows["source"].tolist(), our_lanes(rows), rows["s"].tolist(), strict=True
        ):
            ours[source].append((lane, at_m))
        wrong = 0
        for source, start in enumerate(starts):
            theirs = their_step(start, step, distance_m)
            wrong += len(theirs) != len(ours[source]) or any(
                lane != their_lane(waypoint) or abs(at_m - waypoint.s) > 0.01
                for (lane, at_m), waypoint in zip(ours[source], theirs, strict=True)
            )
        print(f"{step} {distance_m}: {wrong} differ")
        assert wrong <= ALLOWED

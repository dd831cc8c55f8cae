"""Maps and lane queries through the package, against hand geometry."""

import math

import numpy as np
import pytest

from tests.e2e.scenes import opendrive, refused, road


def test_a_map_describes_itself(client, flat, demo_town):
    low, high = flat.bounds
    assert low[0] <= 0 and low[1] <= -4 and high[0] >= 200 and high[1] >= 6
    assert flat.repairs == []
    assert {(round(point.y), round(point.yaw) % 360) for point in flat.spawn_points} == {
        (2, 0),
        (-2, 180),
    }
    assert any(junction.crossings and junction.bounds for junction in demo_town.junctions)
    lights = [signal for signal in demo_town.signals if signal.is_light]
    junction_ids = {junction.id for junction in demo_town.junctions}
    assert lights and all(light.lanes and light.junction_id in junction_ids for light in lights)
    dangling = (
        '<link><successor elementType="road" elementId="nowhere" contactPoint="start"/></link>'
    )
    (repair,) = client.load_map(opendrive(road("rue é", extra=dangling))).repairs
    assert repair.road_id == "rue é" and "nowhere" in repair.message


@pytest.mark.parametrize("resource", ["segments", "steps", "terms", "records"])
def test_a_cached_map_obeys_a_budget_as_a_fresh_one_does(client, resource):
    xodr = opendrive(road(resource))
    limit = f"max_{resource}"
    with refused("RESOURCE_EXHAUSTED", limit, reason="BUDGET_EXHAUSTED"):
        client.load_map(xodr, {limit: 0})
    work = client.load_map(xodr).work
    assert client.load_map(xodr, {limit: work[resource]}).work == work
    with refused("RESOURCE_EXHAUSTED", limit, reason="BUDGET_EXHAUSTED"):
        client.load_map(xodr, {limit: work[resource] - 1})
    with refused("INVALID_ARGUMENT", limit, "-1", reason="INVALID_REQUEST"):
        client.load_map(xodr, {limit: -1})


def test_a_large_batch_keeps_its_order_and_its_bounds_hold(flat):
    points = np.random.default_rng(1).uniform([1, -9, -1], [199, 9, 3], (10_000, 3))
    x, y, z = points.T
    hits = flat.certified_waypoints(points)
    assert hits["found"].all() and (hits["road_id"] == "main").all()
    assert np.array_equal(hits["source"], np.arange(len(points)))
    assert np.array_equal(hits["lane_id"], np.where(y > 0, -1, 1))
    distance = np.hypot(np.abs(y) - 2, z)
    assert (hits["distance_lower"] <= distance).all() and (distance <= hits["distance_upper"]).all()
    assert (hits["distance_upper"] - hits["distance_lower"] <= 1e-6).all()
    expected = {"s": x, "x": x, "y": 2 * np.sign(y), "lateral_offset": np.abs(y) - 2}
    expected |= {"z": 0, "pitch": 0, "roll": 0, "lane_width": 4, "section_id": 0, "lane_type": 2}
    for name, values in expected.items():
        np.testing.assert_allclose(hits[name], values, atol=5e-3, err_msg=name)
    np.testing.assert_allclose(np.abs(hits["yaw"]), np.where(y > 0, 0, 180), atol=1e-9)
    assert hits.work["nodes"] >= hits.peak_work["nodes"] > 0
    assert np.array_equal(flat.waypoints(points)["lane_id"], hits["lane_id"])


def test_an_empty_batch_gives_empty_columns(flat):
    hits = flat.certified_waypoints(np.empty((0, 3)))
    assert {len(column) for column in hits.values()} == {0}
    assert len(flat.waypoints([0, 0, 0]).select([])["s"]) == 0
    assert len(flat.waypoints([])["s"]) == len(flat.step_waypoints(hits, "next", 1)["s"]) == 0


def test_lane_types_choose_the_lanes(flat):
    def lane_id(lane_type):
        return flat.certified_waypoints([50, 7, 0], lane_type)["lane_id"].item()

    assert [lane_id(each) for each in ("driving", "Any", -2, 32, ["rail", "sidewalk"])] == [
        -1,
        *[-2] * 4,
    ]
    hits = flat.certified_waypoints([50, 7, 0], "rail")
    assert not hits["found"][0] and hits["road_id"][0] == "" and math.isnan(hits["x"][0])


def test_the_three_modes_differ_near_a_narrow_neighbour(flat):
    # The first is inside lane -1, yet nearer to the sidewalk's centre. The second is off the road.
    points = [[50, 3.8, 0], [50, 9, 0]]

    def lanes(mode):
        hits = flat.certified_waypoints(points, "any", mode=mode)
        return [
            lane if found else None
            for lane, found in zip(hits["lane_id"], hits["found"], strict=True)
        ]

    assert lanes("nearest") == [-2, -2]
    assert lanes("inside") == [None, None]
    assert lanes("containing") == [-1, None]
    assert flat.waypoints(points, project_to_road=False)["found"].tolist() == [True, False]


def test_containing_gives_a_row_for_each_level_nearest_first(client):
    stacked = client.load_map(opendrive(road("low"), road("high", z=8)))
    hits = stacked.certified_waypoints([[9, 2, 7], [9, 2, 1]], mode="containing")
    assert hits["source"].tolist() == [0, 0, 1, 1]
    assert hits["road_id"].tolist() == ["high", "low", "low", "high"]
    np.testing.assert_allclose(hits["distance_upper"], [1, 7, 1, 7], atol=1e-5)


def test_a_heading_picks_among_ties(flat):
    hits = flat.certified_waypoints([[50, 0, 0], [60, 0, 0], [70, 1, 0]], yaw=[10, 170, 170])
    assert hits["lane_id"].tolist() == [-1, 1, -1]
    assert (hits.ties["source"].tolist(), hits.ties["lane_id"].tolist()) == ([0, 1], [1, -1])


def test_an_exhausted_budget_marks_its_point_and_spares_the_others(flat):
    easy, tied = [50, 3, 0], [50, 0, 0]
    budget = {"max_terms": flat.certified_waypoints(easy).work["terms"]}
    with refused("RESOURCE_EXHAUSTED", "point 1", "max_terms", reason="BUDGET_EXHAUSTED"):
        flat.certified_waypoints([easy, tied], budget=budget)
    hits = flat.certified_waypoints([easy, tied], budget=budget, check=False)
    assert hits["found"].tolist() == [True, False]
    assert list(hits.errors) == [1]
    with refused("INVALID_ARGUMENT", "max_nodes"):
        flat.certified_waypoints(easy, budget={"max_nodes": -1})


def test_steps_move_along_and_across_lanes(flat):
    start = {"road_id": "main", "lane_id": [-1, 1], "s": [195, 50]}

    def step(*arguments):
        rows = flat.step_waypoints(start, *arguments)
        rows = rows.select(rows["found"])
        return list(zip(rows["source"], rows["lane_id"], rows["x"].round(3), strict=True))

    assert step("here") == [(0, -1, 195), (1, 1, 50)]
    assert step("next", 10) == [(1, 1, 40)]
    assert step("previous", 10) == [(0, -1, 185), (1, 1, 60)]
    assert step("left") == [(0, 1, 195), (1, -1, 50)]
    assert step("right") == [(0, -2, 195)]
    assert flat.step_waypoints(start, "here").transform(0).location == pytest.approx((195, 2, 0))
    with refused("INVALID_ARGUMENT", "distance_m is 0"):
        step("next")


def test_next_branches_in_a_junction_and_ends_on_a_loop(demo_town):
    start = demo_town.waypoints([point.location for point in demo_town.spawn_points])
    ahead = demo_town.step_waypoints(start, "next", 30)
    assert np.bincount(ahead["source"]).max() > 1
    assert {*ahead["junction_id"]} - {""} <= {junction.id for junction in demo_town.junctions}
    assert (ahead["junction_id"] != "").any()
    with refused("RESOURCE_EXHAUSTED", reason="BUDGET_EXHAUSTED"):
        demo_town.step_waypoints(start.select(0), "next", 1e15)

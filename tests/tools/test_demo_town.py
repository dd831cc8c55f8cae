import pytest

from tools.demo_town import OUTPUT, demo_town


def test_the_shipped_town_is_what_the_generator_writes():
    assert OUTPUT.read_text() == demo_town()


def test_carla_finds_every_driving_lane_joined_smoothly():
    carla = pytest.importorskip("carla")
    town = carla.Map("demo", demo_town())
    waypoints = town.generate_waypoints(0.5)
    assert len({waypoint.road_id for waypoint in waypoints}) == 8 + 12 + 4 * 6
    for here in waypoints:
        ahead = here.next(0.5)
        assert ahead
        for there in ahead:
            # Off the reference line, the tightest turn scales a step by 1 +- 1.75 / 12.
            step_m = here.transform.location.distance(there.transform.location)
            assert step_m == pytest.approx(0.5, abs=0.08)
            assert (
                here.transform.get_forward_vector().dot(there.transform.get_forward_vector()) > 0.99
            )

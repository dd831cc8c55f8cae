"""Signals, riders and parked vehicles, as a client sees them."""

import math

import numpy as np
import pytest

import roadlens as rl


@pytest.fixture(scope="module")
def street():
    with rl.launch(threads=2) as client:
        town = client.load_map(rl.DEMO_TOWN)
        yield town, client.create_world(town, texture_size=64, parked_vehicle_density=1)


def facing(target, distance_m, **options):
    """A camera in front of `target` that looks back at it."""
    yaw = math.radians(target.yaw)
    x, y = target.x + distance_m * math.cos(yaw), target.y + distance_m * math.sin(yaw)
    return rl.Camera(rl.Transform(x=x, y=y, z=target.z + 1.7, yaw=target.yaw + 180), **options)


def boxes_of(world, camera, tag):
    """The boxes with a tag, each checked against the label images."""
    shot = world.render(camera, ["semantic", "instance", "boxes"])
    boxes = [box for box in shot.boxes if box.tag == tag]
    assert sum(box.visible_pixels for box in boxes) == (shot.semantic == tag).sum()
    for box in boxes:
        rows, columns = np.nonzero(shot.instance == box.id)
        assert box.visible_box == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    return boxes


def test_each_head_of_a_light_has_a_box_with_its_state(street):
    town, world = street
    light = next(signal for signal in town.signals if signal.is_light)
    world.update(1, 0, signals={light.id: "green"}, reset=True)
    boxes = boxes_of(world, facing(light.transform, 10), rl.Tag.TRAFFIC_LIGHT)
    assert [box.signal_state for box in boxes if box.signal_id == light.id] == ["green", "green"]


def test_a_sign_has_a_box_with_its_type(street):
    town, world = street
    sign = next(signal for signal in town.signals if signal.type == "206")
    boxes = boxes_of(world, facing(sign.transform, 5), rl.Tag.TRAFFIC_SIGN)
    assert [box.signal_type for box in boxes if box.signal_id == sign.id] == ["206"]


def test_a_rider_has_a_box_of_its_own(street):
    town, world = street
    place = town.spawn_points[0]
    world.update(1, 0, [rl.Actor(5, "vehicle.diamondback.century", place)], reset=True)
    (bicycle,) = boxes_of(world, facing(place, 5), rl.Tag.BICYCLE)
    (rider,) = boxes_of(world, facing(place, 5), rl.Tag.RIDER)
    assert (bicycle.id, rider.id) == (5, 0xE0000005)
    assert rider.visible_box[1] < bicycle.visible_box[1]


def test_parked_vehicles_have_a_box_each(street):
    town, world = street
    world.update(1, 0, reset=True)
    (x0, y0, _), (x1, y1, _) = town.bounds
    above = rl.Transform(x=(x0 + x1) / 2, y=(y0 + y1) / 2, z=200, pitch=-90)
    boxes = boxes_of(world, rl.Camera(above), rl.Tag.CAR)
    assert len(boxes) > 5
    assert all(box.id >= 2**31 for box in boxes)

"""How SUMO's vehicles and people are drawn."""

from dataclasses import dataclass

from roadlens.labels import Tag
from roadlens.sumo.programs import Api
from roadlens.tick import Light
from roadlens.transform import Vector

_RAIL = ("tram", "rail_urban", "rail", "rail_electric", "rail_fast", "subway")
_BY_CLASS = {
    **dict.fromkeys(("truck", "trailer"), "truck"),
    **dict.fromkeys(("bus", "coach", *_RAIL), "bus"),
    **dict.fromkeys(("motorcycle", "moped"), "motorcycle"),
    **dict.fromkeys(("bicycle", "scooter"), "bicycle"),
    **dict.fromkeys(("ship", "aircraft", "drone", "container", "cable_car"), "prop"),
    **dict.fromkeys(("pedestrian", "wheelchair"), "walker"),
    "delivery": "van",
}
_BY_SHAPE = {
    "passenger/sedan": "sedan",
    "passenger/hatchback": "hatchback",
    "passenger/van": "van",
    "firebrigade": "truck",
}
_UNSET_COLOR = (255, 255, 0)
_LEAST_WALKER_M = 0.375  # SUMO's people are 0.215 m from front to back.

# SUMO's signal bits, from the lowest.
_LAMPS = (
    Light.RIGHT_BLINKER,
    Light.LEFT_BLINKER,
    Light.RIGHT_BLINKER | Light.LEFT_BLINKER,
    Light.BRAKE,
    Light.POSITION | Light.LOW_BEAM,
    Light.FOG,
    Light.HIGH_BEAM,
    Light.REVERSE,
)
# `Light` bits, by the low byte of SUMO's signals.
LIGHT_STATES = [0]
for _lamp in _LAMPS:
    LIGHT_STATES += [state | _lamp.value for state in LIGHT_STATES]


@dataclass(frozen=True, slots=True)
class Body:
    actor_class: str
    extent: Vector
    behind_m: float  # From SUMO's position, at the front, to the middle.
    color: str | None = None
    tag: int | None = None


def _class_of_size(length_m: float, width_m: float, height_m: float) -> str:
    if width_m < 1.1:
        return "motorcycle"
    if length_m > 7 or height_m > 3:
        return "truck"
    if height_m > 1.65:
        return "van" if height_m > 2 else "suv"
    return "hatchback" if length_m < 4.3 else "sedan"


def of_vehicle(sumo: Api, name: str) -> Body:
    vehicle = sumo.vehicle
    size_m = vehicle.getLength(name), vehicle.getWidth(name), vehicle.getHeight(name)
    user, shape = vehicle.getVehicleClass(name), vehicle.getShapeClass(name)
    actor_class = (
        _BY_CLASS.get(user)
        or _BY_SHAPE.get(shape)
        or _BY_CLASS.get(shape.partition("/")[0])
        or _class_of_size(*size_m)
    )
    colors = vehicle.getColor(name)[:3], sumo.vehicletype.getColor(vehicle.getTypeID(name))[:3]
    color = next((",".join(map(str, each)) for each in colors if each != _UNSET_COLOR), None)
    extent = size_m[0] / 2, size_m[1] / 2, size_m[2] / 2
    return Body(actor_class, extent, extent[0], color, Tag.TRAIN if user in _RAIL else None)


def of_person(sumo: Api, name: str) -> Body:
    person = sumo.person
    length_m, width_m = person.getLength(name), person.getWidth(name)
    extent = max(length_m, _LEAST_WALKER_M) / 2, width_m / 2, person.getHeight(name) / 2
    return Body("walker", extent, length_m / 2)

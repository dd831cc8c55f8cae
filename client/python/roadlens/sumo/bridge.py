"""A running SUMO's state, as a tick."""

import math
from collections.abc import Callable, Iterator

from roadlens import errors
from roadlens.road_map import Map
from roadlens.sumo import bodies, placement
from roadlens.sumo.bodies import Body
from roadlens.sumo.lights import Lights
from roadlens.sumo.placement import Offset
from roadlens.sumo.programs import Api
from roadlens.tick import Actor, Light, Tick, Weather, WeatherLike, as_weather
from roadlens.transform import Transform

# An actor that moves further than its speed and these allow has jumped: SUMO teleports vehicles
# out of jams, and by default changes their lane in one step.
_SIDEWAYS_MPS = 5.0
_SLACK_M = 1.0
_HEADLIGHTS = (Light.POSITION | Light.LOW_BEAM).value

_Seen = dict[str, tuple[int, Body, float, float, float]]  # Id, body, x, y and speed, by name.


def _is_dark(weather: Weather) -> bool:
    altitude = weather.overrides.get("sun_altitude_angle")
    return weather.preset.endswith("Night") if altitude is None else altitude < 0


class Bridge:
    """Reads a SUMO that the caller starts and steps, and changes nothing in it.

    `sumo` is the module `libsumo` or `traci`, or a TraCI connection. OpenDRIVE's x and y are SUMO's
    less `offset`; without one it is found, and a network that is not of this map is refused.
    """

    def __init__(self, town: Map, sumo: Api, *, offset: Offset | None = None) -> None:
        self.sumo = sumo
        self.offset = placement.find_offset(town, sumo) if offset is None else offset
        # The share of SUMO's lanes that lie within 1 m of the centre of one of the map's.
        self.fit = placement.fit(town, sumo, self.offset)
        self._lights = Lights(town, sumo, self.offset)
        # SUMO's traffic light ids and link indices, by the id of the map's light that shows them.
        self.light_links = self._lights.links
        self.unmatched_lights = self._lights.unmatched  # The map's, which stay dark.
        self.unseen_lights = self._lights.unseen  # SUMO's, which none of the map's shows.
        # Actor ids by SUMO's ids, for all that have been in a tick.
        self.vehicle_ids: dict[str, int] = {}
        self.person_ids: dict[str, int] = {}
        self._seen: dict[str, _Seen] = {"vehicle": {}, "person": {}}
        self._time_s = 0.0
        self._dark = False

    def actor_id(self, vehicle: str) -> int:
        """The id that one of SUMO's vehicles has or will have, for a camera's `attach_to`."""
        return self._id(self.vehicle_ids, vehicle)

    def tick(
        self,
        weather: WeatherLike | None = None,
        *,
        around: str | None = None,
        radius_m: float = math.inf,
    ) -> Tick:
        """SUMO's present step, with only the actors within `radius_m` of the vehicle `around`.

        Weather stays until it is given again. SUMO has no night, so it also decides whether
        headlights are on.
        """
        simulation = self.sumo.simulation
        if weather is not None:
            self._dark = _is_dark(as_weather(weather))
        centre = (0.0, 0.0)
        if around is not None:
            if around not in self.sumo.vehicle.getIDList():
                raise errors.invalid(f"SUMO has no vehicle {around!r} on the road")
            centre = self.sumo.vehicle.getPosition(around)
        elif radius_m != math.inf:
            raise errors.invalid("a radius needs a vehicle to lie around")
        time_s = simulation.getTime()
        step_s, self._time_s = time_s - self._time_s, time_s
        actors = [
            *self._actors("vehicle", self.vehicle_ids, bodies.of_vehicle, step_s, centre, radius_m),
            *self._actors("person", self.person_ids, bodies.of_person, step_s, centre, radius_m),
        ]
        frame = round(time_s / simulation.getDeltaT())
        return Tick(frame, time_s, actors, weather, self._lights.read())

    def _id(self, ids: dict[str, int], name: str) -> int:
        return ids.setdefault(name, 1 + len(self.vehicle_ids) + len(self.person_ids))

    def _actors(
        self,
        kind: str,
        ids: dict[str, int],
        describe: Callable[[Api, str], Body],
        step_s: float,
        centre: tuple[float, float],
        radius_m: float,
    ) -> Iterator[Actor]:
        domain = getattr(self.sumo, kind)
        driving = kind == "vehicle"
        headlights = _HEADLIGHTS if self._dark else 0
        offset_x, offset_y = self.offset
        before = self._seen[kind]
        now = self._seen[kind] = {}
        for name in domain.getIDList():
            x, y, z = domain.getPosition3D(name)
            if math.dist((x, y), centre) > radius_m or (not driving and domain.getVehicle(name)):
                continue
            speed_mps = domain.getSpeed(name)
            if name in before:
                id_, body, last_x, last_y, last_mps = before[name]
                reach_m = (max(speed_mps, last_mps) + _SIDEWAYS_MPS) * step_s + _SLACK_M
                jumped = math.hypot(x - last_x, y - last_y) > reach_m
            else:
                id_, body, jumped = self._id(ids, name), describe(self.sumo, name), False
            now[name] = id_, body, x, y, speed_mps

            yaw = domain.getAngle(name) - 90  # SUMO's is clockwise from north.
            pitch = domain.getSlope(name) if driving else 0.0
            level, rise = math.cos(math.radians(pitch)), math.sin(math.radians(pitch))
            ahead_x = level * math.cos(math.radians(yaw))
            ahead_y = level * math.sin(math.radians(yaw))
            back_m = body.behind_m
            z += body.extent[2] if body.actor_class == "walker" else -back_m * rise
            x, y = x - offset_x - back_m * ahead_x, offset_y - y - back_m * ahead_y
            lamps = bodies.LIGHT_STATES[domain.getSignals(name) & 0xFF] if driving else 0
            yield Actor(
                id_,
                "",
                Transform(x, y, z, pitch, yaw),
                actor_class=body.actor_class,
                extent=body.extent,
                velocity=(speed_mps * ahead_x, speed_mps * ahead_y, speed_mps * rise),
                color=body.color,
                light_state=lamps | headlights if driving else None,
                tag=body.tag,
                teleported=jumped,
                on_ground=True,
            )

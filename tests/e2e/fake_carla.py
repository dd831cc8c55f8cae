"""A stand-in for a CARLA server, since none can run without Unreal Engine.

Maps, poses, boxes, weather, settings, timestamps and light states are the `carla` wheel's own. The
classes here replace those that only a server can make, and a test checks their names against it.
"""

import itertools
import threading

import carla

_SETTINGS = ("synchronous_mode", "fixed_delta_seconds", "no_rendering_mode")


class Actor:
    def __init__(self, type_id, transform=None, box=None, **attributes):
        self.id = None
        self.type_id = type_id
        self.attributes = attributes
        self.bounding_box = box or carla.BoundingBox(carla.Location(), carla.Vector3D())
        self._transform = transform or carla.Transform()
        self._velocity = carla.Vector3D()

    def set_transform(self, transform):
        self._transform = transform

    def set_target_velocity(self, velocity):
        self._velocity = velocity


class Vehicle(Actor):
    def __init__(self, type_id, transform, **attributes):
        box = carla.BoundingBox(carla.Location(0.1, 0, 0.75), carla.Vector3D(2.25, 1, 0.75))
        super().__init__(type_id, transform, box, **attributes)
        self._lights = 0

    def set_light_state(self, state):
        self._lights = int(state)


class TrafficLight(Actor):
    def __init__(self, opendrive_id):
        super().__init__("traffic.traffic_light")
        self._opendrive_id = opendrive_id
        self.state = carla.TrafficLightState.Red

    def get_opendrive_id(self):
        return self._opendrive_id


class ActorSnapshot:
    def __init__(self, actor):
        self.id = actor.id
        self._transform, self._velocity = actor._transform, actor._velocity

    def get_transform(self):
        return self._transform

    def get_velocity(self):
        return self._velocity


class WorldSnapshot:
    def __init__(self, episode, timestamp, actors):
        self.id, self.timestamp, self.frame = episode, timestamp, timestamp.frame
        self._actors = [ActorSnapshot(actor) for actor in actors]

    def __iter__(self):
        return iter(self._actors)


class World:
    """Actors keep their velocities. `script(frame)` runs before each frame."""

    def __init__(self, opendrive, script=lambda frame: None):
        self.id = 7001
        self._map = carla.Map("Carla/Maps/Fake01", opendrive.decode())
        self._script = script
        self._actors, self._callbacks = {}, {}
        self._ids = itertools.count(80)
        self._settings = carla.WorldSettings(no_rendering_mode=True)
        self._weather = carla.WeatherParameters.ClearNoon
        self._snapshot = WorldSnapshot(self.id, carla.Timestamp(1000, 50.0), [])
        self._watched = threading.Event()
        self._calls = 0  # Those that would cross the network.

    def spawn_actor(self, actor):
        actor.id = next(self._ids)
        self._actors[actor.id] = actor
        return actor

    def get_map(self):
        return self._map

    def get_snapshot(self):
        return self._snapshot

    def get_actors(self, actor_ids):
        assert type(actor_ids) is list  # The wheel takes nothing else.
        self._calls += 1
        return [self._actors[each] for each in actor_ids if each in self._actors]

    def get_vehicles_light_states(self):
        self._calls += 1
        return {i: each._lights for i, each in self._actors.items() if isinstance(each, Vehicle)}

    def get_weather(self):
        self._calls += 1
        return self._weather

    def set_weather(self, weather):
        self._weather = weather

    def get_settings(self):
        return carla.WorldSettings(**{n: getattr(self._settings, n) or 0 for n in _SETTINGS})

    def apply_settings(self, settings):
        self._settings = settings

    def on_tick(self, callback):
        self._callbacks[key := next(self._ids)] = callback
        self._watched.set()
        return key

    def remove_on_tick(self, key):
        del self._callbacks[key]

    def tick(self):
        last, step_s = self._snapshot.timestamp, self._settings.fixed_delta_seconds or 0.02
        self._script(last.frame + 1)
        for actor in self._actors.values():
            moved = actor._transform.location + carla.Location(actor._velocity * step_s)
            actor._transform = carla.Transform(moved, actor._transform.rotation)
        timestamp = carla.Timestamp(last.frame + 1, last.elapsed_seconds + step_s, step_s)
        self._snapshot = WorldSnapshot(self.id, timestamp, self._actors.values())
        for callback in list(self._callbacks.values()):
            callback(self._snapshot)
        return timestamp.frame


class Client:
    def __init__(self, world):
        self._world = world

    def set_timeout(self, seconds):
        pass

    def get_world(self):
        return self._world


def destroy(world, actor):
    del world._actors[actor.id]


def when_watched(world, play):
    """Runs `play` on another thread, as another client would, once `on_tick` has been called."""
    thread = threading.Thread(target=lambda: world._watched.wait(30) and play(), daemon=True)
    thread.start()
    return thread

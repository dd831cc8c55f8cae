"""A run whose pictures depend on every kind of history."""

import hashlib

import numpy as np

import roadlens as rl
from tests.e2e.scenes import car

_TINY = {"image_size_x": 64, "image_size_y": 48, "attach_to": 1}
RIG = {
    "front": rl.Camera(rl.Transform(x=2, z=1.7), previous_exposure=(3, 0), **_TINY),
    "slow": rl.Camera(rl.Transform(x=-6, z=3), sensor_tick=0.35, quality="fast", **_TINY),
}


def story(ticks, events=None):
    """A walker's gait, flow, weather that is set once, and exposure that is still adapting.

    `events[frame]()` runs just before that tick is made.
    """
    for frame in range(1, ticks + 1):
        (events or {}).get(frame, lambda: None)()
        x = 20 + 0.1 * frame
        walker = rl.Actor(2, "walker.pedestrian.0001", rl.Transform(x + 6, 2.5), on_ground=True)
        weather = {1: "ClearNoon", 5: "WetSunset", 70: "ClearNight"}.get(frame)
        yield rl.Tick(frame, frame * 0.05, [car(x=x), walker], weather)


def edit(world):
    """Edits that overlap, so that the last alone is not what is in force."""
    stripes = np.tile(np.uint8([[0, 255]]), (4, 2))
    world.update_assets(materials={"sidewalk": rl.Material(visible=False)})
    world.update_assets(
        textures={"road/albedo": stripes, "sidewalk/albedo": stripes},
        materials={"road": rl.Material(base_color=(1, 1, 0), roughness=0.2)},
        restore_all=True,
    )
    world.update_assets(
        textures={"sidewalk/albedo": None}, materials={"road": rl.Material(base_color=(2, 0, 0))}
    )


def digest(shot):
    images = (shot.rgb, shot.flow, shot.instance)
    return hashlib.sha256(b"".join(each.tobytes() for each in images if each is not None)).digest()


def frames_of(results):
    return [
        (result.acknowledgement.frame, {name: digest(shot) for name, shot in result.shots.items()})
        for result in results
    ]

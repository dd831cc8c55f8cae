import numpy as np
import pytest
from PIL import Image

import roadlens as rl
from tests.e2e.scenes import BARE, opendrive, road
from tools import weather_pictures

HINT = "Look at the pictures, then run: ./dev python tools/weather_pictures.py --references"


@pytest.fixture(scope="module")
def pictures(client):
    return dict(weather_pictures.photographs(client, weather_pictures.REFERENCE_WIDTH))


@pytest.mark.parametrize("name", ["clear-noon", "wet-sunset", "rain", "fog", "night"])
def test_the_demo_street_looks_like_its_reference(pictures, name):
    with Image.open(weather_pictures.REFERENCES / f"{name}.png") as image:
        reference = np.asarray(image, dtype=float)
    rms = np.sqrt(np.mean((pictures[name] - reference) ** 2))
    assert rms < 2.55, f"under 40 dB from the reference. {HINT}"


@pytest.mark.parametrize("height_m", [520, -30])
def test_fog_lies_on_the_roads_at_any_altitude(client, height_m):
    town = client.load_map(opendrive(road(z=height_m)))
    with client.create_world(town, **BARE) as world:
        car = rl.Actor(id=1, actor_class="van", transform=rl.Transform(x=60, y=2, z=height_m))
        weather = rl.Weather("ClearNoon", fog_density=50, fog_distance=0, fog_falloff=0.1)
        world.update(frame=1, time_s=0, actors=[car], weather=weather)
        camera = rl.Camera(rl.Transform(x=10, y=2, z=height_m + 1))
        (box,) = world.render(camera, ["boxes"]).boxes
    # 0.012 per metre, over 50 m.
    assert box.fog_transmittance == pytest.approx(0.549, abs=0.02)

import numpy as np
import pytest
from PIL import Image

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

import pytest

import roadlens as rl
from tests.e2e.scenes import BARE, opendrive, road

LIGHT = """<signals><signal id="7" s="40" t="-5" zOffset="3" orientation="+" dynamic="yes"
  type="1000001" subtype="-1"/></signals>"""


@pytest.fixture(scope="session")
def client():
    with rl.launch(threads=2) as launched:
        yield launched


@pytest.fixture(scope="session")
def flat(client):
    """A level road with one traffic light."""
    return client.load_map(opendrive(road(extra=LIGHT)))


@pytest.fixture(scope="session")
def demo_town(client):
    return client.load_map(rl.DEMO_TOWN)


@pytest.fixture
def world(client, flat):
    with client.create_world(flat, **BARE) as created:
        yield created

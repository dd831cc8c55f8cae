import pytest

import roadlens as rl
from roadlens import cli
from tests.e2e.scenes import BARE, Finished, opendrive, road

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


@pytest.fixture
def command(client, tmp_path, monkeypatch, capfd):
    """Runs `roadlens ARGUMENTS` on the shared server in an empty folder, with road.xodr in it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "road.xodr").write_bytes(opendrive(road(extra=LIGHT)))

    def run(*arguments, server=("--server", client.address)):
        try:
            status = cli.main([*map(str, arguments), *server])
        except SystemExit as stop:
            status = stop.code
        return Finished(status, *capfd.readouterr())

    return run

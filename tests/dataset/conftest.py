import pytest

import roadlens as rl
from roadlens import cli
from tests.dataset.runs import RIG, SETTINGS


@pytest.fixture(scope="session")
def client():
    with rl.launch(threads=2) as launched:
        yield launched


@pytest.fixture(scope="session")
def settings(tmp_path_factory):
    rig = tmp_path_factory.mktemp("rig") / "rig.toml"
    rig.write_text(RIG)
    return [*SETTINGS, f"--rig={rig}"]


@pytest.fixture(scope="session")
def record(client, settings):
    """Runs the command in this process, on a server that has the town, and gives its status."""

    def run(out, *more, given=settings):
        try:
            return cli.main(
                ["dataset", *given, f"--out={out}", f"--server={client.address}", *more]
            )
        except SystemExit as stop:
            return stop.code

    return run


@pytest.fixture(scope="session")
def whole(record, tmp_path_factory):
    """A dataset from one undisturbed run."""
    out = tmp_path_factory.mktemp("whole")
    assert record(out) == 0
    return out

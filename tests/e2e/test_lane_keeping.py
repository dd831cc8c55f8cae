"""The closed-loop example."""

import re

import pytest

from examples import lane_keeping
from tests.e2e.scenes import ROOT


def test_the_example_is_short():
    assert len((ROOT / "examples/lane_keeping.py").read_text().splitlines()) < 60


@pytest.mark.parametrize("blind", [False, True])
def test_the_car_keeps_its_lane_for_a_lap_unless_it_is_blind(blind, monkeypatch, capsys):
    if blind:
        monkeypatch.setattr(lane_keeping, "curvature", lambda tags: 0.0)
        monkeypatch.setattr(lane_keeping, "STEPS", 100)
    assert lane_keeping.main() == int(blind)
    report = capsys.readouterr().out
    driven_m, worst_m = map(float, re.findall(r"([\d.]+) m", report))
    if not blind:
        # A car of 1.8 m has 0.85 m to each side in a lane of 3.5 m.
        assert (driven_m, worst_m < 0.3, "Lanes used: [-1]" in report) == (800, True, True)

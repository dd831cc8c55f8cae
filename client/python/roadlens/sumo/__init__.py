"""SUMO's traffic as roadlens ticks. It needs the extra `roadlens[sumo]`.

`write_scenario` makes SUMO's files from a map, and `export_map` a map from SUMO's. `Simulation`
runs them. `Bridge` reads a SUMO that the caller runs.
"""

from roadlens.sumo.bridge import Bridge
from roadlens.sumo.demand import EGO
from roadlens.sumo.network import export_map
from roadlens.sumo.scenario import write_scenario
from roadlens.sumo.simulation import Simulation

__all__ = ["EGO", "Bridge", "Simulation", "export_map", "write_scenario"]

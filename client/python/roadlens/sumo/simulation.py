"""Running SUMO."""

import itertools
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from roadlens import errors
from roadlens.road_map import Map
from roadlens.sumo import programs
from roadlens.sumo.bridge import Bridge
from roadlens.sumo.demand import EGO
from roadlens.sumo.placement import Offset
from roadlens.tick import Tick, WeatherLike


class Simulation(Bridge):
    """Runs a `.sumocfg` inside this process, which can hold one at a time.

    `arguments` are more of SUMO's options. `sumo` is the module `libsumo`: use it between ticks to
    steer the traffic, as with TraCI.
    """

    def __init__(
        self,
        town: Map,
        config: str | os.PathLike[str],
        arguments: Sequence[str] = (),
        *,
        offset: Offset | None = None,
    ) -> None:
        # A port in the file would make SUMO listen, and wait for a client that never comes.
        sumo = programs.start(Path(config), ["--no-step-log", "--remote-port=0", *arguments])
        self._open = True
        self.sumo = sumo
        try:
            super().__init__(town, sumo, offset=offset)
        except BaseException:
            self.close()
            raise

    def step(self) -> bool:
        """Takes one step, unless the configuration's end has come or no traffic is left."""
        if not self._open:
            raise errors.refusal("the simulation is closed")
        simulation = self.sumo.simulation
        end_s = simulation.getEndTime()
        if simulation.getTime() >= end_s if end_s >= 0 else simulation.getMinExpectedNumber() == 0:
            return False
        try:
            self.sumo.simulationStep()
        except (self.sumo.TraCIException, self.sumo.FatalTraCIError) as error:
            why = " ".join(str(error).split())
            raise errors.invalid(f"SUMO stopped at {simulation.getTime():g} s: {why}") from None
        return True

    def skip_to(self, time_s: float) -> None:
        """Steps until SUMO's clock shows `time_s`."""
        while self.sumo.simulation.getTime() < time_s:
            if not self.step():
                ended_s = self.sumo.simulation.getTime()
                raise errors.invalid(f"the simulation ended at {ended_s:g} s, before {time_s:g} s")

    def wait_for(self, vehicle: str | None = None) -> str:
        """Steps until a vehicle is on the road, and returns its id.

        By default that is the first passenger car, or `EGO` if it is among the first.
        """
        vehicles = self.sumo.vehicle
        while True:
            names: Sequence[str] = vehicles.getIDList()
            if vehicle is not None and vehicle in names:
                return vehicle
            for name in sorted(names, key=lambda name: name != EGO) if vehicle is None else ():
                if vehicles.getVehicleClass(name) == "passenger":
                    return name
            if not self.step():
                wanted = "a passenger car" if vehicle is None else f"the vehicle {vehicle!r}"
                raise errors.invalid(f"the simulation ended before {wanted} was on the road")

    def ticks(
        self,
        count: int | None = None,
        weather: WeatherLike | None = None,
        *,
        follow: str | None = None,
        radius_m: float = math.inf,
    ) -> Iterator[Tick]:
        """Steps and yields a tick, `count` times or until the simulation ends.

        With a vehicle to `follow`, each tick holds it: they begin when it is on the road, pause
        while SUMO teleports it, and end when it leaves.
        """
        for index, _ in enumerate(itertools.islice(self._steps(follow), count)):
            yield self.tick(None if index else weather, around=follow, radius_m=radius_m)

    def close(self) -> None:
        """Ends SUMO, which then completes the configuration's output files."""
        if self._open:
            self._open = False
            self.sumo.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _steps(self, follow: str | None) -> Iterator[None]:
        vehicles = self.sumo.vehicle
        if self._open and follow is not None and follow not in vehicles.getIDList():
            self.wait_for(follow)
            yield
        while self.step():
            if follow is None or follow in vehicles.getIDList():
                yield
            elif follow not in vehicles.getTeleportingIDList():
                return

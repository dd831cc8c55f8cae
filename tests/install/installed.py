"""Uses whichever roadlens is installed, and prints digests that every install must agree on."""

import hashlib
import importlib
import os
import pkgutil
import select
import subprocess
import sys
from pathlib import Path

import roadlens as rl
from roadlens import cli

package = Path(rl.__file__).parent
assert (package / "py.typed").exists() and (package / "v1" / "world_pb2.pyi").exists()
for module in pkgutil.iter_modules([str(package / "v1")]):
    importlib.import_module(f"roadlens.v1.{module.name}")
for command in cli.COMMANDS:
    importlib.import_module(f"roadlens.cli.{command}")

with rl.launch() as client:
    town = client.load_map(rl.DEMO_TOWN)
    world = client.create_world(town, seed=7)
    car = rl.Actor(id=1, blueprint="vehicle.audi.a2", transform=town.spawn_points[0])
    world.update(frame=1, time_s=0.05, actors=[car], weather="WetSunset")
    camera = rl.Camera(rl.Transform(x=-6, z=2.4), attach_to=1, image_size_x=200, image_size_y=150)
    shot = world.render(camera, ["rgb", "instance", "depth"])
    assert shot.rgb.std() > 10 and (shot.instance == car.id).any()
    for array in (shot.rgb, shot.depth, town.certified_waypoints([(-40, 2.5, 0)])["s"]):
        print(hashlib.sha256(array.tobytes()).hexdigest())

script = (
    "import roadlens as rl; client = rl.launch(); print(client.server_pid, flush=True); input()"
)
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
    server = os.pidfd_open(int(parent.stdout.readline()))
    parent.kill()
assert select.select([server], [], [], 30)[0], "the server outlived its parent"

"""What the server allocates for a frame once it is warm, by jemalloc's own count."""

import os
import re

import pytest

import roadlens as rl
from tests.e2e.scenes import BARE, car, opendrive, road
from tests.e2e.served import Served

WIDTH, HEIGHT = 400, 300
CAMERA = rl.Camera(rl.Transform(z=2), attach_to=1, image_size_x=WIDTH, image_size_y=HEIGHT)
FILES = [
    rl.Output("rgb", compression="jpeg"),
    rl.Output("semantic", "cityscapes_rgb8", compression="png"),
    rl.Output("depth", "depth_bgra8", compression="png"),
    rl.Output("instance", "instance_bgra8", compression="png"),
    rl.Output("valid", compression="png"),
]
RAW = ["rgb", "semantic", rl.Output("depth", "depth_bgra8")]


def large_allocations(outputs, frames):
    """Of a byte a pixel or more, in a server that shoots so many frames in each of two ways."""
    with Served(
        env=os.environ | {"MALLOC_CONF": "stats_print:true,stats_print_opts:gdabxe"}
    ) as server:
        with rl.connect(server.address) as client:
            world = client.create_world(client.load_map(opendrive(road())), **BARE)
            with world.stream({"a": CAMERA}, outputs) as stream:
                for frame in range(frames):
                    stream.step(rl.Tick(frame, frame / 20, [car()]))
                    world.render(CAMERA, outputs)
        assert server.stop() == 0
    # The columns of its table are size, index, bytes allocated, and calls.
    table = "".join(server.lines).split("\nlarge: ")[-1]
    rows = re.findall(r"^ +(\d+) +\d+ +\d+ +(\d+) ", table, re.MULTILINE)
    assert rows
    return sum(int(calls) for size, calls in rows if int(size) >= WIDTH * HEIGHT)


# These files are all much smaller than a byte a pixel.
@pytest.mark.parametrize(("outputs", "replies"), [(RAW, 3), (FILES, 0)], ids=["raw", "files"])
def test_a_warm_frame_allocates_nothing_of_image_size_but_its_reply(outputs, replies):
    more = large_allocations(outputs, 13) - large_allocations(outputs, 3)
    assert round(more / 20) == replies

"""Maps and helpers that the end-to-end tests share."""

import re
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import grpc
import pytest
from hypothesis import settings

import roadlens as rl
from roadlens.v1 import assets_pb2, sensor_service_pb2_grpc

ROOT = Path(__file__).parents[2]
SHARED_MAPS = ROOT.parent / "shared" / "data" / "maps"
needs_shared_maps = pytest.mark.skipif(
    not SHARED_MAPS.is_dir(), reason="../shared/data/maps is absent"
)
quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)

# Town settings for tests that look only at the road and at actors.
BARE = {
    "building_density": 0,
    "tree_density": 0,
    "prop_density": 0,
    "lamp_spacing_m": 0,
    "hill_height_m": 0,
    "texture_size": 64,
}
SMALL = {"image_size_x": 160, "image_size_y": 120}
CAR = "vehicle.audi.a2"


def lane(lane_id, kind, width):
    return f"""<lane id="{lane_id}" type="{kind}">
      <width sOffset="0" a="{width}" b="0" c="0" d="0"/></lane>"""


def road(road_id="main", *, x=0, y=0, heading=0, z=0, slope=0, curve=0, extra=""):
    """200 m of straight road, at the height z + slope s + curve s^2.

    With no heading, lane -1 runs along +x with its centre at CARLA's y = 2, lane 1 runs back at
    y = -2, and a 2 m sidewalk lies beyond lane -1.
    """
    return f"""<road id="{road_id}" length="200" junction="-1">
      <planView><geometry s="0" x="{x}" y="{y}" hdg="{heading}" length="200"><line/></geometry>
      </planView>
      <elevationProfile><elevation s="0" a="{z}" b="{slope}" c="{curve}" d="0"/></elevationProfile>
      <lanes><laneSection s="0">
        <left>{lane(1, "driving", 4)}</left>
        <center><lane id="0" type="none"/></center>
        <right>{lane(-1, "driving", 4)}{lane(-2, "sidewalk", 2)}</right>
      </laneSection></lanes>{extra}</road>"""


def opendrive(*roads):
    return f'<OpenDRIVE><header revMajor="1" revMinor="6"/>{"".join(roads)}</OpenDRIVE>'.encode()


def car(actor_id=1, x=20.0, y=2.0, z=0.0, **fields):
    return rl.Actor(actor_id, CAR, rl.Transform(x, y, z), **fields)


@contextmanager
def refused(code, *words, reason=None):
    """Expects an `rl.Error` with that code, whose message has all the words."""
    with pytest.raises(rl.Error) as caught:
        yield
    error = caught.value
    assert error.code.name == code, error
    assert all(word in error.message for word in words), error
    assert reason in (None, error.reason), error.reason


class Finished(NamedTuple):
    """How a command ended."""

    status: int
    out: str
    err: str

    def assert_fails(self, *words, status=1):
        """Expects one line of error that has all the words, and no other output."""
        assert (self.status, self.out) == (status, ""), self
        assert re.fullmatch(r"roadlens: .+\n", self.err), self
        assert all(word in self.err for word in words), self


@contextmanager
def raw_stub(address):
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        yield sensor_service_pb2_grpc.SensorServiceStub(channel)


def is_on_server(client, world_id):
    with raw_stub(client.address) as stub:
        code = stub.ListAssets.future(assets_pb2.ListAssetsRequest(world_id=world_id)).code()
    assert code.name in ("OK", "NOT_FOUND")
    return code.name == "OK"


def resident_mb(pid, line="VmRSS"):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(f"{line}:")[1].split()[0]) / 1024

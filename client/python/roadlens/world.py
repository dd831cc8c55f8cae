"""A world on the server."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import grpc
import numpy as np
from numpy.typing import NDArray

from roadlens import edits, errors, tick, wire
from roadlens.camera import Camera, Output, Outputs, RigOutputs, rig_messages
from roadlens.edits import MaterialInfo, Materials, OverrideStats, Textures
from roadlens.shot import Shot
from roadlens.stream import Stream, capture
from roadlens.tick import Acknowledgement, Actor, Tick, Weather
from roadlens.v1 import assets_pb2, world_pb2
from roadlens.v1 import sensor_service_pb2 as service_pb2


class World:
    """Actors, weather and signals in a town, from `Client.create_world`.

    The methods that make images show its latest tick. Given a `frame`, they raise
    FAILED_PRECONDITION unless the world is at that frame.
    """

    def __init__(self, connection: wire.Connection, world_id: str) -> None:
        self._connection = connection
        self.id = world_id

    def update(
        self,
        frame: int,
        time_s: float,
        actors: Iterable[Actor] = (),
        weather: str | Weather | None = None,
        signals: Mapping[str, str] | None = None,
        *,
        reset: bool = False,
        checkpoint: bool = False,
    ) -> Acknowledgement:
        """Applies a `Tick` with these fields. A refused one changes nothing."""
        request = world_pb2.UpdateRequest(world_id=self.id)
        given = Tick(frame, time_s, actors, weather, signals, reset=reset, checkpoint=checkpoint)
        tick.write(given, request.tick)
        reply = self._connection.call("Update", request, world_pb2.Acknowledgement)
        return tick.read_acknowledgement(reply)

    def capture(
        self,
        cameras: Mapping[str, Camera],
        outputs: RigOutputs = "rgb",
        *,
        frame: int | None = None,
    ) -> dict[str, Shot]:
        """A shot from each camera, by name, all of one tick."""
        with errors.checking("frame"):
            request = service_pb2.CaptureRequest(
                world_id=self.id, cameras=rig_messages(cameras, outputs), frame=frame
            )
        return capture(self._connection, request).shots

    def render(self, camera: Camera, outputs: Outputs = "rgb", *, frame: int | None = None) -> Shot:
        """The shot of one camera."""
        return self.capture({"": camera}, outputs, frame=frame)[""]

    def render_rgb(
        self, camera: Camera, format: str | None = None, *, frame: int | None = None
    ) -> NDArray[np.uint8]:
        """(H, W, 3) sRGB bytes, or the format "bgra8"."""
        return self._render_one(camera, Output("rgb", format), frame)

    def render_semantic(
        self, camera: Camera, format: str | None = None, *, frame: int | None = None
    ) -> NDArray[np.uint8]:
        """(H, W) of CARLA's tag ids, or the format "tag_bgra8" or "cityscapes_rgb8"."""
        return self._render_one(camera, Output("semantic", format), frame)

    def render_depth(
        self, camera: Camera, format: str | None = None, *, frame: int | None = None
    ) -> NDArray[Any]:
        """(H, W) float32 metres, with the sky at 1000, or "depth_bgra8" or "log_depth8"."""
        return self._render_one(camera, Output("depth", format), frame)

    def stream(self, cameras: Mapping[str, Camera], outputs: RigOutputs = "rgb") -> Stream:
        """Opens a stream of ticks to this world, which shoots each with these cameras."""
        opening = service_pb2.OpenStream(world_id=self.id, cameras=rig_messages(cameras, outputs))
        return Stream(self._connection, opening)

    def update_assets(
        self,
        *,
        textures: Textures | None = None,
        materials: Materials | None = None,
        restore_all: bool = False,
    ) -> OverrideStats:
        """Replaces textures and material fields by name, from this world's next image on.

        A value of None restores the original, and `restore_all` first restores them all. A
        refused call changes nothing.
        """
        with errors.checking("update_assets"):
            request = assets_pb2.UpdateAssetsRequest(world_id=self.id, restore_all=restore_all)
            edits.write(textures or {}, materials or {}, request.edits)
        reply = self._connection.call("UpdateAssets", request, assets_pb2.UpdateAssetsResponse)
        return edits.read_stats(reply.stats)

    def materials(self) -> dict[str, MaterialInfo]:
        """What `update_assets` can change, by name."""
        return {each.name: edits.read_material(each) for each in self._list_assets().materials}

    def override_stats(self) -> OverrideStats:
        return edits.read_stats(self._list_assets().stats)

    def save_edits(self) -> bytes:
        """The asset edits in force, to give to a new world as `edits`."""
        return self._list_assets(return_edits=True).edits.SerializeToString()

    def close(self) -> None:
        """Frees the world. It is no error if it, or its server, is already gone."""
        if self._connection.closed:
            return
        request = world_pb2.DestroyWorldRequest(world_id=self.id)
        try:
            self._connection.call("DestroyWorld", request, world_pb2.DestroyWorldResponse)
        except errors.Error as error:
            if error.code not in (grpc.StatusCode.NOT_FOUND, grpc.StatusCode.UNAVAILABLE):
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _list_assets(self, *, return_edits: bool = False) -> assets_pb2.ListAssetsResponse:
        request = assets_pb2.ListAssetsRequest(world_id=self.id, return_edits=return_edits)
        return self._connection.call("ListAssets", request, assets_pb2.ListAssetsResponse)

    def _render_one(self, camera: Camera, output: Output, frame: int | None) -> NDArray[Any]:
        image: NDArray[Any] = getattr(self.render(camera, output, frame=frame), output.name)
        return image

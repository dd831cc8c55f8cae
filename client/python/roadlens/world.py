"""A world on the server."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from roadlens import edits, errors, tick_wire
from roadlens.camera import Camera, Output, Outputs, RigOutputs, rig_messages
from roadlens.edits import MaterialInfo, Materials, OverrideStats, Textures
from roadlens.remote_world import Place, RemoteWorld
from roadlens.shot import Shot
from roadlens.stream import Stream, read_capture
from roadlens.tick import Acknowledgement, Actor, Tick, WeatherLike
from roadlens.v1 import assets_pb2
from roadlens.v1 import sensor_service_pb2 as service_pb2


class World:
    """Actors, weather and signals in a town, from `Client.create_world`.

    The methods that make images show its latest tick. Given a `frame`, they raise
    FAILED_PRECONDITION unless the world is at that frame.
    """

    def __init__(self, remote: RemoteWorld) -> None:
        self._remote = remote

    @property
    def id(self) -> str:
        """The server's id for it, which changes when the world is recovered."""
        return self._remote.id

    def update(
        self,
        frame: int,
        time_s: float,
        actors: Iterable[Actor] = (),
        weather: WeatherLike | None = None,
        signals: Mapping[str, object] | None = None,
        *,
        reset: bool = False,
        checkpoint: bool = False,
    ) -> Acknowledgement:
        """Applies a `Tick` with these fields. A refused one changes nothing."""
        given = Tick(frame, time_s, actors, weather, signals, reset=reset, checkpoint=checkpoint)
        reply = self._remote.update(tick_wire.serialize(given))
        return tick_wire.read_acknowledgement(reply, with_checkpoint=checkpoint)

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
                cameras=rig_messages(cameras, outputs), frame=frame
            )
        return read_capture(self._ask("Capture", request)).shots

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
        return Stream(self._remote, rig_messages(cameras, outputs), owns_world=False)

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
            request = assets_pb2.UpdateAssetsRequest(restore_all=restore_all)
            edits.write(textures or {}, materials or {}, request.edits)
        reply = assets_pb2.UpdateAssetsResponse.FromString(self._remote.update_assets(request))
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
        self._remote.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _list_assets(self, *, return_edits: bool = False) -> assets_pb2.ListAssetsResponse:
        request = assets_pb2.ListAssetsRequest(return_edits=return_edits)
        return assets_pb2.ListAssetsResponse.FromString(self._ask("ListAssets", request))

    def _ask(
        self, method: str, request: service_pb2.CaptureRequest | assets_pb2.ListAssetsRequest
    ) -> bytes:
        """Makes a call that changes nothing."""

        def attempt(place: Place) -> bytes:
            request.world_id = place.world_id
            return self._remote.connection.send(method, request, place.route)

        return self._remote.persist(attempt)

    def _render_one(self, camera: Camera, output: Output, frame: int | None) -> NDArray[Any]:
        image: NDArray[Any] = getattr(self.render(camera, output, frame=frame), output.name)
        return image

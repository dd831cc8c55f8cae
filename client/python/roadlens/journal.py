"""What a client keeps of a world, so that it can build it again on any replica."""

from collections.abc import Iterator

from roadlens.tick_wire import WireTick
from roadlens.v1 import assets_pb2, world_pb2

# A checkpoint is asked for once this much would have to be replayed.
MAX_TICKS = 64
MAX_TICK_BYTES = 8 << 20


class Journal:
    """A checkpoint, the ticks that were applied after it, and the asset edits in force.

    Edits change no history, so their order among the ticks does not matter.
    """

    def __init__(self, creation: world_pb2.CreateWorldRequest, *, ignore_fingerprint: bool) -> None:
        self.creation = world_pb2.CreateWorldRequest(map_id=creation.map_id, town=creation.town)
        self.ticks: list[bytes] = []
        self._tick_bytes = 0
        self._ignore_fingerprint = ignore_fingerprint
        self._textures: dict[str, assets_pb2.TextureEdit] = {}
        self._materials: dict[str, assets_pb2.MaterialEdit] = {}
        if creation.HasField("checkpoint"):
            self._start_from(creation.checkpoint)
        self.record_edits(creation.edits, restore_all=False)

    def wants_checkpoint(self) -> bool:
        # The first one brings the fingerprint that another replica must match.
        return (
            not self.creation.HasField("checkpoint")
            or len(self.ticks) >= MAX_TICKS
            or self._tick_bytes >= MAX_TICK_BYTES
        )

    def record_tick(self, tick: WireTick, acknowledgement: world_pb2.Acknowledgement) -> None:
        if acknowledgement.HasField("checkpoint"):
            self._start_from(acknowledgement.checkpoint)
        else:
            self.ticks.append(tick.data)
            self._tick_bytes += len(tick.data)

    def record_edits(self, edits: assets_pb2.AssetEdits, *, restore_all: bool) -> None:
        if restore_all:
            self._textures.clear()
            self._materials.clear()
        for texture in edits.textures:
            self._textures.pop(texture.name, None)
            if texture.levels:  # A copy, since a part keeps all of its message alive.
                self._textures.setdefault(texture.name, assets_pb2.TextureEdit()).CopyFrom(texture)
        for material in edits.materials:
            merged = assets_pb2.MaterialEdit()
            if not material.restore:
                merged.CopyFrom(self._materials.get(material.name, merged))
            for field, _ in material.ListFields():
                merged.ClearField(field.name)
            merged.MergeFrom(material)
            self._materials[material.name] = merged

    def edits(self) -> Iterator[assets_pb2.AssetEdits]:
        """In parts, as a world may hold more than fits in one request."""
        for texture in self._textures.values():
            yield assets_pb2.AssetEdits(textures=[texture])
        if self._materials:
            yield assets_pb2.AssetEdits(materials=self._materials.values())

    def _start_from(self, checkpoint: world_pb2.Checkpoint) -> None:
        # A new message, since Protobuf frees nothing that a living one once held.
        self.creation = world_pb2.CreateWorldRequest(
            map_id=self.creation.map_id, town=self.creation.town, checkpoint=checkpoint
        )
        kept = self.creation.checkpoint
        kept.ClearField("cameras")  # Each stream keeps its own.
        kept.ignore_edits_digest = True
        kept.ignore_fingerprint = self._ignore_fingerprint
        self.ticks.clear()
        self._tick_bytes = 0

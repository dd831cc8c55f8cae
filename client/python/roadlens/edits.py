"""Edits to a world's textures and materials."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadlens import errors, wire
from roadlens.v1 import assets_pb2

_WRAPS = wire.short_names(assets_pb2.Sampler.Wrap, "WRAP_")
_FILTERS = wire.short_names(assets_pb2.Sampler.Filter, "FILTER_")
_COLOR_SPACES = wire.short_names(assets_pb2.TextureEdit.ColorSpace, "COLOR_SPACE_")
_ALPHA_MODES = wire.short_names(assets_pb2.MaterialEdit.AlphaMode, "ALPHA_MODE_")
_SCALARS = (
    "roughness",
    "metallic",
    "alpha_cutoff",
    "double_sided",
    "visible",
    "casts_shadow",
    "tag",
)


@dataclass(frozen=True, slots=True, eq=False)
class Texture:
    """(H, W) or (H, W, 1 to 4) pixels: uint8, or floats from 0 to 1. The first row is at v = 0."""

    pixels: NDArray[Any] = field(repr=False)
    _: KW_ONLY
    mips: Sequence[NDArray[Any]] = field(default=(), repr=False)  # Each half the one before.
    wrap: str | tuple[str, str] = "repeat"  # Or "clamp" or "mirror"; a pair is for u and v.
    filter: str = "linear"  # Or "nearest".
    color_space: str | None = None  # "srgb" or "linear". None: sRGB for an albedo's bytes.


@dataclass(frozen=True, slots=True, kw_only=True)
class UvTransform:
    """Scales, then turns, then moves texture coordinates, as glTF's KHR_texture_transform."""

    offset: tuple[float, float] = (0, 0)
    rotation: float = 0  # Degrees.
    scale: tuple[float, float] = (1, 1)


@dataclass(frozen=True, slots=True, kw_only=True)
class Material:
    """The fields of a material to change. Those left at None stay as they are."""

    base_color: tuple[float, float, float] | None = None  # Linear; multiplies the albedo.
    roughness: float | None = None
    metallic: float | None = None
    emission_nits: tuple[float, float, float] | None = None
    alpha_mode: str | None = None  # "opaque" or "mask".
    alpha_cutoff: float | None = None
    uv_transform: UvTransform | None = None
    # Planes (a, b, c, d), each keeping the world's points with a x + b y + c z + d >= 0.
    clipping: Sequence[tuple[float, float, float, float]] | None = None
    double_sided: bool | None = None
    visible: bool | None = None
    casts_shadow: bool | None = None
    tag: int | None = None


@dataclass(frozen=True, slots=True)
class MaterialInfo:
    """The materials of one name, as they are drawn now."""

    slot: int
    textures: tuple[str, ...]
    cutout: bool
    edited: bool


@dataclass(frozen=True, slots=True)
class OverrideStats:
    """The work that a world's edits have cost, and what its cache holds now."""

    version: int
    mask_hits: int
    mask_rebuilds: int
    override_rebuilds: int
    bytes_copied: int
    overrides: int
    masks: int
    bytes_held: int


Textures = Mapping[str, Texture | NDArray[Any] | None]
Materials = Mapping[str, Material | None]


def _write_texture(texture: Texture, out: assets_pb2.TextureEdit) -> None:
    image = np.atleast_3d(texture.pixels)
    is_float = image.dtype.kind == "f"
    if np.ndim(texture.pixels) not in (2, 3) or not (is_float or image.dtype == np.uint8):
        raise ValueError(
            f"pixels are {image.dtype} of shape {np.shape(texture.pixels)}; "
            "expected uint8 or floats, (H, W) or (H, W, channels)"
        )
    out.height, out.width, out.channels = image.shape
    out.pixel_type = out.PIXEL_TYPE_FLOAT32 if is_float else out.PIXEL_TYPE_UINT8
    for index, level in enumerate([image, *map(np.atleast_3d, texture.mips)]):
        shape = (max(out.height >> index, 1), max(out.width >> index, 1), out.channels)
        if index > 0 and (level.shape != shape or level.dtype != image.dtype):
            raise ValueError(
                f"mips[{index - 1}] is {level.dtype} of shape {level.shape}; "
                f"expected {image.dtype} of shape {shape}"
            )
        out.levels.append(level.astype("<f4" if is_float else "u1", copy=False).tobytes())
    wrap_u, wrap_v = [texture.wrap] * 2 if isinstance(texture.wrap, str) else texture.wrap
    out.sampler.wrap_u = wire.choose(_WRAPS, wrap_u, "wrap")
    out.sampler.wrap_v = wire.choose(_WRAPS, wrap_v, "wrap")
    out.sampler.filter = wire.choose(_FILTERS, texture.filter, "filter")
    if texture.color_space is not None:
        out.color_space = wire.choose(_COLOR_SPACES, texture.color_space, "color_space")


def _write_material(material: Material, out: assets_pb2.MaterialEdit) -> None:
    for name in _SCALARS:
        if (value := getattr(material, name)) is not None:
            setattr(out, name, value)
    for name in ("base_color", "emission_nits"):
        if (value := getattr(material, name)) is not None:
            color = getattr(out, name)
            color.r, color.g, color.b = value
    if material.alpha_mode is not None:
        out.alpha_mode = wire.choose(_ALPHA_MODES, material.alpha_mode, "alpha_mode")
    if (uv := material.uv_transform) is not None:
        out.uv_transform.offset_u, out.uv_transform.offset_v = uv.offset
        out.uv_transform.scale_u, out.uv_transform.scale_v = uv.scale
        out.uv_transform.rotation = uv.rotation
    if material.clipping is not None:
        out.clipping.SetInParent()
        for given in material.clipping:
            plane = out.clipping.planes.add()
            plane.normal.x, plane.normal.y, plane.normal.z, plane.offset_m = given


def write(textures: Textures, materials: Materials, out: assets_pb2.AssetEdits) -> None:
    for name, texture in textures.items():
        with errors.checking(f"texture {name!r}"):
            edit = out.textures.add(name=name)
            if texture is not None:
                _write_texture(texture if isinstance(texture, Texture) else Texture(texture), edit)
    for name, material in materials.items():
        with errors.checking(f"material {name!r}"):
            fields = out.materials.add(name=name, restore=material is None)
            if material is not None:
                _write_material(material, fields)


def read_material(given: assets_pb2.MaterialInfo) -> MaterialInfo:
    return MaterialInfo(given.slot, tuple(given.textures), given.cutout, given.edited)


def read_stats(given: assets_pb2.OverrideStats) -> OverrideStats:
    return OverrideStats(**wire.to_dict(given))

"""How each output is stored.

Pillow takes ten times as long as this over TIFF and PNG, and the server's PNG would leave a core
idle between one render and the next. So ISA-L compresses them while the next is drawn, and their
few bytes of framing are written here.
"""

import io
import struct
from pathlib import Path
from typing import Any, cast

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray
from PIL import Image

from roadlens import errors
from roadlens.dataset.rig import Mount
from roadlens.shot import SKY_M, Shot

_LEVEL = 2
_GZIP = 31  # As zlib's window bits.
_SUFFIXES = {"depth": "tiff", "normals": "npy.gz", "flow": "npy.gz"}
# What the decoders raise besides OSError; SyntaxError is Pillow's for a broken PNG chunk.
_DAMAGE = (EOFError, SyntaxError, ValueError, cast(type[Exception], isal_zlib.error))


def _float_tiff(values: NDArray[np.float32]) -> bytes:
    """One deflated strip, with the floating-point predictor of TIFF Technical Note 3."""
    height, width = values.shape
    planes = values.view(np.uint8).reshape(height, width, 4)[..., ::-1].transpose(0, 2, 1)
    rows = planes.reshape(height, 4 * width)
    differences = rows.copy()
    differences[:, 1:] -= rows[:, :-1]
    strip = isal_zlib.compress(differences.data, _LEVEL)
    short, long = 3, 4
    start = 256  # Of the strip: past the header and these fields.
    fields = [
        (256, long, width),
        (257, long, height),
        (258, short, 32),  # BitsPerSample
        (259, short, 8),  # Compression: deflate
        (262, short, 1),  # PhotometricInterpretation: black is zero
        (273, long, start),  # StripOffsets
        (277, short, 1),  # SamplesPerPixel
        (278, long, height),  # RowsPerStrip
        (279, long, len(strip)),  # StripByteCounts
        (317, short, 3),  # Predictor: floating point
        (339, short, 3),  # SampleFormat: floating point
    ]
    header = struct.pack("<2sHIH", b"II", 42, 8, len(fields))
    header += b"".join(struct.pack("<HHII", tag, kind, 1, value) for tag, kind, value in fields)
    return header.ljust(start, b"\0") + strip


def _png(pixels: NDArray[np.uint8]) -> bytes:
    """Grey, RGB or RGBA, with each byte less the one a pixel to its left: PNG's filter 1."""
    height, width = pixels.shape[:2]
    plain = pixels.reshape(height, -1)
    channels = plain.shape[1] // width
    rows = np.ones((height, 1 + plain.shape[1]), np.uint8)  # Each starts with its filter.
    rows[:, 1:] = plain
    rows[:, 1 + channels :] -= plain[:, :-channels]
    colour_type = {1: 0, 3: 2, 4: 6}[channels]
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, colour_type, 0, 0, 0),
        b"IDAT" + isal_zlib.compress(rows.data, _LEVEL),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + isal_zlib.crc32(chunk).to_bytes(4)
        for chunk in chunks
    )


def _npy_gz(values: NDArray[np.float32]) -> bytes:
    file = io.BytesIO()
    np.save(file, values)
    return isal_zlib.compress(file.getbuffer(), _LEVEL, _GZIP)


def suffix(mount: Mount, output: str) -> str:
    return "jpg" if (output, mount.rgb_format) == ("rgb", "jpeg") else _SUFFIXES.get(output, "png")


def encode(shot: Shot, output: str) -> bytes:
    """The file of one output, from a shot that has what `Mount.requests` asks for."""
    if output in shot.files:
        return shot.files[output]
    values = getattr(shot, output)
    if output in ("rgb", "semantic", "instance"):
        return _png(np.atleast_3d(values).view(np.uint8))
    if output == "depth":
        assert shot.valid is not None
        values = np.where(values < SKY_M, values, np.float32("inf"))
        values[~shot.valid] = np.nan
        return _float_tiff(values)
    if output == "flow":
        assert shot.flow_valid is not None
        values = np.where(shot.flow_valid[..., None], values, np.float32("nan"))
    return _npy_gz(values)


def _decode(path: Path) -> NDArray[Any]:
    if path.suffix == ".gz":
        return np.asarray(np.load(io.BytesIO(isal_zlib.decompress(path.read_bytes(), _GZIP))))
    with Image.open(path) as image:
        return np.array(image)


def load(path: Path, output: str) -> NDArray[Any]:
    try:
        with errors.blaming("read", path):
            pixels = _decode(path)
    except _DAMAGE as error:
        raise errors.refusal(f"cannot read {str(path)!r}: {error}") from error
    return np.asarray(pixels.view("<u4")[..., 0]) if output == "instance" else pixels
